"""Where a table's bytes lie: in memory, on disk, or behind any `File`."""

import errno
import io
import mmap
import struct
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal, Protocol, cast

from ...errors import FitlineError
from ...limits import MIB, Limits

# Input to a piece: enough to keep the parser's threads busy, little enough to bound memory.
PIECE_BYTES = 16 * MIB


class File(Protocol):
    """A picklable handle on seekable bytes."""

    @property
    def name(self) -> str: ...
    @property
    def size(self) -> int: ...
    def open(self) -> IO[bytes]: ...


@dataclass(frozen=True)
class LocalFile:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    def open(self) -> IO[bytes]:
        return self.path.open("rb")


class MemoryFile:
    name = ""

    def __init__(self, data: bytes) -> None:
        self.data, self.size = data, len(data)

    def open(self) -> IO[bytes]:
        return io.BytesIO(self.data)


class _Mapped(mmap.mmap):
    """A stream with a position of its own. Before Python 3.13, a map lacks what zipfile asks."""

    def seekable(self) -> Literal[True]:
        return True


class _NamelessFile:
    """On disk, yet gone with this object or its process."""

    name = ""

    def __init__(self, handle: IO[bytes]) -> None:
        self.handle, self.size = handle, handle.tell()
        weakref.finalize(self, handle.close)

    def open(self) -> IO[bytes]:
        return cast(IO[bytes], _Mapped(self.handle.fileno(), 0, access=mmap.ACCESS_READ))

    def __reduce__(self) -> tuple[Any, ...]:
        return MemoryFile, (read(self),)


def read(file: File, start: int = 0, stop: int | None = None) -> bytes:
    if type(file) is MemoryFile:
        return file.data[start:stop]
    with file.open() as stream:
        stream.seek(start)
        return stream.read(-1 if stop is None else stop - start)


def blocks(file: File, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
    stop = file.size if stop is None else stop
    with file.open() as stream:
        stream.seek(start)
        for at in range(start, stop, MIB):
            yield stream.read(min(MIB, stop - at))


def spool(content: Iterable[bytes], scratch: Path | None) -> File:
    """Keep content of unknown size: in memory if it is small, else on disk."""
    rest, head = iter(content), bytearray()
    for block in rest:
        head += block
        if len(head) > PIECE_BYTES:
            break
    else:
        return MemoryFile(bytes(head))
    create = tempfile.NamedTemporaryFile
    handle = create(dir=scratch, delete=False) if scratch else tempfile.TemporaryFile()  # noqa: SIM115
    try:
        handle.write(head)
        handle.writelines(rest)
        handle.flush()
    except BaseException:
        handle.close()
        raise
    if scratch is None:
        return _NamelessFile(handle)
    handle.close()
    return LocalFile(Path(handle.name))


def runs(sizes: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Index ranges of consecutive items that make up about a piece each."""
    first = total = 0
    for index, size in enumerate(sizes, 1):
        total += size
        if total >= PIECE_BYTES or index == len(sizes):
            yield first, index
            first, total = index, 0


def check_size(size: int, limits: Limits, limit: str, what: str) -> None:
    if size > (most := getattr(limits, limit)):
        detail = f"{what} is over {most:,} bytes ({limit}). Send less, or raise the limit."
        raise FitlineError("too_large", detail, limit=limit)


# What reading a file's structure raises where that is wrong.
_MALFORMED = (
    ValueError,
    LookupError,
    TypeError,
    EOFError,
    OverflowError,
    RecursionError,
    struct.error,
)


@contextmanager
def parsing(what: str, *errors: type[BaseException]) -> Iterator[None]:
    """Around a parser, and nothing else: its `errors`, or the usual ones, mean a damaged file."""
    errors = (*_MALFORMED, OSError, *errors)
    try:
        yield
    except errors as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise  # the disk's fault; EINVAL is a seek to where a damaged file points
        raise FitlineError(
            "invalid_table", f"The {what} is damaged or cut short. Export it again."
        ) from None


@contextmanager
def decoding(what: str, *errors: type[BaseException]) -> Iterator[None]:
    """Around a call to a Rust library, which fails alike on damage and on what it lacks."""
    try:
        yield
    except BaseException as error:
        panic = type(error).__name__ == "PanicException"  # each library has a class of its own
        no_errno = isinstance(error, OSError) and error.errno in (None, errno.EINVAL)
        if not (panic or no_errno or isinstance(error, errors)):
            raise
        detail = f"The {what} cannot be decoded. Export it again, or send the table as CSV."
        raise FitlineError("invalid_table", detail) from None
