"""Polars columns as cells."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..files import handles
from ..values.cells import Cells, Coded
from .source import Part, ReadAs, Source, no_rows, unique_names

CELL_BYTES = 8  # what any cell takes once read, however well it was packed
_MANY = 10_000  # rows; among fewer, finding the distinct values costs next to nothing


def from_series(series: pl.Series, how: ReadAs) -> Cells:
    dtype, as_text = series.dtype, how.text
    if dtype == pl.Float64 and not as_text:
        return series.to_numpy()
    if dtype.is_nested() or isinstance(dtype, pl.Binary | pl.Object | pl.BaseExtension):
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
    if not as_text and len(series) > _MANY and 2 * series.approx_n_unique() > len(series):  # type: ignore[operator]
        filled = series.is_not_null().to_numpy()
        return Coded(np.where(filled, filled.cumsum(dtype=np.int32) - 1, -1), series.drop_nulls())
    values = series.drop_nulls().unique(maintain_order=True)
    return Coded(_codes(series, values), values.to_list())


def _numbers(values: pl.Series) -> list[float]:
    # Through text, so that the 32-bit 0.1 is the level 0.1.
    return (
        values.to_list()
        if values.dtype.is_integer()
        else values.cast(pl.String).cast(pl.Float64).to_list()
    )


def _codes(series: pl.Series, values: pl.Series) -> np.ndarray:
    codes = series.cast(pl.Enum(values), strict=False).to_physical().cast(pl.Int32)
    return (codes.fill_null(-1) if codes.has_nulls() else codes).to_numpy()


def from_frame(
    frame: pl.DataFrame, names: Mapping[str, str], wanted: Mapping[str, ReadAs]
) -> dict[str, Cells]:
    """`names` maps the table's names to the frame's."""
    return {name: from_series(frame.get_column(names[name]), how) for name, how in wanted.items()}


@dataclass(frozen=True)
class TypedPart:
    """Rows of a file that has no lines."""

    file: handles.File
    names: dict[str, str]

    def line(self, row: int) -> None:
        return None


def slices(first: int, stop: int, size: int) -> list[range]:
    """Rows that are stored together in `size` bytes, in runs that start at whole bytes of bits."""
    count = size // handles.PIECE_BYTES + 1
    step = 8 * ((stop - first) // (8 * count) + 1)
    return [range(row, min(row + step, stop)) for row in range(first, stop, step)]


def typed_source(
    format: str, types: Mapping[str, pl.DataType], parts: Callable[[dict[str, str]], Iterable[Part]]
) -> Source:
    columns = list(types)
    names, notes = unique_names(columns)
    if not (found := list(parts(dict(zip(names, columns, strict=True))))):
        raise no_rows()
    numeric = {
        name for name, dtype in zip(names, types.values(), strict=True) if dtype.is_numeric()
    }
    return Source(
        names,
        found,
        {"format": format},
        notes=notes,
        may_hold_dates=lambda name: name not in numeric,
    )
