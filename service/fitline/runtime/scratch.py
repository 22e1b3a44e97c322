"""Temporary folders that outlive neither their request nor, for long, a killed server."""

import asyncio
import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path

from ..errors import DISK_FULL, FitlineError

PREFIX = "fitline-scratch-"
NEW_SECONDS = 60  # an empty folder younger than this may be one that is about to be locked
SPARE_FILES = os.sysconf("SC_OPEN_MAX") // 16  # that the removal of one folder may hold open


@contextmanager
def scratch_space() -> Iterator[None]:
    """Report a full disk as `scratch_full`."""
    try:
        yield
    except OSError as error:
        if error.errno not in DISK_FULL:
            raise
        detail = "The disk for temporary files (TMPDIR) is full. Free some space and retry."
        raise FitlineError("scratch_full", detail) from None


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """A folder is in use while it is locked, and the system unlocks it when its user dies."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def held_folder() -> Iterator[Path]:
    """A temporary folder that `sweep` leaves alone for as long as this process lives."""
    with scratch_space():
        folder = Path(tempfile.mkdtemp(prefix=PREFIX))
    try:
        with _locked(folder):
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@asynccontextmanager
async def scratch_folder() -> AsyncIterator[Path]:
    """As `held_folder`, for a request on the event loop."""
    with held_folder() as folder:
        try:
            yield folder
        finally:  # freeing gigabytes would stall the server, and no reply need wait for it
            files = await asyncio.to_thread(_remove, folder)
            asyncio.get_running_loop().run_in_executor(None, files.close)


def _remove(folder: Path) -> ExitStack:
    """Remove a folder, but return its files still open. Freeing their space is the slow part, and
    it happens when they are closed."""
    files = ExitStack()
    with suppress(OSError):
        for path in sorted(folder.iterdir())[:SPARE_FILES]:
            files.enter_context(path.open("rb"))
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # for want of a descriptor: `held_folder` tries again
        files.close()
    return files


def sweep() -> None:
    """Remove what killed servers left."""
    for folder in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
        with suppress(OSError):
            is_new = time.time() - folder.stat().st_mtime < NEW_SECONDS
            if any(folder.iterdir()) or not is_new:
                with _locked(folder):
                    shutil.rmtree(folder)
