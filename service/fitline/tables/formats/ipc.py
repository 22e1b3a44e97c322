"""The headers of Arrow IPC messages. Polars reads a stream whole, and tells no sizes."""

import struct
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple

import numpy as np

from ..files.handles import File, read
from .series import CELL_BYTES

_SCHEMA, DICTIONARY = 1, 2  # these and the field numbers below are Message.fbs's and File.fbs's
_BEST_RATIO = 2**15  # zstd's: 128 KiB from 4 bytes. Polars allocates whatever is claimed.
_PADDING = 64  # bytes; the most that a writer adds to a buffer
_CONTINUE = b"\xff\xff\xff\xff"
END = _CONTINUE + bytes(4)


class Message(NamedTuple):
    kind: int
    start: int
    body: int
    stop: int
    unpacked: int = 0
    rows: int = 0


def walk(file: File) -> tuple[bytes, list[Message]]:
    """The schema's message, and where the others lie."""
    with file.open() as stream:
        return (_walk_stream if stream.read(4) == _CONTINUE else _walk_file)(stream, file.size)


def widths(file: File, message: Message, texts: Sequence[bool]) -> list[tuple[int, bool]] | None:
    """Each column's bits a row, and whether those are offsets into text. None unless the batch
    is flat and uncompressed, so that any of its rows can be found."""
    header = read(file, message.start + 8, message.body)
    batch = _batch(header)
    lengths = [length for _, length in _structs(header, batch, 2, "<QQ")]
    special = _field(header, batch, 3) or list(_structs(header, batch, 4, "<Q"))
    nested = len(list(_structs(header, batch, 1, "<QQ"))) != len(texts)
    if special or nested or len(lengths) != 2 * len(texts) + sum(texts):
        return None
    found = []
    for text in texts:
        _, length = lengths[:2]
        bits, spare = divmod(8 * length, message.rows + text)
        if bits not in (1, 8, 16, 32, 64, 128) or not spare < 8 * _PADDING < message.rows:
            return None
        found.append((bits, text))
        del lengths[: 2 + text]
    return found


class Slice(NamedTuple):
    """Some rows of a record batch, from a multiple of 8 on."""

    whole: Message
    widths: list[tuple[int, bool]]
    rows: range

    def message(self, file: File) -> list[bytes]:
        """A batch of just these rows: the same header with other sizes, and cuts of the buffers."""
        header = read(file, self.whole.start + 8, self.whole.body)
        batch, first, stop = _batch(header), self.rows.start, self.rows.stop
        buffers, nodes, cuts = _structs(header, batch, 2, "<QQ"), list[int](), list[bytes]()

        def cut(start: int, end: int) -> bytes:
            offset, length = next(buffers)
            at = self.whole.body + offset
            return read(file, at + min(start, length), at + min(end, length))

        for bits, text in self.widths:
            valid = cut(first // 8, -(-stop // 8))
            flags = np.unpackbits(np.frombuffer(valid, np.uint8), bitorder="little")
            nodes += [stop - first, int(np.count_nonzero(flags[: stop - first] == 0))]
            cuts += [valid, cut(first * bits // 8, -(-(stop + text) * bits // 8))]
            if text:
                offsets = np.frombuffer(cuts.pop(), f"<u{bits // 8}")
                cuts += [(offsets - offsets[0]).tobytes(), cut(int(offsets[0]), int(offsets[-1]))]
        body, places, size = [], [], 0
        for data in cuts:
            body += [data, bytes(-len(data) % 8)]
            places += [size, len(data)]
            size += len(data) + len(body[-1])
        new = bytearray(header)
        for at, numbers in (
            (_field(header, _follow(header, 0), 3), [size]),
            (_field(header, batch, 0), [stop - first]),
            (_follow(header, _field(header, batch, 1)) + 4, nodes),
            (_follow(header, _field(header, batch, 2)) + 4, places),
        ):
            struct.pack_into(f"<{len(numbers)}Q", new, at, *numbers)
        return [_CONTINUE, struct.pack("<I", len(new)), bytes(new), *body]


def _walk_stream(stream: IO[bytes], size: int) -> tuple[bytes, list[Message]]:
    messages, start = [], 0
    while start < size and (message := _message(stream, start, size)):
        messages.append(message)
        start = message.stop
    stream.seek(0)
    return stream.read(messages[0].stop), messages[1:]


def _walk_file(stream: IO[bytes], size: int) -> tuple[bytes, list[Message]]:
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


def _message(stream: IO[bytes], start: int, size: int) -> Message | None:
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
        return Message(kind, start, body, stop)
    batch = _batch(header)
    if kind == DICTIONARY:
        batch = _follow(header, _field(header, batch, 1))
    rows = 0 if kind == DICTIONARY else _number(header, batch, 0, "Q")
    return Message(kind, start, body, stop, _unpacked(stream, header, batch, body), rows)


def _batch(header: bytes) -> int:
    return _follow(header, _field(header, _follow(header, 0), 2))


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
