"""Which columns of a training table are used, and as what."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...errors import FitlineError, Note
from ..formats.layout import is_total
from ..formats.source import Block, Part, ReadAs
from ..reading import Reading
from ..values.cells import Cells, Coded
from ..values.columns import Column
from ..values.convert import BadCell
from ..values.hashing import EXACT_BELOW, holds_integers
from ..values.spelling import is_currency, quote
from .dataset import Converted, Dataset, Field, Fields, convert
from .evidence import (
    ENOUGH_VALUES,
    Evidence,
    date_column,
    is_identifier,
    names_entity,
    number_column,
    observe,
)
from .time_and_group import best_group, is_entity, time_candidates

_ROWS_TO_SUM = 6  # among fewer, one row may be the sum of the others by chance
_ROUNDING = 1e-4  # a total is often shown to fewer digits than it was summed in
_WHY_IGNORED = {
    "empty": "it is empty",
    "nested": "it holds lists or objects",
    "identifier": "it looks like a row number or identifier. Name it in features to use it",
    "text": "most of its values are distinct text. Name it in categorical to use it",
    "group": "it says which rows belong together. Name it in features to use it as one too",
    "date": "a time trend is fitted only on request. Name it in features to use it",
}


@dataclass(frozen=True)
class Choice:
    fields: Fields
    types: dict[str, str]
    notes: list[Note]
    time_candidates: list[str]


@dataclass(frozen=True)
class Survey:
    """A training request, in the file's own column names."""

    candidates: list[str]  # for features
    asked: frozenset[str]  # the candidates that were named as features, or in a term
    categorical: frozenset[str]
    numeric: dict[str, str]  # target and weight: the file's name to the model's
    spare: list[str]  # no features, but perhaps the time or the group
    dates: frozenset[str]  # features if they turn out to be dates, though nobody named them
    local: frozenset[str]
    time: str | bool  # a column, or whether to look for one
    group: str | bool
    reading: Reading
    marks: frozenset[str]
    assumed: str
    keep: Path | bool
    as_text: bool = False

    def scan(self, part: Part) -> tuple[dict[str, Evidence], Converted | None]:
        """Gather a part's evidence, and convert it in the hope that the whole table agrees."""
        block = self._read(part)
        seen = {name: observe(name, cells, self.reading) for name, cells in block.cells.items()}
        try:
            fields = self.choose(seen).fields
            if self._can_convert(fields, block):
                return seen, convert(fields, block, self.keep)
        except (BadCell, FitlineError):
            pass  # other parts may settle it; if not, the second reading says so
        return seen, None

    def _read(self, part: Part) -> Block:
        wanted = {
            name: ReadAs(self.as_text or name in self.categorical, local=name in self.local)
            for name in (*self.candidates, *self.numeric, *self.spare)
        }
        block = part.read(wanted)
        if self.group is True:  # floats would merge long identifiers
            long = [n for n in wanted if names_entity(n) and _has_long_numbers(block.cells[n])]
            if long:
                block.cells.update(part.read(dict.fromkeys(long, ReadAs(text=True))).cells)
        return block

    def _can_convert(self, fields: Fields, block: Block) -> bool:
        """Whether the floats that a part has already parsed can stand for their columns."""
        for field in fields:
            cells = block.cells[field.name]
            if isinstance(cells, Coded):
                continue
            if field is fields.group:
                if not holds_integers(cells):
                    return False
            elif field.column.kind == "category" or self.assumed not in (
                "",
                "?",
                field.column.decimal,
            ):
                return False
        return True

    def choose(self, seen: Mapping[str, Evidence]) -> Choice:
        group = self._group(seen)
        types = {name: self._type(name, seen[name], group) for name in self.candidates}
        used = self._features(types, seen)
        notes = []
        for name, type_ in types.items():
            if name not in used:
                notes.append(_ignored(name, "group" if name == group else type_))
        marks = set(self.marks).union(*(evidence.marks for evidence in seen.values()))
        types |= dict.fromkeys(self.numeric, "number")
        columns = {n: self._field(n, types[n], seen[n], marks) for n in (*used, *self.numeric)}
        for field in columns.values():
            if field.name not in self.categorical and not self._is_entity(
                field.name, seen[field.name]
            ):
                notes += _reading_notes(field.column, seen[field.name])
        times = time_candidates(seen) if self.time is True else []
        time = self._time(times, columns, seen, marks)
        if len(times) == 1 and not time:
            notes.append(_unclear_time(times[0]))
        groups = self._field(group, "category", seen[group], marks) if group else None
        fields = Fields(tuple(columns.values()), time, groups)
        return Choice(fields, types, notes, times if len(times) > 1 else [])

    def _features(self, types: dict[str, str], seen: Mapping[str, Evidence]) -> dict[str, None]:
        """Dates and a short list of names serve only when asked for, or when nothing else can.
        Names that are left out get the type "text"."""
        usable = [name for name in types if types[name] in ("number", "category", "date")]
        wanted = self.asked | self.dates
        used = [name for name in usable if name in wanted or types[name] != "date"] or usable
        names = [name for name in used if self._holds_names(name, types[name], seen[name])]
        if len(names) < len(usable):
            types |= dict.fromkeys(names, "text")
            used = [n for n in used if n not in names] or [n for n in usable if n not in names]
        return dict.fromkeys(used)

    def _holds_names(self, name: str, type_: str, seen: Evidence) -> bool:
        chosen = name in self.asked or name in self.categorical
        return type_ == "category" and not chosen and seen.never_repeats

    def _is_entity(self, name: str, seen: Evidence) -> bool:
        chosen = name in self.asked or name in self.numeric or name == self.time
        return self.group is True and not chosen and is_entity(name, seen)

    def _group(self, seen: Mapping[str, Evidence]) -> str | None:
        if isinstance(self.group, str):
            return self.group
        return best_group(
            {name: each for name, each in seen.items() if self._is_entity(name, each)}
        )

    def _time(
        self,
        candidates: list[str],
        columns: Mapping[str, Field],
        seen: Mapping[str, Evidence],
        marks: set[str],
    ) -> Field | None:
        if isinstance(self.time, str):
            type_ = "number" if seen[self.time].type() == "number" else "date"
            return self._field(self.time, type_, seen[self.time], marks)
        if len(candidates) != 1:
            return None
        (name,) = candidates
        if name in columns and columns[name].column.kind == "date":
            return columns[name]
        if self.reading.day_first is None and not seen[name].date_order_is_clear:
            return None
        # Nobody asked for this column, so a bad cell in it must not fail the request.
        return Field(
            replace(self._field(name, "date", seen[name], marks).column, strays="gap"), name
        )

    def _type(self, name: str, seen: Evidence, group: str | None) -> str:
        type_: str = seen.type()
        if name in self.categorical:
            return "category"
        if name in self.asked:
            return "category" if type_ in ("text", "nested") else type_
        if name == group or (type_ in ("number", "category") and is_identifier(name, seen)):
            return "identifier"
        if type_ == "number" and self._is_entity(name, seen):  # such numbers are never a slope
            return "category" if len(seen.values) < ENOUGH_VALUES else "identifier"
        return type_

    def _field(self, name: str, type_: str, seen: Evidence, marks: set[str]) -> Field:
        if type_ == "category":
            missing = tuple(self.reading.missing_values)
            return Field(Column(name, "category", missing_values=missing), name)
        if type_ == "date":
            column = date_column(name, seen, self.reading)
            return Field(replace(column, local=name in self.local), name)
        title = self.numeric.get(name, name)
        column = number_column(title, seen, self.reading, marks, self.assumed)
        if column.unit and not is_currency(column.unit) and seen.rows["bare"]:
            detail = (
                f"Column {quote(name)} has numbers with and without {quote(column.unit)}. "
                "Write them all one way, or name it in categorical."
            )
            raise FitlineError("ambiguous_number", detail, column=name)
        return Field(column, name)


