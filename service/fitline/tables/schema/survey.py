"""Which columns of a training table are used, and as what."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ...errors import FitlineError, Note
from ..formats.source import Block, Part, ReadAs
from ..reading import Reading
from ..values.cells import Cells, Coded
from ..values.convert import BadCell
from ..values.decimal_mark import OTHER, FileMarks, settle, training_rule
from ..values.hashing import EXACT_BELOW, holds_integers
from ..values.notation import quote
from .evidence import ENOUGH_VALUES, Evidence, Type, observe
from .fields import Converted, Field, Fields, Storage, convert
from .identifiers import names_entity, names_row_number
from .interpretation import category_column, date_column, ignored_note, number_column, reading_notes
from .time_and_group import best_group, is_entity, time_candidates

Seen = Mapping[str, Evidence]
_AS_GOOD_AS_ALL = 0.99  # an identifier is still one if a few rows were entered twice


@dataclass(frozen=True)
class Choice:
    fields: Fields
    types: dict[str, Type]
    notes: list[Note]
    time_candidates: list[str]


@dataclass(frozen=True)
class Scanned:
    """One part's evidence, and what that part would choose and give if it were the whole table."""

    seen: dict[str, Evidence]
    choice: Choice | None = None
    converted: Converted | None = None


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
    left_out: Mapping[str, str]  # columns that cannot be read, and why
    reading: Reading
    marks: FileMarks
    storage: Storage
    as_text: bool = False  # no cell is parsed before its spelling has been seen

    def scan(self, part: Part) -> Scanned:
        """Gather a part's evidence, and convert it in the hope that the whole table agrees."""
        block = self._read(part)
        seen = {name: observe(name, cells, self.reading) for name, cells in block.cells.items()}
        try:
            choice = self.choose(seen)
            if self._can_convert(choice.fields, block):
                return Scanned(seen, choice, convert(choice.fields, block, self.storage))
        except (BadCell, FitlineError):
            pass  # other parts may settle it; if not, the second reading says so
        return Scanned(seen)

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
            elif field.column.kind == "category" or self._overturns(field.column.decimal):
                return False
        return True

    def _overturns(self, mark: str) -> bool:
        return self.marks.provisional in OTHER and mark != self.marks.provisional

    def doubts_floats(self, seen: Seen) -> bool:
        """Whether some column is at odds with the mark that floats were parsed under. They show
        nothing of their spelling, so then the table has to be weighed again as text."""
        return any(map(self._overturns, self._decimal_marks(seen).values()))

    def _decimal_marks(self, seen: Seen) -> dict[str, str]:
        numbers = {
            name: evidence.marks
            for name, evidence in seen.items()
            if name in self.numeric or evidence.type() == "number"
        }
        return settle(numbers, self.marks, self.reading.decimal)

    def choose(self, seen: Seen) -> Choice:
        group, marks = self._group(seen), self._decimal_marks(seen)
        types = {name: self._type(name, seen[name], group) for name in self.candidates}
        used = self._features(types, seen)
        notes = []
        for name, type_ in types.items():
            if name not in used:
                reason = "group" if name == group else self.left_out.get(name, type_)
                notes.append(ignored_note(name, reason))
        types |= dict.fromkeys(self.numeric, "number")
        columns = {}
        for name in (*used, *self.numeric):
            evidence = seen[name]
            columns[name] = self._field(name, types[name], evidence, marks)
            if name not in self.categorical and not self._is_entity(name, evidence):
                notes += reading_notes(columns[name].column, evidence)
        times = time_candidates(seen) if self.time is True else []
        time = self._time(times, columns, seen, marks)
        if len(times) == 1 and not time:
            notes.append(_unclear_time(times[0]))
        groups = self._field(group, "category", seen[group], marks) if group else None
        fields = Fields(tuple(columns.values()), time, groups)
        return Choice(fields, types, notes, times if len(times) > 1 else [])

    def _type(self, name: str, seen: Evidence, group: str | None) -> Type:
        type_ = seen.type()
        if name in self.categorical:
            return "category"
        if name in self.asked:
            unusual = type_ in ("text", "nested") or name in self.left_out
            return "category" if unusual and type_ != "date" else type_
        if name == group or (type_ in ("number", "category") and _numbers_rows(name, seen)):
            return "identifier"
        if type_ == "number" and self._is_entity(name, seen):  # such numbers are never a slope
            return "category" if len(seen.values) < ENOUGH_VALUES else "identifier"
        return type_

    def _features(self, types: dict[str, Type], seen: Seen) -> dict[str, None]:
        """The columns to use, in order. Dates, a short list of names and a lone value serve only
        when asked for, or when nothing else can. The last two then get other `types`."""
        chosen = self.asked | self.categorical
        usable = [
            name
            for name, type_ in types.items()
            if type_ in ("number", "category", "date")
            and (name in chosen or name not in self.left_out)
        ]
        wanted = self.asked | self.dates
        used = [name for name in usable if name in wanted or types[name] != "date"] or usable
        poor: dict[str, Type] = {}  # these could only learn single rows by heart
        for name in used:
            if name not in chosen and seen[name].has_lone_value:
                poor[name] = "empty"
            elif name not in chosen and types[name] == "category" and seen[name].never_repeats:
                poor[name] = "text"
        if len(poor) < len(usable):
            types |= poor
            used = [n for n in used if n not in poor] or [n for n in usable if n not in poor]
        return dict.fromkeys(used)

    def _is_entity(self, name: str, seen: Evidence) -> bool:
        chosen = name in self.asked or name in self.numeric or name == self.time
        return self.group is True and not chosen and is_entity(name, seen)

    def _group(self, seen: Seen) -> str | None:
        if isinstance(self.group, str):
            return self.group
        entities = {name: each for name, each in seen.items() if self._is_entity(name, each)}
        return best_group(
            {name: each for name, each in entities.items() if name not in self.left_out}
        )

    def _time(
        self, candidates: list[str], columns: Mapping[str, Field], seen: Seen, marks: dict[str, str]
    ) -> Field | None:
        if isinstance(self.time, str):
            type_: Type = "number" if self.time in marks else "date"
            return self._field(self.time, type_, seen[self.time], marks)
        if len(candidates) != 1:
            return None
        (name,) = candidates
        if name in columns and columns[name].column.kind == "date":
            return columns[name]
        if self.reading.day_first is None and not seen[name].date_order_is_clear:
            return None
        # Nobody asked for this column, so a bad cell in it must not fail the request.
        column = self._field(name, "date", seen[name], marks).column
        return Field(replace(column, strays="gap"), name)

    def _field(self, name: str, type_: Type, seen: Evidence, marks: dict[str, str]) -> Field:
        if type_ == "category":
            return Field(category_column(name, self.reading), name)
        if type_ == "date":
            return Field(date_column(name, seen, self.reading, name in self.local), name)
        column = number_column(self.numeric.get(name, name), seen, self.reading, marks[name])
        return Field(column, name, training_rule(column.decimal))


def _numbers_rows(name: str, seen: Evidence) -> bool:
    if name.startswith("__index_level_"):  # pandas' name for an index that has none
        return True
    distinct = len(seen.sketch) > 1 and seen.distinct_share > _AS_GOOD_AS_ALL
    return distinct and not seen.rows["fraction"] and names_row_number(name)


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
