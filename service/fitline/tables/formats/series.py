"""Polars columns as cells."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl

from ...errors import FitlineError, Note
from ..files import handles
from ..files.handles import parsing
from ..values.cells import Cells, Coded, to_cells
from ..values.dates import FIRST_DAY, LAST_DAY
from .source import Block, Part, ReadAs, Source, no_rows, unique_names

CELL_BYTES = 8  # what any cell takes once read, however well it was packed
NOT_PLAIN = "it holds lists, objects or values of a type that is not read."
_PER_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}
_FEW = 500  # rows; Python finds their distinct values sooner than polars has started
_MANY = 10_000  # rows; among fewer, finding the distinct values costs next to nothing


def from_series(series: pl.Series, how: ReadAs) -> Cells:
    dtype, as_text = series.dtype, how.text
    if dtype == pl.Float64 and not as_text:
        return series.to_numpy()
    if not is_plain(dtype):
        return Coded(np.where(series.is_null().to_numpy(), -1, 0).astype(np.int32), [...])
    if dtype == pl.Duration:
        return from_series(series.dt.total_microseconds() / 1e6, how)
    if dtype.is_numeric():
        if not as_text:
            return series.cast(pl.Float64).to_numpy()
        values = series.drop_nulls().unique(maintain_order=True)
        return Coded(_codes(series.cast(pl.String), values.cast(pl.String)), _numbers(values))
    if dtype in (pl.Date, pl.Datetime) and not as_text:
        if how.local and dtype == pl.Datetime:
            series = series.dt.replace_time_zone(None)
        return series.cast(pl.Datetime("us")).to_numpy()
    series = series.cast(pl.String)
    if len(series) <= _FEW:
        return to_cells(series.to_list(), as_text=True)
    if not as_text and len(series) > _MANY and 2 * series.approx_n_unique() > len(series):  # type: ignore[operator]
        filled = series.is_not_null().to_numpy()
        return Coded(np.where(filled, filled.cumsum(dtype=np.int32) - 1, -1), series.drop_nulls())
    values = series.drop_nulls().unique(maintain_order=True)
    return Coded(_codes(series, values), values.to_list())


def _numbers(values: pl.Series) -> list[float]:
    if values.dtype.is_integer():
        return values.to_list()
    if isinstance(values.dtype, pl.Decimal) and not values.dtype.scale:
        return list(map(int, values))  # a long code keeps its digits
    return values.cast(pl.String).cast(pl.Float64).to_list()  # so the 32-bit 0.1 is the level 0.1


def _codes(series: pl.Series, values: pl.Series) -> np.ndarray:
    codes = series.cast(pl.Enum(values), strict=False).to_physical().cast(pl.Int32)
    return (codes.fill_null(-1) if codes.has_nulls() else codes).to_numpy()


def polars_reading(what: str) -> AbstractContextManager[None]:
    return handles.decoding(what, pl.exceptions.PolarsError, UnicodeError)


def is_plain(dtype: pl.DataType) -> bool:
    """Whether a type's values can be numbers, dates or levels."""
    return not (dtype.is_nested() or isinstance(dtype, pl.Binary | pl.Object | pl.BaseExtension))


@dataclass(frozen=True)
class TypedColumns:
    """The columns of a file whose cells have types."""

    what: str  # the kind of file, for messages
    names: dict[str, str]  # the table's name for each, and the file's
    types: dict[str, pl.DataType]  # of those that are read, by the table's names
    offsets: Mapping[str, int]  # minutes ahead of UTC for times that lost their zone, by the file's
    notes: list[Note]

    @classmethod
    def of(
        cls, what: str, own: list[str], types: Mapping[str, pl.DataType], offsets: Mapping[str, int]
    ) -> "TypedColumns":
        if len(set(own)) < len(own):
            raise FitlineError("invalid_table", "Two columns have the same name. Rename one.")
        unique, notes = unique_names(own)
        names = dict(zip(unique, own, strict=True))
        plain = {n: types[own] for n, own in names.items() if own in types and is_plain(types[own])}
        return cls(what, names, plain, offsets, notes)


@dataclass(frozen=True)
class TypedPart(ABC):
    """Rows of a file that has no lines."""

    file: handles.File
    columns: TypedColumns
    rows: int

    @abstractmethod
    def frame(self, names: Sequence[str]) -> pl.DataFrame:
        """At least these columns, by the file's names for them."""

    def read(self, wanted: Mapping[str, ReadAs]) -> Block:
        series, cells = self._series(list(wanted)), dict[str, Cells]()
        for name, how in wanted.items():
            if name not in series:
                cells[name] = Coded(np.zeros(self.rows, np.int32), [...])
                continue
            values, offset = series[name], self.columns.offsets.get(self.columns.names[name])
            with polars_reading(self.columns.what):  # some damage shows only in a cast
                if how.local and offset:
                    values += timedelta(minutes=offset)
                cells[name] = from_series(values, how)
        return Block(self.rows, cells)

    def verbatim(self, names: Sequence[str]) -> dict[str, Any]:
        """Polars has no zone for an offset such as +05:30, so those times are kept as text."""
        series = self._series(names)
        for name, values in series.items():
            if offset := self.columns.offsets.get(self.columns.names[name]):
                hours, minutes = divmod(abs(offset), 60)
                zone = f"{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}"
                local = values + timedelta(minutes=offset)
                series[name] = local.dt.to_string(f"%Y-%m-%dT%H:%M:%S%.f{zone}")
        return series

    def _series(self, names: Sequence[str]) -> dict[str, pl.Series]:
        own = {name: self.columns.names[name] for name in names if name in self.columns.types}
        if not own:
            return {}
        frame = self.frame(list(own.values()))
        with parsing(self.columns.what):
            if frame.height != self.rows:
                raise ValueError("not as many rows as declared")
        return {name: _within_calendar(frame.get_column(each)) for name, each in own.items()}

    def line(self, row: int) -> None:
        return None


def _within_calendar(series: pl.Series) -> pl.Series:
    """Databases write "infinity" as the largest date that fits. Any such date is a gap."""
    dtype = series.dtype
    if isinstance(dtype, pl.Datetime):
        per_day = 86_400 * _PER_SECOND[dtype.time_unit]
    elif dtype == pl.Date:
        per_day = 1
    else:
        return series
    valid = (series.to_physical() // per_day).is_between(FIRST_DAY, LAST_DAY)
    return series if valid.all() else series.set(~valid.fill_null(True), None)


def slices(first: int, stop: int, size: int) -> list[range]:
    """Rows that are stored together in `size` bytes, in runs that start at whole bytes of bits."""
    count = size // handles.PIECE_BYTES + 1
    step = 8 * ((stop - first) // (8 * count) + 1)
    return [range(row, min(row + step, stop)) for row in range(first, stop, step)]


def typed_source(format: str, columns: TypedColumns, parts: list[Part]) -> Source:
    if not parts:
        raise no_rows()
    types = columns.types
    return Source(
        list(columns.names),
        parts,
        {"format": format},
        notes=list(columns.notes),
        unreadable={name: NOT_PLAIN for name in columns.names if name not in types},
        may_hold_dates=lambda name: name in types and not types[name].is_numeric(),
    )
