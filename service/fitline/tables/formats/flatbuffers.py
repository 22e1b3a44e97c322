"""Reading and patching FlatBuffers, the encoding of Arrow's headers.

A `table` is the place of one in `data`, and an `index` is the number of one of its fields.
"""

import struct
from collections.abc import Iterator, Sequence


def follow(data: bytes, at: int) -> int:
    """Where the offset at `at` points."""
    return at + int(struct.unpack_from("<I", data, at)[0])


def field(data: bytes, table: int, index: int) -> int:
    """Where a table holds a field, or 0 if it does not."""
    fields = table - struct.unpack_from("<i", data, table)[0]
    if 4 + 2 * index >= struct.unpack_from("<H", data, fields)[0]:
        return 0
    offset: int = struct.unpack_from("<H", data, fields + 4 + 2 * index)[0]
    return table + offset if offset else 0


def number(data: bytes, table: int, index: int, code: str) -> int:
    at = field(data, table, index)
    return int(struct.unpack_from(f"<{code}", data, at)[0]) if at else 0


def structs(data: bytes, table: int, index: int, layout: str) -> Iterator[tuple[int, ...]]:
    if at := field(data, table, index):
        start = follow(data, at) + 4
        size = struct.unpack_from("<I", data, start - 4)[0] * struct.calcsize(layout)
        yield from struct.iter_unpack(layout, data[start : start + size])


def inner(data: bytes, table: int, index: int) -> int:
    """Where a field's table, string or vector lies, or 0 if there is none."""
    at = field(data, table, index)
    return follow(data, at) if at else 0


def string(data: bytes, table: int, index: int) -> str:
    at = inner(data, table, index)
    if not at:
        return ""
    return data[at + 4 : at + 4 + struct.unpack_from("<I", data, at)[0]].decode()


def tables(data: bytes, table: int, index: int) -> list[int]:
    start = inner(data, table, index) + 4
    offsets = enumerate(structs(data, table, index, "<I"))
    return [start + 4 * place + offset for place, (offset,) in offsets]


def shorten(data: bytearray, vector: int, layout: str, items: Sequence[tuple[int, ...]]) -> None:
    """Replace a vector's items in place, with no more than it has."""
    packed = b"".join(struct.pack(layout, *item) for item in items)
    data[vector : vector + 4 + len(packed)] = struct.pack("<I", len(items)) + packed
