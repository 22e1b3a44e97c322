"""A column's cells as a format gives them, before they have a type."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .columns import Codes

NUMERIC = frozenset({float, int, type(None)})


@dataclass(frozen=True)
class Coded:
    """Row i is `values[codes[i]]`, or a gap where the code is -1. A value is text, a number,
    or `...` for a list or object. Spellings are read once each, however many rows share them;
    mostly distinct text is left as a polars series, repeats and all, since it is seldom used."""

    codes: Codes
    values: Any

    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]


Cells = NDArray[Any] | Coded  # an array holds float64 or datetime64


def to_cells(values: Sequence[Any] | NDArray[Any], as_text: bool) -> Cells:
    if isinstance(values, np.ndarray):
        if values.dtype.kind in "fiu" and not as_text:
            return values.astype(np.float64, copy=False)
        values = list(values.astype(str) if values.dtype.kind == "M" else values.tolist())
    types = set(map(type, values))
    if types <= NUMERIC and not as_text:
        return np.array(values, dtype=np.float64)
    if not types <= NUMERIC | {str}:
        values = [_scalar(value) for value in values]
    distinct = [value for value in dict.fromkeys(values) if value is not None]
    index = {value: code for code, value in enumerate(distinct)} | {None: -1}
    return Coded(np.fromiter(map(index.__getitem__, values), np.int32, len(values)), distinct)


def _scalar(value: Any) -> Any:
    if type(value) in NUMERIC:
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return ... if isinstance(value, list | dict | tuple) else str(value)
