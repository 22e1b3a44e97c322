"""What every format gives: named columns of untyped cells, in parts."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..errors import FitlineError, Note
from ..limits import Limits
from .columns import Codes
from .spelling import INVISIBLE, proven_marks, quote

NUMERIC = frozenset({float, int, type(None)})
AS_TEXT = "text"
_TOP = 50  # rows that show a table's decimal mark


@dataclass(frozen=True)
class Coded:
    """Row i is `values[codes[i]]`, or a gap where the code is -1. A value is text, a number,
    or `...` for a list or object. Spellings are read once each, however many rows share them;
    mostly distinct text is left as a polars series, repeats and all, since it is seldom used."""

    codes: Codes
    values: Any

    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]


Cells = NDArray[Any] | Coded  # an array holds float64 or datetime64


class Block(NamedTuple):
    rows: int
    cells: list[Cells]
    skipped: int = 0  # blank rows and the like, among the data


class Part(Protocol):
    """A picklable run of rows."""

    def read(self, wanted: Mapping[str, str]) -> Block:
        """Each column is wanted `AS_TEXT`, or else as floats wherever that is safe under the
        decimal mark given ("" for the file's own)."""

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

    def read(self, wanted: Mapping[str, str]) -> Block:
        cells = [to_cells(self.columns[name], how == AS_TEXT) for name, how in wanted.items()]
        return Block(self.rows, cells, self.skipped)

    def line(self, row: int) -> int | None:
        return self.lines[row] if self.lines else None

    def marks(self) -> frozenset[str]:
        lists = (
            column[:_TOP] for column in self.columns.values() if not isinstance(column, np.ndarray)
        )
        return proven_marks([cell for cells in lists for cell in cells if type(cell) is str])


def to_cells(values: Sequence[Any] | NDArray[Any], as_text: bool) -> Cells:
    if isinstance(values, np.ndarray):
        if values.dtype.kind in "fiu" and not as_text:
            return values.astype(np.float64, copy=False)
        values = list(values.astype(str) if values.dtype.kind == "M" else values.tolist())
    types = set(map(type, values))
    if types <= NUMERIC and not as_text:
        return np.array(values, dtype=np.float64)
    if not types <= NUMERIC | {str}:
        values = [_scalar(value) for value in values]
    distinct = [value for value in dict.fromkeys(values) if value is not None]
    index = {value: code for code, value in enumerate(distinct)} | {None: -1}
    return Coded(np.fromiter(map(index.__getitem__, values), np.int32, len(values)), distinct)


def _scalar(value: Any) -> Any:
    if type(value) in NUMERIC:
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return ... if isinstance(value, list | dict | tuple) else str(value)


def fold(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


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
