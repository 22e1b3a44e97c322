"""One sheet of an xlsx, xls or ods workbook."""

import io
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetVisibleEnum,
)

from ...errors import FitlineError, Note
from ...limits import Limits
from ..files.handles import File, check_size, decoding, read
from ..reading import Reading
from ..values.notation import fold, quote
from .footer import find_footer
from .header import LOOK, best_match, find_layout
from .layout import Layout
from .lines import Row
from .sections import Section, find_sections, read_sections
from .source import Expected, Lists, Part, Source, check_width, no_rows
from .spreadsheet_xml import SheetFacts, check_grid, inspect_ods, inspect_xlsx

_LISTED = 30  # sheets in one message
_RECALCULATE = "Open the workbook in a spreadsheet program, recalculate it and save it."


@dataclass(frozen=True)
class _Sheet:
    name: str
    top: int  # the numbers of its first filled row and column
    left: int
    values: list[list[Any]]
    rows: list[Row]  # the same as text, with no cells in an empty row
    facts: SheetFacts


def workbook_source(
    file: File, format: str, reading: Reading, limits: Limits, expected: Expected
) -> Source:
    check_size(file.size, limits, "max_workbook_bytes", "The workbook")
    content, facts = read(file), {}
    if format != "xls":
        facts = inspect_xlsx(content, limits) if format == "xlsx" else inspect_ods(content, limits)
    with _calamine():
        book = _open(content)
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    name, notes = _choose(book, visible, reading.sheet, expected)
    sheet = _load(book, name, format != "ods", facts.get(name, SheetFacts()), limits)

    def read_one(section: Section) -> tuple[Source, int]:
        stop = section.stop or sheet.top + len(sheet.rows)
        rows = [row for row in sheet.rows if section.start <= row.line < stop]
        return _table(sheet, rows, reading, expected)

    sections = find_sections(sheet.rows, expected)
    if len(sections) > 1:
        source = read_sections(sections, reading, expected, read_one)
    else:
        source, _ = _table(sheet, sheet.rows, reading, expected)
    report = source.report | {"format": format, "sheet": name, "sheets": visible}
    return replace(source, report=report, notes=notes + source.notes)


def _calamine() -> AbstractContextManager[None]:
    return decoding("workbook", CalamineError, ValueError, OverflowError)


def _open(content: bytes) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(content))
    except PasswordError:
        raise _locked() from None
    except CalamineError:
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise _locked() from None
        raise


def _locked() -> FitlineError:
    return FitlineError("invalid_table", "The workbook has a password. Save a copy with none.")


def _choose(
    book: CalamineWorkbook, visible: list[str], asked: str | None, expected: Expected
) -> tuple[str, list[Note]]:
    """The sheet asked for, or else the visible one that has most of the expected names. Among
    equals, that is the one that the model was trained on, or the first."""
    names = book.sheet_names
    if asked is not None:
        known = {str(i): name for i, name in enumerate(names, 1)} | {fold(n): n for n in names}
        if fold(asked) not in known:
            listed = ", ".join(map(quote, names[:_LISTED]))
            raise FitlineError("unknown_sheet", f"There is no sheet {quote(asked)}, only {listed}.")
        return known[fold(asked)], []
    if len(names) == 1:
        return names[0], []
    merits, trained_on = {}, expected.conventions.sheet
    for name in names:
        if name not in visible and name != trained_on:
            continue
        with _calamine():
            head = book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=LOOK)
        if head:
            found, _ = best_match(_as_rows(head, 1), expected)
            merits[name] = found, name == trained_on, len(head[0]) > 1
    if not merits:
        raise no_rows()
    chosen = max(merits, key=merits.__getitem__)
    if len(merits) == 1:
        return chosen, []
    message = f"Read sheet {quote(chosen)}, one of {len(merits)}. Set sheet to read another."
    choices = sorted(merits, key=lambda name: name != chosen)
    return chosen, [Note(code="sheet_chosen", message=message, choices=choices)]


