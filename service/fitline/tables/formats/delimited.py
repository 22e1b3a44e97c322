"""CSV and its kin: the delimiter and the layout come from the file's two ends."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from ...errors import FitlineError, Note
from ...limits import MIB, Limits
from ..files import handles
from ..files.handles import File
from ..files.text import Span, Text
from ..reading import Reading
from ..values.spelling import parse_number, proven_marks
from .chunks import ALIGNED, Chunk, split_rows
from .layout import LOOK, Layout, Row, best_match, find_footer, find_layout, is_blank, usual_width
from .source import Expected, Part, Source, check_width, no_rows

_NONE = "\x1f"  # the delimiter of a one-column file
_DELIMITERS = ("\t", ";", "|", ",", " ", ALIGNED)  # a tie goes to the less likely inside a cell
_GLANCE = 6  # lines that settle the layout, if they are full and even
_ENDS = MIB  # bytes at each end of the file that its layout is sought in
_LINE = re.compile(rb"[^\r\n]*+(?:\r{0,2}\n|\r)|[^\r\n]++")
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


def _source(text: Text, reading: Reading, limits: Limits, expected: Expected) -> Source:
    file, spans = text.file, text.spans
    lines, head, delimiter = _head(file, spans[0], reading, limits, expected)
    quoted = any(line[:1] == b'"' for line in lines[1:][-1:])
    layout = find_layout(head, reading.header, expected, delimiter, quoted)
    lone_row = expected.stored and layout.width <= len(expected.names) + 1
    if len(lines) == 1 and lines[0][-1] not in b"\r\n" and file.size < _ENDS and not lone_row:
        raise no_rows()
    first = next((line for line, _ in head if line >= layout.first), len(lines) + 1)
    start = spans[0].start + sum(map(len, lines[: first - 1]))
    if not (spans := [span for span in spans if span.stop > start]):
        raise no_rows()
    spans[0] = replace(spans[0], start=start, line=first)
    spans, footer, notes = _trim(file, spans, delimiter, layout)
    if not spans:
        raise no_rows()
    marks, mark = _marks([row for row in head if row[0] >= first], delimiter)
    mark, line = reading.decimal or mark, layout.header_line
    header = lines[line - 1].decode(spans[0].charset, "replace").strip().encode() if line else b""
    proven = bool(marks or reading.decimal)
    parts: list[Part] = [Chunk(file, s, delimiter, layout, header, mark, proven) for s in spans]
    shown = None if delimiter == _NONE else delimiter[0]
    report = {"format": "csv", "charset": text.charset, "delimiter": shown}
    source = layout.source(parts, report, footer, notes)
    if not reading.charset and not text.charset.startswith("utf"):
        message = f"The charset {text.charset} is a guess. If text looks wrong, set charset."
        source.notes.append(Note(code="charset_guessed", message=message))
    return replace(source, marks=marks, assumed=mark)


def _head(
    file: File, span: Span, reading: Reading, limits: Limits, expected: Expected
) -> tuple[list[bytes], list[Row], str]:
    """The first lines, their rows, and the delimiter."""
    top = handles.read(file, span.start, span.start + _ENDS)
    for size in (_GLANCE, LOOK):
        lines = [match[0] for match in islice(_LINE.finditer(top), size)]
        if cut_short := len(top) == _ENDS and len(lines) < size:
            check_width(max(lines[-1].count(d.encode()) for d in ",;\t|") + 1, limits)
        text = b"".join(lines).decode(span.charset, "replace")
        declared = _DECLARED.fullmatch(lines[0])
        delimiter = reading.delimiter or (
            declared[1].decode() if declared else _sniff(text, expected)
        )
        rows = list(split_rows(text, delimiter))[bool(declared) :]
        widths = {len(cells) if all(cells) else 0 for _, cells in rows}
        if delimiter in ",\t" and len(widths) == 1 and max(widths) > 2:
            break
    check_width(max((len(cells) for _, cells in rows), default=0), limits)
    return (lines[:-1], rows[:-1], delimiter) if cut_short else (lines, rows, delimiter)


def _sniff(text: str, expected: Expected) -> str:
    """The delimiter that finds the expected names, then the one that splits rows most evenly."""
    known = Expected(expected.names | expected.levels) if len(expected.names) == 1 else expected

    def merit(delimiter: str) -> tuple[int, bool, int]:
        rows = []
        with suppress(FitlineError):
            rows = [row for row in split_rows(text, delimiter) if not is_blank(row[1])]
        width, even = usual_width(rows)
        most, spaces = 2 * even > len(rows), delimiter[0] == " "
        if spaces and not most:
            return -1, False, 0
        wide = [row for row in rows if len(row[1]) > 1 or width == 1]
        return best_match(wide, known)[0], most and not spaces, even

    return max([*(each for each in _DELIMITERS if each in text), _NONE], key=merit)


def _marks(rows: Sequence[Row], delimiter: str) -> tuple[frozenset[str], str]:
    """The decimal marks that some cell proves, and the one to assume: "?" if neither is safe."""
    cells = [cell for _, row in rows for cell in row]
    marks, commas = proven_marks(cells), any(parse_number(cell) for cell in cells if "," in cell)
    unsure = len(marks) > 1 or (not marks and (commas or delimiter == ";"))
    return marks, "?" if unsure else "".join(marks) or "."


def _trim(
    file: File, spans: list[Span], delimiter: str, layout: Layout
) -> tuple[list[Span], list[Row], list[Note]]:
    """The spans without the blank rows, totals and footnotes that end the file; those; notes."""
    first, stop = spans[0], spans[-1].stop
    for size in (_ENDS >> 10, _ENDS >> 4, _ENDS):
        start = max(first.start, stop - size)
        lines = _LINE.findall(handles.read(file, start, stop))[start > first.start :]
        if start > first.start and b"".join(lines).count(b'"') % 2:  # begin outside a quoted cell
            lines = lines[next(i for i, line in enumerate(lines) if line.count(b'"') % 2) + 1 :]
        tail = list(split_rows(b"".join(lines).decode(first.charset, "replace"), delimiter))
        end, footer, notes = find_footer(tail, layout)
        if start == first.start or (len(tail) > 2 and end is None):
            break
    if end is None:
        return spans, [], notes
    stop -= sum(map(len, lines[end - 1 :]))
    last = next(span for span in reversed(spans) if span.start <= stop)
    before = handles.read(file, last.start, stop) if footer else b""
    line = last.line + len(before.replace(b"\r\r\n", b"\n").splitlines())
    footer = [(line + number - end, cells) for number, cells in footer]
    kept = [replace(span, stop=min(span.stop, stop)) for span in spans if span.start < stop]
    return kept, footer, notes
