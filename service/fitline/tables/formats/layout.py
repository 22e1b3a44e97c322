"""Where a table lies among a file's lines, and which of those are its rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...errors import FitlineError, Note
from ..values.notation import is_gap, quote
from .lines import Row, digest, filled, is_blank, is_comment, is_padding, is_prose_comment
from .source import Expected, Lists, Part, Source, may_be_dates, unique_names

_UNWRITTEN = 16  # nameless last columns that a row may leave out


@dataclass(frozen=True)
class Footer:
    """What follows the last row of data."""

    start: int | None = None  # its first line; None if the data runs to the end
    rows: list[Row] = field(default_factory=list)  # blank ones too
    totals: list[int] = field(default_factory=list)  # the lines that are to get an answer
    notes: list[Note] = field(default_factory=list)


@dataclass(frozen=True)
class Layout:
    header: Row | None
    names: list[str]
    numeric: list[bool]  # by column, in the first rows
    first: int  # the first line that can hold data
    above: list[Row]
    units: list[Row]
    totals: list[Row]  # that come before the data, and are skipped
    first_rows: list[Row]
    expected: Expected

    @property
    def width(self) -> int:
        return len(self.names)

    def may_hold_dates(self, name: str) -> bool:
        place = self.names.index(name)
        return may_be_dates(cells[place] for _, cells in self.first_rows if place < len(cells))

    def data_rows(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows of the table, without blank lines, comments and repeats of the header. Where
        answers are aligned, each of those keeps its place as a row with no cells."""
        width, header = self.width, self.header.cells if self.header else []
        named = max((i for i, name in enumerate(header, 1) if name.strip()), default=width)
        fewest = max(named, width - _UNWRITTEN)
        for row in rows:
            cells = row.cells
            if is_blank(cells) or _repeats(cells, header) or is_prose_comment(cells):
                yield from self._in_place_of(row)
            elif len(cells) == width:
                yield row
            elif len(cells) >= fewest and not filled(cells[width:]):
                yield Row(row.line, (cells + [""] * width)[:width])
            elif is_comment(cells):
                yield from self._in_place_of(row)
            else:
                detail = (
                    f"Line {row.line} has {len(cells)} cells where the table has {width}. Give "
                    "every row all its cells, put quotes around cells that hold the delimiter, or "
                    "set delimiter."
                )
                raise FitlineError("invalid_table", detail, line=row.line)

    def _in_place_of(self, row: Row) -> Iterator[Row]:
        """What a line with no data becomes. At prediction, empty cells are a row of gaps."""
        if not self.expected.predicting:
            return
        has_cells = len(row.cells) > 1 or self.width == 1
        underline = row.line == self.first and is_blank(row.cells) and filled(row.cells)
        if has_cells and all(map(is_gap, row.cells)) and not underline:
            yield Row(row.line, [""] * self.width)
        elif self.expected.aligned and not underline:
            yield Row(row.line, [])

    def part(self, rows: Sequence[Row], skipped: int = 0, totals: Sequence[int] = ()) -> Lists:
        """Data rows as a part in memory. `totals` are lines."""
        gaps = [""] * self.width
        cells = (
            zip(*(row.cells or gaps for row in rows), strict=True) if rows else [()] * self.width
        )
        return Lists(
            columns=dict(zip(self.names, cells, strict=True)),
            rows=len(rows),
            lines=[row.line for row in rows],
            skipped=skipped,
            blank=[index for index, row in enumerate(rows) if not row.cells],
            totals=[index for index, row in enumerate(rows) if row.line in totals],
        )

    def totals_rows(self, footer: Footer) -> list[Row]:
        """The footer's rows that get an answer, and those that keep their place among them."""
        rows = []
        for row in footer.rows:
            if row.line in footer.totals:
                rows.append(Row(row.line, (row.cells + [""] * self.width)[: self.width]))
            elif row.line < max(footer.totals):
                rows += self._in_place_of(row)
        return rows

    def source(self, parts: list[Part], report: dict[str, Any], footer: Footer) -> Source:
        """Reports what was dropped around the table, with a note if it might have been data."""
        notes = unique_names(self.header.cells if self.header else [])[1] + footer.notes
        below = [r for r in footer.rows if not is_blank(r.cells) and r.line not in footer.totals]
        around = {
            "above the table": self.above,
            "of units": self.units,
            "of totals": self.totals,
            "at the end": below,
        }
        dropped, skipped = [], []
        for place, rows in around.items():
            if not rows:
                continue
            count = "1 line" if len(rows) == 1 else f"{len(rows)} lines"
            text = quote(" ".join(rows[0].cells).strip())
            dropped.append(f"{count} {place}, from line {rows[0].line}: {text}")
            if rows is not self.above or not self.header:
                notes.append(Note(code="rows_skipped", message=f"Skipped {dropped[-1]}."))
                if rows is not self.totals:
                    skipped += [digest(row.cells) for row in rows]
        if any(is_padding(row.cells) for row in footer.rows):
            skipped.append(digest([]))
        return Source(
            self.names,
            parts,
            report | {"header_line": self.header.line if self.header else None},
            naming="named" if self.header else "headerless",
            dropped=dropped,
            skipped=skipped,
            notes=notes,
            may_hold_dates=self.may_hold_dates,
        )


def _repeats(cells: list[str], header: list[str]) -> bool:
    """Where files were joined, the header's repeat may still have a byte-order mark."""
    return cells[1:] == header[1:] and [cells[0].lstrip("\ufeff")] == header[:1]
