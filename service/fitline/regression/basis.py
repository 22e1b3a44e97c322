"""The well-conditioned columns in which rows are summarised and predictions are made."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from .arrays import Array, Index
from .polynomials import Family, Monomials, monomials

# No real level starts with a space.
GAP_LEVEL = " missing"
POOLED_LEVEL = " other"
# Values that differ by less than this share of their size, as 0.1 + 0.2 and 0.3 do, are the same.
DATA_ROUNDING = 4 * float(np.finfo(float).eps)


def level_order(level: str) -> tuple[bool, float, str]:
    """Numeric codes by value, then text, then the gap and the pool."""
    value = float(level) if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", level) else np.inf
    return level in (GAP_LEVEL, POOLED_LEVEL), value, level


@dataclass(frozen=True)
class Shape:
    """Which features are categories, in the features' order, and the others' polynomial."""

    categorical: tuple[bool, ...]
    degree: int
    interactions: bool


@dataclass(frozen=True)
class Basis:
    """The columns are Chebyshev polynomials on the range `low` to `high` (the constant first),
    then a 0/1 column for each numeric feature in `gaps`, then one for each of the `levels`."""

    shape: Shape
    low: Array
    high: Array
    gaps: tuple[int, ...]
    levels: tuple[tuple[str, ...], ...]

    @classmethod
    def covering(cls, bases: Sequence["Basis"]) -> "Basis":
        return cls(
            bases[0].shape,
            np.minimum.reduce([basis.low for basis in bases]),
            np.maximum.reduce([basis.high for basis in bases]),
            tuple(sorted({j for basis in bases for j in basis.gaps})),
            tuple(
                tuple(sorted(set().union(*levels), key=level_order))
                for levels in zip(*(basis.levels for basis in bases), strict=True)
            ),
        )

    def at_degree(self, degree: int) -> "Basis":
        return replace(self, shape=replace(self.shape, degree=degree))

    @cached_property
    def monomials(self) -> Monomials:
        return monomials(len(self.low), self.shape.degree, self.shape.interactions)

    @cached_property
    def span(self) -> Family:
        """Like `family`, but with scale 0 for a constant: true on the rows, and only there."""
        center, half = (self.high + self.low) / 2, (self.high - self.low) / 2
        half[half <= DATA_ROUNDING * abs(center)] = 0
        return Family(center, half, chebyshev=True)

    @cached_property
    def family(self) -> Family:
        center, half = self.span.center, self.span.scale
        if half.all():
            return self.span
        return Family(center, np.where(half, half, np.where(center, abs(center), 1)), True)

    @cached_property
    def powers(self) -> int:
        """How many columns are polynomials; the rest are 0/1."""
        return len(self.monomials.terms)

    @cached_property
    def groups(self) -> list[slice]:
        """The columns of each category."""
        edges = [self.powers + len(self.gaps)]
        for levels in self.levels:
            edges.append(edges[-1] + len(levels))
        return [slice(*edge) for edge in pairwise(edges)]

    @cached_property
    def size(self) -> int:
        return self.powers + len(self.gaps) + sum(map(len, self.levels))

    @cached_property
    def indicators(self) -> dict[tuple[int, str], int]:
        """The column of each (feature, level); a numeric feature's only level is its gap."""
        keys = [(self.numeric[j], GAP_LEVEL) for j in self.gaps]
        for feature, levels in zip(self.categories, self.levels, strict=True):
            keys += [(feature, level) for level in levels]
        return {key: column for column, key in enumerate(keys, self.powers)}

    @cached_property
    def numeric(self) -> list[int]:
        return [f for f, category in enumerate(self.shape.categorical) if not category]

    @cached_property
    def categories(self) -> list[int]:
        return [f for f, category in enumerate(self.shape.categorical) if category]

    @cached_property
    def owners(self) -> list[list[int]]:
        """The features that each column is made of."""
        products = [[self.numeric[j] for j, _ in term] for term in self.monomials.terms]
        return products + [[feature] for feature, _ in self.indicators]

    @cached_property
    def order(self) -> Index:
        """The columns as terms are listed: by degree, then by feature."""
        if self.size == self.powers:
            return np.arange(self.size)
        higher = range(1 + len(self.low), self.powers)
        first = [*range(1, min(higher.start, self.powers)), *range(self.powers, self.size)]
        return np.array([0, *sorted(first, key=self.owners.__getitem__), *higher])

    @cached_property
    def sizes(self) -> Array:
        """The largest that each column can be as a plain power."""
        largest = np.maximum(abs(self.low), abs(self.high))[:, None]
        table = Family.raw(len(largest)).table(largest, self.shape.degree)
        return np.append(self.monomials.evaluate(table), np.ones(self.size - self.powers))

    def names(self, features: Sequence[str]) -> list[str]:
        """A distinct name for each column. A feature keeps its own, whatever that looks like."""
        names = [
            "*".join(features[self.numeric[j]] + (f"^{k}" if k > 1 else "") for j, k in term)
            for term in self.monomials.terms
        ]
        names += [f"{features[f]}[{level.strip()}]" for f, level in self.indicators]
        names[0] = "intercept"
        plain = range(1, min(1 + len(self.low), self.powers))
        taken = {names[column] for column in plain}
        for column in (0, *range(plain.stop, self.size)):
            while names[column] in taken:
                names[column] += "'"
            taken.add(names[column])
        return names
