"""Temporary folders that outlive neither their request nor, for long, a killed server."""

import asyncio
import fcntl
import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

from ..errors import DISK_FULL, FitlineError

PREFIX = "fitline-scratch-"


@contextmanager
def scratch_space() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in DISK_FULL:
            raise
        detail = "The disk for temporary files (TMPDIR) is full. Free some space and retry."
        raise FitlineError("scratch_full", detail) from None


@contextmanager
def _held(folder: Path) -> Iterator[None]:
    """A folder is in use while it is locked, and the system unlocks it when its user dies."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


@asynccontextmanager
async def scratch_folder() -> AsyncIterator[Path]:
    with scratch_space():
        folder = Path(tempfile.mkdtemp(prefix=PREFIX))
    with _held(folder):
        try:
            yield folder
        finally:
            await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)


def sweep() -> None:
    """Remove what killed servers left. An empty folder may be one that is just being made."""
    for folder in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
        with suppress(OSError):
            if any(folder.iterdir()):
                with _held(folder):
                    shutil.rmtree(folder)
