"""Least squares, with or without a ridge, that finds the terms which add nothing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from .arrays import Array, Index
from .basis import DATA_ROUNDING
from .design import Design
from .factor import back_substitute, invert, triangular

# Stable terms are of size 1. One that earlier terms explain to within this is aliased: rounding
# leaves about 1e-15, and Longley's and Filip's hardest terms have more than 1e-3 of their own.
RANK_TOLERANCE = 1e-10


@dataclass(frozen=True)
class Solution:
    """`factor` is R for the `kept` terms; `reach` is Q'[the `aliased` terms | target]."""

    design: Design
    kept: Index
    aliased: Index
    factor: Array
    reach: Array
    rss: float

    def _spread_out(self, rows: Array) -> Array:
        result = np.zeros((len(self.design.columns), rows.shape[1]))
        result[self.kept] = rows
        return result

    @cached_property
    def theta(self) -> Array:
        """(terms, 1), with 0 for aliased terms."""
        return self._spread_out(back_substitute(self.factor, self.reach[:, -1:]))

    @cached_property
    def inverse(self) -> Array:
        """S, (terms, kept), with SS' = (X'X)^-1."""
        return self._spread_out(invert(self.factor))

    @cached_property
    def dependencies(self) -> Array:
        """(terms, aliased): for each aliased term, the combination that is zero on every row."""
        result = -self._spread_out(back_substitute(self.factor, self.reach[:, :-1]))
        result[self.aliased, np.arange(len(self.aliased))] = 1
        return result


def least_squares(design: Design, l2: float = 0.0) -> Solution:
    """Minimise RSS + l2 |w|^2. With a ridge, `rss` includes it and no term is aliased."""
    terms, rows = len(design.columns), design.summary.rows
    system = np.concatenate([design.matrix.T, [design.target]]).T
    if l2:
        ridge = np.sqrt(l2) * np.eye(terms, terms + 1)[design.columns > 0]
        factor, kept = triangular(np.vstack([system, ridge])), np.arange(terms)
    else:
        factor, kept = _reveal_rank(triangular(system), _tolerances(design) * rows**0.5, rows)
    if len(kept) == terms:
        rest = factor[terms:, -1]
        top = factor[:terms]
        return Solution(design, kept, kept[:0], top[:, :-1], top[:, -1:], float(rest @ rest))
    others = np.delete(np.arange(terms + 1), kept)
    top, rest = factor[kept], factor[others, -1]
    return Solution(design, kept, others[:-1], top[:, kept], top[:, others], float(rest @ rest))


def _tolerances(design: Design) -> Array:
    basis, family = design.summary.basis, design.family
    tolerances = np.full(basis.size, RANK_TOLERANCE)
    if basis.shape.degree:  # a narrow range far from zero magnifies the values' own rounding
        tolerances[1 : 1 + len(basis.low)] += DATA_ROUNDING * abs(family.center) / family.scale
    return tolerances[design.columns]


def _reveal_rank(factor: Array, tolerances: Array, rows: int) -> tuple[Array, Index]:
    """Go through the terms in order. An aliased one hands its row of R to the terms after it."""
    terms = len(tolerances)
    if min(rows, len(factor)) >= terms and (abs(factor.diagonal()[:terms]) > tolerances).all():
        return factor, np.arange(terms)
    square = np.zeros((terms + 1, terms + 1), order="F")
    square[: len(factor)] = factor
    kept: list[int] = []
    for j in range(terms):
        if len(kept) == min(rows, len(factor)):
            break
        if abs(square[j, j]) > tolerances[j]:
            kept.append(j)
        elif (row := square[j : j + 1, j + 1 :]).any():
            later = square[j + 1 :, j + 1 :]
            later[:] = lapack.dtpqrt(0, min(8, len(later)), later, row)[0]
            square[j, j:] = 0
    return square, np.array(kept, dtype=np.intp)
