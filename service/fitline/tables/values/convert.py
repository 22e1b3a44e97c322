"""Cells to the numbers or labels that a `Column` says they are."""

from collections.abc import Callable
from dataclasses import dataclass
from math import nan
from typing import Any

import numpy as np

from .cells import Cells, Coded
from .columns import Column, Floats, Labels
from .dates import parse_date
from .levels import Levels, spell
from .spelling import TRUTHS, Number, is_currency, is_gap, parse_number, quote

_WAYS_OUT = "Correct it or list it in missing_values."


@dataclass
class BadCell(Exception):
    """Raised where the cause is known, and completed on the way up with where it is."""

    code: str
    why: str
    value: str = ""
    row: int = 0
    column: str = ""

    def __reduce__(self) -> tuple[Any, ...]:
        return BadCell, (self.code, self.why, self.value, self.row, self.column)


def to_labels(cells: Coded, column: Column) -> Labels:
    levels, missing = Levels(column.levels), Levels(map(spell, column.missing_values))
    gaps = {"", *map(spell, column.missing_values)}

    def name(value: Any) -> str:
        if value is ...:
            raise BadCell("invalid_table", "cannot be a category. Give one value a cell.")
        return "" if value != value or missing.name(value) in gaps else levels.name(value)

    names = _each(cells, name)
    if all(names):
        return Labels(cells.codes, names)
    kept = np.array([*map(bool, names), False])
    codes = np.where(kept, kept.cumsum() - 1, -1).astype(np.int32)
    return Labels(codes[cells.codes], list(filter(None, names)))


def to_numbers(cells: Cells, column: Column, marks: frozenset[str] | None) -> Floats:
    """`marks` are the decimal marks that a new file proves, or None if the column's is certain."""
    if isinstance(cells, Coded):
        reader = (
            _date_reader(column) if column.kind == "date" else _number_reader(cells, column, marks)
        )
        missing = {text.strip().lower() for text in column.missing_values}

        def value(cell: Any) -> float:
            absent = is_gap(text := str(cell)) or text.strip().lower() in missing
            if absent and cell is not ...:
                return nan
            try:
                return reader(cell)
            except BadCell:
                if column.strays == "error":
                    raise
                return nan

        return np.array([*_each(cells, value), nan])[cells.codes]
    if cells.dtype.kind == "M":
        if column.kind == "date":
            return np.asarray((cells - np.datetime64(0, "us")) / np.timedelta64(1, "D"))
        _refuse(cells, ~np.isnat(cells), "not_a_number", "is a date, not a number.")
        return np.full(len(cells), nan)
    if column.missing_values:
        cells = np.where(np.isin(cells, sentinels(column)), nan, cells)
    if column.kind == "date":
        if column.strays != "error":
            return np.full(len(cells), nan)
        _refuse(cells, ~np.isnan(cells), "not_a_date", "is not a date. Write it as 2025-12-31.")
    return cells


def count_gaps(values: Floats) -> int:
    """Also refuses infinities, in the same pass where there is nothing to find."""
    if (finite := np.isfinite(values)).all():
        return 0
    _refuse(values, np.isinf(values), "not_a_number", f"is not a finite number. {_WAYS_OUT}")
    return len(values) - int(np.count_nonzero(finite))


def sentinels(column: Column) -> list[float]:
    return [number.value for number in map(parse_number, column.missing_values) if number]


def _refuse(cells: Any, bad: Any, code: str, why: str) -> None:
    if bad.any():
        row = int(bad.argmax())
        raise BadCell(code, why, quote(str(cells[row]).removesuffix(".0")), row)


def _each(cells: Coded, read: Callable[[Any], Any]) -> list[Any]:
    results = []
    try:
        for value in cells.values:
            results.append(read(value))
    except BadCell as bad:
        bad.value, bad.row = quote(value), int((cells.codes == len(results)).argmax())
        raise
    return results


def _number_reader(
    cells: Coded, column: Column, marks: frozenset[str] | None
) -> Callable[[Any], float]:
    parsed = {cell: parse_number(cell) for cell in cells.values if type(cell) is str}
    other = "," if column.decimal == "." else "."
    contested = marks == frozenset(other) or any(n and n.mark == other for n in parsed.values())
    missing = sentinels(column)

    def under_mark(number: Number) -> float:
        value, rival = number[:2] if column.decimal == "." else number[1::-1]
        unsure = marks is not None and (
            contested or (other in number.digits and not column.grouped)
        )
        if number.ambiguous and (unsure or not column.decimal):
            why = "could have decimals or thousands. Set decimal to '.' or ','."
            raise BadCell("ambiguous_number", why)
        if value is None and marks is not None:
            value = rival
        if value is None:
            why = f"does not fit the decimal mark {column.decimal!r}. Correct it, or set decimal."
            raise BadCell("ambiguous_number", why)
        return value

    def read(cell: Any) -> float:
        if type(cell) in (int, float):
            return nan if cell in missing else float(cell)
        if not (number := parsed.get(cell)):
            if column.boolean and (word := str(cell).strip().lower()) in TRUTHS:
                return TRUTHS[word]
            raise BadCell("not_a_number", f"is not a number. {_WAYS_OUT}")
        if (value := under_mark(number)) in missing:
            return nan
        if number.unit not in ("", column.unit) and (column.unit or not is_currency(number.unit)):
            usual = f"in {column.unit}" if column.unit else "plain numbers"
            raise BadCell("not_a_number", f"is unlike the column's values, {usual}. {_WAYS_OUT}")
        return value

    return read


def _date_reader(column: Column) -> Callable[[Any], float]:
    def read(cell: Any) -> float:
        if date := parse_date(str(cell), column.local):
            if column.day_first is None and None not in date and date[0] != date[1]:
                why = "could be day/month or month/day. Set day_first to true or false."
                raise BadCell("ambiguous_date", why)
            for days in date if column.day_first is None else [date[not column.day_first]]:
                if days is not None:
                    return days
            order = "day" if column.day_first else "month"
            raise BadCell(
                "ambiguous_date", f"is not {order} first, as the column is. Set day_first."
            )
        raise BadCell(
            "not_a_date", "is not a date. Write it as 2025-12-31, or list it in missing_values."
        )

    return read
