"""A column's type, from evidence that adds up over the parts of a table."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

import numpy as np

from .columns import Column, Floats
from .dates import parse_date
from .reading import Reading
from .source import Cells, Coded, fold
from .spelling import TRUTHS, is_currency, is_gap, parse_number

_GLANCE = 2000  # spellings that show a part's type; conversion still checks every one
_SKETCH = 10_000  # rows kept to tell how many values are distinct
_ENOUGH_ROWS = 20  # below this, a real category may well have mostly distinct values
_NEARLY_ALL = 0.9  # a unit this common is the column's, and any other is a stray
_MANY_MORE = 10  # this many numbers for each distinct word: the words are strays, however common
_DISTINCT = ("numerals", "words")  # these count spellings, which repeat from part to part
_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|key)|id[\W_].*|no\.?|nr\.?|#|order|pid|uid|index|idx|obs|s\.?no\.?"
    r"|row(names?)?|unnamed(: |_)\d+|__index_level_\d+__"
    r"|(row|serial|order|case|record|customer|invoice|sl|sr)[\W_]*(id|no\.?|num|number))"
    r"|.*[a-z](ID|Id)"
)


@dataclass
class Evidence:
    """How many rows are of each sort, and a sample of hashed values.

    A row is a gap, number, date, word or nested. A number may also prove the mark "." or ",",
    merely hold one ("has."), be a fraction, or be bare of units. A date may prove day or month
    first, and a word may be a truth value.
    """

    rows: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    units: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    sketch: list[int] = field(default_factory=list)

    def add(self, other: "Evidence", times: float = 1) -> "Evidence":
        for mine, theirs in ((self.rows, other.rows), (self.units, other.units)):
            for key, rows in theirs.items():
                total = mine[key] + round(times * rows)
                mine[key] = max(mine[key], rows) if key in _DISTINCT and times == 1 else total
        self.sketch = sorted(self.sketch + other.sketch)[:_SKETCH]
        return self

    @property
    def distinct_share(self) -> float:
        # The smallest hashes are a sample by value, so they keep each value's repeats.
        return len(set(self.sketch)) / max(len(self.sketch), 1)

    @property
    def marks(self) -> set[str]:
        return {mark for mark in ".," if self.rows[mark] and self.type() == "number"}

    @property
    def unit(self) -> str:
        """The numbers' one unit. A word must follow many different ones: 2nd and 1Fam are codes."""
        if not self.units:
            return ""
        unit = max(sorted(self.units), key=self.units.__getitem__)
        share = self.units[unit] / max(self.rows["number"], 1)
        if _is_symbol(unit):
            return unit if is_currency(unit) or share >= 0.5 else ""
        measured = self.rows["numerals"] > 2 * (len(self.units) + self.rows["words"])
        return unit if measured and share >= (0.5 if len(self.units) == 1 else _NEARLY_ALL) else ""

    def type(self) -> Any:
        rows, unit = self.rows, self.unit
        codes = sum(n for u, n in self.units.items() if u != unit and not _is_symbol(u))
        numbers, words = rows["number"] - codes, rows["word"] + rows["nested"] + codes
        if not numbers + words + rows["date"]:
            return "empty"
        if rows["date"] > numbers and rows["date"] >= words:
            return "date"
        if numbers >= words or (not codes and rows["numerals"] > _MANY_MORE * rows["words"]):
            return "number"
        if rows["nested"]:
            return "nested"
        return "text" if words >= _ENOUGH_ROWS and self.distinct_share > 0.5 else "category"


def _is_symbol(unit: str) -> bool:
    return unit == "%" or bool(is_currency(unit))


def observe(name: str, cells: Cells, reading: Reading) -> Evidence:
    if isinstance(cells, Coded):
        return _observe_coded(name, cells, reading)
    gaps = int(np.count_nonzero(np.isnan(cells)))
    sort = "date" if cells.dtype.kind == "M" else "number"
    seen = Evidence(
        defaultdict(int, {"gap": gaps, sort: len(cells) - gaps, "bare": len(cells) - gaps})
    )
    if sort == "number" and _IDENTIFIER.fullmatch(name):
        values = cells[~np.isnan(cells)]
        seen.rows["fraction"] = int(np.count_nonzero(values != np.floor(values)))
        seen.sketch = _smallest(values)
    return seen


