"""Where the table lies among a file's rows: titles, header, units, data, totals, footnotes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from ...errors import FitlineError, Note
from ..values.dates import parse_date
from ..values.spelling import fold, is_gap, parse_number, quote
from .source import Expected, Part, Source, may_be_dates, no_rows, positional_names, unique_names

Row = tuple[int, list[str]]  # the line that it starts on, and its cells
LOOK = 200  # lines that the header is sought in
_LOOK_AHEAD = 5  # rows that show what a column holds
_UNWRITTEN = 16  # nameless last columns that a row may leave out
_BY_HAND = 15  # characters; nobody types a longer number
_PLAIN = re.compile(r"-?[0-9]+\.?[0-9]*")
_YEAR = re.compile(r"(19|20)[0-9]{2}")
_RULE = re.compile(r"\s*[-=_+:|]{3,}[-=_+:|\s]*|\s*|\x1a|```\w*")
_TOTAL = re.compile(
    r"(grand |sub-?)?totals?( general| général)?:?|sum:?|summe|gesamt|totaal|totale|合计|合計|итого"
)
_STATISTIC = re.compile(
    r"(mean|average|avg|median|count|variance|m(in|ax)imum|st(d|andard)?\.? ?dev(iation)?|std"
    r"|mittelwert|moyenne|(?P<name>min|max|sd))\.?:?"  # these three are also people and places
)
_REMARK = re.compile(r"[#*©†]|(source|note|quelle)s?\b|.*:\s|(\S+\s+){4}", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    header: list[str] | None
    header_line: int | None
    names: list[str]
    numeric: list[bool]  # by column, in the first rows
    first: int  # the first line that can hold data
    expected: Expected
    above: list[Row]
    units: list[Row]
    first_rows: list[Row]

    @property
    def width(self) -> int:
        return len(self.names)

    def may_hold_dates(self, name: str) -> bool:
        place = self.names.index(name)
        return may_be_dates(cells[place] for _, cells in self.first_rows if place < len(cells))

    def is_gaps(self, cells: Sequence[str]) -> bool:
        """Whether a row of no data gets an answer. An empty line mostly has no cells for one."""
        is_row = (len(cells) > 1 or self.width == 1) and not _filled(cells)
        return self.expected.predicting and (is_row or self.expected.aligned)

    def source(
        self, parts: list[Part], report: dict[str, Any], footer: list[Row], notes: list[Note]
    ) -> Source:
        """Reports what was dropped around the table, with a note if it might have been data."""
        dropped, notes = [], unique_names(self.header or [])[1] + notes
        around = {"above the table": self.above, "of units": self.units, "at the end": footer}
        for place, rows in around.items():
            if rows:
                count = "1 line" if len(rows) == 1 else f"{len(rows)} lines"
                text = quote(" ".join(rows[0][1]).strip())
                dropped.append(f"{count} {place}, from line {rows[0][0]}: {text}")
                if rows is not self.above or not self.header:
                    notes.append(Note(code="rows_skipped", message=f"Skipped {dropped[-1]}."))
        report = report | {"header_line": self.header_line}
        source = Source(
            self.names,
            parts,
            report,
            dropped=dropped,
            notes=notes,
            may_hold_dates=self.may_hold_dates,
        )
        return source if self.header else replace(source, naming="headerless")


def is_total(label: str) -> bool:
    return bool(_TOTAL.fullmatch(fold(label)))


def is_blank(cells: Sequence[str]) -> bool:
    """Empty, or a rule drawn across the table; a lone dash is a gap in a row of data."""
    if cells and cells[0][-1:].isdigit():
        return False
    return bool(_RULE.fullmatch("".join(cells))) and {"-", "--"}.isdisjoint(map(str.strip, cells))


def _is_value(cell: str) -> bool:
    if _PLAIN.fullmatch(cell):
        return True
    number = parse_number(cell)
    return bool(parse_date(cell)) if number is None else not number.unit.isalnum()


def _is_word(cell: str) -> bool:
    return not is_gap(cell) and not _is_value(cell)


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def usual_width(rows: Sequence[Row]) -> tuple[int, int]:
    """The commonest number of cells above one, and how many rows have it."""
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    return max(widths.items(), key=lambda item: item[::-1], default=(1, 0))


def best_match(rows: Sequence[Row], expected: Expected) -> tuple[int, int]:
    """The most expected names in one row, and the fullest such row: a title may name one too."""
    best = (0, 0, 0)
    for index, (_, cells) in enumerate(rows):
        if found := len(expected.names.intersection(map(fold, cells))):
            best = max(best, (found, _filled(cells), -index))
            if found == len(expected.names) and _filled(cells) >= len(rows[-1][1]) > 1:
                break
    return best[0], -best[2]


def _numeric_columns(rows: Sequence[Row], width: int) -> list[bool]:
    """Whether each column has a number or a date near its top."""
    sample = [cells for _, cells in rows[:_LOOK_AHEAD]]
    return [any(i < len(cells) and _is_value(cells[i]) for cells in sample) for i in range(width)]


def _is_header(rows: Sequence[Row], index: int, expected: Expected) -> bool:
    cells = [cell.strip() for cell in rows[index][1]]
    known = expected.names.intersection(map(fold, cells))
    if not any(map(_is_value, cells)):
        data = any(fold(cell) in expected.levels for cell in cells) or all(map(is_gap, cells))
        return bool(known) or not data
    numeric = _numeric_columns(rows[index + 1 :], len(cells))
    if any(number and _is_word(cell) for number, cell in zip(numeric, cells, strict=True)):
        return True
    below = [cell for _, row in rows[index + 1 : index + _LOOK_AHEAD] for cell in row]
    if _are_years(cells, below) or _are_positions(cells, below):
        return True
    return 2 * len(known) > len(expected.names) and (len(known) > 1 or any(map(_is_value, known)))


def _are_years(cells: list[str], below: list[str]) -> bool:
    """Rising years: a run of them, or any above values that are nothing like years."""
    years = [int(cell) for cell in cells if _YEAR.fullmatch(cell)]
    steps = {b - a for a, b in pairwise(years)}
    if len(years) < sum(map(_is_value, cells)) or min(steps, default=0) < 1:
        return False
    unlike = bool(below) and not any(re.fullmatch(r"\s*[0-9]{4}\s*", cell) for cell in below)
    return unlike or (len(years) > 2 and steps == {1})


def _are_positions(cells: list[str], below: list[str]) -> bool:
    """The names 0, 1, ... that pandas gives by default, above the floats that it writes."""
    names = cells[not cells[0] :]
    if len(names) < 2 or names != list(map(str, range(len(names)))):
        return False
    if names != cells:  # an index comes first
        return below[:1] == ["0"]
    floats = [cell for cell in below if "." in cell]
    by_machine = any(cell.endswith(".0") or len(cell) > _BY_HAND for cell in floats)
    return by_machine or (len(names) > 2 and len(floats) == len(below) > 0)


def find_layout(
    head: Sequence[Row],
    header: bool | None,
    expected: Expected,
    delimiter: str = "",
    quoted: bool = False,
) -> Layout:
    """`quoted` says that the data rows start with a quote."""
    rows = [row for row in head if not is_blank(row[1])]
    if not rows:
        raise no_rows()
    found, index = best_match(rows, expected)
    if header is False or not found or not _is_header(rows, index, expected):
        index = _first_of_table(rows)
        header = _is_header(rows, index, expected) if header is None else header
    else:
        header = True
    (line, cells), above, below, units = rows[index], rows[:index], rows[index + 1 :], []
    if header:
        if _have_row_names([row for _, row in below], len(cells), delimiter, quoted):
            cells = ["", *cells]
        if len(below) > 2 and _is_units(below[0][1], below[1:], expected):
            units, below = below[:1], below[1:]
        names, first = unique_names(cells)[0], (units[0][0] if units else line) + 1
    else:
        below, first = rows[index:], line if above else head[0][0]
        width = usual_width(below)[0]
        if not expected.stored:  # y is the last column that holds anything
            width = max(
                i for _, row in below for i, cell in enumerate(row[:width], 1) if cell or i == 1
            )
        names = [*positional_names(width - 1), "y"]
    given, at = (cells, line) if header else (None, None)
    numeric = _numeric_columns(below, len(names))
    return Layout(given, at, names, numeric, first, expected, above, units, below[:_LOOK_AHEAD])


def _have_row_names(rows: list[list[str]], named: int, delimiter: str, quoted: bool) -> bool:
    """Whether each row starts with a name that the header leaves out, as R and pandas write."""
    if any(len(row) != named + 1 for row in rows) or not any(row[-1].strip() for row in rows):
        return False
    names = [row[0] for row in rows]
    if quoted or (delimiter == "\t" and all(map(_is_word, names))):
        return len(set(names)) == len(names)
    # Unquoted, the extra cell may be half of 1,5.
    halves = delimiter == "," and all(row[1].isdigit() for row in rows)
    return not halves and all(name == str(i) for i, name in enumerate(names, int(names[0] != "0")))


def _first_of_table(rows: Sequence[Row]) -> int:
    """Titles fill few of the table's columns, and do not start with a number."""
    width, filled = usual_width(rows)[0], max(_filled(cells) for _, cells in rows)
    for index, (_, cells) in enumerate(rows):
        wide = len(cells) >= width - (width > 2) and 2 * _filled(cells) > filled
        if wide or not _is_word(cells[0]):
            return index
    return 0


