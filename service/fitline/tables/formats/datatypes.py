"""The columns of an Arrow schema, and the same schema with only those that polars can read.

Polars refuses a whole file for one column of a type that it lacks. Type and field numbers are
those of Schema.fbs.
"""

import re
from dataclasses import dataclass

import polars as pl

from .flatbuffers import inner, number, shorten, string, tables
from .ipc import batch_of

_NULL, _DECIMAL, _TIMESTAMP, _UNION = 1, 7, 10, 14
_TEXT, _VIEWS = (5, 20), (23, 24)
_READABLE = (_NULL, 2, 3, 6, _DECIMAL, 8, 9, _TIMESTAMP, 18, *_TEXT, 24)
_BUFFERS = {_NULL: 0, 22: 0, 13: 1, 16: 1, 4: 3, 5: 3, 19: 3, 20: 3, 25: 3, 26: 3}  # else two
_MOST_ARRAYS = 100_000  # in one column; a damaged schema can list the same child over and over
_OFFSET = re.compile(r"([-+])(\d\d):?(\d\d)?")


@dataclass(frozen=True)
class ArrowColumn:
    name: str
    table: int  # its place in the schema's header
    readable: bool
    text: bool  # stored as offsets and characters
    dictionary: int | None  # its id
    # The arrays that hold it in a record batch: each one's buffers, and whether it has views,
    # which add a varying number more.
    arrays: list[tuple[int, bool]]
    offset: int | None  # minutes ahead of UTC, for a time zone that polars does not know


def arrow_columns(schema: bytes) -> list[ArrowColumn]:
    """`schema` is the schema's whole message."""
    header = schema[8:]
    return [_column(header, table) for table in tables(header, batch_of(header), 1)]


def _column(header: bytes, table: int) -> ArrowColumn:
    kind, details = number(header, table, 2, "B"), inner(header, table, 3)
    readable, offset = kind in _READABLE, None
    if kind == _DECIMAL:
        readable = number(header, details, 2, "i") <= 128 and number(header, details, 1, "i") >= 0
    elif kind == _TIMESTAMP:
        offset = _unknown_zone(string(header, details, 1))
    encoding = inner(header, table, 4)
    dictionary = number(header, encoding, 0, "q") if encoding else None
    text = kind in _TEXT and not encoding
    name = string(header, table, 0)
    return ArrowColumn(name, table, readable, text, dictionary, _arrays(header, table), offset)


def _arrays(header: bytes, table: int) -> list[tuple[int, bool]]:
    found, waiting = [], [table]
    while waiting:
        table = waiting.pop()
        kind = number(header, table, 2, "B")
        if inner(header, table, 4):
            found.append((2, False))  # only a dictionary's codes
            continue
        buffers = _BUFFERS.get(kind, 2)
        if kind == _UNION:
            buffers = 1 + number(header, inner(header, table, 3), 0, "h")  # sparse 0, dense 1
        found.append((buffers, kind in _VIEWS))
        waiting += reversed(tables(header, table, 5))
        if len(found) + len(waiting) > _MOST_ARRAYS:
            raise ValueError("too many nested arrays")
    return found


def _unknown_zone(zone: str) -> int | None:
    if not zone:
        return None
    if match := _OFFSET.fullmatch(zone):
        minutes = 60 * int(match[2]) + int(match[3] or 0)
        return -minutes if match[1] == "-" else minutes
    try:
        pl.Series([0], dtype=pl.Datetime("us")).dt.replace_time_zone(zone)
    except pl.exceptions.PolarsError:
        return 0
    return None


def narrowed(schema: bytes, columns: list[ArrowColumn]) -> bytes:
    """The schema of only these columns, at the same length. An unknown time zone is taken off,
    which leaves the time in UTC."""
    header = schema[8:]
    patched, vector = bytearray(header), inner(header, batch_of(header), 1)
    offsets = [(column.table - (vector + 4 + 4 * place),) for place, column in enumerate(columns)]
    shorten(patched, vector, "<I", offsets)
    for column in columns:
        if column.offset is not None:
            zone = inner(header, inner(header, column.table, 3), 1)
            patched[zone : zone + 5] = bytes(5)  # a length of zero, and the closing NUL
    return schema[:8] + bytes(patched)
