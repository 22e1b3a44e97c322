"""Thrift's compact protocol, the encoding of a Parquet file's footer."""

import io
from typing import Any

_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET = range(1, 11)
_STRUCT = 12
EXTENT = 0  # no field has this number, so it holds where a struct starts and stops


def read_struct(stream: io.BytesIO) -> dict[int, Any]:
    """A struct's values by their field numbers."""
    start, number = stream.tell(), 0
    fields: dict[int, Any] = {}
    while header := stream.read(1)[0]:
        step, kind = divmod(header, 16)
        number = number + step if step else _value(stream, _I16)
        fields[number] = kind == _TRUE if kind in (_TRUE, _FALSE) else _value(stream, kind)
    fields[EXTENT] = (start, stream.tell())
    return fields


def _value(stream: io.BytesIO, kind: int) -> Any:
    if kind in (_I16, _I32, _I64):
        zigzag = _varint(stream)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if kind == _STRUCT:
        return read_struct(stream)
    if kind in (_TRUE, _FALSE, _BYTE):
        return stream.read(1)[0]
    if kind in (_DOUBLE, _BINARY):
        size = 8 if kind == _DOUBLE else _varint(stream)
        data = stream.read(size)
        if len(data) < size:
            raise EOFError
        return data
    if kind in (_LIST, _SET):
        count, kind = divmod(stream.read(1)[0], 16)
        return [_value(stream, kind) for _ in range(_varint(stream) if count == 15 else count)]
    raise ValueError("unknown type")


def _varint(stream: io.BytesIO) -> int:
    number = 0
    for shift in range(0, 70, 7):
        number |= ((byte := stream.read(1)[0]) & 127) << shift
        if byte < 128:
            break
    return number


def write_struct(fields: dict[int, int | bytes]) -> bytes:
    """A struct of non-negative 32-bit integers and strings, with field numbers under 16."""
    data, last = bytearray(), 0
    for number, value in sorted(fields.items()):
        if isinstance(value, bytes):
            data += bytes([16 * (number - last) + _BINARY]) + _as_varint(len(value)) + value
        else:
            data += bytes([16 * (number - last) + _I32]) + _as_varint(2 * value)
        last = number
    return bytes(data) + b"\0"


def _as_varint(number: int) -> bytes:
    data = bytearray()
    while number > 127:
        data.append(number & 127 | 128)
        number >>= 7
    return bytes([*data, number])
