"""A text file's charset, and where it can be cut into pieces."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from ...errors import FitlineError
from ...limits import Limits
from .handles import File, blocks, check_size, read, spool

LINE = re.compile(rb"[^\r\n]*+(?:\r{0,2}\n|\r)|[^\r\n]++")
_SHORT = 4096  # bytes; below this, numpy costs more to call than it saves
_NEAR = 2**16  # bytes; most lines that are sought lie this near the top
_SAMPLE_LINES = 500  # lines with non-ASCII bytes that the detector sees
_QUOTED_LINES = 1000  # line breaks in one quoted cell; past this, the quote is a stray one


@dataclass(frozen=True)
class Span:
    """Whole lines of a file, the first of them numbered `line`."""

    start: int
    stop: int
    line: int
    charset: str

    def read(self, file: File) -> bytes:
        """The lines as UTF-8."""
        data = read(file, self.start, self.stop)
        return data if self.charset == "utf-8" else decode(data, self.charset).encode()


@dataclass(frozen=True)
class Text:
    file: File
    spans: list[Span]
    charset: str  # of the file as it was sent


def open_text(
    file: File,
    charset: str | None,
    likely: str | None,
    size: int,
    quoted: bool,
    limits: Limits,
    scratch: Path | None,
) -> Text:
    """The file in spans of about `size` bytes, which end outside quotes if cells are `quoted`.
    With no `charset` given, the `likely` one comes before a guess."""
    cuts, foreign = _scan(file, size, quoted, limits)
    with _in_charset():
        charset = codecs.lookup(charset or _detect(foreign, likely)).name
        held = charset = charset.removesuffix("-sig")
        if b"\n,".decode(charset, "replace") == "\n,":
            foreign.decode(charset)
        else:  # lines can be cut apart only where their ends are single bytes
            file = spool(map(str.encode, codecs.iterdecode(blocks(file), charset)), scratch)
            held, cuts = "utf-8", _scan(file, size, quoted, limits)[0]
    return Text(file, [Span(*cut, held) for cut in cuts], charset)


def clip(text: Text, first: int, stop: int | None) -> Text:
    """The text from line `first` on, and before line `stop`."""
    spans = text.spans
    if stop is not None:
        end = _offset(text, stop)
        spans = [replace(span, stop=min(span.stop, end)) for span in spans if span.start < end]
    if first > text.spans[0].line:
        start = _offset(text, first)
        spans = [span for span in spans if span.stop > start]
        if spans:
            spans[0] = replace(spans[0], start=start, line=first)
    return replace(text, spans=spans)


def _offset(text: Text, line: int) -> int:
    span = next(span for span in reversed(text.spans) if span.line <= line)
    for stop in (min(span.start + _NEAR, span.stop), span.stop):
        lines = LINE.finditer(read(text.file, span.start, stop))
        if found := next(islice(lines, line - span.line, None), None):
            return span.start + found.start()
    return span.stop


def _detect(sample: bytes, likely: str | None) -> str:
    if not sample:
        return "utf-8"
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    guess = chardet.detect(sample, encoding_era=era, prefer_superset=True)["encoding"]
    if guess is None:
        detail = "The file is not text. Send CSV, a workbook, Parquet, Arrow or JSON."
        raise FitlineError("invalid_table", detail)
    if likely and not likely.startswith("utf") and not guess.lower().startswith("utf"):
        with suppress(UnicodeError):
            sample.decode(likely)
            return likely
    return guess


def decode(data: bytes, charset: str) -> str:
    with _in_charset():
        return data.decode(charset)


@contextmanager
def _in_charset() -> Iterator[None]:
    try:
        yield
    except (UnicodeError, LookupError):
        detail = "The file's bytes do not fit its charset. Set charset, or save it as UTF-8."
        raise FitlineError("invalid_table", detail) from None


def _scan(
    file: File, size: int, quoted: bool, limits: Limits
) -> tuple[list[tuple[int, int, int]], bytes]:
    """Each span's start, stop and first line; and the first lines that are not plain ASCII."""
    cuts, foreign, line, total = [], list[bytes](), 1, file.size
    start = 3 if read(file, 0, 3) == codecs.BOM_UTF8 else 0
    while start < total:
        length = size
        data = read(file, start, start + length)
        while not (cut := len(data) if start + length >= total else _cut(data, quoted)):
            check_size(length, limits, "max_json_bytes", f"Line {line}")
            data = read(file, start, start + (length := 2 * length))
        if len(foreign) < _SAMPLE_LINES and _is_foreign(data):
            foreign += islice(filter(_is_foreign, data[:cut].splitlines(True)), _SAMPLE_LINES)
        cuts.append((start, start + cut, line))
        if (start := start + cut) < total:
            line += count(data, b"\n", cut) or count(data, b"\r", cut)
    return cuts, b"".join(foreign)


def _is_foreign(data: bytes) -> bool:
    return not data.isascii() or 0 in data[:2]  # UTF-16 pairs each ASCII letter with a zero


def count(data: bytes, character: bytes, stop: int | None = None) -> int:
    """As `bytes.count`, but several times as fast on all but the shortest data."""
    if len(data) < _SHORT:
        return data.count(character, 0, stop)
    return int(np.count_nonzero(np.frombuffer(data, np.uint8)[:stop] == character[0]))


def _cut(data: bytes, quoted: bool) -> int:
    end = b"\n" if b"\n" in data else b"\r"
    plain = cut = data.rfind(end, 0, len(data) - (end == b"\r")) + 1
    if quoted and b'"' in data:
        quotes = count(data, b'"', cut)
        for _ in range(_QUOTED_LINES):
            if quotes % 2 == 0:
                return cut
            before = data.rfind(end, 0, cut - 1) + 1
            quotes, cut = quotes - data.count(b'"', before, cut), before
    return plain
