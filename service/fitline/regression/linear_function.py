"""Terms and their coefficients, as a function of rows whose gaps are filled."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..terms.grids import Grids, Location
from ..terms.rows import Rows
from ..terms.term_list import TermList

BLOCK_CELLS = 2**16  # rows are taken in blocks that stay in the processor's cache
MIN_BLOCK_ROWS = 256


class Coefficients(NamedTuple):
    terms: TermList
    beta: Array


class Evaluated(NamedTuple):
    """The function's `values`, and the steps towards them that other figures start from."""

    values: Array
    powers: Array | None
    location: Location | None


class LinearFunction:
    def __init__(self, terms: TermList, beta: Array) -> None:
        self._polynomial = terms.polynomial
        self._beta = beta[: terms.polynomial.size]
        self._is_constant = terms.polynomial.degree <= 1 and not self._beta[1:].any()
        self.grids = Grids(terms, beta) if terms.others else None
        width = terms.polynomial.size + len(terms.others)
        self.block_rows = max(BLOCK_CELLS // width, MIN_BLOCK_ROWS)

    def __call__(self, rows: Rows) -> Array:
        step = self.block_rows
        blocks = [rows[start : start + step] for start in range(0, len(rows), step)]
        return np.concatenate([np.empty(0), *(self.evaluate(block).values for block in blocks)])

    def evaluate(self, rows: Rows) -> Evaluated:
        powers, location = None, None
        if self._is_constant:
            values = self._beta[:1].repeat(len(rows))
        else:
            powers = self._polynomial.columns(rows.numbers)
            values = _dot(self._beta, powers)
        if self.grids:
            location = self.grids.locate(rows)
            values += self.grids.values(location)
        return Evaluated(values, powers, location)


def _dot(beta: Array, columns: Array) -> Array:
    """Not by BLAS, whose last digit for a row would depend on the row's batch. einsum adds term
    after term, unless it is given a single row."""
    rows = columns.shape[1]
    padded = columns if rows > 1 else columns.repeat(2, 1)
    values: Array = np.einsum("i,ij->j", beta, padded)[:rows]
    return values
