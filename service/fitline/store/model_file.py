"""The model file: a joblib dump of plain data, followed by its CRC-32."""

import io
import pickle
import pickletools
import zlib
from contextlib import suppress
from typing import Any, NoReturn

import orjson

from ..errors import FitlineError

FORMAT = 1
# What a reader without fitline wants, and the arrays. The rest is JSON, under "details": joblib
# takes longer over those many small values than a small training takes.
_APART = ("target", "features", "intercept", "coefficients", "scaler", "predictor", "parts")


class _DataOnly(pickle.Unpickler):
    """A pickle can run code only through the names that it looks up."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError("a model file holds plain data only")


def encode(document: dict[str, Any]) -> bytes:
    import joblib

    file = io.BytesIO()
    apart = {key: value for key, value in document.items() if key in _APART}
    details = orjson.dumps({key: document[key] for key in document if key not in _APART})
    joblib.dump({"format": FORMAT, **apart, "details": details}, file, protocol=4)
    file.write(zlib.crc32(file.getbuffer()).to_bytes(4))
    data = file.getvalue()
    _DataOnly(io.BytesIO(data)).load()  # a stray numpy value must fail now, not at the next start
    return data


def decode(data: bytes, label: str) -> dict[str, Any]:
    if (number := _format(data)) > FORMAT:
        detail = f"{label} has format {number}, and this fitline reads up to {FORMAT}. Upgrade it."
        raise FitlineError("model_too_new", detail)
    if number and zlib.crc32(memoryview(data)[:-4]).to_bytes(4) == data[-4:]:
        with suppress(Exception):  # pickle documents no end to what a bad file may raise
            document = _DataOnly(io.BytesIO(data)).load()
            return {**orjson.loads(document.pop("details")), **document}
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
