"""A run of delimited rows: by polars if they are regular, else a row at a time."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from ...errors import FitlineError
from ..files.handles import File
from ..files.text import Span, Text, count, decode
from ..values.decimal_mark import UNSETTLED, floats_may_be_grouped
from ..values.notation import GAPS, is_gap, parse_number
from .layout import Layout
from .lines import Row
from .sections import find_sections, several_tables
from .series import from_series
from .source import Block, Lists, ReadAs

ALIGNED = "  "  # as a delimiter: two spaces or more, so that a cell may hold one
_PACKED = re.compile(rb"\x1f\x8b|x[\x01^\x9c\xda]|\(\xb5/")  # polars would try to decompress these


def split_rows(
    text: str, delimiter: str, line: int = 1, strict: bool = False, as_typed: bool = False
) -> Iterator[Row]:
    """With `as_typed`, cells keep the spaces that they start with, unless those pad quotes."""
    text = text.replace("\r\r\n", "\n")  # one line end, as Python's csv writes it on Windows
    if delimiter in (" ", ALIGNED):
        text = re.sub(r"(?m)^ +|(?<! ) ++(?=\r|$)", "", text.replace("\t", ALIGNED))
        if delimiter == ALIGNED:
            text, delimiter = re.sub("  +", "\t", text), "\t"
    elif '" ' in text:
        text = re.sub(rf'" ++(?={re.escape(delimiter)}|\r|\n|$)', '"', text)
    stream, first = io.StringIO(text, newline=""), line
    strip = not as_typed or delimiter == " " or f'{delimiter} "' in text
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=strip, strict=strict)
    try:
        for cells in reader:
            yield Row(line, cells)
            line = first + reader.line_num
    except csv.Error as error:
        detail = f"Line {line} cannot be split ({error}). Check its quotes, or set delimiter."
        raise FitlineError("invalid_table", detail, line=line) from None


def all_rows(text: Text, delimiter: str) -> Iterator[Row]:
    for span in text.spans:
        yield from split_rows(decode(span.read(text.file), "utf-8"), delimiter, span.line)


@dataclass(frozen=True)
class Chunk:
    file: File
    span: Span
    delimiter: str
    layout: Layout
    header: bytes  # as the file spells it
    mark: str  # the provisional decimal mark
    proven: bool  # by the first rows, or by the caller
    whole: Text | None  # the file, unless it is known where its tables start

    def read(self, wanted: Mapping[str, ReadAs]) -> Block:
        data = self.span.read(self.file)
        marks = ("", ".", ",", UNSETTLED) if self.mark == UNSETTLED else ("", self.mark)
        numeric = {name for name, how in wanted.items() if not how.text and how.decimal in marks}
        series, skipped, blank = self._columns(data, numeric)
        series |= {name: self._floats(series[name]) for name in numeric}
        if self.mark == "." and not self.proven:
            open_ = [series[name] for name in numeric if not wanted[name].decimal]
            floats = (each.to_numpy() for each in open_ if each.dtype == pl.Float64)
            if floats_may_be_grouped(data, floats):
                return replace(self, mark=UNSETTLED).read(wanted)
        cells = {name: from_series(series[name], how) for name, how in wanted.items()}
        return Block(len(series[self.layout.names[0]]), cells, skipped, blank)

    def verbatim(self, names: Sequence[str]) -> dict[str, Any]:
        data = self.span.read(self.file)
        if columns := self._regular(data, set()):
            series = dict(zip(self.layout.names, columns, strict=True))
            return {name: series[name].fill_null("") for name in names}
        typed = dict(self._rows(data, as_typed=True))
        rows = []
        for line, cells in self.layout.data_rows(self._rows(data)):
            same = cells and len(typed.get(line, ())) == len(cells)
            rows.append(Row(line, typed[line] if same else cells))
        cells_of = self.layout.part(rows).columns
        return {name: pl.Series(cells_of[name], dtype=pl.String) for name in names}

    def line(self, row: int) -> int:
        rows = self.layout.data_rows(self._rows(self.span.read(self.file)))
        return next(itertools.islice(rows, row, None)).line

    def _columns(
        self, data: bytes, numeric: set[str]
    ) -> tuple[dict[str, pl.Series], int, Sequence[int]]:
        """The columns, as text but for `numeric` ones that parse at once; how many lines were
        skipped; and the rows that only keep a line's place."""
        names, columns = self.layout.names, None
        floats = numeric & set(itertools.compress(names, self.layout.numeric))
        if floats and (self.mark == "." or b"." not in data):
            columns = self._regular(data, floats)
        columns = columns or self._regular(data, set())
        if columns:
            return dict(zip(names, columns, strict=True)), 0, ()
        part = self._irregular(data)
        series = {name: pl.Series(cells, dtype=pl.String) for name, cells in part.columns.items()}
        return series, part.skipped, part.blank

    def _rows(self, data: bytes, as_typed: bool = False) -> Iterator[Row]:
        text = decode(data, "utf-8")
        return split_rows(text, self.delimiter, self.span.line, strict=True, as_typed=as_typed)

    def _irregular(self, data: bytes) -> Lists:
        """A second table always makes its rows irregular, so this is where one is found."""
        lines = list(self._rows(data))
        try:
            kept = list(self.layout.data_rows(lines))
        except FitlineError:
            self._refuse_sections()
            raise
        skipped = len(lines) - sum(bool(row.cells) for row in kept)
        if len(find_sections(lines, self.layout.expected, self.layout.header)) > 1:
            self._refuse_sections()
        return self.layout.part(kept, skipped)

    def _refuse_sections(self) -> None:
        if self.whole:
            sections = find_sections(all_rows(self.whole, self.delimiter), self.layout.expected)
            if len(sections) > 1:
                raise several_tables(sections)

    def _regular(self, data: bytes, floats: set[str]) -> list[pl.Series] | None:
        """The columns by polars, or None unless `_irregular` is sure to give the same rows."""
        delimiter, width = self.delimiter, self.layout.width
        if (
            delimiter == ALIGNED
            or _PACKED.match(data)
            or (width == 1 and not floats)
            or count(data, b"\n") * width > len(data)  # polars would spend memory filling rows out
            or (b'"' in data and f'{delimiter} "'.encode() in data)
        ):
            return None
        types = [pl.Float64() if name in floats else pl.String() for name in self.layout.names]
        try:
            frame = pl.read_csv(
                data,
                has_header=False,
                separator=delimiter,
                schema={str(i): dtype for i, dtype in enumerate(types)},
                decimal_comma=self.mark == "," and bool(floats),
            )
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return None
        columns = frame.get_columns()
        return None if self._short_rows(data, columns) or self._odd_rows(data, frame) else columns

    def _short_rows(self, data: bytes, columns: list[pl.Series]) -> bool:
        """Polars fills out a short or blank row without a word; the delimiters tell."""
        if self.delimiter == " ":
            return any(column.has_nulls() for column in columns)
        if not columns[-1].has_nulls():
            return False
        texts = [column for column in columns if column.dtype == pl.String] if b'"' in data else []
        quoted = sum(text.str.count_matches(self.delimiter, literal=True).sum() for text in texts)
        return count(data, self.delimiter.encode()) != quoted + len(columns[0]) * (len(columns) - 1)

    def _odd_rows(self, data: bytes, frame: pl.DataFrame) -> bool:
        """Whether some row may be blank, a rule, a comment, a title or a header."""
        for name, column in zip(self.layout.names, frame, strict=True):
            if column.dtype == pl.Float64 and not column.has_nulls() and not parse_number(name):
                return False  # a word above a full column of numbers rules them all out
        if (self.header and self.header in data) or data.startswith(b"# ") or b"\n# " in data:
            return True
        rules = pl.col(pl.String).str.contains(r"^[-=_+:|\s]*$").fill_null(True)
        blank = pl.all_horizontal(pl.col(pl.Float64).is_null(), rules)
        return bool(frame.select(blank.any()).item()) or self._has_heading(frame)

    def _has_heading(self, frame: pl.DataFrame) -> bool:
        """Whether words stand in place of all the numbers, under a row of one cell."""
        numeric = list(itertools.compress(frame.columns, self.layout.numeric))
        if (
            frame.width < 2
            or not numeric
            or any(frame[name].dtype != pl.String for name in numeric)
        ):
            return False
        lone = pl.all_horizontal(pl.col(frame.columns[1:]).is_null())
        below = frame.filter(lone.shift(1))
        words = pl.all_horizontal(pl.col(numeric).str.contains(r"^\s*\pL"))
        return bool(below.select(words.any()).item())

    def _floats(self, series: pl.Series) -> pl.Series:
        """Text as floats, if each cell is a gap or a bare number under the file's decimal mark."""
        if series.dtype == pl.Float64:
            return series
        if not all(is_gap(text) or parse_number(text) for text in series.head(3) if text):
            return series
        bare = text = series.str.strip_chars()
        if self.mark != ".":
            bare = text.str.replace_many([".", ","], ["!", "." if self.mark == "," else "!"])
        floats = bare.cast(pl.Float64, strict=False)
        if floats.null_count() == series.null_count():
            return floats
        unread = text.filter(floats.is_null()).drop_nulls().str.to_lowercase()
        return floats if unread.is_in(list(GAPS)).all() else series
