"""A column's type, from evidence that adds up over the parts of a table."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..reading import Reading
from ..values.cells import Cells, Coded
from ..values.columns import Column
from ..values.dates import parse_date
from ..values.hashing import group_key
from ..values.spelling import TRUTHS, fold, is_currency, is_gap, parse_number

_GLANCE = 1000  # spellings that show a part's type; conversion still checks every one
_SKETCH = 10_000  # rows kept to tell how many values are distinct
_ENOUGH_ROWS = 20  # below this, a real category may well have mostly distinct values
_ENOUGH_NAMES = 5  # this many with no repeat would fit every row, leaving other features unheard
_AS_GOOD_AS_ALL = 0.99  # an identifier is still one if a few rows were entered twice
_NEARLY_ALL = 0.9  # a unit this common is the column's, and any other is a stray
_MANY_MORE = 10  # this many numbers for each distinct word: the words are strays, however common
_DISTINCT = ("numerals", "words")  # these count spellings, which repeat from part to part
_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|key)|id[\W_].*|no\.?|nr\.?|#|order|pid|uid|index|idx|obs|s\.?no\.?"
    r"|row(names?)?|unnamed(: \d+|_1)|\.\.\.1"
    r"|(row|serial|order|case|record|customer|invoice|sl|sr)[\W_]*(id|no\.?|num|number))"
    r"|.*[a-z](ID|Id)"
)
# Things that several rows can belong to. The second list's words need an "id" or the like.
_ENTITY = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|[pu]id"
    r"|(customer|client|user|patient|subject|participant|respondent|person|individual|firm|store"
    r"|household|student)([\W_]*(id|no\.?|nr\.?|num|number|code|key|name|#))?"
    r"|(account|employee|member|company|school|shop|site|device|machine|session|order|invoice"
    r"|product|item|case|batch|hospital|cust|subj)[\W_]*(id|no\.?|nr\.?|number|#))"
    r"|.*[a-z](ID|Id)"
)
ENOUGH_VALUES = 20  # distinct times or groups; fewer cannot be split into a hold-out and folds


@dataclass
class Evidence:
    """How many rows are of each sort, and a sample of hashed values.

    A row is a gap, number, date, word or nested. A number may also prove the mark "." or ",",
    merely hold one ("has."), be a fraction, be bare of units, be "padded" as 1,200 or be in the
    "hundreds". A date may prove day or month first, and a word may be a truth value.
    """

    rows: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    units: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    sketch: list[int] = field(default_factory=list)
    # Of dates and identifiers: all the distinct values, or at least ENOUGH_VALUES of them.
    values: set[int | str] = field(default_factory=set)

    def add(self, other: "Evidence", times: float = 1) -> "Evidence":
        for mine, theirs in ((self.rows, other.rows), (self.units, other.units)):
            for key, rows in theirs.items():
                total = mine[key] + round(times * rows)
                mine[key] = max(mine[key], rows) if key in _DISTINCT and times == 1 else total
        if len(self.values) < ENOUGH_VALUES:
            self.values |= other.values
        self.sketch = sorted(self.sketch + other.sketch)[:_SKETCH]
        return self

    @property
    def distinct_share(self) -> float:
        # The smallest hashes are a sample by value, so they keep each value's repeats.
        return len(set(self.sketch)) / max(len(self.sketch), 1)

    @property
    def marks(self) -> set[str]:
        rows = self.rows
        # Were 1,200 a decimal padded with zeros, 900 beside it would be padded too.
        grouping = rows["padded"] and rows["hundreds"] and not rows[","]
        marks = {mark for mark in ".," if rows[mark] or (mark == "." and grouping)}
        return marks if marks and self.type() == "number" else set()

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

    @property
    def date_order_is_clear(self) -> bool:
        """Whether the dates prove one order of day and month, or need none."""
        if self.rows["day"] or self.rows["month"]:
            return not (self.rows["day"] and self.rows["month"])
        return not self.rows["either"]

    @property
    def never_repeats(self) -> bool:
        return len(self.sketch) >= _ENOUGH_NAMES and self.distinct_share == 1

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
        seen = _observe_coded(name, cells, reading)
    else:
        seen = _observe_array(name, cells)
    if seen.rows["date"] or names_entity(name):
        seen.values = _some_values(cells, reading)
    return seen


def names_entity(name: str) -> bool:
    """Whether a column's name suggests a customer, a patient or the like."""
    return bool(_ENTITY.fullmatch(name))


def _some_values(cells: Cells, reading: Reading) -> set[int | str]:
    missing = {"", *map(group_key, reading.missing_values)}
    found: set[int | str] = set()
    for value in cells.values if isinstance(cells, Coded) else np.unique(cells):
        if (key := group_key(value)) not in missing:
            found.add(key)
        if len(found) == ENOUGH_VALUES:
            break
    return found


