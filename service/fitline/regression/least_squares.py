"""Least squares, with or without a ridge, that finds the columns which add nothing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import DATA_ROUNDING, Array, Index
from .design import Design
from .triangular import back_substitute, invert, triangular

# Stable columns are of size 1. One that earlier ones explain to within this is aliased: rounding
# leaves about 1e-15, and Longley's and Filip's hardest columns have more than 1e-3 of their own.
RANK_TOLERANCE = 1e-10


@dataclass(frozen=True)
class Solution:
    """With the `kept` columns = QR, `factor` is R, and `projections` is Q'[the `aliased` columns |
    the target]."""

    design: Design
    kept: Index
    aliased: Index
    factor: Array
    projections: Array
    rss: float

    @cached_property
    def theta(self) -> Array:
        """(columns, 1)."""
        theta = back_substitute(self.factor, self.projections[:, -1:])
        return self._zero_when_aliased(self._for_all_columns(theta))

    @cached_property
    def inverse(self) -> Array:
        """S, (columns, kept), with SS' = (X'X)^-1."""
        return self._zero_when_aliased(self._for_all_columns(invert(self.factor)))

    @cached_property
    def dependencies(self) -> Array:
        """(columns, aliased): for each aliased column, a combination that is zero on every row."""
        result = -self._for_all_columns(back_substitute(self.factor, self.projections[:, :-1]))
        result[self.aliased, np.arange(len(self.aliased))] = 1
        return result

    def _for_all_columns(self, of_kept: Array) -> Array:
        result = np.zeros((len(self.design.columns), of_kept.shape[1]))
        result[self.kept] = of_kept
        return result

    def _zero_when_aliased(self, theta: Array) -> Array:
        """The same fitted values, with 0 for each aliased column in the data's units too: written
        out, a kept product of centred features may hold an aliased one."""
        if not len(self.aliased):
            return theta
        design, aliased = self.design, self.design.columns[self.aliased]
        excess = design.in_units(theta)[aliased]
        if not excess.any():
            return theta
        amounts = back_substitute(design.in_units(self.dependencies)[aliased], excess)
        move = self.dependencies @ amounts
        change, size = np.linalg.norm(design.matrix @ move), np.linalg.norm(design.matrix @ theta)
        return theta - move if change <= RANK_TOLERANCE * size else theta


def least_squares(design: Design, l2: float = 0.0) -> Solution:
    """Minimise RSS + l2 |w|^2. With a ridge, `rss` includes it and no column is aliased."""
    count, rows = len(design.columns), design.summary.rows
    system = np.concatenate([design.matrix.T, [design.target]]).T
    if l2:
        ridge = np.sqrt(l2) * np.eye(count, count + 1)[design.columns > 0]
        factor, kept = triangular(np.vstack([system, ridge])), np.arange(count)
    else:
        factor, kept = _reveal_rank(triangular(system), _tolerances(design) * rows**0.5, rows)
    top, residual = factor[: len(kept)], factor[len(kept) :, -1]
    rss = float(residual @ residual)
    if len(kept) == count:
        return Solution(design, kept, kept[:0], top[:, :-1], top[:, -1:], rss)
    others = np.delete(np.arange(count + 1), kept)
    return Solution(design, kept, others[:-1], top[:, kept], top[:, others], rss)


def _tolerances(design: Design) -> Array:
    polynomial, family = design.polynomial, design.family
    tolerances = np.full(design.summary.terms.size, RANK_TOLERANCE)
    if polynomial.degree:  # a narrow range far from zero magnifies the values' own rounding
        tolerances[polynomial.linear_columns] += DATA_ROUNDING * abs(family.center) / family.scale
    return tolerances[design.columns]


def _reveal_rank(factor: Array, tolerances: Array, rows: int) -> tuple[Array, Index]:
    """Go through the columns in order. A kept one takes the next row of R, by a Householder
    reflection of the rows that aliased ones have left free."""
    count, max_rank = len(tolerances), min(rows, len(factor))
    if max_rank >= count and (abs(factor.diagonal()[:count]) > tolerances).all():
        return factor, np.arange(count)
    factor, kept = factor.copy(), list[int]()
    for j in range(count):
        if len(kept) == max_rank:
            break
        free = factor[len(kept) : j + 1, j:]
        own = free[:, 0].copy()
        size = np.linalg.norm(own)
        if size > tolerances[j]:
            kept.append(j)
            own[0] += np.copysign(size, own[0])
            free -= np.outer(own, own @ free * (2 / (own @ own)))
            free[1:, 0] = 0
        else:
            free[:, 0] = 0
    return factor, np.array(kept, dtype=np.intp)
