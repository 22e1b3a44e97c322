"""A large JSON document, parsed a run of items at a time.

As Python objects a document takes twenty times the memory of its text. So its long arrays are
found without parsing, and each run of their items is packed as soon as it is read.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import FitlineError
from ...limits import Limits
from ..files import handles
from . import json_syntax

_SHORTEST = 2000  # bytes; a shorter array is parsed with the rest of the document
_PLACE = "\0long array "  # stands for one in the outline, before its number
_STRUCTURE = np.zeros(256, bool)
_STRUCTURE[list(b'"[]{},')] = True
_DEEPER = np.zeros(256, np.int8)
_DEEPER[list(b"[{")], _DEEPER[list(b"]}")] = 1, -1
_ARRAYS = np.zeros(256, np.int8)
_ARRAYS[ord("[")], _ARRAYS[ord("]")] = 1, -1


@dataclass(frozen=True)
class LongArray:
    body: bytes
    cuts: list[int]  # where its brackets are, and between them some commas that part its items
    limits: Limits

    def runs(self) -> Iterator[Any]:
        """Its items, as lists. A run of rows of numbers may come as a matrix."""
        for start, stop in pairwise(self.cuts):
            try:
                run = json_syntax.parse(b'{"X":[%b]}' % self.body[start + 1 : stop], self.limits)[
                    "X"
                ]
            except FitlineError as error:
                if "line" not in error.facts:
                    raise
                raise self._invalid(start, error.facts["line"]) from None
            if not len(run) and len(self.cuts) > 2:
                raise self._invalid(start, 1)
            yield run

    def _invalid(self, start: int, line_in_run: int) -> FitlineError:
        line = self.body.count(b"\n", 0, start) + line_in_run
        detail = f"The JSON is invalid at line {line}, soon after byte {start:,}."
        return FitlineError("invalid_json", detail, line=line)


def outline(body: bytes, limits: Limits) -> Any:
    """The document, with a `LongArray` in place of each long array that lies in no other."""
    if json.detect_encoding(body) != "utf-8":
        body = json_syntax.as_utf8(body)
    arrays, texts, at = dict[str, LongArray](), [], 0
    for cuts in _outer_arrays(body):
        place = f"{_PLACE}{len(arrays)}"
        arrays[place] = LongArray(body, cuts, limits)
        # The line ends stay, so that an error further on names its true line.
        line_ends = b"\n" * body.count(b"\n", cuts[0], cuts[-1])
        texts += [body[at : cuts[0]], json.dumps(place).encode(), line_ends]
        at = cuts[-1] + 1

    def restore(value: Any) -> Any:
        if type(value) is dict:
            return {key: restore(item) for key, item in value.items()}
        return arrays.get(value, value) if type(value) is str else value

    return restore(json_syntax.parse(b"".join([*texts, body[at:]]), limits))


def _outer_arrays(body: bytes) -> Iterator[list[int]]:
    """The `cuts` of each long array that lies in no other: at most one for each block."""
    cuts: list[int] = []
    depth = arrays = inside = 0  # all open brackets, square ones, and all those at the last cut
    for places, signs in _structure(body):
        depths = depth + _DEEPER[signs].cumsum(dtype=np.int32)
        nesting = arrays + _ARRAYS[signs].cumsum(dtype=np.int32)
        opening = (signs == ord("[")) & (nesting == 1)
        closing = (signs == ord("]")) & (nesting == 0)
        for index in np.flatnonzero(opening | closing).tolist():
            if opening[index]:
                cuts, inside = [int(places[index])], int(depths[index])
                continue
            if cuts and places[index] - cuts[0] >= _SHORTEST:
                yield [*cuts, int(places[index])]
            cuts = []
        if cuts:
            commas = places[(signs == ord(",")) & (depths == inside) & (places > cuts[-1])]
            cuts += commas[-1:].tolist()
        if len(signs):
            depth, arrays = int(depths[-1]), int(nesting[-1])
    if cuts:  # parsing all that there is of it would only take memory
        raise FitlineError("invalid_json", "The JSON is cut short: it ends inside a list.")


def _structure(body: bytes) -> Iterator[tuple[NDArray[np.intp], NDArray[np.uint8]]]:
    """For each block, the places and bytes of its brackets and commas outside strings."""
    start, in_string = 0, False
    while start < len(body):
        stop = start + handles.PIECE_BYTES // 16 + 1
        block = body[start:stop]
        if b"\\" in block:
            block = block.replace(b"\\\\", b"  ").replace(b'\\"', b"  ")
            stop += block.endswith(b"\\")  # what it escapes is no structure either
        data = np.frombuffer(block, np.uint8)
        places = np.flatnonzero(_STRUCTURE[data])
        signs = data[places]
        quotes = signs == ord('"')
        quoted = np.logical_xor.accumulate(quotes) ^ in_string
        outside = ~(quoted | quotes)
        yield places[outside] + start, signs[outside]
        start, in_string = stop, bool(quoted[-1]) if len(quoted) else in_string


def whole(value: Any) -> Any:
    """A value of an outline, with any long arrays in it parsed."""
    if isinstance(value, LongArray):
        return [item for run in value.runs() for item in _as_list(run)]
    if type(value) is dict:
        return {key: whole(item) for key, item in value.items()}
    return value


def compact(values: Any) -> Any:
    """A column's values in little memory: as an array, or with equal texts held once."""
    if isinstance(values, np.ndarray):
        return values.copy() if values.ndim == 1 else values.tolist()
    types = set(map(type, values))
    if types == {float}:
        return np.array(values, np.float64)
    if types == {int} and max(max(values), -min(values)) < 2**63:
        return np.array(values, np.int64)
    if types <= {str, type(None)}:
        once: dict[str | None, str | None] = {}
        return list(map(once.setdefault, values, values))
    return values


def concatenate(pieces: list[Any]) -> Any:
    pieces = [piece for piece in pieces if len(piece)]
    if len({getattr(piece, "dtype", None) for piece in pieces}) == 1 and hasattr(
        pieces[0], "dtype"
    ):
        return np.concatenate(pieces)
    return list(chain.from_iterable(map(_as_list, pieces)))


def _as_list(values: Any) -> Any:
    return values.tolist() if isinstance(values, np.ndarray) else values
