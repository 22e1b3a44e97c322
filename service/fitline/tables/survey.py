"""Which columns of a training table are used, and as what."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import FitlineError, Note
from .columns import Column
from .convert import BadCell
from .dataset import Converted, Dataset, Field, convert
from .inference import Evidence, date_column, is_identifier, number_column, observe
from .layout import is_total
from .reading import Reading
from .source import AS_TEXT, Coded, Part
from .spelling import is_currency, quote

_ROWS_TO_SUM = 6  # among fewer, one row may be the sum of the others by chance
_ROUNDING = 1e-4  # a total is often shown to fewer digits than it was summed in
_WHY_IGNORED = {
    "empty": "it is empty",
    "nested": "it holds lists or objects",
    "identifier": "it looks like a row number or identifier. Name it in features to use it",
    "text": "most of its values are distinct text. Name it in categorical to use it",
    "date": "a time trend is fitted only on request. Name it in features to use it",
}


@dataclass(frozen=True)
class Choice:
    fields: tuple[Field, ...]
    types: dict[str, str]
    notes: list[Note]


@dataclass(frozen=True)
class Survey:
    """A training request, in the file's own column names."""

    candidates: list[str]
    asked: bool  # the candidates were named as features
    categorical: frozenset[str]
    numeric: dict[str, str]  # target and weight: the file's name to the model's
    reading: Reading
    marks: frozenset[str]
    assumed: str
    keep: Path | bool
    as_text: bool = False

    def scan(self, part: Part) -> tuple[dict[str, Evidence], Converted | None]:
        """Gather a part's evidence, and convert it in the hope that the whole table agrees."""
        names = [*self.candidates, *self.numeric]
        block = part.read(
            {n: AS_TEXT if self.as_text or n in self.categorical else "" for n in names}
        )
        cells = dict(zip(names, block.cells, strict=True))
        seen = {name: observe(name, cells[name], self.reading) for name in names}
        try:
            fields = self.choose(seen).fields
            if all(isinstance(cells[f.name], Coded) or self._fits(f.column) for f in fields):
                block = block._replace(cells=[cells[field.name] for field in fields])
                return seen, convert(fields, block, self.keep)
        except (BadCell, FitlineError):
            pass  # other parts may settle it; if not, the second reading says so
        return seen, None

    def _fits(self, column: Column) -> bool:
        """Whether floats that a part has already parsed can stand for this column."""
        return column.kind != "category" and self.assumed in ("", "?", column.decimal)

    def choose(self, seen: Mapping[str, Evidence]) -> Choice:
        types = {name: self._type(name, seen[name]) for name in self.candidates}
        usable = [name for name in types if types[name] in ("number", "category", "date")]
        # Dates and a short list of names serve only when asked for, or when nothing else can.
        used = [name for name in usable if self.asked or types[name] != "date"] or usable
        names = [name for name in used if self._holds_names(name, types[name], seen[name])]
        if len(names) < len(usable):
            types |= dict.fromkeys(names, "text")
            used = [n for n in used if n not in names] or [n for n in usable if n not in names]
        left_out = types.keys() - used
        notes = [_ignored(name, type_) for name, type_ in types.items() if name in left_out]
        marks = set(self.marks).union(*(evidence.marks for evidence in seen.values()))
        types |= dict.fromkeys(self.numeric, "number")
        fields = [self._field(n, types[n], seen[n], marks) for n in (*used, *self.numeric)]
        for field in fields:
            if field.name not in self.categorical:
                notes += _reading_notes(field.column, seen[field.name])
        return Choice(tuple(fields), types, notes)

    def _holds_names(self, name: str, type_: str, seen: Evidence) -> bool:
        chosen = self.asked or name in self.categorical
        return type_ == "category" and not chosen and seen.never_repeats

    def _type(self, name: str, seen: Evidence) -> str:
        type_: str = seen.type()
        if name in self.categorical or (self.asked and type_ in ("text", "nested")):
            return "category"
        if type_ in ("number", "category") and not self.asked and is_identifier(name, seen):
            return "identifier"
        return type_

    def _field(self, name: str, type_: str, seen: Evidence, marks: set[str]) -> Field:
        if type_ == "category":
            missing = tuple(self.reading.missing_values)
            return Field(Column(name, "category", missing_values=missing), name)
        if type_ == "date":
            return Field(date_column(name, seen, self.reading), name)
        title = self.numeric.get(name, name)
        column = number_column(title, seen, self.reading, marks, self.assumed)
        if column.unit and not is_currency(column.unit) and seen.rows["bare"]:
            detail = (
                f"Column {quote(name)} has numbers with and without {quote(column.unit)}. "
                "Write them all one way, or name it in categorical."
            )
            raise FitlineError("ambiguous_number", detail, column=name)
        return Field(column, name)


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
