"""A run of delimited rows: by polars if they are regular, else a row at a time."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ...errors import FitlineError
from ..files.handles import File, parsing
from ..files.text import Span, count, decode
from ..values.spelling import GAPS, is_gap, parse_number
from .layout import Layout, Row, data_rows
from .series import from_series
from .source import Block, ReadAs

ALIGNED = "  "  # as a delimiter: two spaces or more, so that a cell may hold one
_PACKED = re.compile(rb"\x1f\x8b|x[\x01^\x9c\xda]|\(\xb5/")  # polars would try to decompress these
_BY_CHANCE = 0.01  # of numbers with three decimals, a tenth of this share are whole


def split_rows(text: str, delimiter: str, line: int = 1, strict: bool = False) -> Iterator[Row]:
    text = text.replace("\r\r\n", "\n")  # one line end, as Python's csv writes it on Windows
    if delimiter in (" ", ALIGNED):
        text = re.sub(r"(?m)^ +|(?<! ) ++(?=\r|$)", "", text.replace("\t", ALIGNED))
        if delimiter == ALIGNED:
            text, delimiter = re.sub("  +", "\t", text), "\t"
    elif '" ' in text:
        text = re.sub(rf'" ++(?={re.escape(delimiter)}|\r|\n|$)', '"', text)
    stream, first = io.StringIO(text, newline=""), line
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        detail = f"Line {line} cannot be split ({error}). Check its quotes, or set delimiter."
        raise FitlineError("invalid_table", detail, line=line) from None


def _may_be_grouped(data: bytes, columns: list[pl.Series]) -> bool:
    """Whether some floats may have been written as 900 and 1.200, so that their text must tell."""
    if b"." not in data:
        return False
    small = [
        sizes
        for column in columns
        if column.dtype == pl.Float64 and not ((sizes := abs(column.to_numpy())) >= 1000).any()
    ]
    dotted = [sizes for sizes in small if (sizes > np.floor(sizes)).any()]
    for sizes in dotted or (small if b".000" in data else []):
        hundreds = sizes[sizes >= 100]
        if (hundreds == np.floor(hundreds)).sum() > _BY_CHANCE * len(hundreds):
            return not any(((each > 0) & (each < 1)).any() for each in dotted)
    return False


@dataclass(frozen=True)
class Chunk:
    file: File
    span: Span
    delimiter: str
    layout: Layout
    header: bytes  # as the file spells it
    mark: str  # the file's decimal mark, or "?"
    proven: bool  # by the first rows, or by the caller

    def read(self, wanted: Mapping[str, ReadAs]) -> Block:
        data, names = self.span.read(self.file), self.layout.names
        marks = ("", ".", ",") if self.mark == "?" else ("", self.mark)
        numeric = {name for name, how in wanted.items() if not how.text and how.decimal in marks}
        with parsing("CSV file"):
            columns, skipped = None, 0
            if self.mark == "." or b"." not in data:
                columns = self._regular(
                    data, numeric & set(itertools.compress(names, self.layout.numeric))
                )
            if not (columns := columns or self._regular(data, set())):
                columns, skipped = self._irregular(data)
            series = dict(zip(names, columns, strict=True))
            series |= {name: self._floats(series[name]) for name in numeric}
            unsettled = [
                series[name]
                for name, how in wanted.items()
                if not (how.text or how.decimal or self.proven)
            ]
            if self.mark == "." and unsettled and _may_be_grouped(data, unsettled):
                return replace(self, mark="?").read(wanted)
            cells = {name: from_series(series[name], how) for name, how in wanted.items()}
            return Block(len(columns[0]), cells, skipped)

    def line(self, row: int) -> int:
        rows = data_rows(self._rows(self.span.read(self.file)), self.layout)
        return next(itertools.islice(rows, row, None))[0]

    def _rows(self, data: bytes) -> Iterator[Row]:
        return split_rows(decode(data, "utf-8"), self.delimiter, self.span.line, strict=True)

    def _irregular(self, data: bytes) -> tuple[list[pl.Series], int]:
        """The columns, and how many rows were skipped."""
        counter = itertools.count()
        rows = (row for row, _ in zip(self._rows(data), counter, strict=False))
        kept = [cells for _, cells in data_rows(rows, self.layout)]
        columns = zip(*kept, strict=True) if kept else [()] * self.layout.width
        return [pl.Series(cells, dtype=pl.String) for cells in columns], next(counter) - len(kept)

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
        """Whether some row may be blank, a rule or the header again."""
        for name, column in zip(self.layout.names, frame, strict=True):
            if column.dtype == pl.Float64 and not column.has_nulls() and not parse_number(name):
                return False  # a word above a full column of numbers rules them all out
        if self.header and self.header in data:
            return True
        rules = pl.col(pl.String).str.contains(r"^[-=_+:|\s]*$").fill_null(True)
        blank = pl.all_horizontal(pl.col(pl.Float64).is_null(), rules)
        return bool(frame.select(blank.any()).item())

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
