"""Parquet, a few row groups at a time.

Polars tells no sizes or row groups, and refuses a whole file for one column of a type that it
lacks. So the footer is read here too. Field and type numbers are those of parquet.thrift.
"""

import base64
import io
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from typing import IO, Any, NamedTuple

import polars as pl

from ...limits import Limits
from ..files import handles
from ..files.handles import File, check_size, parsing
from .datatypes import arrow_columns, narrowed
from .series import CELL_BYTES, TypedColumns, TypedPart, polars_reading, slices, typed_source
from .source import Part, Source, check_width
from .thrift import EXTENT, read_struct, write_struct

_WHAT, _MAGIC = "Parquet file", b"PAR1"
_WHOLE = 4  # pieces; slicing a row group decodes some of it twice, so it is done sparingly
_INTERVAL, _NEWEST_KNOWN, _MOST_DIGITS = 21, 15, 38  # converted type, logical type, precision
Struct = dict[int, Any]


class _Footer(NamedTuple):
    start: int
    rewritten: bytes | None  # for polars, if it could not read the file's own


class _Group(NamedTuple):
    rows: int
    unpacked: int
    start: int
    stop: int


@dataclass(frozen=True)
class _Rows(TypedPart):
    first: int
    extent: tuple[int, int]  # the bytes that hold these rows
    footer: _Footer

    def frame(self, names: Sequence[str]) -> pl.DataFrame:
        with _fetched(self.file, self.footer, self.extent) as stream, polars_reading(_WHAT):
            rows = pl.scan_parquet(stream).slice(self.first, self.rows)
            return rows.select(pl.selectors.by_name(names)).collect()


@contextmanager
def _fetched(file: File, footer: _Footer, extent: tuple[int, int]) -> Iterator[IO[bytes]]:
    """The file for polars. It would read a remote one whole, so it gets a local one that has
    only the `extent` and the footer. So it does where the footer is rewritten."""
    with file.open() as stream:
        if isinstance(file, handles.LocalFile | handles.MemoryFile) and not footer.rewritten:
            yield stream
            return
        with tempfile.TemporaryFile() as sparse:
            sparse.write(_MAGIC)
            for start, stop in (extent, (footer.start, file.size)):
                stream.seek(start)
                sparse.seek(start)
                sparse.write(stream.read(stop - start))
            if footer.rewritten:
                sparse.seek(footer.start)
                sparse.write(
                    footer.rewritten + len(footer.rewritten).to_bytes(4, "little") + _MAGIC
                )
                sparse.truncate()
            sparse.seek(0)
            yield sparse


def parquet_source(file: File, limits: Limits) -> Source:
    with parsing(_WHAT, AttributeError):
        start, content = _read_footer(file, limits)
        metadata = read_struct(io.BytesIO(content))
        width = metadata[2][0].get(5, 0)
        check_width(width, limits)
        groups = [_group(group, start) for group in metadata.get(4, []) if group[3] > 0]
        firsts = [0, *accumulate(group.rows for group in groups)]
        cells = width * max(firsts[-1], metadata[3])
        names = _column_names(metadata[2])
        rewritten, offsets = _readable_footer(content, metadata)
    sizes = [group.unpacked for group in groups]
    unpacked = max(sum(sizes), CELL_BYTES * cells)
    check_size(unpacked, limits, "max_unpacked_bytes", "The Parquet file's content")
    footer = _Footer(start, None if rewritten == content else rewritten)
    with _fetched(file, footer, (0, 0)) as stream, polars_reading(_WHAT):
        types = pl.scan_parquet(stream).collect_schema()
    columns = TypedColumns.of(_WHAT, names, types, offsets)
    parts: list[Part] = []
    for first, last in handles.runs(sizes):
        run = groups[first:last]
        extent = (min(group.start for group in run), max(group.stop for group in run))
        for rows in slices(firsts[first], firsts[last], sum(sizes[first:last]) // _WHOLE):
            parts.append(_Rows(file, columns, len(rows), rows.start, extent, footer))
    return typed_source("parquet", columns, parts)


def _read_footer(file: File, limits: Limits) -> tuple[int, bytes]:
    """Where the footer starts, and its bytes."""
    size = file.size
    end = handles.read(file, max(size - 8, 0))
    length = int.from_bytes(end[:4], "little")
    if end[4:] != _MAGIC or length > size - 12:
        raise ValueError("no footer")
    check_size(length, limits, "max_json_bytes", "The Parquet file's footer")
    start = size - 8 - length
    return start, handles.read(file, start, size - 8)


def _group(group: Struct, end: int) -> _Group:
    chunks = [column[3] for column in group[1]]
    unpacked = sum(max(chunk[6], CELL_BYTES * chunk[5]) for chunk in chunks)
    # A chunk starts at its dictionary, if it has one.
    starts = [min(chunk.get(11) or chunk[9], chunk[9]) for chunk in chunks]
    stop = max(start + chunk[7] for start, chunk in zip(starts, chunks, strict=True))
    if not 0 <= min(starts) <= stop <= end:
        raise ValueError("a row group lies outside the file")
    return _Group(group[3], unpacked, min(starts), stop)


def _column_names(elements: list[Struct]) -> list[str]:
    """The schema lists each element before its children, and the root first."""
    names, children = [], 0
    for element in elements[1:]:
        if children:
            children -= 1
        else:
            names.append(element[4].decode())
        children += element.get(5, 0)
    return names


def _readable_footer(content: bytes, metadata: Struct) -> tuple[bytes, dict[str, int]]:
    """The footer without the types that polars lacks, and the offsets of the time zones that it
    has lost. A column whose type is taken off is plain bytes, and so is left out."""
    for element in reversed(metadata[2]):
        logical = max(element.get(10, [0]))
        if (
            element.get(6) == _INTERVAL
            or logical > _NEWEST_KNOWN
            or element.get(8, 0) > _MOST_DIGITS
        ):
            start, stop = element[EXTENT]
            bare = {number: element[number] for number in range(1, 6) if number in element}
            content = content[:start] + write_struct(bare) + content[stop:]
    # Arrow's writers add their own schema, which polars prefers.
    hint = next((pair[2] for pair in metadata.get(5, []) if pair[1] == b"ARROW:schema"), None)
    if not hint:
        return content, {}
    schema = base64.b64decode(hint)
    columns = arrow_columns(schema)
    readable = [column for column in columns if column.readable]
    if len(readable) < len(columns) or any(column.offset is not None for column in columns):
        content = content.replace(hint, base64.b64encode(narrowed(schema, readable)))
    return content, {column.name: column.offset for column in readable if column.offset}