def _observe_array(name: str, cells: NDArray[Any]) -> Evidence:
    gaps = int(np.count_nonzero(np.isnan(cells)))
    sort = "date" if cells.dtype.kind == "M" else "number"
    seen = Evidence(
        defaultdict(int, {"gap": gaps, sort: len(cells) - gaps, "bare": len(cells) - gaps})
    )
    if sort == "number" and (_IDENTIFIER.fullmatch(name) or names_entity(name)):
        values = cells[~np.isnan(cells)]
        seen.rows["fraction"] = int(np.count_nonzero(values != np.floor(values)))
        seen.sketch = _smallest(values)
    return seen


def _observe_coded(name: str, cells: Coded, reading: Reading) -> Evidence:
    counts = cells.counts()
    step, filled = len(counts) // _GLANCE + 1, int(counts.sum())
    seen = _tally(cells.values[::step], counts[::step].tolist(), reading)
    if step > 1 and seen.type() in ("number", "empty"):
        seen = _tally(cells.values, counts.tolist(), reading)
    elif step > 1:
        seen = Evidence().add(seen, times=filled / int(counts[::step].sum()))
    seen.rows["gap"] += len(cells.codes) - filled
    if seen.rows["word"] or seen.units or _IDENTIFIER.fullmatch(name) or names_entity(name):
        seen.sketch = _smallest(cells.values, counts)
    return seen


def _tally(values: Iterable[Any], counts: list[int], reading: Reading) -> Evidence:
    seen, missing = Evidence(), {fold(text) for text in reading.missing_values}
    for value, count in zip(values, counts, strict=True):
        text = str(value)
        if value is ...:
            sorts = ["nested", "words"]
        elif is_gap(text) or (missing and fold(text) in missing):
            sorts = ["gap"]
        elif not isinstance(value, str):
            sorts = ["number", "numerals", "fraction" if value % 1 else "", "bare" if value else ""]
            sorts.append("hundreds" if 100 <= abs(value) < 1000 else "")
        elif number := parse_number(text):
            sorts = ["number", "numerals", number.mark, "fraction" if number.value % 1 else ""]
            sorts += [f"has{mark}" for mark in ".," if mark in number.digits]
            if number.ambiguous and "," in number.digits and number.digits.endswith("0"):
                sorts.append("padded")
            elif len(number.digits) == 3 and number.digits.isdigit():
                sorts.append("hundreds")
            if number.unit:
                seen.units[number.unit] += count
            elif number.value:
                sorts.append("bare")
        elif date := parse_date(text):
            sorts = ["date", "day" if date[1] is None else "month" if date[0] is None else ""]
            if None not in date and date[0] != date[1]:
                sorts.append("either")
        else:
            sorts = ["word", "words", "truth" if text.strip().lower() in TRUTHS else ""]
        for sort in sorts:
            seen.rows[sort] += 1 if sort in ("words", "numerals") else count
    return seen


def _smallest(values: Any, counts: Any = 1) -> list[int]:
    """The smallest hashes of rows that are not blank."""
    import polars as pl

    series = pl.Series(list(map(str, values)) if isinstance(values, list) else values)
    if series.dtype == pl.String:
        series = series.str.strip_chars().str.to_lowercase()
        counts = counts * (series != "").to_numpy()
    return list(np.sort(series.hash().to_numpy().repeat(counts))[:_SKETCH].tolist())


def is_identifier(name: str, seen: Evidence) -> bool:
    if name.startswith("__index_level_"):  # pandas' name for an index that has none
        return True
    distinct = len(seen.sketch) > 1 and seen.distinct_share > _AS_GOOD_AS_ALL
    return distinct and not seen.rows["fraction"] and bool(_IDENTIFIER.fullmatch(name))


def number_column(
    name: str, seen: Evidence, reading: Reading, marks: set[str], assumed: str
) -> Column:
    """`marks` are the decimal marks that the whole file proves."""
    rows = seen.rows
    if reading.decimal:
        decimal: str = reading.decimal
    elif rows["."] or rows[","] or seen.marks:
        decimal = "." if rows["."] >= rows[","] else ","
    elif not rows["has."] and not rows["has,"] and assumed in (".", ","):
        decimal = assumed
    elif len(marks) == 1:
        (decimal,) = marks
    else:
        thousands = rows["has."] and (marks or rows["hundreds"] or seen.unit in ("€", "EUR"))
        decimal = "" if rows["has,"] or assumed == "?" or thousands else "."
    return Column(
        name,
        decimal=decimal,
        grouped=bool(decimal and rows["has," if decimal == "." else "has."]),
        unit=seen.unit,
        boolean=0 < rows["truth"] == rows["word"] and not rows["number"],
        missing_values=tuple(reading.missing_values),
    )


def date_column(name: str, seen: Evidence, reading: Reading) -> Column:
    day_first = reading.day_first
    if day_first is None and (seen.rows["day"] or seen.rows["month"]):
        day_first = seen.rows["day"] >= seen.rows["month"]
    return Column(name, "date", day_first=day_first, missing_values=tuple(reading.missing_values))