def _has_long_numbers(cells: Cells) -> bool:
    if isinstance(cells, Coded) or cells.dtype.kind != "f":
        return False
    return bool((abs(cells) >= EXACT_BELOW).any())


def _unclear_time(name: str) -> Note:
    message = (
        f"Column {quote(name)} does not order the rows, because its dates could be day/month or "
        "month/day. Set day_first to hold out the latest rows."
    )
    return Note(code="column_ignored", message=message, column=name)


def _reading_notes(column: Column, seen: Evidence) -> list[Note]:
    """Readings that the sender may not expect."""
    name = quote(column.name)
    if column.unit == "%":
        code, message = "percentages", f"Percentages in {name} are read as fractions: 12% is 0.12."
    elif column.unit and not is_currency(column.unit):
        code = "unit_removed"
        message = f"{name} is read as numbers in {quote(column.unit)}. If they are codes, name it "
        message += "in categorical."
    elif column.kind == "category" and seen.rows["bare"]:
        code = "mixed_column"
        message = f"{name} has more words than numbers, so it is read as a category. If the words "
        message += "are gaps, list them in missing_values."
    else:
        return []
    return [Note(code=code, message=message, column=column.name)]


def totals_notes(dataset: Dataset) -> list[Note]:
    """Subtotals among the data, or a last row that sums the others with no label."""
    for column in dataset.columns:
        if label := next(filter(is_total, column.levels), None):
            message = f"{quote(label)} is read as a level. If it marks totals, remove those rows."
            return [Note(code="totals_row", message=message, column=column.name)]
    if len(dataset.pieces) > 1 or dataset.rows < _ROWS_TO_SUM or not dataset.columns:
        return []
    numbers = dataset.pieces[0].load().numbers
    with np.errstate(all="ignore"):
        last, sums = numbers[:, -1], np.nansum(numbers[:, :-1], axis=1)
        matches = abs(last - sums) < _ROUNDING * abs(sums)
    if 2 * matches.sum() < len(matches) or matches.sum() < min(2, len(matches)):
        return []
    message = "The last row is the sum of the others. If it is a totals row, remove it."
    return [Note(code="totals_row", message=message, rows=[dataset.rows - 1])]


def _ignored(name: str, type_: str) -> Note:
    message = f"Column {quote(name)} is left out: {_WHY_IGNORED[type_]}."
    return Note(code="column_ignored", message=message, column=name)
