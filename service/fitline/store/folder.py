"""A store in a folder, shared by the processes of one machine."""

import fcntl
import os
import time
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import DISK_FULL, FitlineError

RESERVE_BYTES = 2**18  # at least; it grows to twice the largest file that was replaced


class Folder:
    """Deleting or promoting a version rewrites an index, which takes room on the disk. So the
    folder keeps a file, `.reserve`, whose room such a write can use when the disk is full."""

    remote = False

    def __init__(self, root: str) -> None:
        self.root = Path(root).absolute()
        self._prefix = f"{self.root}/"
        self._partial = self.root / ".partial"  # what a crash leaves, the next write replaces
        self._reserve = self.root / ".reserve"

    def create(self) -> None:
        with _explained():
            self.root.mkdir(parents=True, exist_ok=True)
        with self._lock():
            if any(self.root.glob("*/")):
                self._fill_reserve(RESERVE_BYTES)

    def check(self) -> None:
        """A folder that has gone is not made again: an empty one would hide the loss."""
        with _explained():
            os.scandir(self.root).close()

    def read(self, key: str) -> bytes | None:
        with _explained(), suppress(FileNotFoundError):
            return (self.root / key).read_bytes()
        self.check()
        return None

    def swap(self, key: str, old: bytes | None, new: bytes | None) -> bool:
        path = self.root / key
        with self._lock():
            if old is None and path.exists():  # spares reading a large file
                return False
            if self.read(key) != old:
                return False
            if new is None:
                self._unlink(path)
            elif old is None:
                self._write(path, new)
            else:
                self._rewrite(path, new)
            if new is not None:
                self._fill_reserve(max(RESERVE_BYTES, 2 * len(old or b"")))
            return True

    def remove(self, key: str) -> None:
        with self._lock():
            self._unlink(self.root / key)

    def remove_while(self, guard: str, content: bytes | None, keys: Sequence[str]) -> bool:
        with self._lock():
            if self.read(guard) != content:
                return False
            for key in keys:
                self._unlink(self.root / key)
            return True

    def find(self, pattern: str) -> list[str]:
        self.check()
        with _explained():
            return [str(path).removeprefix(self._prefix) for path in self.root.glob(pattern)]

    def stamp(self, key: str) -> Hashable:
        try:
            status = os.stat(self._prefix + key)  # noqa: PTH116 - a Path costs more than the call
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    @contextmanager
    def _lock(self) -> Iterator[None]:
        """One writer at a time. The system releases the lock when its holder dies."""
        with _explained(), _opened(self.root) as folder:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield

    def _rewrite(self, path: Path, data: bytes) -> None:
        try:
            self._write(path, data)
        except OSError as error:
            if error.errno not in DISK_FULL or not self._reserve.exists():
                raise
            self._reserve.replace(self._partial)  # written over, so no other process gets its room
            self._write(path, data)

    def _fill_reserve(self, size: int) -> None:
        """As far as there is room. Random bytes, since a file system may compress zeros."""
        with suppress(OSError), self._reserve.open("ab", buffering=0) as file:
            file.write(os.urandom(max(size - file.tell(), 0)))

    def _write(self, path: Path, data: bytes) -> None:
        partial = self._partial
        try:
            partial.touch()
            with partial.open("r+b") as file:
                file.write(data)
                file.truncate()
                file.flush()
                # The system's own times are too coarse for stamps: inodes are reused within a tick.
                os.utime(file.fileno(), ns=(time.time_ns(),) * 2)
                os.fsync(file.fileno())
            if not path.parent.exists():
                path.parent.mkdir()
                _sync(self.root)
            partial.replace(path)
        except OSError:
            partial.unlink(missing_ok=True)
            raise
        _sync(path.parent)

    def _unlink(self, path: Path) -> None:
        with suppress(FileNotFoundError):
            path.unlink()
            _sync(path.parent)
        with suppress(OSError):  # unless the folder is now empty
            path.parent.rmdir()


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _sync(folder: Path) -> None:
    with _opened(folder) as descriptor:
        os.fsync(descriptor)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in DISK_FULL:
            detail = "The store's disk is full, so nothing was changed. Free some space and retry."
            raise FitlineError("store_full", detail) from error
        detail = f"The store's folder cannot be used: {error.strerror}."
        raise FitlineError("store_unavailable", detail) from error
