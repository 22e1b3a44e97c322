"""Parquet, a few row groups at a time."""

import io
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from typing import IO, Any

import polars as pl

from ...limits import Limits
from ..files import handles
from ..files.handles import File, check_size, parsing
from .series import CELL_BYTES, TypedPart, from_frame, slices, typed_source
from .source import Block, Part, ReadAs, Source, check_width

_WHOLE = 4  # pieces; slicing a row group decodes some of it twice, so it is done sparingly


@dataclass(frozen=True)
class _Rows(TypedPart):
    rows: range
    ranges: tuple[tuple[int, int], ...]  # the bytes that hold these rows, and the footer

    def read(self, wanted: Mapping[str, ReadAs]) -> Block:
        with parsing("Parquet file"), _fetched(self.file, self.ranges) as stream:
            rows = pl.scan_parquet(stream).slice(self.rows.start, len(self.rows))
            frame = rows.select(pl.selectors.by_name([self.names[n] for n in wanted])).collect()
            cells = from_frame(frame, self.names, wanted)
            return Block(frame.height if wanted else len(self.rows), cells)


@contextmanager
def _fetched(file: File, ranges: Sequence[tuple[int, int]]) -> Iterator[IO[bytes]]:
    """Polars reads a remote file whole, so it gets a local one that is empty outside `ranges`."""
    with file.open() as stream:
        if isinstance(file, handles.LocalFile | handles.MemoryFile):
            yield stream
            return
        with tempfile.TemporaryFile() as sparse:
            for start, stop in ((0, 4), *ranges):
                stream.seek(start)
                sparse.seek(start)
                sparse.write(stream.read(stop - start))
            sparse.seek(0)
            yield sparse


def parquet_source(file: File, limits: Limits) -> Source:
    with parsing("Parquet file"):
        size = file.size
        length = int.from_bytes((end := handles.read(file, max(size - 8, 0)))[:4], "little")
        if end[4:] != b"PAR1" or length > size - 12:
            raise ValueError("no footer")
        check_size(length, limits, "max_json_bytes", "The Parquet file's footer")
        footer = (size - 8 - length, size)
        # Polars does not tell sizes or row groups. Field numbers are those of parquet.thrift.
        metadata = _thrift(io.BytesIO(handles.read(file, *footer)), _STRUCT)
        check_width(width := metadata[2][0].get(5, 0), limits)
        groups = [group for group in metadata.get(4, []) if group[3] > 0]
        chunks = [[column[3] for column in group[1]] for group in groups]
        sizes = [sum(max(c[6], CELL_BYTES * c[5]) for c in group) for group in chunks]
        starts = [0, *accumulate(group[3] for group in groups)]
        unpacked = max(sum(sizes), CELL_BYTES * width * max(starts[-1], metadata[3]))
        check_size(unpacked, limits, "max_unpacked_bytes", "The Parquet file's content")
        with _fetched(file, [footer]) as stream:
            types = pl.scan_parquet(stream).collect_schema()

        def parts(names: dict[str, str]) -> Iterator[Part]:
            for first, last in handles.runs(sizes):
                held = [chunk for group in chunks[first:last] for chunk in group]
                offsets = [(min(c.get(11) or c[9], c[9]), c[7]) for c in held]
                extent = (min(offsets)[0], max(offset + count for offset, count in offsets))
                for rows in slices(starts[first], starts[last], sum(sizes[first:last]) // _WHOLE):
                    yield _Rows(file, names, rows, (extent, footer))

        return typed_source("parquet", types, parts)


_STRUCT = 12


def _thrift(stream: io.BytesIO, kind: int) -> Any:
    """One value in Thrift's compact protocol; a struct is a dict by field number."""
    if kind in (4, 5, 6):
        return ((number := _varint(stream)) >> 1) ^ -(number & 1)
    if kind in (1, 2, 3):
        return stream.read(1)[0]
    if kind in (7, 8):
        size = 8 if kind == 7 else _varint(stream)
        return stream.read(size)[size - 1] if size else None  # unused, but it must be there
    if kind in (9, 10):
        count, kind = divmod(stream.read(1)[0], 16)
        return [_thrift(stream, kind) for _ in range(_varint(stream) if count == 15 else count)]
    if kind != _STRUCT:
        raise ValueError("unknown type in the footer")
    fields, number = {}, 0
    while header := stream.read(1)[0]:
        step, kind = divmod(header, 16)
        number = number + step if step else _thrift(stream, 4)
        fields[number] = kind == 1 if kind in (1, 2) else _thrift(stream, kind)
    return fields


def _varint(stream: io.BytesIO) -> int:
    number = 0
    for shift in range(0, 70, 7):
        number |= ((byte := stream.read(1)[0]) & 127) << shift
        if byte < 128:
            break
    return number
