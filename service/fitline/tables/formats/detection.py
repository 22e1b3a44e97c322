"""Which format a file is in, and which reader opens it."""

import gzip
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...errors import FitlineError
from ...limits import MIB, Limits
from ..files import handles
from ..files.handles import File, check_size, parsing, read, spool
from ..files.text import open_text
from ..reading import Reading
from ..table import Table
from ..values.spelling import quote
from .records import column_source, json_source, lines_source, read_document
from .source import Expected, Source, no_rows

_HEAD = 4096  # bytes that show a format
_OBJECT_OVERHEAD = 4  # Python objects take several times the memory of their text
_WIDE_PIECES = 3
_BOMB_BYTES, _BOMB_RATIO = 64 * MIB, 100  # no real table packs this well for this long
_MAGIC = re.compile(rb"(?P<parquet>PAR1[\0-\x1f])|(?P<arrow>ARROW1\0|\xff{4})|(?P<xlsx>PK\x03\x04)")
_UNREAD = re.compile(
    rb"\xd0\xcf\x11\xe0|%PDF|\x89PNG|\xff\xd8\xff|\x28\xb5\x2f\xfd|\xfd7zXZ|BZh\d1AY|\x80[\x02-\x05]|\s*<[!?h]"
)
_JSON = re.compile(rb'\s*(\{|\[\s*([\[\]{"]|[-\d.]+\s*[,\]]|null|true|false|NaN|$))')
_WRAPPED = re.compile(rb"\s*+(```|//)[^\r\n]*+\s*+(\{|\[\s*+[\[{])")
_SECOND_RECORD = re.compile(rb"\s*+[^\r\n]*\}[ \t]*[\r\n]\s*\{")


def identify(
    file: File, content_type: str, limits: Limits, scratch: Path | None
) -> tuple[File, str]:
    """The file out of any gzip, and its format. Its bytes are believed before its content type."""
    head = read(file, 0, _HEAD)
    if head[:2] == b"\x1f\x8b":
        file = spool(_gunzip(file, limits), scratch)
        head = read(file, 0, _HEAD)
    if head[:1] != b"{":
        if magic := _MAGIC.match(head):
            return file, str(magic.lastgroup)
        if _UNREAD.match(head):
            detail = "This kind of file is not read. Send CSV, xlsx, Parquet, Arrow or JSON."
            raise FitlineError("invalid_table", detail)
        head = head.decode(json.detect_encoding(head), "ignore").encode()
        if _WRAPPED.match(head):
            detail = "The JSON starts with a code fence or a comment. Send the JSON alone."
            raise FitlineError("invalid_json", detail)
        if not _JSON.match(head):
            return file, "csv"
        if head.lstrip()[:1] == b"[":
            return file, "json"
    if "ndjson" in content_type or "jsonl" in content_type:
        return file, "jsonl"
    if file.size > _HEAD and b"\n" not in head and b"[" not in head:
        head = read(file, 0, MIB)  # a wide first record
    broken = b"\n" in head or b"\r" in head
    return file, "jsonl" if broken and _SECOND_RECORD.match(head) else "json"


def _gunzip(file: File, limits: Limits) -> Iterator[bytes]:
    with (
        parsing("gzip file"),
        file.open() as packed,
        gzip.GzipFile(fileobj=packed, mode="rb") as stream,
    ):
        while block := stream.read(MIB):
            size = stream.tell()
            if size > _BOMB_BYTES and size > _BOMB_RATIO * packed.tell():
                size = size * file.size // packed.tell()  # judge the whole by its start
            check_size(size, limits, "max_unpacked_bytes", "The gzip file's content")
            yield block


def open_file(
    file: File,
    format: str,
    reading: Reading,
    limits: Limits,
    scratch: Path | None,
    expected: Expected,
) -> Source:
    if format == "parquet":
        from .parquet import parquet_source

        return parquet_source(file, limits)
    if format == "arrow":
        from .arrow import arrow_source

        return arrow_source(file, limits)
    if format == "xlsx":
        from .workbook import workbook_source

        return workbook_source(file, reading, limits, expected)
    if format == "json":
        data, y, _ = read_document(file, limits)
        return json_source(data, y, limits, expected)
    if format == "jsonl":
        size = handles.PIECE_BYTES // _OBJECT_OVERHEAD
        return lines_source(open_text(file, reading.charset, size, False, limits, scratch), limits)
    from .delimited import delimited_source

    # Each piece costs something for each column, so a wide file gets larger ones.
    size = handles.PIECE_BYTES * (1 if b"\n" in read(file, 0, _HEAD // 2) else _WIDE_PIECES)
    text = open_text(file, reading.charset, size, True, limits, scratch)
    return delimited_source(text, reading, limits, expected)


def open_files(
    files: Sequence[File], reading: Reading, limits: Limits, scratch: Path | None = None
) -> Table:
    """Several files with the same columns, in any order, as one table."""

    def open_one(file: File, expected: Expected) -> Source:
        try:
            return open_file(
                *identify(file, "", limits, scratch), reading, limits, scratch, expected
            )
        except FitlineError as error:
            raise FitlineError(error.code, f"{file.name}: {error.detail}", **error.facts) from None

    def open_all(expected: Expected) -> Source:
        sources = [open_one(file, expected) for file in files]
        if not sources:
            raise no_rows()
        first = sources[0]
        for file, source in zip(files, sources, strict=True):
            if odd := sorted(set(source.names) ^ set(first.names)):
                detail = (
                    f"Only one of {files[0].name} and {file.name} has the column {quote(odd[0])}."
                )
                raise FitlineError("invalid_table", detail, column=odd[0])
        assumed = {source.assumed for source in sources} - {""}
        return replace(
            first,
            parts=[part for source in sources for part in source.parts],
            report=first.report | {"files": len(files)},
            marks=frozenset().union(*(source.marks for source in sources)),
            assumed="?" if len(assumed) > 1 else "".join(assumed),
            dropped=[
                f"{f.name}: {text}"
                for f, s in zip(files, sources, strict=True)
                for text in s.dropped
            ],
            notes=list({note["message"]: note for s in sources for note in s.notes}.values()),
        )

    return Table(open_all, reading, scratch)


def from_columns(columns: Mapping[str, Any], limits: Limits, named: bool = True) -> Table:
    """A table of lists or flat arrays. Unless `named`, they count by position, like a matrix's."""
    return Table(lambda _: column_source(columns, None, limits, named), Reading())
