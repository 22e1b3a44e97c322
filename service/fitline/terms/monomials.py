"""The monomials of a polynomial in several variables."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement, product
from math import comb
from typing import NamedTuple, TypeAlias

import numpy as np

from ..arrays import Array, Index, from_entries
from .families import Family

Monomial: TypeAlias = tuple[tuple[int, int], ...]  # (feature, power) pairs; () is the constant


def count_monomials(features: int, degree: int, interactions: bool) -> int:
    return comb(features + degree, degree) if interactions else 1 + features * degree


class _Step(NamedTuple):
    """The monomials of one degree: each is a row of a family's table times an earlier monomial."""

    monomials: slice
    table_rows: Index
    earlier: Index


class _Divisors(NamedTuple):
    """Every pair of monomials where one divides the other. `entries` says where the factors of
    the pair's coefficient lie among the features' own maps."""

    divisor: Index
    multiple: Index
    entries: Index


@dataclass(frozen=True)
class Monomials:
    """Listed by degree and then by feature, so that a lower degree is a prefix. The features in
    `linear` stay at the first degree, and enter no product."""

    features: int
    degree: int
    interactions: bool
    linear: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.listed)

    @cached_property
    def listed(self) -> list[Monomial]:
        listed: list[Monomial] = [()]
        if self.degree:
            listed += [((j, 1),) for j in range(self.features)]
        raised = sorted(set(range(self.features)) - set(self.linear))
        for degree in range(2, self.degree + 1):
            if self.interactions:
                products = combinations_with_replacement(raised, degree)
                listed += [tuple(Counter(factors).items()) for factors in products]
            else:
                listed += [((j, degree),) for j in raised]
        return listed

    @cached_property
    def positions(self) -> dict[Monomial, int]:
        return {monomial: i for i, monomial in enumerate(self.listed)}

    @cached_property
    def table_rows(self) -> Index:
        """(factors, monomials): the rows of a family's table whose product is each monomial."""
        rows = [[1 + (k - 1) * self.features + j for j, k in each] for each in self.listed]
        return _padded(rows, 0)

    def evaluate(self, table: Array) -> Array:
        """The monomials, (monomials, n), from a family's table."""
        if len(self.table_rows) == 1 and len(table) == len(self.listed):
            return table
        values = np.empty((len(self.listed), table.shape[1]))
        values[: 1 + self.features] = table[: 1 + self.features]
        for block, table_rows, earlier in self._steps:
            table.take(table_rows, 0, values[block], "clip")  # "raise" would write through a buffer
            values[block] *= values.take(earlier, 0)
        return values

    @cached_property
    def _steps(self) -> list[_Step]:
        earlier = np.array([self.positions[monomial[1:]] for monomial in self.listed])
        degrees = [sum(power for _, power in monomial) for monomial in self.listed]
        steps = []
        for degree in range(2, degrees[-1] + 1):
            start = degrees.index(degree)
            block = slice(start, start + degrees.count(degree))
            steps.append(_Step(block, self.table_rows[0, block], earlier[block]))
        return steps

    @cached_property
    def _divisors(self) -> _Divisors:
        size = self.degree + 1
        divisors, multiples, entries = [], [], []
        for multiple, monomial in enumerate(self.listed):
            for powers in product(*(range(k + 1) for _, k in monomial)):
                pairs = list(zip(monomial, powers, strict=True))
                divisors.append(self.positions[tuple((j, a) for (j, _), a in pairs if a)])
                multiples.append(multiple)
                entries.append([(j * size + a) * size + b for (j, b), a in pairs])
        return _Divisors(np.array(divisors), np.array(multiples), _padded(entries, -1))

    def divisors(self, monomials: Index) -> Index:
        """The monomials, other than the constant, that divide any of these."""
        divisor, multiple, _ = self._divisors
        return divisor[np.isin(multiple, monomials) & (divisor > 0)]

    def combine(self, maps: Array) -> Array:
        """The change of coefficients that one map for each feature makes to whole monomials."""
        divisor, multiple, entries = self._divisors
        values = np.concatenate((maps.ravel(), (1.0,)))[entries].prod(axis=0)
        return from_entries(values, divisor, multiple, (len(self), len(self)))

    def change(self, of: Family, into: Family) -> Array:
        """Column b holds monomial b of one family as a combination of those of another."""
        return self.combine(of.written_in(into, self.degree))


monomials = lru_cache(maxsize=64)(Monomials)


def _padded(lists: list[list[int]], filler: int) -> Index:
    width = max(1, *map(len, lists))
    return np.array([items + [filler] * (width - len(items)) for items in lists]).T.copy()
