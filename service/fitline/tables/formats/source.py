"""What every format gives: named columns of untyped cells, in parts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ...errors import FitlineError, Note
from ...limits import Limits
from ..values.cells import Cells, to_cells
from ..values.dates import parse_date
from ..values.spelling import INVISIBLE, is_gap, proven_marks, quote

_TOP = 50  # rows that show a table's decimal mark


class ReadAs(NamedTuple):
    """How a column's cells are wanted."""

    text: bool = False  # as they are spelled; otherwise as floats, wherever that is safe
    decimal: str = ""  # the mark that floats must be read under; by default the file's own
    local: bool = False  # timestamps as the clocks of their own zone show them


class Block(NamedTuple):
    rows: int
    cells: dict[str, Cells]
    skipped: int = 0  # blank rows and the like, among the data


class Part(Protocol):
    """A picklable run of rows."""

    def read(self, wanted: Mapping[str, ReadAs]) -> Block: ...

    def line(self, row: int) -> int | None: ...


@dataclass(frozen=True)
class Source:
    names: list[str]
    parts: list[Part]
    report: dict[str, Any]
    # "matrix": x1, x2, ... and perhaps y. "headerless": the same, but y is merely the last column.
    naming: Literal["named", "matrix", "headerless"] = "named"
    y_apart: bool = False  # y was posted beside the table, so it is the target by any name
    marks: frozenset[str] = frozenset()  # decimal marks that the file's first rows prove
    assumed: str = ""  # the mark under which parts turn text into floats; "?" if none is safe
    dropped: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    # False where a column's type or first cells rule dates out, which spares reading the rest.
    may_hold_dates: Callable[[str], bool] = lambda name: True
    in_memory: bool = False  # the caller holds the whole table, so its typed copy may be held too


@dataclass(frozen=True)
class Expected:
    """Folded names and levels that the caller knows: the best guide to a file's layout."""

    names: frozenset[str]
    levels: frozenset[str] = frozenset()
    stored: bool = False  # the names are a model's
    predicting: bool = False  # each row gets an answer, so to drop one would shift the rest
    aligned: bool = False  # even an empty line does


@dataclass(frozen=True)
class Lists:
    """A part whose columns are already in memory."""

    columns: Mapping[str, Sequence[Any] | NDArray[Any]]
    rows: int
    lines: Sequence[int] | None = None
    skipped: int = 0

    def read(self, wanted: Mapping[str, ReadAs]) -> Block:
        cells = {name: to_cells(self.columns[name], how.text) for name, how in wanted.items()}
        return Block(self.rows, cells, self.skipped)

    def line(self, row: int) -> int | None:
        return self.lines[row] if self.lines else None

    def may_hold_dates(self, name: str) -> bool:
        return may_be_dates(self.columns[name][:_TOP])

    def marks(self) -> frozenset[str]:
        lists = (
            column[:_TOP] for column in self.columns.values() if not isinstance(column, np.ndarray)
        )
        return proven_marks([cell for cells in lists for cell in cells if type(cell) is str])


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
