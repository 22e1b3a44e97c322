"""The headers of Arrow IPC messages. Polars reads a stream whole, and tells no sizes."""

import struct
from typing import IO, NamedTuple

from ..files.handles import File
from .flatbuffers import field, follow, inner, number, structs
from .series import CELL_BYTES

_SCHEMA, _DICTIONARY = 1, 2  # these and the field numbers below are Message.fbs's and File.fbs's
_BEST_RATIO = 2**15  # zstd's: 128 KiB from 4 bytes. Polars allocates whatever is claimed.
CONTINUE = b"\xff\xff\xff\xff"
END = CONTINUE + bytes(4)


class Message(NamedTuple):
    """Where a message's header and body lie in the file."""

    start: int
    body: int
    stop: int
    unpacked: int = 0
    rows: int = 0
    dictionary: int | None = None  # its id, if the message is one


def walk(file: File) -> tuple[bytes, list[Message]]:
    """The schema's message, and where the others lie."""
    with file.open() as stream:
        return (_walk_stream if stream.read(4) == CONTINUE else _walk_file)(stream, file.size)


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
    blocks = [b for i in (2, 3) for b in structs(footer, follow(footer, 0), i, "<Q16x")]
    stream.seek(8)
    schema = stream.read(min([(end,), *blocks])[0] - 8).lstrip(b"\0")
    if not schema.startswith(CONTINUE):  # polars leaves out the schema's prefix
        schema = CONTINUE + struct.pack("<I", len(schema)) + schema
    return schema, [message for (start,) in blocks if (message := _message(stream, start, size))]


def _message(stream: IO[bytes], start: int, size: int) -> Message | None:
    stream.seek(start)
    marker, length = struct.unpack("<4sI", stream.read(8))
    if marker != CONTINUE or length > size:
        raise ValueError("not a message")
    if not length:
        return None
    header = stream.read(length)
    message, body = follow(header, 0), start + 8 + length
    kind, stop = number(header, message, 1, "B"), body + number(header, message, 3, "Q")
    if stop > size:
        raise ValueError("a message runs past the end")
    if kind == _SCHEMA:
        return Message(start, body, stop)
    batch = batch_of(header)
    if kind == _DICTIONARY:
        size = _unpacked(stream, header, inner(header, batch, 1), body)
        return Message(start, body, stop, size, dictionary=number(header, batch, 0, "q"))
    return Message(
        start, body, stop, _unpacked(stream, header, batch, body), number(header, batch, 0, "Q")
    )


def batch_of(header: bytes) -> int:
    """Where a header holds its schema, record batch or dictionary."""
    return follow(header, field(header, follow(header, 0), 2))


def _unpacked(stream: IO[bytes], header: bytes, batch: int, body: int) -> int:
    total = 0
    for offset, length in structs(header, batch, 2, "<QQ"):
        if length and field(header, batch, 3):  # a compressed buffer starts with its full size
            stream.seek(body + offset)
            (full,) = struct.unpack("<q", stream.read(8))
            if full > _BEST_RATIO * length:
                raise ValueError("a buffer claims an impossible size")
            length = max(length, full)
        total += length
    cells = sum(rows for rows, _ in structs(header, batch, 1, "<QQ"))
    return max(total, CELL_BYTES * max(cells, number(header, batch, 0, "Q")))
