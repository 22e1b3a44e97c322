"""CSV and its kin: the layout comes from the file's two ends, and polars parses the bulk."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import polars as pl

from fitline.errors import FitlineError
from fitline.limits import Limits

from . import files
from .files import File, parsing
from .frames import from_series
from .layout import (
    LOOK,
    Layout,
    Row,
    best_match,
    data_rows,
    describe,
    find_footer,
    find_layout,
    is_blank,
    usual_width,
)
from .reading import Reading
from .source import AS_TEXT, Cells, Expected, Part, Source, check_width, no_rows
from .spelling import GAPS, parse_number
from .text import Span, count, split

_NONE, _ALIGNED = "\x1f", "  "  # a one-column file; columns at least two spaces apart
_DELIMITERS = ("\t", ";", "|", ",", " ", _ALIGNED)  # ties go to the one less likely inside a cell
_GLANCE = 8  # lines that settle the layout if they are plain data
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n|\r|\n)|[^\r\n]++")
_DECLARED = re.compile(rb'"?sep=([ -!#-~\t])"?[,;]*\s*', re.IGNORECASE)
_PACKED = re.compile(rb"\x1f\x8b|x[\x01^\x9c\xda]|\(\xb5/")  # polars would try to decompress these
_ENDS = 2**20  # bytes at each end of the file that its layout is sought in


def _rows(text: str, delimiter: str, line: int = 1, strict: bool = False) -> Iterator[Row]:
    if delimiter.isspace() and delimiter != "\t":
        text = re.sub(r"(?m)^ +|(?<! ) ++(?=\r|$)", "", text.replace("\t", "  "))
        if delimiter == _ALIGNED:
            text, delimiter = re.sub("  +", "\t", text), "\t"
    elif '" ' in text:
        text = re.sub(rf'" ++(?={re.escape(delimiter)}|\r|\n|$)', '"', text)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    first = line
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        detail = (
            f"Line {line} cannot be split into cells ({error}). Check its quotes, or set delimiter."
        )
        raise FitlineError("invalid_table", detail, line=line) from None


def _sniff(text: str, expected: Expected) -> str:
    """The delimiter that finds the expected names, then the one that splits rows most evenly."""
    present = [d for d in _DELIMITERS if d in text]

    def merit(delimiter: str) -> tuple[int, bool, int]:
        rows = []
        with suppress(FitlineError):
            rows = [row for row in _rows(text, delimiter) if not is_blank(row[1])]
        width, even = usual_width(rows)
        wide = [row for row in rows if len(row[1]) > 1 or width == 1]
        most = 2 * even > len(rows)
        if delimiter[0] == " " and not most:
            return -1, False, 0
        return best_match(wide, expected)[0], most and delimiter[0] != " ", even

    return max([*present, _NONE], key=merit)


@dataclass(frozen=True)
class _Chunk:
    file: File
    span: Span
    delimiter: str
    layout: Layout
    names: list[str]
    mark: str
    expected: Expected

    def read(self, wanted: Mapping[str, str]) -> tuple[int, list[Cells]]:
        data = self.span.read(self.file)
        numeric = {
            n for n, how in wanted.items() if how != AS_TEXT and (how or self.mark) == self.mark
        }
        likely = {n for n, number in zip(self.names, self.layout.numeric, strict=True) if number}
        with parsing("CSV file"):
            frame = self._parse(data, numeric & likely) if self.mark == "." else None
            if frame is None:
                frame = self._parse(data, set())
            if frame is None:
                rows = [cells for _, cells in self._tidy(data)]
                columns = zip(
                    self.names,
                    zip(*rows, strict=True) if rows else [()] * len(self.names),
                    strict=True,
                )
                frame = pl.DataFrame(
                    [pl.Series(str(i), c, pl.String) for i, (_, c) in enumerate(columns)]
                )
            series = dict(zip(self.names, frame.get_columns(), strict=True))
            cells = [
                from_series(self._floats(series[n]) if n in numeric else series[n]) for n in wanted
            ]
        return frame.height, cells

    def line(self, row: int) -> int:
        return next(islice(self._tidy(self.span.read(self.file)), row, None))[0]

    def _tidy(self, data: bytes) -> Iterator[Row]:
        rows = _rows(data.decode(), self.delimiter, self.span.line, strict=True)
        return data_rows(rows, self.layout, self.expected)

    def _parse(self, data: bytes, floats: set[str]) -> pl.DataFrame | None:
        """The rows by polars, or None unless it is certain that `_tidy` would give the same."""
        if (
            self.delimiter == _ALIGNED
            or (len(self.names) == 1 and not floats)
            or _PACKED.match(data)
        ):
            return None
        schema = {
            str(i): pl.Float64() if n in floats else pl.String() for i, n in enumerate(self.names)
        }
        try:
            frame = pl.read_csv(data, has_header=False, separator=self.delimiter, schema=schema)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return None
        columns = frame.get_columns()
        texts = [
            column for column, name in zip(columns, self.names, strict=True) if name not in floats
        ]
        if self.delimiter == " " and any(column.has_nulls() for column in columns):
            return None
        if columns[-1].has_nulls():  # polars fills out short and blank rows without a word
            quoted = (
                sum(c.str.count_matches(self.delimiter, literal=True).sum() for c in texts)
                if b'"' in data
                else 0
            )
            if count(data, self.delimiter.encode()) - quoted != frame.height * (frame.width - 1):
                return None
        return None if self._suspect(data, frame, bool(floats)) else frame

    def _suspect(self, data: bytes, frame: pl.DataFrame, typed: bool) -> bool:
        """Whether there may be blank rows, rules, padded quotes or repeats of the header."""
        if b'"' in data and self.delimiter.encode() + b' "' in data:
            return True
        header = [name.strip() for name in self.layout.header or ()]
        floats = [(i, c) for i, c in enumerate(frame.get_columns()) if c.dtype == pl.Float64]
        if any(not c.has_nulls() and not (header and parse_number(header[i])) for i, c in floats):
            return False  # a word above a full column of numbers rules them all out
        blank = [
            pl.col(name).is_null()
            if dtype == pl.Float64
            else pl.col(name).str.contains(r"^[-=_+:|\s]*$").fill_null(True)
            for name, dtype in frame.schema.items()
        ]
        again = [
            pl.col(c.name).eq_missing(pl.lit(h or None).cast(c.dtype, strict=False))
            for c, h in zip(frame, self.layout.header or (), strict=False)
        ]
        odd = pl.all_horizontal(blank) | (pl.all_horizontal(again) if again else False)
        return bool(frame.select(odd.any()).item())

    def _floats(self, series: pl.Series) -> pl.Series:
        """Text as floats if every cell is a gap or a bare number under the file's decimal mark."""
        if series.dtype == pl.Float64 or not all(
            parse_number(s) or s.strip().lower() in GAPS for s in series.head(3) if s
        ):
            return series
        text = series.str.strip_chars()
        if self.mark != ".":
            text = text.str.replace_many([".", ","], ["!", "." if self.mark == "," else "!"])
        floats = text.cast(pl.Float64, strict=False)
        if floats.null_count() == series.null_count():
            return floats
        unread = series.filter(floats.is_null()).drop_nulls().str.strip_chars().str.to_lowercase()
        return floats if unread.is_in(list(GAPS)).all() else series