def _observe_coded(name: str, cells: Coded, reading: Reading) -> Evidence:
    counts = cells.counts()
    step = len(counts) // _GLANCE + 1
    seen = _tally(cells.values[::step], counts[::step], reading)
    if step > 1 and seen.type() in ("number", "empty"):
        seen = _tally(cells.values, counts, reading)
    elif step > 1:
        seen = Evidence().add(seen, times=sum(counts) / sum(counts[::step]))
    seen.rows["gap"] += len(cells.codes) - sum(counts)
    if seen.rows["word"] or seen.units or _IDENTIFIER.fullmatch(name):
        texts = map(str.lower, map(str.strip, map(str, cells.values)))
        hashes = np.fromiter(map(crc32, map(str.encode, texts)), np.float64).repeat(counts)
        seen.sketch = _smallest(hashes[hashes != 0])  # 0 is a blank's
    return seen


def _tally(values: list[Any], counts: list[int], reading: Reading) -> Evidence:
    seen, missing = Evidence(), {fold(text) for text in reading.missing_values}
    for value, count in zip(values, counts, strict=True):
        text = str(value)
        if value is ...:
            sorts = ["nested", "words"]
        elif is_gap(text) or (missing and fold(text) in missing):
            sorts = ["gap"]
        elif not isinstance(value, str):
            sorts = ["number", "numerals", "fraction" if value % 1 else "", "bare" if value else ""]
        elif number := parse_number(text):
            fraction = (number.point or number.comma or 0) % 1
            sorts = ["number", "numerals", number.mark, "fraction" if fraction else ""]
            sorts += [f"has{mark}" for mark in ".," if mark in number.digits]
            if number.unit:
                seen.units[number.unit] += count
            elif number.point or number.comma:
                sorts.append("bare")
        elif date := parse_date(text):
            sorts = ["date", "day" if date[1] is None else "month" if date[0] is None else ""]
        else:
            sorts = ["word", "words", "truth" if text.strip().lower() in TRUTHS else ""]
        for sort in sorts:
            seen.rows[sort] += 1 if sort in ("words", "numerals") else count
    return seen


def _smallest(values: Floats) -> list[int]:
    bits = values.view(np.uint64)
    hashes = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing
    return list(np.sort(hashes)[:_SKETCH].tolist())


def is_identifier(name: str, seen: Evidence) -> bool:
    distinct = len(seen.sketch) > 1 and seen.distinct_share > 0.99  # short hashes collide
    return distinct and not seen.rows["fraction"] and bool(_IDENTIFIER.fullmatch(name))


def number_column(
    name: str, seen: Evidence, reading: Reading, marks: set[str], assumed: str
) -> tuple[Column, bool]:
    """The column, and whether its decimal mark is certain. `marks` are the whole file's."""
    rows = seen.rows
    if reading.decimal:
        decimal: str = reading.decimal
    elif rows["."] or rows[","]:
        decimal = "." if rows["."] >= rows[","] else ","
    elif not rows["has."] and not rows["has,"] and assumed in (".", ","):
        decimal = assumed
    elif len(marks) == 1:
        (decimal,) = marks
    else:
        decimal = "" if rows["has,"] or (rows["has."] and (marks or assumed == "?")) else "."
    column = Column(
        name,
        # With no certain mark, the one that makes conversion stop at the doubtful value.
        decimal=decimal or ("." if rows["has,"] else ","),
        grouped=bool(decimal and rows["has," if decimal == "." else "has."]),
        unit=seen.unit,
        boolean=0 < rows["truth"] == rows["word"] and not rows["number"],
        missing_values=tuple(reading.missing_values),
    )
    return column, bool(decimal)


def date_column(name: str, seen: Evidence, reading: Reading) -> Column:
    day_first = reading.day_first
    if day_first is None and (seen.rows["day"] or seen.rows["month"]):
        day_first = seen.rows["day"] >= seen.rows["month"]
    return Column(name, "date", day_first=day_first, missing_values=tuple(reading.missing_values))
