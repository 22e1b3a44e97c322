"""Tables that a Python caller holds: records, columns, arrays, and pandas or polars frames.

A small one becomes what JSON would carry, and a large one what Arrow would, so that the client
and the library read it alike.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain
from typing import Any

import numpy as np

from ...errors import FitlineError
from ...limits import Limits
from ..files import handles
from ..values.cells import Cells
from ..values.columns import Floats
from .source import Block, Part, ReadAs, Source, check_width, unique_names

LARGE_CELLS = 20_000  # from here on Arrow is quicker than JSON
# Arrow has no matrices, so a large one needs names: the features' for a width, and the target's.
Names = Callable[[int], tuple[list[str], str]]
_SCALARS = frozenset({str, float, int, bool, type(None)})


@dataclass(frozen=True)
class Frame:
    """Columns of one length. Each is a numpy array, a polars series or a list."""

    columns: dict[str, Any]
    matrix: Floats | None = None  # if the columns are views of one

    def read(self, wanted: Mapping[str, ReadAs]) -> Block:
        cells = {name: _cells(self.columns[name], how) for name, how in wanted.items()}
        return Block(self.rows, cells)

    def verbatim(self, names: Sequence[str]) -> dict[str, Any]:
        return {name: _series(self.columns[name]) for name in names}

    def line(self, row: int) -> None:
        return None

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())))


def frame_source(frame: Frame, limits: Limits) -> Source:
    """The frame in parts, which are views of its arrays."""
    check_width(len(frame.columns), limits)
    names, notes = unique_names(list(frame.columns))
    columns = dict(zip(names, map(_typed, frame.columns.values()), strict=True))
    step = handles.PIECE_BYTES // (8 * len(names)) + 1
    parts: list[Part] = [
        Frame({name: values[start : start + step] for name, values in columns.items()})
        for start in range(0, frame.rows, step)
    ]
    return Source(
        names,
        parts,
        {"format": "arrow"},
        notes=notes,
        may_hold_dates=lambda name: not _is_numeric(columns[name]),
        in_memory=True,
    )


def _is_numeric(values: Any) -> bool:
    return isinstance(values, np.ndarray) and values.dtype.kind in "fiu"


def _typed(values: Any) -> Any:
    return values if _is_numeric(values) else _series(values)


def _series(values: Any) -> Any:
    import polars as pl

    return pl.Series(values, nan_to_null=True, strict=False)


def _cells(values: Any, how: ReadAs) -> Cells:
    if _is_numeric(values) and not how.text:
        return np.ascontiguousarray(values, np.float64)
    from .series import from_series

    return from_series(_series(values), how)


def standardise(data: Any, y: Any, names: Names) -> tuple[Any, Any]:
    """A large table as a `Frame` that includes `y`. Any other, and its `y`, as the values that
    JSON has, except that a matrix of floats stays an array."""
    if y is not None:
        y = _column(y)
    if _has_typed_columns(data):
        data = _columns(data, list(data.columns if hasattr(type(data), "columns") else data))
        if sum(map(len, data.values())) >= LARGE_CELLS:
            target = "" if y is None else names(len(data))[1]
            return Frame(_with_target(data, target, y)), None
    elif hasattr(data, "__array__"):
        data = _array(data)
        if data.ndim in (1, 2) and data.size >= LARGE_CELLS:
            return _matrix_frame(data.reshape(len(data), -1), y, names), None
        if data.ndim == 2 and data.dtype == np.float64:
            return data, _as_json(y)
    return _as_json(data), _as_json(y)


def _has_typed_columns(data: Any) -> bool:
    if isinstance(data, Mapping):
        return all(getattr(values, "shape", ()) for values in data.values())
    return hasattr(type(data), "columns")


def _matrix_frame(matrix: Any, y: Any, names: Names) -> Frame:
    features, target = names(matrix.shape[1])
    if len(features) != matrix.shape[1]:
        detail = f"Each row needs {len(features)} values but has {matrix.shape[1]}."
        raise FitlineError("invalid_table", detail)
    columns = dict(zip(features, map(_column, matrix.T), strict=True))
    return Frame(_with_target(columns, target, y), matrix if matrix.dtype == np.float64 else None)


def _with_target(columns: dict[str, Any], target: str, y: Any) -> dict[str, Any]:
    if y is not None:
        if target in columns:
            detail = f"{target!r} is both in the table and beside it. Give it once."
            raise FitlineError("invalid_table", detail)
        columns = {**columns, target: y}
    if len(set(map(len, columns.values()))) > 1:
        raise FitlineError("invalid_table", "Each column, and y, needs one value for each row.")
    return columns


def _columns(frame: Any, names: list[Any]) -> dict[str, Any]:
    columns = {str(name): _column(frame[name]) for name in names}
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


def _as_json(value: Any) -> Any:
    """The value in JSON's types alone. What already is so is not copied."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items()}
    if type(value) is list and _is_flat(value):
        return value
    if isinstance(value, list | tuple | range):
        return [_as_json(item) for item in value]
    return _as_json(_simplified(value))


def _is_flat(items: list[Any]) -> bool:
    """Whether a list holds only JSON's scalars, or only rows or records of them."""
    types = set(map(type, items))
    if types == {list}:
        types = set(map(type, chain.from_iterable(items)))
    elif types == {dict} and set(map(type, chain.from_iterable(items))) == {str}:
        types = set(map(type, chain.from_iterable(map(dict.values, items))))
    return types <= _SCALARS


def _simplified(value: Any) -> Any:
    """A value of a type that JSON lacks, in a simpler one. Dates and decimals become text."""
    if isinstance(value, np.datetime64) or str(getattr(value, "dtype", "")).startswith("datetime"):
        moments = np.asarray(value)
        texts = np.asarray(np.datetime_as_string(moments, unit="auto"), object)
        texts[np.isnat(moments)] = None
        return texts.tolist()
    if hasattr(value, "to_list") and hasattr(value, "null_count"):
        return value.to_list()
    if hasattr(value, "isna"):
        return _column(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, str):  # an enum's member, for one
        return "".join(value)
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    return None if str(value) in ("<NA>", "NaT") else str(value)
