"""One sheet of an xlsx workbook."""

import io
import re
import zipfile
from array import array
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from ...errors import FitlineError, Note
from ...limits import MIB, Limits
from ..files.handles import File, check_size, parsing, read
from ..reading import Reading
from ..values.spelling import fold, quote
from .layout import LOOK, Row, best_match, data_rows, find_footer, find_layout
from .source import Expected, Lists, Source, check_width, no_rows

_CELL = re.compile(rb"""\sr=["']([A-Za-z]+)([0-9]+)["'][^<>]*+(?<!/)>""")
_SHARED = re.compile(rb"<(?:\w+:)?si[\s>/]|</(?:\w+:)?sst")  # where each starts, and the last ends
_SHARED_USE = re.compile(rb"""t=["']s["'][^<>]*+>\s*+<(?:\w+:)?v>\s*+([0-9]++)""")
_GRID_CELL_BYTES = 32  # calamine holds a sheet as a full grid, however few cells are filled


def workbook_source(file: File, reading: Reading, limits: Limits, expected: Expected) -> Source:
    check_size(file.size, limits, "max_workbook_bytes", "The workbook")
    with parsing("xlsx workbook"):
        _check_unpacked(content := read(file), limits)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet, notes = _choose(book, reading.sheet, expected)
        grid = book.get_sheet_by_name(sheet, load_merged_cells=True)
        check_width(grid.width, limits)
        top, values = (grid.start or (0, 0))[0] + 1, grid.to_python()
        rows = _as_rows(values, top)
        _fill_merged(values, grid)
    layout = find_layout(rows[:LOOK], reading.header, expected)
    body = rows[layout.first - top :]
    end, footer, doubts = find_footer(body, layout)
    body = body if end is None else body[: end - layout.first]
    rows = list(data_rows(body, layout))
    lines = [line for line, _ in rows]
    kept = [values[line - top] if any(cells) else cells for line, cells in rows]
    columns = {name: [_value(row[i]) for row in kept] for i, name in enumerate(layout.names)}
    part = Lists(columns, len(lines), lines, len(body) - len(lines))
    source = layout.source([part], {"format": "xlsx", "sheet": sheet}, footer, doubts)
    return replace(source, marks=part.marks(), notes=notes + source.notes)


def _check_unpacked(content: bytes, limits: Limits) -> None:
    """Measure by unpacking, since the sizes that an archive declares may be false."""
    total, starts, uses = 0, array("q"), Counter[bytes]()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if not any(name.endswith("workbook.xml") for name in archive.namelist()):
            detail = "The zip archive is not an xlsx workbook. Send the table itself, or gzip it."
            raise FitlineError("invalid_table", detail)
        for member in archive.infolist():
            width, height, before = 0, 0, b""
            with archive.open(member) as stream:
                while block := stream.read(MIB):
                    text, total = before + block, total + len(block)
                    if cells := _CELL.findall(text):
                        letters, numbers = map(set, zip(*cells, strict=True))
                        width = max(width, *map(_column_number, letters))
                        height = max(height, *map(int, numbers))
                    size = max(total, _GRID_CELL_BYTES * width * height)
                    check_size(size, limits, "max_workbook_bytes", "The workbook's content")
                    uses.update(_SHARED_USE.findall(text))
                    if member.filename.lower().endswith("sharedstrings.xml"):
                        ends = (match.end() for match in _SHARED.finditer(text))
                        starts.extend(total - len(text) + end for end in ends if end > len(before))
                    before = block[-256:]
    # A shared string is stored once, but copied into each cell that uses it.
    copies = ((int(index), times) for index, times in uses.items() if int(index) + 1 < len(starts))
    total += sum(times * (starts[index + 1] - starts[index]) for index, times in copies)
    check_size(total, limits, "max_workbook_bytes", "The workbook's content")


def _column_number(letters: bytes) -> int:
    return sum((letter & 31) * 26**place for place, letter in enumerate(letters[:-9:-1]))


def _choose(
    book: CalamineWorkbook, asked: str | None, expected: Expected
) -> tuple[str, list[Note]]:
    """The sheet asked for, or else the first visible one that has most of the expected names."""
    names = book.sheet_names
    if asked is not None:
        choices = {str(i): name for i, name in enumerate(names, 1)} | {fold(n): n for n in names}
        if fold(asked) not in choices:
            detail = f"There is no sheet {quote(asked)}, only {', '.join(map(quote, names[:30]))}."
            raise FitlineError("unknown_sheet", detail)
        return choices[fold(asked)], []
    if len(names) == 1:
        return names[0], []
    merits = {}
    for sheet in book.sheets_metadata:
        grid = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
        if sheet.visible == SheetVisibleEnum.Visible and (head := grid.to_python(nrows=LOOK)):
            merits[sheet.name] = best_match(_as_rows(head, 1), expected)[0], len(head[0]) > 1
    if not merits:
        raise no_rows()
    chosen = max(merits, key=merits.__getitem__)
    message = f"Read sheet {quote(chosen)}, one of {len(merits)}. Set sheet to read another."
    return chosen, [Note(code="sheet_chosen", message=message)] if len(merits) > 1 else []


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
    texts = (
        [str(c).removesuffix(".0") if type(c) is float else str(c) for c in row] for row in values
    )
    return [(line, cells if any(cells) else []) for line, cells in enumerate(texts, top)]


def _value(cell: Any) -> Any:
    return cell.total_seconds() if isinstance(cell, timedelta) else None if cell == "" else cell
