"""Stand-ins for arrays, on which a term's arithmetic writes an export's code."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

# Given a numpy function's name and its arguments, as code or numbers, the code of its result.
Writer = Callable[..., str]


class Symbol(NDArrayOperatorsMixin):
    def __init__(self, code: str, write: Writer) -> None:
        self.code, self._write = code, write

    def __array_ufunc__(self, function: np.ufunc, method: str, *arguments: Any) -> "Symbol":
        return Symbol(self._write(function.__name__, *map(code_of, arguments)), self._write)


def code_of(value: Symbol | float) -> str | float:
    return value.code if isinstance(value, Symbol) else float(value)
