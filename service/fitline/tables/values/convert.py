"""Cells to the numbers or labels that a `Column` says they are."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from math import isinf, nan
from typing import Any, NamedTuple

import numpy as np

from .cells import Cells, Coded
from .columns import Column, Floats, Labels
from .dates import parse_date
from .decimal_mark import OTHER, DecimalRule
from .levels import Levels, spell
from .notation import (
    MAGNITUDES,
    TRUTHS,
    Number,
    is_currency,
    is_gap,
    parse_flagged,
    parse_number,
    quote,
)

_MANY_DATES = 2000  # from here on, polars repays the time that it takes to find their format
_AS_GAP = "Correct it, or set strays=gap to read such cells as gaps."
_AS_NUMBER = "Correct it, or set strays=number to read the number in such cells."


@dataclass
class BadCell(Exception):
    """Raised where the cause is known, and completed on the way up with where it is."""

    code: str
    why: str
    stray: bool = True  # otherwise the cell is sound, but there are two ways to read it
    value: str = ""
    row: int = 0
    column: str = ""

    def __reduce__(self) -> tuple[Any, ...]:
        return BadCell, (self.code, self.why, self.stray, self.value, self.row, self.column)


class StrayCells(NamedTuple):
    """The strays that were let through in reading a column, for a note."""

    cells: int
    first_row: int
    example: str


def to_labels(cells: Coded, column: Column) -> Labels:
    missing = Levels(map(spell, column.missing_values))
    names = []
    for code, value in enumerate(cells.values):
        if value is ...:
            why = "cannot be a category. Give one value a cell."
            raise BadCell("invalid_table", why, False, quote(value), _first_row(cells, code))
        absent = value != value or (missing.codes and value in missing)
        names.append("" if absent else column.lookup.name(value))
    if all(names):
        return Labels(cells.codes, names)
    kept = np.array([*map(bool, names), False])
    codes = np.where(kept, kept.cumsum() - 1, -1).astype(np.int32)
    return Labels(codes[cells.codes], list(filter(None, names)))


def to_numbers(
    cells: Cells, column: Column, rule: DecimalRule, lenient: bool = False
) -> tuple[Floats, StrayCells | None]:
    """A column of numbers or dates. If `lenient`, any cell that cannot be read is a gap."""
    if isinstance(cells, Coded):
        return _from_coded(cells, column, rule, lenient)
    if cells.dtype.kind == "M":
        values = np.asarray((cells - np.datetime64(0, "us")) / np.timedelta64(1, "D"))
        if column.kind == "date":
            return values, None
        bad, error = ~np.isnan(values), BadCell("not_a_number", "is a date, not a number.", False)
    else:
        values = cells
        if column.missing_values:
            values = np.where(np.isin(cells, sentinels(column)), nan, cells)
        if column.kind == "date":
            why = "is not a date. Write it as 2025-12-31."
            bad, error = ~np.isnan(values), BadCell("not_a_date", why, False)
        else:
            bad, error = np.isinf(values), _not_finite()
    if not bad.any():
        return values, None
    error.row = int(bad.argmax())
    error.value = quote(str(cells[error.row]).removesuffix(".0"))
    if lenient:
        return np.where(bad, nan, values), None
    if not error.stray or column.strays == "error":
        raise error
    return np.where(bad, nan, values), StrayCells(int(bad.sum()), error.row, error.value)


def sentinels(column: Column) -> list[float]:
    """The numbers among a column's `missing_values`, under its decimal mark."""
    values = []
    for number in filter(None, map(parse_number, column.missing_values)):
        value = number.under(column.decimal)
        if value is not None:
            values.append(value)
        elif not column.grouped:  # beside 63,000 the text 0,000 does not mean zero
            values.append(number.value)
    return values


def _from_coded(
    cells: Coded, column: Column, rule: DecimalRule, lenient: bool
) -> tuple[Floats, StrayCells | None]:
    """Read each distinct cell once."""
    values = np.full(len(cells.values) + 1, nan)  # the last is for the code -1
    unread: Iterable[tuple[int, Any]] = enumerate(cells.values)
    if column.kind == "date" and len(cells.values) > _MANY_DATES and not column.missing_values:
        from .timestamps import parse_timestamps

        values[:-1] = parse_timestamps(cells.values, column)
        codes = np.flatnonzero(np.isnan(values[:-1])).tolist()
        unread = ((code, cells.values[code]) for code in codes)
    reader = (
        _DateReader(cells, column) if column.kind == "date" else _NumberReader(cells, column, rule)
    )
    missing = _missing_texts(column)
    strays = []
    for code, cell in unread:
        text = str(cell)
        if cell is not ... and (is_gap(text) or text.strip().lower() in missing):
            continue
        try:
            values[code] = reader.read(cell)
        except BadCell as bad:
            if lenient:
                continue
            if not bad.stray or column.strays == "error":
                bad.value, bad.row = quote(cell), _first_row(cells, code)
                raise
            strays.append(code)
            if column.strays == "number":
                values[code] = reader.salvage(cell)
    if not strays:
        return values[cells.codes], None
    rows, example = np.isin(cells.codes, strays), quote(cells.values[strays[0]])
    return values[cells.codes], StrayCells(int(rows.sum()), int(rows.argmax()), example)


