"""A column's type, from evidence that adds up over the parts of a table."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..reading import Reading
from ..values.cells import Cells, Coded
from ..values.columns import Hashes
from ..values.dates import Date, parse_date
from ..values.decimal_mark import MarkEvidence
from ..values.hashing import group_key
from ..values.notation import (
    MAGNITUDES,
    NO_FLAGS,
    TRUTHS,
    Number,
    fold,
    is_currency,
    is_gap,
    parse_flagged,
    parse_number,
)
from .identifiers import names_entity, names_row_number

ENOUGH_VALUES = 20  # distinct times or groups; fewer cannot be split into a hold-out and folds
_SAMPLE = 1000  # spellings that show a part's type; conversion still checks every one
_SKETCH = 10_000  # rows kept to tell how many values are distinct
_NO_HASHES = np.empty(0, np.uint64)
_ENOUGH_ROWS = 20  # below this, a real category may well have mostly distinct values
_ENOUGH_NAMES = 5  # this many with no repeat would fit every row, leaving other features unheard
_NEARLY_ALL = 0.9  # a unit this common is the column's, and any other is a stray
_MANY_MORE = 10  # this many numbers for each distinct word: the words are strays, however common

# A row is one of the first five. The others tell more of numbers, of dates and of words.
Sort = Literal[
    "gap", "number", "date", "word", "nested",
    "fraction", "unitless", "flagged", "few_thousand",
    "day_first", "month_first", "either_first",
    "truth",
]  # fmt: skip
Type = Literal["empty", "number", "date", "category", "text", "nested", "identifier"]


@dataclass
class Evidence:
    """What the cells of one column look like."""

    rows: Counter[Sort] = field(default_factory=Counter)
    units: Counter[str] = field(default_factory=Counter)
    magnitudes: Counter[str] = field(default_factory=Counter)
    marks: MarkEvidence = field(default_factory=MarkEvidence)
    # The most in any one part, since spellings repeat from part to part.
    distinct_numbers: int = 0
    distinct_words: int = 0
    sketch: Hashes = field(default_factory=lambda: _NO_HASHES)  # the smallest of the rows', sorted
    # Of dates and identifiers: all the distinct values, or at least ENOUGH_VALUES of them.
    values: set[int | str] = field(default_factory=set)
    allows_flags: bool = False  # 85.1 p is to be read as a number

    def add(self, other: "Evidence") -> None:
        self.rows += other.rows
        self.units += other.units
        self.magnitudes += other.magnitudes
        self.marks.add(other.marks)
        self.distinct_numbers = max(self.distinct_numbers, other.distinct_numbers)
        self.distinct_words = max(self.distinct_words, other.distinct_words)
        self.sketch = np.sort(np.concatenate([self.sketch, other.sketch]))[:_SKETCH]
        if len(self.values) < ENOUGH_VALUES:
            self.values |= other.values
        self.allows_flags |= other.allows_flags

    @property
    def distinct_share(self) -> float:
        # The smallest hashes are a sample by value, so they keep each value's repeats.
        if not len(self.sketch):
            return 0
        return (1 + int(np.count_nonzero(self.sketch[1:] != self.sketch[:-1]))) / len(self.sketch)

    @property
    def never_repeats(self) -> bool:
        return len(self.sketch) >= _ENOUGH_NAMES and self.distinct_share == 1

    @property
    def has_lone_value(self) -> bool:
        filled = self.rows["number"] + self.rows["date"] + self.rows["word"]
        return filled == 1 and self.rows["gap"] >= _ENOUGH_ROWS and len(self.sketch) < 2

    @property
    def date_order_is_clear(self) -> bool:
        """Whether the dates prove one order of day and month, or need none."""
        if self.rows["day_first"] or self.rows["month_first"]:
            return not (self.rows["day_first"] and self.rows["month_first"])
        return not self.rows["either_first"]

    @property
    def is_measured(self) -> bool:
        """Whether a few suffixes follow many different numbers. 2nd and 1Fam are codes."""
        return self.distinct_numbers > 2 * (len(self.units) + self.distinct_words)

    @property
    def has_magnitudes(self) -> bool:
        """Whether the column mixes K, M and B, or has 1.2K beside 950. Otherwise one such letter
        may be a unit, and without a K, m and b may be flags."""
        if not self.magnitudes or NO_FLAGS.isdisjoint(self.magnitudes):
            return False
        if any(unit not in MAGNITUDES and not is_currency(unit) for unit in self.units):
            return False
        powers = {MAGNITUDES[letters] for letters in self.magnitudes}
        if len(powers) > 1:
            return self.is_measured or self.rows["fraction"] > 0 or self.marks.hundreds > 0
        if powers != {3} or self.magnitudes.total() < 2 or not self.rows["unitless"]:
            return False
        return self.allows_flags or (self.rows["few_thousand"] > 0 and self.marks.hundreds > 0)

    @property
    def unit(self) -> str:
        """The one unit that the numbers are written in, if any."""
        units = self.units and self._units()
        if not units:
            return ""
        unit = max(sorted(units), key=units.__getitem__)
        share = units[unit] / self.rows["number"]
        if is_currency(unit):
            return unit
        if unit == "%":
            return unit if share >= 0.5 else ""
        if self.allows_flags and self.rows["unitless"] and unit not in NO_FLAGS:
            return ""
        needed = 0.5 if len(units) == 1 else _NEARLY_ALL
        return unit if self.is_measured and share >= needed else ""

    def _units(self) -> dict[str, int]:
        if self.has_magnitudes:
            return {unit: rows for unit, rows in self.units.items() if unit not in MAGNITUDES}
        return self.units

    def type(self) -> Type:
        rows, codes = self.rows, self._codes()
        numbers, words = rows["number"] - codes, rows["word"] + rows["nested"] + codes
        if not numbers + words + rows["date"]:
            return "empty"
        if rows["date"] > numbers and rows["date"] >= words:
            return "date"
        if numbers >= words:
            return "number"
        if not codes and self.distinct_numbers > _MANY_MORE * self.distinct_words:
            return "number"
        if rows["nested"]:
            return "nested"
        return "text" if words >= _ENOUGH_ROWS and self.distinct_share > 0.5 else "category"

    def _codes(self) -> int:
        """Rows such as 1Fam, which start as a number does but are words."""
        if not self.units and not self.allows_flags:
            return 0
        many = self.is_measured and self.distinct_numbers > _MANY_MORE
        decimals = self.rows["unitless"] and 2 * self.rows["fraction"] > self.rows["number"]
        if self.allows_flags and (many or decimals):
            return 0
        usual = (self.unit, "%")
        return self.rows["flagged"] + sum(
            rows
            for unit, rows in self._units().items()
            if unit not in usual and not is_currency(unit)
        )


def observe(name: str, cells: Cells, reading: Reading) -> Evidence:
    identifies = names_row_number(name) or names_entity(name)
    if isinstance(cells, Coded):
        seen = _observe_coded(cells, reading, identifies)
    else:
        seen = _observe_array(cells, identifies)
    if seen.rows["date"] or names_entity(name):
        seen.values = _some_values(cells, reading)
    return seen


def _observe_array(cells: NDArray[Any], identifies: bool) -> Evidence:
    seen = Evidence()
    seen.rows["gap"] = int(np.count_nonzero(np.isnan(cells)))
    filled = len(cells) - seen.rows["gap"]
    if cells.dtype.kind == "M":
        seen.rows["date"] = filled
        return seen
    seen.rows["number"] = seen.rows["unitless"] = filled
    if identifies:
        values = cells[~np.isnan(cells)]
        seen.rows["fraction"] = int(np.count_nonzero(values != np.floor(values)))
        seen.sketch = _smallest_hashes(values)
    return seen


def _observe_coded(cells: Coded, reading: Reading, identifies: bool) -> Evidence:
    counts = cells.counts()
    step, filled = len(counts) // _SAMPLE + 1, int(counts.sum())
    # Each sampled row stands for this many. Numbers are tallied in full, for their decimal mark.
    scale = filled / max(int(counts[::step].sum()), 1)
    seen = _tally(cells.values[::step], np.rint(counts[::step] * scale), reading)
    if step > 1 and seen.type() in ("number", "empty"):
        seen = _tally(cells.values, counts, reading)
    seen.rows["gap"] += len(cells.codes) - filled
    if identifies or seen.rows["word"] or seen.units:
        seen.sketch = _smallest_hashes(cells.values, counts)
    return seen


def _tally(values: Iterable[Any], counts: NDArray[Any], reading: Reading) -> Evidence:
    seen = Evidence(allows_flags=reading.strays == "number")
    missing = {fold(text) for text in reading.missing_values}
    for value, rows in zip(values, counts.astype(int).tolist(), strict=True):
        text = str(value)
        if value is ...:
            seen.rows["nested"] += rows
            seen.distinct_words += 1
        elif is_gap(text) or (missing and fold(text) in missing):
            seen.rows["gap"] += rows
        elif not isinstance(value, str):
            digits = "100" if 100 <= abs(value) < 1000 and value % 1 == 0 else ""
            _tally_number(seen, Number(value, value, "", digits), rows)
        elif number := parse_number(text):
            _tally_number(seen, number, rows)
        elif date := parse_date(text):
            _tally_date(seen, date, rows)
        elif seen.allows_flags and (number := parse_flagged(text)):
            _tally_number(seen, number, rows)
            seen.rows["flagged"] += rows
        else:
            seen.rows["word"] += rows
            seen.distinct_words += 1
            if text.strip().lower() in TRUTHS:
                seen.rows["truth"] += rows
    return seen


def _tally_number(seen: Evidence, number: Number, rows: int) -> None:
    seen.rows["number"] += rows
    seen.distinct_numbers += 1
    seen.marks.see(number, rows)
    if number.value % 1:
        seen.rows["fraction"] += rows
    if number.magnitude:
        seen.magnitudes[number.magnitude] += rows
        if number.value % 1 and abs(number.value) < 100:  # too cold to be kelvins
            seen.rows["few_thousand"] += rows
    if number.unit:
        seen.units[number.unit] += rows
    elif number.value:  # zero is the same in any unit
        seen.rows["unitless"] += rows


def _tally_date(seen: Evidence, date: Date, rows: int) -> None:
    seen.rows["date"] += rows
    if date.month_first is None:
        seen.rows["day_first"] += rows
    elif date.day_first is None:
        seen.rows["month_first"] += rows
    elif date.ambiguous:
        seen.rows["either_first"] += rows


def _some_values(cells: Cells, reading: Reading) -> set[int | str]:
    missing = {"", *map(group_key, reading.missing_values)}
    found: set[int | str] = set()
    for value in cells.values if isinstance(cells, Coded) else np.unique(cells):
        if (key := group_key(value)) not in missing:
            found.add(key)
        if len(found) == ENOUGH_VALUES:
            break
    return found


def _smallest_hashes(values: Any, counts: Any = 1) -> Hashes:
    """The smallest hashes of rows that are not blank."""
    import polars as pl

    series = pl.Series(list(map(str, values)) if isinstance(values, list) else values)
    if series.dtype == pl.String:
        series = series.str.strip_chars().str.to_lowercase()
        counts = counts * (series != "").to_numpy()
    return np.sort(series.hash().to_numpy().repeat(counts))[:_SKETCH].copy()
