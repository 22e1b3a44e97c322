"""A path, an open file or bytes from a Python caller, as a binary stream."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ...errors import FitlineError


def is_file(data: Any) -> bool:
    # A frame may have a column called `read`.
    return isinstance(data, str | bytes | os.PathLike) or callable(getattr(data, "read", None))


@contextmanager
def as_stream(data: Any, y: Any) -> Iterator[IO[bytes] | None]:
    """The stream, or None if `data` is a table in memory. Only a path's stream is closed."""
    if not is_file(data):
        yield None
    elif y is not None:
        raise FitlineError("invalid_table", "A file holds its own target. Name it: target=...")
    elif isinstance(data, str | os.PathLike):
        with _open(Path(data)) as stream:
            yield stream
    elif isinstance(data, bytes):
        yield io.BytesIO(data)
    elif isinstance(data, io.StringIO):
        yield io.BytesIO(data.read().encode())
    else:
        yield getattr(data, "buffer", data)


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        detail = f"Cannot read {str(path)[:200]!r}: {error.strerror}."
        raise FitlineError("unreadable_file", detail) from None