def _marks(rows: Sequence[Row]) -> tuple[frozenset[str], bool]:
    """The decimal marks that some cell proves, and whether any number has a comma."""
    cells = [cell for _, row in rows for cell in row]
    commas = list(filter(None, map(parse_number, (cell for cell in cells if "," in cell))))
    points = filter(None, map(parse_number, (cell for cell in cells if "." in cell)))
    marks = {number.mark for number in commas} | {"." if any(n.mark == "." for n in points) else ""}
    return frozenset(marks - {""}), bool(commas)


def delimited_source(
    file: File, charset: str, reading: Reading, limits: Limits, expected: Expected
) -> Source:
    spans, charset = split(file, charset, files.PIECE_BYTES, True, limits)
    if not spans:
        raise no_rows()
    start = spans[0].start
    top = files.read(file, start, start + _ENDS)
    for size in (_GLANCE, LOOK):
        lines = [match[0] for match in islice(_LINE.finditer(top), size)]
        text = b"".join(lines).decode(charset, "replace")
        declared = _DECLARED.fullmatch(lines[0])
        delimiter = reading.delimiter or (
            declared[1].decode() if declared else _sniff(text, expected)
        )
        head = list(_rows(text, delimiter))[bool(declared) :]
        if (
            delimiter in ",\t"
            and len({len(cells) for _, cells in head}) == 1
            and all(all(c) for _, c in head)
            and len(head) > 1
            and len(head[0][1]) > 2
        ):
            break
    check_width(max((len(cells) for _, cells in head), default=0), limits)
    if len(top) == _ENDS and len(lines) < size:
        head = head[:-1]  # cut short
    layout = find_layout(head, reading.header, expected)
    first = next((line for line, _ in head if line >= layout.first), len(lines) + 1)
    start += sum(map(len, lines[: first - 1]))
    spans = [
        replace(s, start=start, line=first) if s.start < start else s
        for s in spans
        if s.stop > start
    ]
    spans, footer = _trim(file, spans, delimiter, layout, expected)
    marks, commas = _marks([row for row in head if row[0] >= first])
    unsure = len(marks) > 1 or (not marks and (commas or delimiter == ";"))
    mark = reading.decimal or ("?" if unsure else "".join(marks) or ".")
    names, renamed = layout.names()
    dropped, notes = describe(head, layout, footer)
    parts: list[Part] = [
        _Chunk(
            file,
            s,
            delimiter,
            layout,
            names,
            mark,
            expected,
        )
        for s in spans
    ]
    if not parts:
        raise no_rows()
    shown = None if delimiter == _NONE else delimiter[0]
    report = {
        "format": "csv",
        "charset": charset,
        "delimiter": shown,
        "header_line": layout.header_line,
    }
    naming = "named" if layout.header else "headerless"
    return Source(names, parts, report, naming, False, marks, mark, dropped, renamed + notes)  # type: ignore[arg-type]


def _trim(
    file: File, spans: list[Span], delimiter: str, layout: Layout, expected: Expected
) -> tuple[list[Span], list[Row]]:
    """The spans without the blank rows, totals and footnotes that end the file."""
    if not spans:
        return spans, []
    stop = spans[-1].stop
    for size in (2**10, 2**16, _ENDS):
        start = max(spans[0].start, stop - size)
        lines = files.read(file, start, stop).splitlines(keepends=True)[start > spans[0].start :]
        if lines and b"".join(lines).count(b'"') % 2:  # begin outside any quoted line break
            lines = lines[next(i for i, line in enumerate(lines) if line.count(b'"') % 2) + 1 :]
        tail = list(_rows(b"".join(lines).decode(spans[0].charset, "replace"), delimiter))
        end, footer = find_footer(tail, layout, expected)
        if start == spans[0].start or (tail and end is None):
            break
    if end is None:
        return spans, []
    stop -= sum(map(len, lines[end - 1 :]))
    last = next(span for span in reversed(spans) if span.start <= stop)
    line = last.line + len(files.read(file, last.start, stop).splitlines()) if footer else 0
    footer = [(line + number - end, cells) for number, cells in footer]
    return [replace(span, stop=min(span.stop, stop)) for span in spans if span.start < stop], footer
