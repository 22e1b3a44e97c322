"""From a file to the reader of its format."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...errors import FitlineError
from ...limits import MIB, Limits
from ..files import handles
from ..files.handles import File, read, spool
from ..files.packing import decompress, open_zip, unzip
from ..files.text import open_text
from ..reading import Reading
from .ndjson import lines_source
from .records import json_source, read_document
from .sections import no_such_section
from .signatures import HEAD, Format, format_of, not_read, unread_kind
from .source import Expected, Source, join_sources, no_rows

_OBJECT_OVERHEAD = 4  # Python objects take several times the memory of their text
_WIDE_PIECES = 3
_WRAPPINGS = 2  # a zip may come in a gzipped request


def identify(
    file: File, content_type: str, limits: Limits, scratch: Path | None
) -> tuple[File, Format]:
    """The file out of any gzip or zip, and its format."""
    for wrappings in range(_WRAPPINGS + 1):
        start = read(file, 0, HEAD)
        if len(start) == HEAD and b"\n" not in start and b"[" not in start:
            start = read(file, 0, MIB)  # it may be a wide first record
        format = format_of(start, content_type)
        if format == "zip":
            format = _kind_of_zip(file)
        if format == "other":
            raise not_read(start)
        if format not in ("gzip", "zip"):
            return file, format
        if wrappings < _WRAPPINGS and format == "gzip":
            file = spool(decompress(file, "gzip", limits), scratch)
        elif wrappings < _WRAPPINGS:
            file = spool(unzip(file, limits), scratch)
    raise unread_kind("an archive inside archives")


def _kind_of_zip(file: File) -> Format:
    with file.open() as stream, open_zip(stream) as archive:
        names = archive.namelist()
    if any(name.endswith("workbook.xml") for name in names):
        return "xlsx"
    if "content.xml" in names and "mimetype" in names:
        return "ods"
    if "xl/workbook.bin" in names:
        raise unread_kind("an xlsb workbook")
    if "[Content_Types].xml" in names:
        raise unread_kind("a Word or PowerPoint document")
    return "zip"


def open_file(
    file: File,
    format: Format,
    reading: Reading,
    limits: Limits,
    scratch: Path | None,
    expected: Expected,
) -> Source:
    source = _read(file, format, reading, limits, scratch, expected)
    if "section" not in source.report and reading.section not in (None, 1, "all"):
        raise no_such_section(int(reading.section), 1)
    return source


def _read(
    file: File,
    format: Format,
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

        return arrow_source(file, limits, scratch)
    if format in ("xlsx", "xls", "ods"):
        from .workbook import workbook_source

        return workbook_source(file, format, reading, limits, expected)
    if format == "json":
        data, y, _ = read_document(file, limits)
        return json_source(data, y, limits, expected)
    charsets = reading.charset, expected.conventions.charset
    if format == "jsonl":
        size = handles.PIECE_BYTES // _OBJECT_OVERHEAD
        return lines_source(open_text(file, *charsets, size, False, limits, scratch), limits)
    from .delimited import delimited_source

    size = handles.PIECE_BYTES
    if b"\n" not in read(file, 0, HEAD // 2):
        size *= _WIDE_PIECES  # each piece costs something for each column
    text = open_text(file, *charsets, size, True, limits, scratch)
    return delimited_source(text, reading, limits, expected)


def open_several(
    files: Sequence[File],
    reading: Reading,
    limits: Limits,
    scratch: Path | None,
    expected: Expected,
) -> Source:
    if not files:
        raise no_rows()
    sources = []
    for file in files:
        try:
            content, format = identify(file, "", limits, scratch)
            source = open_file(content, format, reading, limits, scratch, expected)
        except FitlineError as error:
            raise FitlineError(error.code, f"{file.name}: {error.detail}", **error.facts) from None
        sources.append((file.name, source))
    source = join_sources(sources)
    return replace(source, report=source.report | {"files": len(files)})
