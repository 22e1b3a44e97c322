"""Objects under an S3 data root, as seekable files."""

import io
from dataclasses import dataclass
from typing import IO, Any

from ..errors import FitlineError
from ..store import s3

# A training has more time to spare than a request to the store has, and more to lose.
TIMEOUT = 15
RETRY_SECONDS = 30
BUFFER = 2**16  # a file's head or footer in one request


@dataclass(frozen=True)
class Object:
    """An object as it was when listed. It holds no keys: each reading process uses its own."""

    root: str
    name: str
    size: int
    tag: str | None

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_RangeReader(self), BUFFER)

    def fetch(self, start: int, stop: int) -> bytes:
        with s3.explained("The data root"):
            try:
                client = s3.connect(self.root, TIMEOUT, RETRY_SECONDS)
                reply = client.get(
                    self.name, options={"range": (start, stop), "if_match": self.tag}
                )
            except (FileNotFoundError, *s3.UNMET):
                detail = f"{self.name} changed while it was read. Try again."
                raise FitlineError("invalid_table", detail) from None
            return bytes(reply.bytes())


def find_objects(root: str, pattern: str) -> list[Object]:
    with s3.explained("The data root"):
        listed = s3.glob(s3.connect(root, TIMEOUT, RETRY_SECONDS), pattern)
    return [Object(root, item["path"], item["size"], item["e_tag"]) for item in listed]


class _RangeReader(io.RawIOBase):
    """Each read is one request for a range of bytes."""

    def __init__(self, source: Object) -> None:
        self._source = source
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._source.size}
        position = origins[whence] + offset
        if position < 0:
            raise ValueError("a position before the file's start")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        data = self._take(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return self._take(self._source.size)

    def _take(self, count: int) -> bytes:
        stop = min(self._position + count, self._source.size)
        if stop <= self._position:
            return b""
        data = self._source.fetch(self._position, stop)
        self._position += len(data)
        return data
