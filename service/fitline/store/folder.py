"""A store in a folder, shared by the processes of one machine."""

import fcntl
import os
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import DISK_FULL, FitlineError


class Folder:
    remote = False

    def __init__(self, root: str) -> None:
        self.root = Path(root).absolute()
        self._prefix = f"{self.root}/"

    def read(self, key: str) -> bytes | None:
        with _explained(), suppress(FileNotFoundError):
            return (self.root / key).read_bytes()
        return None

    def swap(self, key: str, old: bytes | None, new: bytes | None) -> bool:
        path = self.root / key
        with self._lock():
            if path.exists() if old is None else self.read(key) != old:
                return False
            if new is None:
                self._unlink(path)
            else:
                self._write(path, new)
            return True

    def remove(self, key: str) -> None:
        with self._lock():
            self._unlink(self.root / key)

    def find(self, pattern: str) -> list[str]:
        with _explained():
            return [str(path).removeprefix(self._prefix) for path in self.root.glob(pattern)]

    def stamp(self, key: str) -> Hashable:
        try:
            status = os.stat(self._prefix + key)  # noqa: PTH116 - a Path costs more than the call
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    def check(self) -> None:
        with _explained():
            self.root.mkdir(parents=True, exist_ok=True)
            os.scandir(self.root).close()

    @contextmanager
    def _lock(self) -> Iterator[None]:
        """One writer at a time. The system releases the lock when its holder dies."""
        self.check()
        with _explained(), _opened(self.root) as folder:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield

    def _write(self, path: Path, data: bytes) -> None:
        partial = self.root / ".partial"  # what a crash leaves, the next write replaces
        try:
            with partial.open("wb") as file:
                file.write(data)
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
            with os.scandir(path.parent) as entries:
                if next(entries, None) is None:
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
