"""Arrow IPC, as a file or a stream, a few record batches at a time."""

import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import IO, NamedTuple

import polars as pl

from fitline.limits import Limits

from . import files
from .files import File, check_size, parsing
from .frames import CELL_BYTES, from_frame, typed_source
from .source import Cells, Part, Source, check_width

_SCHEMA, _DICTIONARY, _BATCH = 1, 2, 3
_CONTINUE = b"\xff\xff\xff\xff"


class _Message(NamedTuple):
    kind: int
    start: int
    stop: int
    unpacked: int


@dataclass(frozen=True)
class _Batches:
    file: File
    names: dict[str, str]
    messages: list[_Message]

    def read(self, wanted: Mapping[str, str]) -> tuple[int, list[Cells]]:
        with parsing("Arrow file"):
            frame = _frame(self.file, self.messages)
            return frame.height, from_frame(frame, self.names, wanted)

    def line(self, row: int) -> None:
        return None


def _frame(file: File, messages: list[_Message]) -> pl.DataFrame:
    content = [files.read(file, message.start, message.stop) for message in messages]
    return pl.read_ipc_stream(b"".join([*content, _CONTINUE, bytes(4)]))


def arrow_source(file: File, limits: Limits) -> Source:
    with parsing("Arrow file"), file.open() as stream:
        schema, *rest = _messages(stream, file.size)
        total = sum(message.unpacked for message in rest)
        check_size(total, limits, "max_unpacked_bytes", "The Arrow file's content")
        columns = _frame(file, [schema]).columns
        check_width(len(columns), limits)

    def parts(names: dict[str, str]) -> Iterator[Part]:
        for first, last in files.runs([message.unpacked for message in rest]):
            dictionaries = [message for message in rest[:first] if message.kind == _DICTIONARY]
            yield _Batches(file, names, [schema, *dictionaries, *rest[first:last]])

    return typed_source("arrow", columns, parts)


def _messages(stream: IO[bytes], size: int) -> Iterator[_Message]:
    """Polars reads a stream whole and tells no sizes, so walk the format's Message.fbs headers."""
    start = stream.read(128).index(
        _CONTINUE
    )  # a file is a stream between a magic word and an index
    while start < size:
        stream.seek(start)
        marker, length = struct.unpack("<4sI", stream.read(8))
        if not length:
            return
        if marker != _CONTINUE or length > size:
            raise ValueError("not a message")
        header = stream.read(length)
        message, body = _follow(header, 0), start + 8 + length
        kind, stop = _number(header, message, 1, "B"), body + _number(header, message, 3, "Q")
        if stop > size:
            raise ValueError("a message runs past the end")
        unpacked = 0
        if kind != _SCHEMA:
            batch = _follow(header, _field(header, message, 2))
            batch = batch if kind == _BATCH else _follow(header, _field(header, batch, 1))
            unpacked = _unpacked(stream, header, batch, body)
        yield _Message(kind, start, stop, unpacked)
        start = stop


def _unpacked(stream: IO[bytes], header: bytes, batch: int, body: int) -> int:
    total = 0
    for offset, length in _pairs(header, batch, 2):
        if length and _field(header, batch, 3):  # a compressed buffer starts with its full size
            stream.seek(body + offset)
            length = max(length, *struct.unpack("<q", stream.read(8)))
        total += length
    cells = sum(rows for rows, _ in _pairs(header, batch, 1))
    return max(total, CELL_BYTES * max(cells, _number(header, batch, 0, "Q")))


def _follow(data: bytes, at: int) -> int:
    return at + int(struct.unpack_from("<I", data, at)[0])


def _field(data: bytes, table: int, index: int) -> int:
    """Where a FlatBuffers table holds a field, or 0 if it does not."""
    fields = table - struct.unpack_from("<i", data, table)[0]
    if 4 + 2 * index >= struct.unpack_from("<H", data, fields)[0]:
        return 0
    offset: int = struct.unpack_from("<H", data, fields + 4 + 2 * index)[0]
    return offset and table + offset


def _number(data: bytes, table: int, index: int, code: str) -> int:
    at = _field(data, table, index)
    return at and int(struct.unpack_from(f"<{code}", data, at)[0])


def _pairs(data: bytes, table: int, index: int) -> Iterator[tuple[int, int]]:
    if at := _field(data, table, index):
        start = _follow(data, at) + 4
        count = struct.unpack_from("<I", data, start - 4)[0]
        yield from struct.iter_unpack("<QQ", data[start : start + 16 * count])