def _is_units(cells: list[str], below: Sequence[Row], expected: Expected) -> bool:
    of_data = expected.levels | {"na", "n/a", "nan", "null"}
    if any(_is_value(c) or fold(c) in of_data for c in cells):
        return False
    numeric = _numeric_columns(below, len(cells))
    words = [c.strip() for c, number in zip(cells, numeric, strict=True) if number and _is_word(c)]
    return bool(words) and (sum(numeric) > 1 or words[0][0] in "([")


def find_footer(tail: Sequence[Row], layout: Layout) -> tuple[int | None, list[Row], list[Note]]:
    """The line where the data has ended, if before the end; the filled rows from there on; and a
    note if the last row kept may be a summary too."""
    end = len(tail)
    while end and (is_blank(tail[end - 1][1]) or _is_footer(tail, end - 1, layout)):
        if layout.width == 1 and layout.expected.predicting and tail[end - 1][1]:
            break  # an empty cell in quotes is a row
        end -= 1
    footer = [row for row in tail[end:] if not is_blank(row[1])]
    notes, label = [], _label(tail[end - 1][1])[1] if end > 2 else ""
    if _is_summary(label) and not layout.expected.stored and not _seen_above(tail, end - 1):
        message = f"The last row, {quote(label)}, is read as data. If it is a summary, remove it."
        notes.append(Note(code="totals_row", message=message))
    return tail[end][0] if end < len(tail) else None, footer, notes


