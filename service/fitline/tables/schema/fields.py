"""Converting one part of a table to the columns that were chosen for it."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np

from ..formats.source import Block, Part, ReadAs
from ..values.cells import Coded
from ..values.columns import Batch, Column, Floats, Labels
from ..values.convert import BadCell, StrayCells, to_labels, to_numbers
from ..values.decimal_mark import DecimalRule
from ..values.hashing import to_groups

Storage = Path | bool  # a folder to spill batches to, or else whether to hold them in memory


@dataclass(frozen=True)
class Field:
    """A column, its name in the file, and how its numbers are read there."""

    column: Column
    name: str
    rule: DecimalRule = DecimalRule()  # noqa: RUF009 (a tuple, so immutable)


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
        return {f.name: ReadAs(f.name in texts, f.rule.mark, f.name in local) for f in self}


@dataclass(frozen=True)
class Spilled:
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
    """What converting a part found, and its batch if that is stored."""

    fields: Fields
    rows: int
    skipped: int
    blank: Sequence[int]
    totals: Sequence[int]
    gaps: list[int]  # for each column
    strays: dict[str, StrayCells]  # by column, where there are any
    spellings: list[Counter[str]]  # for each category
    batch: Batch | Spilled | None


def convert(fields: Fields, block: Block, storage: Storage) -> Converted:
    numbers, labels, gaps, spellings, strays = {}, [], [], [], {}
    time = group = None
    lenient = bool(block.totals)  # a row of totals has labels where the others have numbers
    try:
        for field in fields.columns:
            cells = block.cells[field.name]
            if field.column.kind == "category":
                labels.append(to_labels(cast(Coded, cells), field.column))
                spellings.append(_count(labels[-1]))
                gaps.append(block.rows - spellings[-1].total())
            else:
                values, found = to_numbers(cells, field.column, field.rule, lenient)
                numbers[field.name] = values
                gaps.append(int(np.count_nonzero(np.isnan(values))))
                if found:
                    strays[field.column.name] = found
        if fields.time:
            field = fields.time
            time = numbers.get(field.name)
            if time is None:
                lenient = field.column.strays != "error"
                time, _ = to_numbers(block.cells[field.name], field.column, field.rule, lenient)
    except BadCell as bad:
        bad.column = field.column.name
        raise
    if fields.group:
        group = to_groups(block.cells[fields.group.name], fields.group.column)
    rest = Batch(np.empty((0, block.rows)), labels, 0, time, group)
    batch = _store(list(numbers.values()), rest, storage)
    rows, _, skipped, blank, totals = block
    return Converted(fields, rows, skipped, blank, totals, gaps, strays, spellings, batch)


def _store(numbers: list[Floats], rest: Batch, storage: Storage) -> Batch | Spilled | None:
    """The batch of these columns of `numbers`, which are stacked only if they stay in memory."""
    shape = (len(numbers), rest.numbers.shape[1])
    if isinstance(storage, Path) and shape[1] and (numbers or rest.labels):
        with tempfile.NamedTemporaryFile(dir=storage, delete=False) as file:
            for array in (*numbers, rest.time, rest.group, *(each.codes for each in rest.labels)):
                if array is not None:
                    file.write(np.ascontiguousarray(array).data)
        names = [each.names for each in rest.labels]
        return Spilled(Path(file.name), shape, names, rest.time is not None, rest.group is not None)
    if storage:
        return replace(rest, numbers=np.array(numbers, np.float64).reshape(shape))
    return None


def read_part(fields: Fields, storage: Storage, part: Part) -> Converted | BadCell:
    """A bad cell is returned, not raised: only the caller knows how many rows came before it."""
    try:
        return convert(fields, part.read(fields.wanted()), storage)
    except BadCell as bad:
        return bad


def _count(labels: Labels) -> Counter[str]:
    counts = Counter[str]()
    rows = Coded(labels.codes, labels.names).counts().tolist()
    for name, count in zip(labels.names, rows, strict=True):
        counts[name] += count
    return counts