def _missing_texts(column: Column) -> set[str]:
    return {text.strip().lower() for text in column.missing_values}


def _first_row(cells: Coded, code: int) -> int:
    return int((cells.codes == code).argmax())


def _not_finite() -> BadCell:
    return BadCell("not_a_number", f"is not a finite number. {_AS_GAP}")


class _NumberReader:
    def __init__(self, cells: Coded, column: Column, rule: DecimalRule) -> None:
        self.column, self.rule, self.missing = column, rule, sentinels(column)
        self.parsed = {cell: parse_number(cell) for cell in cells.values if type(cell) is str}
        if rule.wary and any(map(self._contradicts, self.parsed)):
            self.rule = rule._replace(doubted=".,")

    def _contradicts(self, cell: str) -> bool:
        number = self.parsed[cell]
        if number is None or number.mark != OTHER.get(self.rule.mark):
            return False
        return cell.strip().lower() not in _missing_texts(self.column)

    def read(self, cell: Any) -> float:
        value = self._value(cell)
        if value in self.missing:
            return nan
        if isinf(value):
            raise _not_finite()
        return value

    def salvage(self, cell: Any) -> float:
        """The number in a stray cell. One in another unit than the column's would mislead."""
        number, unit = parse_flagged(str(cell)), self.column.unit
        if number is None or (unit and self.parsed.get(cell)):
            return nan
        if number.unit != unit and ("%" in (unit, number.unit) or (unit and number.unit)):
            return nan
        value = number.under(self.rule.mark)
        return nan if value is None or value in self.missing or isinf(value) else value

    def _value(self, cell: Any) -> float:
        if type(cell) in (int, float):
            return float(cell)
        number = self.parsed.get(cell)
        if number is None:
            word = str(cell).strip().lower()
            if self.column.boolean and word in TRUTHS:
                return TRUTHS[word]
            raise BadCell("not_a_number", f"is not a number. {self._advice(cell)}")
        value = self._under_mark(number)
        if value in self.missing:
            return value
        unit = number.unit
        if number.magnitude and (self.column.magnitudes or is_currency(unit)):
            value = float(Decimal(repr(value)).scaleb(MAGNITUDES[number.magnitude]))
            unit = "" if unit in MAGNITUDES else unit
        if unit not in ("", self.column.unit):
            usual = f"in {self.column.unit}" if self.column.unit else "plain numbers"
            why = f"is unlike the column's values, {usual}. {self._advice(cell)}"
            raise BadCell("not_a_number", why)
        return value

    def _under_mark(self, number: Number) -> float:
        rule = self.rule
        if number.ambiguous and any(mark in number.digits for mark in rule.doubted):
            why = "could have decimals or thousands. Set decimal to '.' or ','."
            raise BadCell("ambiguous_number", why, stray=False)
        value = number.under(rule.mark)
        if value is not None:
            return value
        if rule.flexible:
            return number.value
        why = f"does not fit the column's decimal mark, {rule.mark!r}. {_AS_GAP}"
        raise BadCell("ambiguous_number", why)

    def _advice(self, cell: Any) -> str:
        return _AS_GAP if np.isnan(self.salvage(cell)) else _AS_NUMBER


class _DateReader:
    def __init__(self, cells: Coded, column: Column) -> None:
        self.cells, self.column = cells, column

    def read(self, cell: Any) -> float:
        date, day_first = parse_date(str(cell), self.column.local), self.column.day_first
        if date is None:
            raise BadCell("not_a_date", f"is not a date such as 2025-12-31. {_AS_GAP}")
        if day_first is None:
            day_first = self._proven_order if date.ambiguous else date.day_first is not None
        if day_first is None:
            why = "could be day/month or month/day. Set day_first to true or false."
            raise BadCell("ambiguous_date", why, stray=False)
        days = date.day_first if day_first else date.month_first
        if days is None:
            order = "day" if day_first else "month"
            why = f"is not {order} first, as the column is. {_AS_GAP} If the whole file is so, "
            raise BadCell("ambiguous_date", f"{why}set day_first={str(not day_first).lower()}.")
        return days

    def salvage(self, cell: Any) -> float:
        return nan

    @cached_property
    def _proven_order(self) -> bool | None:
        """Whether the day comes first, if training did not tell and several of these cells do."""
        dates = filter(None, (parse_date(str(cell)) for cell in self.cells.values))
        proofs = [date.month_first is None for date in dates if None in date]
        return proofs[0] if len(proofs) > 1 and len(set(proofs)) == 1 else None
