"""A typed table, as pieces that can be loaded one at a time, anywhere."""

import dataclasses
import tempfile
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np

from ...errors import FitlineError, Note
from ..formats.source import Block, Part, ReadAs
from ..reading import Report
from ..values.cells import Coded
from ..values.columns import Batch, Column, Labels
from ..values.convert import BadCell, count_gaps, to_labels, to_numbers
from ..values.hashing import to_groups
from ..values.levels import Levels, variants
from ..values.spelling import quote
from .naming import Finder


@dataclass(frozen=True)
class Field:
    """A column, its name in the file, and the `marks` that `to_numbers` takes."""

    column: Column
    name: str
    marks: frozenset[str] | None = None


@dataclass(frozen=True)
class Fields:
    """All that is read from a table: the dataset's columns, and any time and group."""

    columns: tuple[Field, ...]
    time: Field | None = None
    group: Field | None = None

    def __iter__(self) -> Iterator[Field]:
        return filter(None, (*self.columns, self.time, self.group))

    def wanted(self) -> dict[str, ReadAs]:
        texts = {field.name for field in self if field.column.kind == "category"}
        local = {field.name for field in self if field.column.local}
        return {f.name: ReadAs(f.name in texts, f.column.decimal, f.name in local) for f in self}


@dataclass(frozen=True)
class _Spilled:
    """A batch in a file: its numbers, any time, any group, and then its codes."""

    path: Path
    shape: tuple[int, int]
    names: list[Sequence[str]]
    has_time: bool
    has_group: bool

    def load(self) -> Batch:
        count, rows = self.shape
        data = np.asarray(np.memmap(self.path, mode="r"))
        edge = 8 * rows * (count + self.has_time + self.has_group)
        wide = data[:edge].view(np.float64).reshape(-1, rows)
        codes = data[edge:].view(np.int32).reshape(-1, rows)
        time = wide[count] if self.has_time else None
        group = wide[-1].view(np.uint64) if self.has_group else None
        return Batch(wide[:count], list(map(Labels, codes, self.names)), 0, time, group)


@dataclass(frozen=True)
class Converted:
    """What converting a part found, and its batch if that is kept."""

    fields: Fields
    rows: int
    skipped: int
    gaps: list[int]
    spellings: list[Counter[str]]
    kept: Batch | _Spilled | None


def convert(fields: Fields, block: Block, keep: Path | bool) -> Converted:
    """`keep` is a folder to spill the batch to, or whether to hold it in memory."""
    rows, cells, skipped = block
    numbers, labels, gaps, spellings = {}, [], [], []
    time = group = None
    try:
        for field in fields.columns:
            if field.column.kind == "category":
                labels.append(to_labels(cast(Coded, cells[field.name]), field.column))
                spellings.append(_count(labels[-1]))
                gaps.append(rows - spellings[-1].total())
            else:
                numbers[field] = to_numbers(cells[field.name], field.column, field.marks)
                gaps.append(count_gaps(numbers[field]))
        if fields.time:
            field = fields.time
            time = numbers.get(field)
            if time is None:
                time = to_numbers(cells[field.name], field.column, field.marks)
                count_gaps(time)
    except BadCell as bad:
        bad.column = field.column.name
        raise
    if fields.group:
        group = to_groups(cells[fields.group.name], fields.group.column)
    kept: Batch | _Spilled | None = None
    if isinstance(keep, Path) and rows and fields.columns:
        with tempfile.NamedTemporaryFile(dir=keep, delete=False) as file:
            for array in (*numbers.values(), time, group, *(each.codes for each in labels)):
                if array is not None:
                    file.write(np.ascontiguousarray(array).data)
        names = [each.names for each in labels]
        shape = (len(numbers), rows)
        kept = _Spilled(Path(file.name), shape, names, time is not None, group is not None)
    elif keep:
        matrix = np.array(list(numbers.values()), np.float64).reshape(len(numbers), rows)
        kept = Batch(matrix, labels, 0, time, group)
    return Converted(fields, rows, skipped, gaps, spellings, kept)


def read_part(fields: Fields, keep: Path | bool, part: Part) -> Converted | BadCell:
    """A bad cell is returned, not raised: only the caller knows how many rows came before it."""
    try:
        return convert(fields, part.read(fields.wanted()), keep)
    except BadCell as bad:
        return bad


