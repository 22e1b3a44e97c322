"""Whatever table a caller holds, as a request's body."""

import io
import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..errors import FitlineError
from ..limits import MIB
from ..tables import write_arrow

LARGE_BYTES = 4 * MIB  # from here on a body is streamed, and a training is a job
LARGE_CELLS = 20_000  # from here on Arrow is quicker than JSON
Progress = Callable[[str, float], None]
# Arrow has no matrices, so a large one needs names: the features' for a width, and the target's.
Names = Callable[[int], tuple[list[str], str]]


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
    with ExitStack() as stack:
        if y is not None and (isinstance(data, str | bytes | os.PathLike) or _is_file(data)):
            raise FitlineError("invalid_table", "A file holds its own target. Name it: target=...")
        if isinstance(data, str | os.PathLike):
            file = stack.enter_context(_open(Path(data)))
        elif _is_file(data):
            file = getattr(data, "buffer", data)
        else:
            file = io.BytesIO(data if isinstance(data, bytes) else _encode(data, y, names))
        if isinstance(file, io.StringIO):
            file = io.BytesIO(file.read().encode())
        start = file.read(LARGE_BYTES)
        if not (more := file.read(1)):
            yield Body(start)
        else:
            yield Body(start + more, file, _size(file, len(start) + 1))


def _is_file(data: Any) -> bool:
    """A frame may have a column called `read`."""
    return callable(getattr(data, "read", None))


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        detail = f"Cannot read {str(path)[:200]!r}: {error.strerror}."
        raise FitlineError("unreadable_file", detail) from None


def _size(file: IO[bytes], read: int) -> int | None:
    if not file.seekable():
        return None
    here, end = file.tell(), file.seek(0, os.SEEK_END)
    file.seek(here)
    return read + end - here


def _encode(data: Any, y: Any, names: Names) -> bytes:
    if data is None and y is None:
        return b""
    y = None if y is None else _column(y)
    if hasattr(type(data), "columns"):
        data = _columns(data, list(data.columns))
    elif isinstance(data, Mapping) and all(getattr(v, "shape", ()) for v in data.values()):
        data = _columns(data, list(data))
    elif hasattr(data, "__array__"):
        data = _array(data)
    if isinstance(data, np.ndarray) and data.ndim in (1, 2) and data.size >= LARGE_CELLS:
        matrix = data.reshape(len(data), -1)
        features, target = names(matrix.shape[1])
        if len(features) != matrix.shape[1]:
            detail = f"Each row needs {len(features)} values but has {matrix.shape[1]}."
            raise FitlineError("invalid_table", detail)
        return _as_arrow(dict(zip(features, map(_column, matrix.T), strict=True)), target, y)
    if isinstance(data, _Frame) and sum(map(len, data.values())) >= LARGE_CELLS:
        return _as_arrow(data, "" if y is None else names(len(data))[1], y)
    # Not orjson, which would write an infinity as a gap.
    return json.dumps({"data": data} | ({} if y is None else {"y": y}), default=_plain).encode()


class _Frame(dict[str, Any]):
    """A data frame's columns."""


def _columns(frame: Any, names: list[Any]) -> _Frame:
    columns = _Frame({str(name): _column(frame[name]) for name in names})
    if len(columns) < len(names):
        raise FitlineError("invalid_table", "Two columns have the same name. Rename one.")
    return columns


def _column(values: Any) -> Any:
    """An array of plain numbers, a polars series, or else a list with None for a gap."""
    if hasattr(values, "null_count"):
        return values
    dtype = getattr(values, "dtype", None)
    if hasattr(values, "isna") and not (isinstance(dtype, np.dtype) and dtype.kind in "fiubM"):
        values = values.to_numpy(object, na_value=None)
    array = _array(values) if hasattr(values, "__array__") else np.array(values, object)
    array = array[:, 0] if array.shape[1:] == (1,) else array
    if array.dtype.kind in "Mm":
        array = array.astype(f"{array.dtype.kind}8[us]")
    return array if array.dtype.kind in "fiubM" else [None if v != v else v for v in array.tolist()]


def _array(values: Any) -> Any:
    masked = isinstance(values, np.ma.MaskedArray)
    return np.array(values.tolist(), object) if masked else np.asarray(values)


def _as_arrow(columns: Mapping[str, Any], target: str, y: Any) -> bytes:
    if y is not None:
        if target in columns:
            detail = f"{target!r} is both in the table and beside it. Give it once."
            raise FitlineError("invalid_table", detail)
        columns = {**columns, target: y}
    if len(set(map(len, columns.values()))) > 1:
        raise FitlineError("invalid_table", "Each column, and y, needs one value for each row.")
    return write_arrow(columns)


def _plain(value: Any) -> Any:
    """What JSON lacks. Dates and decimals go as text, which the service reads."""
    if isinstance(value, np.datetime64) or str(getattr(value, "dtype", "")).startswith("datetime"):
        return np.datetime_as_string(np.asarray(value)).tolist()
    if hasattr(value, "to_list") and hasattr(value, "null_count"):
        return value.to_list()
    if hasattr(value, "isna"):
        return _column(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, Mapping | range):
        return dict(value) if isinstance(value, Mapping) else list(value)
    return None if str(value) in ("<NA>", "NaT") else str(value)
