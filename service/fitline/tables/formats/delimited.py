"""CSV and its kin: the delimiter and the layout come from the file's two ends."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, zip_longest

from ...errors import FitlineError, Note
from ...limits import MIB, Limits
from ..files import handles
from ..files.text import LINE, Span, Text, clip
from ..reading import Reading
from ..values.decimal_mark import first_rows_marks
from .chunks import ALIGNED, Chunk, all_rows, split_rows
from .footer import find_footer
from .header import LOOK, best_match, find_layout
from .layout import Footer, Layout
from .lines import Row, has_value, is_blank, is_comment, usual_width
from .sections import Section, find_sections, read_sections, wants_section
from .source import Expected, Part, Source, check_width, no_rows

_NONE = "\x1f"  # the delimiter of a one-column file
_DELIMITERS = ("\t", ";", "|", ",", " ", ALIGNED)  # a tie goes to the less likely inside a cell
_GLANCE = 6  # lines that settle the layout, if they are full and even
_ENDS = MIB  # bytes at each end of the file that its layout is sought in
_DECLARED = re.compile(rb'"?sep=([ -!#-~\t])"?[,;]*\s*', re.IGNORECASE)  # Excel's first line


def delimited_source(text: Text, reading: Reading, limits: Limits, expected: Expected) -> Source:
    if not text.spans:
        raise no_rows()
    try:
        return _source(text, reading, limits, expected)
    except FitlineError as error:
        if re.search(rb"[\r\n]", handles.read(text.file, 0, _ENDS)):
            raise
        detail = (
            f"{error.detail} The body is one line. With curl, send a file as --data-binary @FILE: "
            "-d drops its line ends, and without the @ only its name is sent."
        )
        raise FitlineError(error.code, detail, **error.facts) from None


@dataclass(frozen=True)
class _Head:
    """A file's first lines, and their rows under its delimiter."""

    lines: list[bytes]
    rows: list[Row]
    delimiter: str


def _source(text: Text, reading: Reading, limits: Limits, expected: Expected) -> Source:
    head = _head(text, reading.delimiter, limits, expected)
    sections = find_sections(head.rows, expected)
    if len(sections) > 1 or wants_section(reading, expected):
        sections = find_sections(all_rows(text, head.delimiter), expected)

    def read(section: Section) -> tuple[Source, int]:
        own = clip(text, section.start, section.stop)
        return _table(own, _head(own, head.delimiter, limits, expected), reading, expected, None)

    if len(sections) > 1:
        source = read_sections(sections, reading, expected, read)
    else:
        source, _ = _table(text, head, reading, expected, text)
    known = reading.charset or text.charset == expected.conventions.charset
    if not known and not text.charset.startswith("utf"):
        message = f"The charset {text.charset} is a guess. If text looks wrong, set charset."
        source.notes.append(Note(code="charset_guessed", message=message))
    return source


def _table(
    text: Text, head: _Head, reading: Reading, expected: Expected, whole: Text | None
) -> tuple[Source, int]:
    """One table, and its first line of data."""
    lines, delimiter, top = head.lines, head.delimiter, text.spans[0].line
    quoted = len(lines) > 1 and lines[-1].startswith(b'"')
    layout = find_layout(head.rows, reading.header, expected, delimiter, quoted)
    unfinished = len(lines) == 1 and lines[0][-1] not in b"\r\n" and text.file.size < _ENDS
    if unfinished and not (expected.stored and layout.width <= len(expected.names) + 1):
        raise no_rows()
    data = [row for row in head.rows if row.line >= layout.first]
    body = clip(text, data[0].line if data else top + len(lines), None)
    if not body.spans:
        raise no_rows()
    spans, footer = _without_footer(body, delimiter, layout)
    if not spans:
        raise no_rows()
    cells = zip_longest(*(row.cells for row in data), fillvalue="")
    marks = first_rows_marks(cells, delimiter, reading.decimal)
    proven = marks.is_proven or bool(reading.decimal)
    header = b""
    if layout.header:
        header = (
            lines[layout.header.line - top].decode(spans[0].charset, "replace").strip().encode()
        )
    parts: list[Part] = [
        Chunk(text.file, span, delimiter, layout, header, marks.provisional, proven, whole)
        for span in spans
    ]
    if footer.totals:
        parts.append(layout.part(layout.totals_rows(footer), totals=footer.totals))
    shown = None if delimiter == _NONE else delimiter[0]
    report = {"format": "csv", "charset": text.charset, "delimiter": shown}
    return replace(layout.source(parts, report, footer), marks=marks), layout.first


