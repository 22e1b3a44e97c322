"""Arrow IPC, as a file or a stream, a few record batches at a time."""

import io
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import IO, NamedTuple

import polars as pl

from fitline.limits import Limits

from . import files
from .files import File, check_size, parsing
from .frames import CELL_BYTES, from_frame, typed_source
from .source import Block, Part, Source, check_width

_SCHEMA, _DICTIONARY = 1, 2  # these and the field numbers below are Message.fbs's and File.fbs's
_BEST_RATIO = 2**15  # zstd's: 128 KiB from 4 bytes. Polars allocates whatever is claimed.
_CONTINUE = b"\xff\xff\xff\xff"
_END = _CONTINUE + bytes(4)


class _Message(NamedTuple):
    kind: int
    start: int
    stop: int
    unpacked: int


@dataclass(frozen=True)
class _Batches:
    file: File
    names: dict[str, str]
    schema: bytes
    messages: list[_Message]

    def read(self, wanted: Mapping[str, str]) -> Block:
        content = io.BytesIO()
        content.write(self.schema)
        for message in self.messages:
            content.writelines(files.blocks(self.file, message.start, message.stop))
        content.write(_END)
        content.seek(0)
        with parsing("Arrow file"):
            frame = pl.read_ipc_stream(content)
            return Block(frame.height, from_frame(frame, self.names, wanted))

    def line(self, row: int) -> None:
        return None


def arrow_source(file: File, limits: Limits) -> Source:
    """Polars reads a stream whole and tells no sizes, so this walks the format's own headers."""
    with parsing("Arrow file"), file.open() as stream:
        walk = _walk_stream if stream.read(4) == _CONTINUE else _walk_file
        schema, messages = walk(stream, file.size)
        sizes = [message.unpacked for message in messages]
        check_size(sum(sizes), limits, "max_unpacked_bytes", "The Arrow file's content")
        columns = pl.read_ipc_stream(schema + _END).columns
        check_width(len(columns), limits)

    def parts(names: dict[str, str]) -> Iterator[Part]:
        for first, last in files.runs(sizes):
            dictionaries = [message for message in messages[:first] if message.kind == _DICTIONARY]
            yield _Batches(file, names, schema, [*dictionaries, *messages[first:last]])

    return typed_source("arrow", columns, parts)


def _walk_stream(stream: IO[bytes], size: int) -> tuple[bytes, list[_Message]]:
    messages, start = [], 0
    while start < size and (message := _message(stream, start, size)):
        messages.append(message)
        start = message.stop
    stream.seek(0)
    return stream.read(messages[0].stop), messages[1:]


def _walk_file(stream: IO[bytes], size: int) -> tuple[bytes, list[_Message]]:
    """A file's footer lists its dictionaries, then its record batches."""
    stream.seek(size - 10)
    length, magic = struct.unpack("<I6s", stream.read(10))
    if magic != b"ARROW1":
        raise ValueError("no footer")
    stream.seek(end := size - 10 - length)
    footer = stream.read(length)
    blocks = [b for i in (2, 3) for b in _structs(footer, _follow(footer, 0), i, "<Q16x")]
    stream.seek(8)
    schema = stream.read(min([(end,), *blocks])[0] - 8).lstrip(b"\0")
    if not schema.startswith(_CONTINUE):  # polars leaves out the schema's prefix
        schema = _CONTINUE + struct.pack("<I", len(schema)) + schema
    return schema, [message for (start,) in blocks if (message := _message(stream, start, size))]


def _message(stream: IO[bytes], start: int, size: int) -> _Message | None:
    stream.seek(start)
    marker, length = struct.unpack("<4sI", stream.read(8))
    if marker != _CONTINUE or length > size:
        raise ValueError("not a message")
    if not length:
        return None
    header = stream.read(length)
    message, body = _follow(header, 0), start + 8 + length
    kind, stop = _number(header, message, 1, "B"), body + _number(header, message, 3, "Q")
    if stop > size:
        raise ValueError("a message runs past the end")
    if kind == _SCHEMA:
        return _Message(kind, start, stop, 0)
    batch = _follow(header, _field(header, message, 2))
    if kind == _DICTIONARY:
        batch = _follow(header, _field(header, batch, 1))
    return _Message(kind, start, stop, _unpacked(stream, header, batch, body))


def _unpacked(stream: IO[bytes], header: bytes, batch: int, body: int) -> int:
    total = 0
    for offset, length in _structs(header, batch, 2, "<QQ"):
        if length and _field(header, batch, 3):  # a compressed buffer starts with its full size
            stream.seek(body + offset)
            (full,) = struct.unpack("<q", stream.read(8))
            if full > _BEST_RATIO * length:
                raise ValueError("a buffer claims an impossible size")
            length = max(length, full)
        total += length
    cells = sum(rows for rows, _ in _structs(header, batch, 1, "<QQ"))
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


def _structs(data: bytes, table: int, index: int, layout: str) -> Iterator[tuple[int, ...]]:
    if at := _field(data, table, index):
        start = _follow(data, at) + 4
        size = struct.unpack_from("<I", data, start - 4)[0] * struct.calcsize(layout)
        yield from struct.iter_unpack(layout, data[start : start + size])
