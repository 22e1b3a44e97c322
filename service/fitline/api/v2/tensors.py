"""The Open Inference Protocol's request body: JSON, then perhaps its tensors' raw bytes."""

import io
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
import orjson
import simdjson
from numpy.typing import NDArray

from ...errors import FitlineError
from ...limits import MIB, Limits
from ...tables import no_rows, parse, quote

_DATATYPES = {
    "BOOL": "?",
    **{f"INT{8 * size}": f"<i{size}" for size in (1, 2, 4, 8)},
    **{f"UINT{8 * size}": f"<u{size}" for size in (1, 2, 4, 8)},
    **{f"FP{8 * size}": f"<f{size}" for size in (2, 4, 8)},
    "BYTES": "O",
}
_CONTENT_TYPES = (None, "np", "pd", "str", "datetime", "pd_json")  # MLServer's codecs
_KINDS: dict[type, str] = {str: "a string", list: "a list", dict: "an object"}
_PARSER = simdjson.Parser()  # kept for small bodies: fresh memory costs more than parsing


@dataclass(frozen=True)
class Tensor:
    """`values` go row by row: an array of floats, or a list of anything else."""

    name: str
    width: int
    values: NDArray[np.float64] | list[Any]


@dataclass(frozen=True)
class Inference:
    id: str | None
    parameters: dict[str, Any]
    inputs: list[Tensor]
    outputs: dict[str, dict[str, Any]]  # the parameters of each one asked for


def read_inference(body: bytes, json_length: str, limits: Limits) -> Inference:
    if json_length and not (json_length.isdecimal() and float(json_length) <= len(body)):
        raise _invalid("Inference-Header-Content-Length must be the length of the body's JSON.")
    json_end = int(float(json_length or len(body)))  # int() alone refuses a very long number
    document = _parse(body[:json_end], limits)
    raw = io.BytesIO(body[json_end:])
    inputs = [_tensor(each, raw) for each in _field(document, "inputs", list)]
    if raw.read(1):
        raise _invalid("The body has more bytes than its inputs' binary_data_size add up to.")
    if not inputs:
        raise no_rows()
    outputs = {
        _field(each, "name", str): _field(each, "parameters", dict, {})
        for each in _field(document, "outputs", list, [])
    }
    parameters = _field(document, "parameters", dict, {})
    return Inference(_field(document, "id", str, "") or None, parameters, inputs, outputs)


def _parse(text: bytes, limits: Limits) -> Any:
    """Flat floats go straight into arrays. The general parser takes the rest, and any errors."""
    try:
        parser = _PARSER if len(text) <= MIB else simdjson.Parser()
        root: Any = parser.parse(text)
        # as_buffer would flatten ragged data, so each bracket must be a shape's, a tensor's data's,
        # or that of the inputs or the outputs.
        flat = text.count(b"[") == 2 * len(root["inputs"]) + 1 + ("outputs" in root)
        inputs = [_without(each, "data") | {"data": _data(each, flat)} for each in root["inputs"]]
        return _without(root, "inputs") | {"inputs": inputs}
    except (ValueError, TypeError, LookupError, RuntimeError, AttributeError, OverflowError):
        return parse(text, limits)


def _data(tensor: Any, flat: bool) -> Any:
    data = tensor["data"]
    if flat and tensor["datatype"] in ("FP32", "FP64") and type(data[0]) in (float, int):
        return np.frombuffer(data.as_buffer(of_type="d"))
    return data.as_list()


def _without(node: Any, left_out: str) -> dict[str, Any]:
    """A parsed object as a dict, without one of its keys."""
    values = {key: node[key] for key in node if key != left_out}
    if len(values) + 1 != len(node):
        raise KeyError("a key is repeated")
    for key, value in values.items():
        if isinstance(value, simdjson.Array | simdjson.Object):
            values[key] = orjson.loads(value.mini)
    return values


def _tensor(given: Any, raw: io.BytesIO) -> Tensor:
    name, shape = _field(given, "name", str), _field(given, "shape", list)
    datatype, parameters = _field(given, "datatype", str), _field(given, "parameters", dict, {})
    if len(shape) not in (1, 2) or not all(type(n) is int and n >= 0 for n in shape):
        raise _invalid(f"The shape of {quote(name)} must be [rows] or [rows, columns].")
    if datatype not in _DATATYPES:
        raise _invalid(f"The datatype of {quote(name)} must be one of {', '.join(_DATATYPES)}.")
    content_type = parameters.get("content_type")
    if content_type not in _CONTENT_TYPES:
        raise _invalid(f"The content_type of {quote(name)} is not read. Send numbers or text.")
    try:
        if "binary_data_size" in parameters:
            values = _from_bytes(_take(raw, parameters["binary_data_size"]), datatype)
        else:
            values = _from_json(given.get("data"), shape)
        if content_type == "pd_json":
            values = [orjson.loads(value) for value in values]
    except (ValueError, TypeError, OverflowError):
        raise _invalid(f"The data of {quote(name)} does not fit its shape and datatype.") from None
    if len(values) != prod(shape):
        raise _invalid(f"{quote(name)} has {len(values)} values, which is not the shape {shape}.")
    if not len(values):
        raise no_rows()
    return Tensor(name, prod(shape[1:]), values)


def _from_json(data: Any, shape: list[int]) -> Any:
    if not isinstance(data, list | np.ndarray):
        raise TypeError
    if isinstance(data, np.ndarray) or list not in map(type, data):
        return data
    if not all(type(row) is list and [len(row)] == shape[1:] for row in data):
        raise ValueError
    return [value for row in data for value in row]


def _from_bytes(data: bytes, datatype: str) -> Any:
    if datatype != "BYTES":
        array = np.frombuffer(data, _DATATYPES[datatype])
        if "FP" in datatype:
            return array.astype(np.float64, copy=False)
        return array.tolist()  # integers stay whole, since a long one may be a category's code
    stream, texts = io.BytesIO(data), []
    while stream.tell() < len(data):
        length = int.from_bytes(_take(stream, 4), "little")
        texts.append(_take(stream, length).decode())
    return texts


def _take(stream: io.BytesIO, size: int) -> bytes:
    data = stream.read(size)
    if len(data) != size:
        raise ValueError
    return data


def _field(holder: Any, key: str, kind: type, default: Any = None) -> Any:
    value = holder.get(key) if type(holder) is dict else None
    if value is None:
        value = default
    if not isinstance(value, kind):
        example = '{"inputs": [{"name": "x", "shape": [1, 1], "datatype": "FP64", "data": [2]}]}'
        raise _invalid(f"'{key}' must be {_KINDS[kind]}, as in {example}.")
    return value


def _invalid(detail: str) -> FitlineError:
    return FitlineError("invalid_tensor", detail)
