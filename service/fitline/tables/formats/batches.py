"""Some columns, or some rows, of an Arrow record batch, as a message of its own.

Field numbers are those of Message.fbs.
"""

import struct
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..files.handles import File, read
from .datatypes import ArrowColumn
from .flatbuffers import field, follow, inner, shorten, structs
from .ipc import CONTINUE, Message, batch_of

_PADDING = 64  # bytes; the most that a writer adds to a buffer
_NOT_COMPRESSED = struct.pack("<q", -1)  # in place of a buffer's unpacked length
Pair = tuple[int, ...]


@dataclass(frozen=True)
class _Stored:
    """How one column lies in a batch."""

    column: ArrowColumn
    nodes: list[Pair]  # each array's rows and gaps
    buffers: list[Pair]  # each one's offset and length
    views: list[Pair]  # each array of views' number of further buffers


@dataclass(frozen=True)
class RecordBatch:
    message: Message
    header: bytes
    stored: list[_Stored]

    @classmethod
    def at(cls, file: File, message: Message, columns: Sequence[ArrowColumn]) -> "RecordBatch":
        header = read(file, message.start + 8, message.body)
        batch, stored = batch_of(header), []
        nodes, buffers = (list(structs(header, batch, index, "<QQ"))[::-1] for index in (1, 2))
        views = list(structs(header, batch, 4, "<Q"))[::-1]
        for column in columns:
            own = _Stored(column, [], [], [])
            for count, has_views in column.arrays:
                own.nodes.append(nodes.pop())
                if has_views:
                    own.views.append(views.pop())
                    count += own.views[-1][0]
                own.buffers.extend([buffers.pop() for _ in range(count)])
            stored.append(own)
        return cls(message, header, stored)

    def only(self, columns: Collection[ArrowColumn]) -> "RecordBatch":
        chosen = {column.table for column in columns}
        return replace(self, stored=[each for each in self.stored if each.column.table in chosen])

    def whole(self, file: File) -> list[bytes]:
        """All its rows, with the buffers as they are, compressed or not."""
        nodes = [node for each in self.stored for node in each.nodes]
        data = []
        for each in self.stored:
            own = [self._cut(file, buffer) for buffer in each.buffers]
            if each.views and self._is_compressed:
                # Polars expects a length before each buffer of text, even an empty one.
                own[2:] = [buffer or _NOT_COMPRESSED for buffer in own[2:]]
            data += own
        return self._written(self.message.rows, nodes, data)

    @property
    def _is_compressed(self) -> bool:
        return bool(field(self.header, batch_of(self.header), 3))

    @property
    def can_be_sliced(self) -> bool:
        """Whether the batch is flat and uncompressed, so that any of its rows can be found."""
        return not self._is_compressed and all(self._bits(each) for each in self.stored)

    def _bits(self, stored: _Stored) -> int:
        """A column's bits for each value or offset, or 0 if they are not all of one width."""
        text, rows = stored.column.text, self.message.rows
        if stored.views or len(stored.buffers) != 2 + text:
            return 0
        bits, spare = divmod(8 * stored.buffers[1][1], rows + text)
        return bits if bits in (1, 8, 16, 32, 64, 128) and spare < 8 * _PADDING < rows else 0

    def sliced(self, file: File, rows: range) -> list[bytes]:
        """Only these rows, which start at a multiple of 8."""
        nodes, data = list[Pair](), []
        for each in self.stored:
            bits, text = self._bits(each), each.column.text
            valid = self._cut(file, each.buffers[0], rows.start // 8, _bytes(rows.stop))
            flags = np.unpackbits(np.frombuffer(valid, np.uint8), bitorder="little")
            nodes.append((len(rows), int(np.count_nonzero(flags[: len(rows)] == 0))))
            first, stop = rows.start * bits // 8, _bytes((rows.stop + text) * bits)
            values = self._cut(file, each.buffers[1], first, stop)
            if text:
                offsets = np.frombuffer(values, f"<u{bits // 8}")
                characters = self._cut(file, each.buffers[2], int(offsets[0]), int(offsets[-1]))
                data += [valid, (offsets - offsets[0]).tobytes(), characters]
            else:
                data += [valid, values]
        return self._written(len(rows), nodes, data)

    def _cut(self, file: File, buffer: Pair, start: int = 0, stop: int | None = None) -> bytes:
        offset, length = buffer
        at = self.message.body + offset
        if at + length > self.message.stop or (stop is not None and stop < start):
            raise ValueError("a buffer lies outside its message")
        return read(
            file, at + min(start, length), at + (length if stop is None else min(stop, length))
        )

    def _written(self, rows: int, nodes: list[Pair], data: list[bytes]) -> list[bytes]:
        """The same header with other sizes, and then the buffers."""
        body, buffers, size = [], list[Pair](), 0
        for each in data:
            body += [each, bytes(-len(each) % 8)]
            buffers.append((size, len(each)))
            size += len(each) + len(body[-1])
        header, batch = self.header, batch_of(self.header)
        new = bytearray(header)
        for at, value in (
            (field(header, follow(header, 0), 3), size),
            (field(header, batch, 0), rows),
        ):
            if at:
                struct.pack_into("<Q", new, at, value)
        views = [view for each in self.stored for view in each.views]
        for index, layout, items in ((1, "<QQ", nodes), (2, "<QQ", buffers), (4, "<Q", views)):
            if vector := inner(header, batch, index):
                shorten(new, vector, layout, items)
        return [CONTINUE, struct.pack("<I", len(new)), bytes(new), *body]


def _bytes(bits: int) -> int:
    return -(-bits // 8)
