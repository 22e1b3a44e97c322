"""Least squares, with or without a ridge, that finds the terms which add nothing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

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
        """(terms, 1)."""
        return self._silenced(self._spread_out(back_substitute(self.factor, self.reach[:, -1:])))

    @cached_property
    def inverse(self) -> Array:
        """S, (terms, kept), with SS' = (X'X)^-1."""
        return self._silenced(self._spread_out(invert(self.factor)))

    def _silenced(self, theta: Array) -> Array:
        """The same fitted values, with 0 for each aliased term in the data's units too: written
        out, a kept product of centred features may hold an aliased one."""
        design, columns = self.design, self.design.columns[self.aliased]
        if not len(columns) or not (owed := design.in_units(theta)[columns]).any():
            return theta
        move = self.dependencies @ back_substitute(
            design.in_units(self.dependencies)[columns], owed
        )
        change, size = (np.linalg.norm(design.matrix @ each) for each in (move, theta))
        return theta - move if change <= RANK_TOLERANCE * size else theta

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
    top, rest = factor[: len(kept)], factor[len(kept) :, -1]
    if len(kept) == terms:
        return Solution(design, kept, kept[:0], top[:, :-1], top[:, -1:], float(rest @ rest))
    others = np.delete(np.arange(terms + 1), kept)
    return Solution(design, kept, others[:-1], top[:, kept], top[:, others], float(rest @ rest))


def _tolerances(design: Design) -> Array:
    basis, family = design.summary.basis, design.family
    tolerances = np.full(basis.size, RANK_TOLERANCE)
    if basis.shape.degree:  # a narrow range far from zero magnifies the values' own rounding
        tolerances[1 : 1 + len(basis.low)] += DATA_ROUNDING * abs(family.center) / family.scale
    return tolerances[design.columns]


def _reveal_rank(factor: Array, tolerances: Array, rows: int) -> tuple[Array, Index]:
    """Go through the terms in order. A kept one takes the next row of R, by a reflection of the
    rows that aliased ones have left free."""
    terms, most = len(tolerances), min(rows, len(factor))
    if most >= terms and (abs(factor.diagonal()[:terms]) > tolerances).all():
        return factor, np.arange(terms)
    factor, kept = factor.copy(), list[int]()
    for j in range(terms):
        if len(kept) == most:
            break
        free = factor[len(kept) : j + 1, j:]
        if (size := np.linalg.norm(own := free[:, 0].copy())) > tolerances[j]:
            kept.append(j)
            own[0] += np.copysign(size, own[0])
            free -= np.outer(own, own @ free * (2 / (own @ own)))
            free[1:, 0] = 0
        else:
            free[:, 0] = 0
    return factor, np.array(kept, dtype=np.intp)
