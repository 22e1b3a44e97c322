"""Whatever table a caller holds, as a request's body."""

import io
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from ..limits import MIB
from ..tables import Frame, Names, as_stream, standardise, write_arrow

LARGE_BYTES = 4 * MIB  # from here on a body is streamed, and a training is a job
Progress = Callable[[str, float], None]


@dataclass(frozen=True)
class Body:
    """Its `start`, and the file that holds the `rest` if there is more."""

    start: bytes
    rest: IO[bytes] | None = None
    size: int | None = None

    def chunks(self, progress: Progress | None) -> Iterator[bytes]:
        chunk, sent = self.start, 0
        while chunk:
            yield chunk
            sent += len(chunk)
            if progress:
                progress("uploading", sent / self.size if self.size else 0)
            chunk = self.rest.read(MIB) if self.rest else b""


@contextmanager
def body_of(data: Any, y: Any, names: Names) -> Iterator[Body]:
    with as_stream(data, y) as stream:
        file = io.BytesIO(_encode(data, y, names)) if stream is None else stream
        start = file.read(LARGE_BYTES)
        if not (more := file.read(1)):
            yield Body(start)
        else:
            yield Body(start + more, file, _size(file, len(start) + 1))


def _size(file: IO[bytes], read: int) -> int | None:
    if not file.seekable():
        return None
    here, end = file.tell(), file.seek(0, os.SEEK_END)
    file.seek(here)
    return read + end - here


def _encode(data: Any, y: Any, names: Names) -> bytes:
    if data is None and y is None:
        return b""
    data, y = standardise(data, y, names)
    if isinstance(data, Frame):
        return write_arrow(data.columns)
    document = {"data": data} if y is None else {"data": data, "y": y}
    # Not orjson, which would write an infinity as a gap.
    return json.dumps(document, default=np.ndarray.tolist).encode()