def _label(cells: Sequence[str]) -> tuple[int, str]:
    """A row's first filled cell, and its place."""
    return next(((i, cell) for i, cell in enumerate(cells) if cell.strip()), (0, ""))


def _is_summary(label: str) -> bool:
    return is_total(label) or bool(_STATISTIC.fullmatch(fold(label)))


def _seen_above(tail: Sequence[Row], index: int) -> bool:
    place, label = _label(tail[index][1])
    return any(row[place : place + 1] == [label] for _, row in tail[:index])


def _is_footer(tail: Sequence[Row], index: int, layout: Layout) -> bool:
    cells, expected = tail[index][1], layout.expected
    place, label = _label(cells)
    if not index or layout.width == 1 or not _is_word(label) or fold(label) in expected.levels:
        return False
    if _is_summary(label):
        name = (match := _STATISTIC.fullmatch(fold(label))) and match["name"]
        above = tail[index - 1][1]
        apart = is_blank(above) or _is_summary(_label(above)[1])
        sure = not name or apart or any(layout.numeric[place : place + 1])
        return sure and index > 1 and not _seen_above(tail, index)
    remark = bool(_REMARK.match(label))
    if len(cells) != layout.width:
        return remark or not any(map(_is_value, cells))
    under_numbers = layout.numeric[place] and layout.width > 2
    apart = is_blank(tail[index - 1][1]) and not expected.stored
    # In a table whose first row fills only this cell, a long value is no remark.
    usual = not layout.numeric[place] and _filled(tail[0][1]) == 1 and tail[0][1][place:][:1] > [""]
    return _filled(cells) == 1 and not usual and (remark or under_numbers or apart)


def data_rows(rows: Iterable[Row], layout: Layout) -> Iterator[Row]:
    """Rows of the table's width, without blank rows, comments and repeats of the header."""
    width, header = layout.width, layout.header or []
    named = max((i for i, name in enumerate(header, 1) if name.strip()), default=width)
    for line, cells in rows:
        if is_blank(cells) or (
            cells[1:] == header[1:] and [cells[0].lstrip("\ufeff")] == header[:1]
        ):
            underline = line == layout.first and _filled(cells)
            if layout.is_gaps(cells) and not underline:
                yield line, [""] * width
        elif len(cells) == width:
            yield line, cells
        elif len(cells) >= max(named, width - _UNWRITTEN) and not _filled(cells[width:]):
            yield line, (cells + [""] * width)[:width]
        elif not cells[0].startswith("#"):
            detail = (
                f"Line {line} has {len(cells)} cells where the table has {width}. Give every row "
                "all its cells, put quotes around cells that hold the delimiter, or set delimiter."
            )
            raise FitlineError("invalid_table", detail, line=line)
        elif layout.is_gaps(cells):
            yield line, [""] * width
