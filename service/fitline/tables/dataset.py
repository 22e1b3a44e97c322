"""A typed table, as pieces that can be loaded one at a time, anywhere."""

import tempfile
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np

from ..errors import FitlineError, Note
from .columns import Batch, Column, Labels
from .convert import BadCell, count_gaps, to_labels, to_numbers
from .levels import Levels, variants
from .reading import Report
from .source import AS_TEXT, Block, Coded, Part
from .spelling import quote


@dataclass(frozen=True)
class Field:
    """A column, its name in the file, and the `marks` that `to_numbers` takes."""

    column: Column
    name: str
    marks: frozenset[str] | None = None


@dataclass(frozen=True)
class _Spilled:
    """A batch's numbers, then its codes, in a file."""

    path: Path
    shape: tuple[int, int]
    names: list[Sequence[str]]

    def load(self) -> Batch:
        data, edge = np.asarray(np.memmap(self.path, mode="r")), 8 * self.shape[0] * self.shape[1]
        codes = data[edge:].view(np.int32).reshape(-1, self.shape[1])
        numbers = data[:edge].view(np.float64).reshape(self.shape)
        return Batch(numbers, list(map(Labels, codes, self.names)))


@dataclass(frozen=True)
class Converted:
    """What converting a part found, and its batch if that is kept."""

    fields: tuple[Field, ...]
    rows: int
    skipped: int
    gaps: list[int]
    spellings: list[Counter[str]]
    kept: Batch | _Spilled | None


def convert(fields: tuple[Field, ...], block: Block, keep: Path | bool) -> Converted:
    """`keep` is a folder to spill the batch to, or whether to hold it in memory."""
    rows, cells, skipped = block
    numbers, labels, gaps, spellings = [], [], [], []
    for field, raw in zip(fields, cells, strict=True):
        try:
            if field.column.kind == "category":
                labels.append(coded := to_labels(cast(Coded, raw), field.column))
                spellings.append(_count(coded))
                gaps.append(rows - spellings[-1].total())
            else:
                numbers.append(to_numbers(raw, field.column, field.marks))
                gaps.append(count_gaps(numbers[-1]))
        except BadCell as bad:
            bad.column = field.column.name
            raise
    kept: Batch | _Spilled | None = None
    if isinstance(keep, Path) and rows and fields:
        with tempfile.NamedTemporaryFile(dir=keep, delete=False) as file:
            for array in numbers + [each.codes for each in labels]:
                file.write(np.ascontiguousarray(array).data)
        kept = _Spilled(Path(file.name), (len(numbers), rows), [each.names for each in labels])
    elif keep:
        kept = Batch(np.array(numbers, np.float64).reshape(len(numbers), rows), labels)
    return Converted(fields, rows, skipped, gaps, spellings, kept)


def read_part(fields: tuple[Field, ...], keep: Path | bool, part: Part) -> Converted | BadCell:
    """A bad cell is returned, not raised: only the caller knows how many rows came before it."""
    wanted = {f.name: AS_TEXT if f.column.kind == "category" else f.column.decimal for f in fields}
    try:
        return convert(fields, part.read(wanted), keep)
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
    _content: Batch | _Spilled | tuple[tuple[Field, ...], Part]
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
        return Batch(batch.numbers, labels, self.start)


@dataclass(frozen=True)
class Dataset:
    columns: tuple[Column, ...]
    rows: int
    gaps: dict[str, int]
    pieces: list[Piece]
    notes: list[Note]
    report: Report
    _parts: list[Part]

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
    columns = [field.column for field in fields]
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
    return Dataset(tuple(columns), start, gaps, pieces, notes, report, filled)
