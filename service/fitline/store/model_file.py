"""The model file: a joblib dump of plain data, followed by its CRC-32."""

import io
import pickle
import pickletools
import zlib
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np

from ..errors import FitlineError

FORMAT = 2
Document = dict[str, Any]  # its first value is its format's number
_CHECKSUM_BYTES = 4


class _DataOnly(pickle.Unpickler):
    """A pickle can run code only through the names that it looks up."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError("a model file holds plain data only")


class _Reader(io.BytesIO):
    """The unpickler takes long bytes through `readinto`. numpy copies them without the GIL, so
    that a large model, loaded in a thread, does not stop a server's event loop."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._data = np.frombuffer(data, np.uint8)

    def readinto(self, buffer: Any) -> int:
        part = self._data[self.tell() :][: len(buffer)]
        np.frombuffer(buffer, np.uint8)[: len(part)] = part
        self.seek(len(part), io.SEEK_CUR)
        return len(part)


def load_plain(data: bytes) -> Any:
    """Unpickle builtins, and nothing else."""
    return _DataOnly(_Reader(data)).load()


def encode(document: Document) -> bytes:
    import joblib

    file = io.BytesIO()
    joblib.dump(document, file, protocol=4)
    file.write(zlib.crc32(file.getbuffer()).to_bytes(_CHECKSUM_BYTES))
    return file.getvalue()


def decode(data: bytes, label: str) -> Document:
    """`label` names the model in a refusal."""
    checksum = zlib.crc32(memoryview(data)[:-_CHECKSUM_BYTES]).to_bytes(_CHECKSUM_BYTES)
    number = _format(data)
    if not number or checksum != data[-_CHECKSUM_BYTES:]:
        raise damaged(label)
    if number > FORMAT:
        detail = f"{label} has format {number}, and this fitline reads up to {FORMAT}. Upgrade it."
        raise FitlineError("model_too_new", detail)
    with suppress(Exception):  # pickle documents no end to what a bad file may raise
        return dict(load_plain(data))
    raise damaged(label)


def damaged(label: str) -> FitlineError:
    detail = f"{label} is damaged. Restore its file, use another version, or train it again."
    return FitlineError("model_damaged", detail)


def _format(data: bytes) -> int:
    """The first value in every format; read without trusting the rest. 0 if it is not there."""
    with suppress(ValueError):
        for operation, value, _ in pickletools.genops(data[:64]):
            if operation.name.startswith("BININT") and isinstance(value, int):
                return value
    return 0
