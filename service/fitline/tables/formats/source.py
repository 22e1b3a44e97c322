"""What every format gives: named columns of untyped cells, in parts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ...errors import FitlineError, Note
from ...limits import Limits
from ..reading import Conventions
from ..values.cells import Cells, to_cells
from ..values.columns import Column
from ..values.dates import parse_date
from ..values.decimal_mark import FileMarks, first_rows_marks, joint_marks
from ..values.notation import INVISIBLE, fold, is_gap, quote

_TOP = 50  # rows that show a table's decimal mark, and which columns may be dates


class ReadAs(NamedTuple):
    """How a column's cells are wanted."""

    text: bool = False  # as they are spelled; otherwise as floats, wherever that is safe
    decimal: str = ""  # the mark that floats must be read under; by default the provisional one
    local: bool = False  # timestamps as the clocks of their own zone show them


class Block(NamedTuple):
    """The cells of one part. `blank` and `totals` are as in a `Batch`."""

    rows: int
    cells: dict[str, Cells]
    skipped: int = 0  # blank rows and the like, among the data
    blank: Sequence[int] = ()
    totals: Sequence[int] = ()


class Part(Protocol):
    """A picklable run of rows."""

    def read(self, wanted: Mapping[str, ReadAs]) -> Block: ...

    def verbatim(self, names: Sequence[str]) -> dict[str, Any]:
        """Columns just as the file has them, each as a list or a polars series."""

    def line(self, row: int) -> int | None: ...


@dataclass(frozen=True)
class Source:
    """A table as its format gives it: the columns' names, and the rows in parts."""

    names: list[str]
    parts: list[Part]
    report: dict[str, Any]
    # "matrix": x1, x2, ... and perhaps y. "headerless": the same, but y is merely the last column.
    naming: Literal["named", "matrix", "headerless"] = "named"
    y_apart: bool = False  # y was posted beside the table, so it is the target by any name
    marks: FileMarks = field(default_factory=FileMarks)
    dropped: list[str] = field(default_factory=list)  # for the report
    skipped: list[str] = field(default_factory=list)  # digests of the lines around the table
    notes: list[Note] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)  # columns, and why
    # False where a column's type or first cells rule dates out, which spares reading the rest.
    may_hold_dates: Callable[[str], bool] = lambda name: True
    in_memory: bool = False  # the caller holds the whole table, so its typed copy may be held too


@dataclass(frozen=True)
class Expected:
    """What the caller knows of a table, which is the best guide to its layout."""

    names: frozenset[str]  # folded, as are the missing values
    missing_values: frozenset[str] = frozenset()
    stored: bool = False  # the names are a model's
    categories: Sequence[Column] = ()
    conventions: Conventions = field(default_factory=Conventions)
    predicting: bool = False  # each row gets an answer, so to drop one would shift the rest
    aligned: bool = False  # even a line that is no row keeps its place

    def is_level(self, cell: str, name: str | None = None) -> bool:
        """Whether training saw the cell in the category called `name`, or else in any."""
        return any(
            cell in column.lookup
            for column in self.categories
            if name is None or fold(name) == fold(column.name)
        )


@dataclass(frozen=True)
class Lists:
    """A part whose columns are already in memory."""

    columns: Mapping[str, Sequence[Any] | NDArray[Any]]
    rows: int
    lines: Sequence[int] | None = None
    skipped: int = 0
    blank: Sequence[int] = ()
    totals: Sequence[int] = ()

    def read(self, wanted: Mapping[str, ReadAs]) -> Block:
        cells = {name: to_cells(self.columns[name], how.text) for name, how in wanted.items()}
        return Block(self.rows, cells, self.skipped, self.blank, self.totals)

    def verbatim(self, names: Sequence[str]) -> dict[str, Any]:
        return {name: _as_list(self.columns[name]) for name in names}

    def line(self, row: int) -> int | None:
        return self.lines[row] if self.lines else None

    def may_hold_dates(self, name: str) -> bool:
        return may_be_dates(self.columns[name][:_TOP])

    def marks(self) -> FileMarks:
        lists = [cells for cells in self.columns.values() if not isinstance(cells, np.ndarray)]
        return first_rows_marks(cells[:_TOP] for cells in lists)


def _as_list(values: Sequence[Any] | NDArray[Any]) -> list[Any]:
    return list(values.tolist() if isinstance(values, np.ndarray) else values)


def join_sources(sources: Sequence[tuple[str, Source]], advice: str = "") -> Source:
    """Tables with the same columns, in any order, as one. Each comes after its name."""
    first_label, first = sources[0]
    dropped, skipped, parts = [], [], []
    notes, unreadable = {}, {}
    for label, source in sources:
        if odd := sorted(set(source.names) ^ set(first.names)):
            detail = (
                f"Only one of {first_label} and {label} has the column {quote(odd[0])}.{advice}"
            )
            raise FitlineError("invalid_table", detail, column=odd[0])
        parts += source.parts
        dropped += [f"{label}: {text}" for text in source.dropped]
        skipped += source.skipped
        notes.update({note["message"]: note for note in source.notes})
        unreadable.update(source.unreadable)
    return replace(
        first,
        parts=parts,
        marks=joint_marks([source.marks for _, source in sources]),
        dropped=dropped,
        skipped=skipped,
        notes=list(notes.values()),
        unreadable=unreadable,
    )


def may_be_dates(first_cells: Iterable[Any]) -> bool:
    """Whether a column that starts with these cells could be one of dates."""
    filled = [text for text in map(str, first_cells) if not is_gap(text)]
    return not filled or any(map(parse_date, filled))


def positional_names(width: int) -> list[str]:
    return [f"x{i}" for i in range(1, width + 1)]


def unique_names(header: Sequence[str]) -> tuple[list[str], list[Note]]:
    """Name blank columns by position, and number repeated names."""
    header = [name.strip(INVISIBLE).strip() for name in header]
    taken, names, notes = set(header), dict[str, None](), list[Note]()
    for position, given in enumerate(header, 1):
        name = given
        if not given or given in names:
            name = f"{given or 'unnamed'}_{position}"
            while name in taken:
                name += "_"
            taken.add(name)
            if given:
                message = (
                    f"{quote(given)} names several columns; column {position} is {quote(name)}."
                )
                notes.append(Note(code="column_renamed", message=message, column=name))
        names[name] = None
    return list(names), notes


def check_width(width: int, limits: Limits) -> None:
    if width > limits.max_columns:
        detail = f"The table has {width:,} columns; the limit is {limits.max_columns:,}"
        raise FitlineError("too_many_columns", f"{detail} (max_columns). Send fewer.")


def no_rows() -> FitlineError:
    detail = (
        'There are no data rows. Post a file as the body, or JSON such as {"data": [{"x": 1}]}.'
    )
    return FitlineError("empty_table", detail)
