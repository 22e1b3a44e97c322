"""A typed table, as pieces that can be loaded one at a time, anywhere."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

from ...errors import FitlineError, Note
from ..formats.source import Part
from ..reading import Conventions, Report
from ..values.columns import Batch, Column, Labels
from ..values.convert import BadCell
from .fields import Fields, Spilled, read_part
from .naming import Finder


@dataclass(frozen=True)
class Piece:
    start: int
    rows: int
    _content: Batch | Spilled | tuple[Fields, Part]
    _respell: list[dict[str, str]]  # for each category, the level that each spelling means
    blank: Sequence[int] = ()
    totals: Sequence[int] = ()

    def load(self) -> Batch:
        batch = self._content
        if isinstance(batch, Spilled):
            batch = batch.load()
        elif isinstance(batch, tuple):
            fields, part = batch
            again = read_part(fields, True, part)
            if isinstance(again, BadCell) or again.rows != self.rows:
                raise FitlineError("invalid_table", "A file changed while it was read. Try again.")
            batch = cast(Batch, again.batch)
        labels = list(map(_respelled, batch.labels, self._respell))
        return replace(batch, labels=labels, start=self.start, blank=self.blank, totals=self.totals)


def _respelled(labels: Labels, levels: dict[str, str]) -> Labels:
    if not levels:
        return labels
    return Labels(labels.codes, [levels.get(name, name) for name in labels.names])


@dataclass(frozen=True)
class Dataset:
    columns: tuple[Column, ...]
    rows: int
    gaps: dict[str, int]
    pieces: list[Piece]
    notes: list[Note]
    report: Report
    _parts: list[Part]  # one for each piece
    time: Column | None = None
    group: Column | None = None
    time_candidates: list[str] = field(default_factory=list)  # if there are several
    conventions: Conventions = field(default_factory=Conventions)
    kept_names: Sequence[str] = ()  # the columns that `keep` asked for

    def column_name(self, typed: str) -> str:
        """The table's own name for a column that was named in any case or spacing."""
        return Finder([column["name"] for column in self.report["columns"]])(typed)

    def line(self, row: int) -> int | None:
        """The line of a text file, or the row of a sheet, that holds a data row."""
        index = self._piece_of(row)
        return self._parts[index].line(row - self.pieces[index].start)

    def kept(self, start: int) -> dict[str, Any]:
        """The kept columns of the piece that begins at row `start`, just as they were typed.
        Each is a list or a polars series."""
        if not self.kept_names:
            return {}
        return self._parts[self._piece_of(start)].verbatim(self.kept_names)

    def _piece_of(self, row: int) -> int:
        return bisect_right(self.pieces, row, key=lambda piece: piece.start) - 1
