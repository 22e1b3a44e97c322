"""A text file's charset, and where it can be cut into pieces."""

import codecs
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fitline.errors import FitlineError
from fitline.limits import Limits

from .files import File, blocks, check_size, read, spool

_SHORT = 4096  # bytes; below this, numpy costs more to call than it saves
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
        if self.charset != "utf-8":
            data = _decode(codecs.getincrementaldecoder(self.charset)(), data, True).encode()
        return data


def as_lines(file: File, charset: str | None, scratch: Path | None) -> tuple[File, str, str]:
    """A file whose line ends are single bytes, its charset if known, and any it had before."""
    charset = codecs.lookup(charset).name if charset else ""
    if charset.startswith(("utf-8", "utf-16", "utf-32")) or not charset:
        marked = json.detect_encoding(read(file, 0, 4))  # by byte-order mark or zero bytes
        charset = marked if marked != "utf-8" else charset
    if not charset or charset.startswith("utf-8"):
        return file, charset[:5], ""
    if b"\n,".decode(charset, "replace") == "\n,":
        return file, charset, ""
    return spool(_recoded(file, charset), scratch), "utf-8", charset


def _recoded(file: File, charset: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(charset)()
    for block in blocks(file):
        yield _decode(decoder, block, False).encode()
    _decode(decoder, b"", True)


def _decode(decoder: codecs.IncrementalDecoder, data: bytes, final: bool) -> str:
    try:
        return decoder.decode(data, final)
    except UnicodeError:
        detail = "The file's bytes do not fit its charset. Set charset, or save it as UTF-8."
        raise FitlineError("invalid_table", detail) from None


def split(
    file: File, charset: str, size: int, quoted: bool, limits: Limits
) -> tuple[list[Span], str]:
    """Spans of about `size` bytes that end outside quotes, and the charset of them all."""
    cuts, line, total = [], 1, file.size
    start = 3 if read(file, 0, 3) == codecs.BOM_UTF8 else 0
    foreign, utf8 = list[bytes](), True
    while start < total:
        length = size
        while not (
            cut := _cut(data := read(file, start, start + length), start + length >= total, quoted)
        ):
            check_size(length, limits, "max_json_bytes", f"Line {line}")
            length *= 2
        if charset in ("", "utf-8") and not data.isascii():
            valid = _is_utf8(data[:cut])
            if not valid and len(foreign) < _SAMPLE_LINES:
                foreign += [text for text in data[:cut].splitlines() if not text.isascii()][
                    :_SAMPLE_LINES
                ]
            utf8 &= valid
        cuts.append((start, start + cut, line))
        start += cut
        if start < total:
            line += count(data, b"\n", cut) or count(data, b"\r", cut)
    if not utf8 and charset:
        _decode(codecs.getincrementaldecoder("utf-8")(), b"\n".join(foreign), True)
    charset = charset or ("utf-8" if utf8 else _detect(b"\n".join(foreign)))
    return [Span(*cut, charset) for cut in cuts], charset


def count(data: bytes, character: bytes, stop: int | None = None) -> int:
    """As `bytes.count`, but several times as fast on all but the shortest data."""
    if len(data) < _SHORT:
        return data.count(character, 0, stop)
    return int(np.count_nonzero(np.frombuffer(data, np.uint8)[:stop] == character[0]))


def _cut(data: bytes, last: bool, quoted: bool) -> int:
    if last:
        return len(data)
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


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _detect(sample: bytes) -> str:
    import chardet

    found = chardet.detect(
        sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )
    return codecs.lookup(found["encoding"] or "cp1252").name
