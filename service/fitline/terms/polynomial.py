"""The polynomial in all the numeric features, which every model has: its constant is the intercept.

Its columns are Chebyshev polynomials on the features' ranges, not plain powers, so that years and
timestamps lose no digits. They are dense and involve many features at once, so it is evaluated as
a whole, where other terms have a formula of axes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..arrays import DATA_ROUNDING, Array
from .families import Family
from .monomials import Monomials, monomials
from .rows import Rows


@dataclass(frozen=True)
class Polynomial:
    """A feature that another term has `replaced` is not fitted here. It keeps its first-degree
    column all the same, since its mean, its scale and the filling of its gaps come from that."""

    features: tuple[str, ...]
    degree: int = 1
    interactions: bool = True
    replaced: tuple[str, ...] = ()
    low: Array = field(default_factory=lambda: np.empty(0))
    high: Array = field(default_factory=lambda: np.empty(0))

    @cached_property
    def monomials(self) -> Monomials:
        return monomials(len(self.features), self.degree, self.interactions, self._replaced)

    @cached_property
    def size(self) -> int:
        return len(self.monomials)

    @property
    def linear_columns(self) -> slice:
        return slice(1, min(1 + len(self.features), self.size))

    @property
    def unfitted_columns(self) -> list[int]:
        return [1 + j for j in self._replaced if self.degree]

    @cached_property
    def _replaced(self) -> tuple[int, ...]:
        replaced = set(self.replaced)
        return tuple(j for j, feature in enumerate(self.features) if feature in replaced)

    def column_features(self) -> list[tuple[str, ...]]:
        return [tuple(self.features[j] for j, _ in each) for each in self.monomials.listed]

    def column_names(self) -> list[str]:
        names = ["intercept"]
        for monomial in self.monomials.listed[1:]:
            factors = (self.features[j] + (f"^{k}" if k > 1 else "") for j, k in monomial)
            names.append("*".join(factors))
        return names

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
        fallback = np.where(center, abs(center), 1)
        return Family(center, np.where(half, half, fallback), chebyshev=True)

    @cached_property
    def raw_sizes(self) -> Array:
        """The largest that each column can be as a plain power."""
        largest = np.maximum(abs(self.low), abs(self.high))[:, None]
        table = Family.raw(len(largest)).table(largest, self.degree)
        return self.monomials.evaluate(table)[:, 0]

    def columns(self, numbers: Array) -> Array:
        """(columns, n), from the features' values, (features, n)."""
        return self.monomials.evaluate(self.family.table(numbers, self.degree))

    def learned(self, rows: Rows) -> "Polynomial":
        return replace(self, low=rows.numbers.min(axis=1), high=rows.numbers.max(axis=1))

    def merged(self, others: Sequence["Polynomial"]) -> "Polynomial":
        low = np.minimum.reduce([each.low for each in (self, *others)])
        high = np.maximum.reduce([each.high for each in (self, *others)])
        return replace(self, low=low, high=high)

    def written_in(self, other: "Polynomial") -> Array:
        """Our columns as combinations of the other's, which may have a higher degree: of those,
        only as many as ours are needed."""
        return self.monomials.change(self.family, other.span)