def _head(text: Text, given: str | None, limits: Limits, expected: Expected) -> _Head:
    span = text.spans[0]
    top = handles.read(text.file, span.start, min(span.start + _ENDS, text.spans[-1].stop))
    for size in (_GLANCE, LOOK):
        lines = [match[0] for match in islice(LINE.finditer(top), size)]
        cut_short = len(top) == _ENDS and len(lines) < size
        if cut_short:
            check_width(max(lines[-1].count(d.encode()) for d in ",;\t|") + 1, limits)
        start = b"".join(lines).decode(span.charset, "replace")
        declared = _DECLARED.fullmatch(lines[0])
        delimiter = given or (declared[1].decode() if declared else _sniff(start, expected))
        rows = list(split_rows(start, delimiter, span.line))[bool(declared) :]
        widths = {len(cells) if all(cells) else 0 for _, cells in rows}
        if delimiter in ",\t" and len(widths) == 1 and max(widths) > 2 and not _starts_oddly(rows):
            break
    check_width(max((len(row.cells) for row in rows), default=0), limits)
    if cut_short:
        return _Head(lines[:-1], rows[:-1], delimiter)
    return _Head(lines, rows, delimiter)


def _starts_oddly(rows: list[Row]) -> bool:
    """Whether the first rows may all be comments or headings."""
    return is_comment(rows[0].cells) or not has_value(rows[min(2, len(rows) - 1)].cells)


def _sniff(text: str, expected: Expected) -> str:
    """The delimiter that finds the expected names, then the one that splits rows most evenly."""

    def merit(delimiter: str) -> tuple[int, bool, bool, int]:
        rows = []
        with suppress(FitlineError):
            rows = [row for row in split_rows(text, delimiter) if not is_blank(row.cells)]
        data = rows
        if "#" in text:
            data = [row for row in rows if not is_comment(row.cells)] or rows
        width, even = usual_width(data)
        most, spaces = 2 * even > len(data), delimiter[0] == " "
        if spaces and not most:
            return -1, False, False, 0
        wide = [row for row in rows if len(row.cells) > 1 or width == 1]
        found = best_match(wide, expected)[0]
        if len(expected.names) == 1 and not found:  # one column of levels, with no header
            found = any(expected.is_level(cell) for row in wide for cell in row.cells)
        as_trained = most and delimiter == expected.conventions.delimiter
        return found, as_trained, most and not spaces, even

    choices = [
        each for each in (*_DELIMITERS, expected.conventions.delimiter) if each and each in text
    ]
    if 4 * (text.count(" ") + text.count("\t")) < text.count("\n") and "\n\n" not in text:
        choices = [each for each in choices if each[0] != " "]  # too few to part most rows
    return max([*choices, _NONE], key=merit)


def _without_footer(text: Text, delimiter: str, layout: Layout) -> tuple[list[Span], Footer]:
    """The spans without the blank rows, totals and footnotes that end the file; and those."""
    file, first, stop = text.file, text.spans[0], text.spans[-1].stop
    for size in (_ENDS >> 10, _ENDS >> 4, _ENDS):
        start = max(first.start, stop - size)
        lines = LINE.findall(handles.read(file, start, stop))
        if start > first.start:
            lines = _whole_rows(lines)
        tail = list(split_rows(b"".join(lines).decode(first.charset, "replace"), delimiter))
        footer = find_footer(tail, layout)
        if start == first.start or (len(tail) > 2 and footer.start is None):
            break
    if footer.start is None:
        return text.spans, footer
    stop -= sum(map(len, lines[footer.start - 1 :]))
    spans = [replace(span, stop=min(span.stop, stop)) for span in text.spans if span.start < stop]
    if all(is_blank(row.cells) for row in footer.rows):
        return spans, footer
    # The tail's lines were numbered from its own start.
    last = next(span for span in reversed(text.spans) if span.start <= stop)
    before = handles.read(file, last.start, stop).replace(b"\r\r\n", b"\n")
    shift = last.line + len(before.splitlines()) - footer.start
    rows = [Row(row.line + shift, row.cells) for row in footer.rows]
    return spans, replace(footer, rows=rows, totals=[line + shift for line in footer.totals])


def _whole_rows(lines: list[bytes]) -> list[bytes]:
    """Lines from the middle of a file on, without the first, or any that end a quoted cell."""
    lines = lines[1:]
    if b"".join(lines).count(b'"') % 2:
        closing = next(index for index, line in enumerate(lines) if line.count(b'"') % 2)
        return lines[closing + 1 :]
    return lines
