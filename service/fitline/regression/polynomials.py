"""Polynomials in several variables, and the change from one family of them to another."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement, product
from math import comb
from typing import TypeAlias

import numpy as np

from .arrays import Array, Index

Term: TypeAlias = tuple[tuple[int, int], ...]  # (feature, power) pairs; () is the constant

# Below this many terms, building a sparse matrix costs more than multiplying by a dense one.
DENSE_TERMS = 128


@dataclass(frozen=True)
class Family:
    """For each feature, the powers or the Chebyshev polynomials of t = (x - center) / scale."""

    center: Array
    scale: Array
    chebyshev: bool = False

    @classmethod
    def raw(cls, features: int) -> "Family":
        return cls(np.zeros(features), np.ones(features))

    @cached_property
    def _columns(self) -> tuple[Array, Array]:
        return self.center[:, None], self.scale[:, None]

    def table(self, x: Array, degree: int) -> Array:
        """For x of shape (features, n): a row of ones, every feature at degree 1, at degree 2..."""
        features, n = x.shape
        table = np.empty((1 + degree * features, n))
        table[0] = 1
        if degree:
            center, scale = self._columns
            np.divide(x - center, scale, table[1 : 1 + features])
        for k in range(1, degree):
            rungs = table[1:].reshape(degree, features, n)
            np.multiply(rungs[0], rungs[k - 1], out=rungs[k])
            if self.chebyshev:
                rungs[k] *= 2
                rungs[k] -= rungs[k - 2] if k > 1 else 1
        return table

    def written_in(self, other: "Family", degree: int) -> Array:
        """[j, a, b] is the coefficient of `other`'s degree a in our degree b, for feature j."""
        slope = (other.scale / self.scale)[:, None]
        shift = ((other.center - self.center) / self.scale)[:, None]
        maps = np.zeros((len(slope), degree + 1, degree + 1))
        maps[:, 0, 0] = 1
        if degree:
            maps[:, :1, 1], maps[:, 1:2, 1] = shift, slope
        for k in range(1, degree):
            times_t = slope * (maps[:, :, k] @ _times_t(degree, other.chebyshev))
            times_t += shift * maps[:, :, k]
            maps[:, :, k + 1] = 2 * times_t - maps[:, :, k - 1] if self.chebyshev else times_t
        return maps


@lru_cache
def _times_t(degree: int, chebyshev: bool) -> Array:
    """Multiplies a row of coefficients by t: t t^k = t^(k+1), and t T_k = (T_k+1 + T_k-1) / 2."""
    up = np.eye(degree + 1, k=1)
    if chebyshev:
        up = (up + up.T) / 2
        up[0, 1] = 1
    return up


def count_monomials(features: int, degree: int, interactions: bool) -> int:
    return comb(features + degree, degree) if interactions else 1 + features * degree


@dataclass(frozen=True)
class Monomials:
    """The terms of a polynomial by degree and then by feature, so a lower degree is a prefix."""

    features: int
    degree: int
    interactions: bool

    @cached_property
    def terms(self) -> list[Term]:
        features, degrees = range(self.features), range(1, self.degree + 1)
        if not self.interactions:
            return [(), *(((j, k),) for k in degrees for j in features)]
        products = (p for k in degrees for p in combinations_with_replacement(features, k))
        return [(), *(tuple(Counter(p).items()) for p in products)]

    @cached_property
    def slots(self) -> Index:
        """(factors, terms): the rows of a family's table whose product is each term."""
        return _padded([[1 + (k - 1) * self.features + j for j, k in t] for t in self.terms], 0)

    def evaluate(self, table: Array) -> Array:
        """The terms, (terms, n), from a family's table."""
        if len(self.slots) == 1:
            return table
        values = np.empty((len(self.terms), table.shape[1]))
        values[: 1 + self.features] = table[: 1 + self.features]
        for block, first, rest in self._steps:
            table.take(first, 0, values[block], "clip")  # "raise" would write through a buffer
            values[block] *= values.take(rest, 0)
        return values

    @cached_property
    def _positions(self) -> dict[Term, int]:
        return {term: i for i, term in enumerate(self.terms)}

    @cached_property
    def _steps(self) -> list[tuple[slice, Index, Index]]:
        """For each degree from 2, its terms: each is a row of the table times an earlier term."""
        rest = np.array([self._positions[term[1:]] for term in self.terms])
        ends = [comb(self.features + k, k) for k in range(1, self.degree + 1)]
        return [(b, self.slots[0, b], rest[b]) for b in map(slice, ends, ends[1:])]

    @cached_property
    def _divisors(self) -> tuple[Index, Index, Index]:
        """Every pair of terms where the first divides the second, and its entries in `maps`."""
        position, size = self._positions, self.degree + 1
        rows, columns, entries = [], [], []
        for column, term in enumerate(self.terms):
            for powers in product(*(range(k + 1) for _, k in term)):
                pairs = list(zip(term, powers, strict=True))
                rows.append(position[tuple((j, a) for (j, _), a in pairs if a)])
                columns.append(column)
                entries.append([(j * size + a) * size + b for (j, b), a in pairs])
        return np.array(rows), np.array(columns), _padded(entries, -1)

    def divisors(self, terms: Index) -> Index:
        """The terms, other than the constant, that divide any of these."""
        rows, columns, _ = self._divisors
        return rows[np.isin(columns, terms) & (rows > 0)]

    def combine(self, maps: Array) -> Array:
        """The change of coefficients that one map for each feature makes to whole terms. It may
        be a sparse matrix: only multiply by it."""
        rows, columns, entries = self._divisors
        values = np.concatenate((maps.ravel(), (1.0,)))[entries].prod(axis=0)
        shape = (len(self.terms),) * 2
        if len(self.terms) > DENSE_TERMS:
            from scipy.sparse import csc_array

            matrix: Array = csc_array((values, (rows, columns)), shape)
        else:
            matrix = np.zeros(shape)
            matrix[rows, columns] = values
        return matrix

    def change(self, of: Family, into: Family) -> Array:
        """Column b holds term b of one family as a combination of the terms of another."""
        return self.combine(of.written_in(into, self.degree))


monomials = lru_cache(maxsize=64)(Monomials)


def _padded(lists: list[list[int]], filler: int) -> Index:
    width = max(1, *map(len, lists))
    return np.array([items + [filler] * (width - len(items)) for items in lists]).T.copy()