def _count(labels: Labels) -> Counter[str]:
    counts = Counter[str]()
    rows = Coded(labels.codes, labels.names).counts().tolist()
    for name, count in zip(labels.names, rows, strict=True):
        counts[name] += count
    return counts


@dataclass(frozen=True)
class Piece:
    start: int
    rows: int
    _content: Batch | _Spilled | tuple[Fields, Part]
    _respell: list[dict[str, str]]  # for each category, the level that each spelling means

    def load(self) -> Batch:
        batch = self._content
        if isinstance(batch, _Spilled):
            batch = batch.load()
        elif isinstance(batch, tuple):
            again = read_part(batch[0], True, batch[1])
            if isinstance(again, BadCell) or again.rows != self.rows:
                raise FitlineError("invalid_table", "A file changed while it was read. Try again.")
            batch = cast(Batch, again.kept)
        labels = [
            Labels(each.codes, [names.get(name, name) for name in each.names]) if names else each
            for each, names in zip(batch.labels, self._respell, strict=True)
        ]
        return replace(batch, labels=labels, start=self.start)


@dataclass(frozen=True)
class Dataset:
    columns: tuple[Column, ...]
    rows: int
    gaps: dict[str, int]
    pieces: list[Piece]
    notes: list[Note]
    report: Report
    _parts: list[Part]
    time: Column | None = None
    group: Column | None = None
    time_candidates: list[str] = dataclasses.field(default_factory=list)  # if there are several

    def column_name(self, typed: str) -> str:
        """The table's own name for a column that was named in any case or spacing."""
        return Finder([column["name"] for column in self.report["columns"]])(typed)

    def line(self, row: int) -> int | None:
        """The line of a text file, or the row of a sheet, that holds a data row."""
        index = bisect_right(self.pieces, row, key=lambda piece: piece.start) - 1
        return self._parts[index].line(row - self.pieces[index].start)


def locate(bad: BadCell, part: Part, start: int) -> FitlineError:
    row, line = start + bad.row, part.line(bad.row)
    place = f"row {row}" if line is None else f"line {line}"
    if file := getattr(getattr(part, "file", None), "name", ""):
        place += f" of {file}"
    detail = f"{bad.value} in column {quote(bad.column)}, {place}, {bad.why}"
    return FitlineError(bad.code, detail, column=bad.column, row=row, line=line)


def assemble(
    parts: Sequence[Part], results: Sequence[Converted], report: Report, notes: list[Note]
) -> Dataset:
    """Join converted parts, giving each category the levels of them all."""
    fields = results[0].fields
    columns = [field.column for field in fields.columns]
    finders = []
    for place, index in enumerate(i for i, c in enumerate(columns) if c.kind == "category"):
        counts, column = Counter[str](), columns[index]
        for result in results:
            counts.update(result.spellings[place])
        groups, stored = variants(counts), set(column.levels)
        new = [group[0] for group in groups if group[0] not in stored]
        columns[index] = replace(column, levels=(*column.levels, *new))
        finders.append(Levels(columns[index].levels) if len(groups) < len(counts) else None)
        if merged := [group for group in groups if len(group) > 1]:
            message = (
                f"In {quote(column.name)}, spellings that differ only in case or spaces are one "
                f"level, such as {quote(merged[0][0])} and {quote(merged[0][1])}."
            )
            notes.append(Note(code="levels_merged", message=message, column=column.name))
    pieces, filled, start = [], [], 0
    for part, result in zip(parts, results, strict=True):
        if result.rows:
            respell = [
                {name: finder.name(name) for name in names} if finder else {}
                for finder, names in zip(finders, result.spellings, strict=True)
            ]
            pieces.append(Piece(start, result.rows, result.kept or (fields, part), respell))
            filled.append(part)
            start += result.rows
    totals = map(sum, zip(*(result.gaps for result in results), strict=True))
    gaps = {column.name: total for column, total in zip(columns, totals, strict=True)}
    time = fields.time.column if fields.time else None
    group = fields.group.column if fields.group else None
    return Dataset(tuple(columns), start, gaps, pieces, notes, report, filled, time, group)