def _load(
    book: CalamineWorkbook, name: str, merges: bool, facts: SheetFacts, limits: Limits
) -> _Sheet:
    with _calamine():
        grid = book.get_sheet_by_name(name, load_merged_cells=merges)
        check_width(grid.width, limits)
        check_grid(grid.width * grid.height, limits)
        values = grid.to_python()
    top, left = grid.start or (0, 0)
    rows = _as_rows(values, top + 1)
    if merges:
        _fill_merged(values, grid)
    if facts.uncalculated and len(rows) < 2:
        detail = f"The sheet's cells are formulas with no stored value. {_RECALCULATE}"
        raise FitlineError("invalid_table", detail)
    return _Sheet(name, top + 1, left + 1, values, rows, facts)


def _table(
    sheet: _Sheet, rows: list[Row], reading: Reading, expected: Expected
) -> tuple[Source, int]:
    """The table in these rows of the sheet, and its first line of data."""
    layout = find_layout(rows[:LOOK], reading.header, expected)
    body = [row for row in rows if row.line >= layout.first]
    footer = find_footer(body, layout)
    body = body[: len(body) - len(footer.rows)]
    data = list(layout.data_rows(body))
    skipped = len(body) - sum(bool(row.cells) for row in data)
    part = _typed(sheet, layout, data, skipped)
    parts: list[Part] = [part]
    if footer.totals:
        parts.append(_typed(sheet, layout, layout.totals_rows(footer), 0, footer.totals))
    source = layout.source(parts, {}, footer)
    lines = {row.line for row in data}
    if hidden := sorted(sheet.facts.hidden_rows & lines):
        message = (
            f"Hidden or filtered rows are read like any others: {len(hidden)}, the first being row "
            f"{hidden[0]} of the sheet. Delete them to leave them out."
        )
        source.notes.append(Note(code="hidden_rows", message=message))
    for line, column in sorted(sheet.facts.uncalculated):
        if line in lines and 0 <= column - sheet.left < layout.width:
            why = f"row {line} of the sheet has a formula with no stored value. {_RECALCULATE}"
            source.unreadable.setdefault(layout.names[column - sheet.left], why)
    return replace(source, marks=part.marks()), layout.first


def _typed(
    sheet: _Sheet, layout: Layout, rows: list[Row], skipped: int, totals: Sequence[int] = ()
) -> Lists:
    """A part that has the rows' own values in place of their text."""
    typed = []
    for line, cells in rows:
        values = sheet.values[line - sheet.top][: layout.width] if any(cells) else cells
        typed.append(Row(line, values))
    part = layout.part(typed, skipped, totals)
    columns = {name: _values(cells) for name, cells in part.columns.items()}
    return _Cells(columns, part.rows, part.lines, part.skipped, part.blank, part.totals)


class _Cells(Lists):
    def verbatim(self, names: Sequence[str]) -> dict[str, Any]:
        """A sheet holds every number as a float, but shows 7 for 7.0."""
        return {name: list(map(_as_shown, self.columns[name])) for name in names}


def _fill_merged(values: list[list[Any]], grid: CalamineSheet) -> None:
    """A cell merged down a column holds its value for each of its rows."""
    top, left = grid.start or (0, 0)
    for (first, column), (last, _) in grid.merged_cell_ranges:
        if first >= top and 0 <= (at := column - left) < grid.width:
            for row in range(first - top + 1, min(last - top + 1, len(values))):
                if values[row][at] != "" or values[row - 1][at] == "":
                    break
                values[row][at] = values[row - 1][at]


def _as_rows(values: list[list[Any]], top: int) -> list[Row]:
    """The sheet as lines of text. An empty row is an empty line."""
    rows = []
    for line, row in enumerate(values, top):
        cells = [str(cell).removesuffix(".0") if type(cell) is float else str(cell) for cell in row]
        rows.append(Row(line, cells if any(cells) else []))
    return rows


def _values(cells: Any) -> Any:
    return cells if set(map(type, cells)) == {float} else list(map(_value, cells))


def _value(cell: Any) -> Any:
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    return None if cell == "" else cell


def _as_shown(cell: Any) -> Any:
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 2**53 else cell
