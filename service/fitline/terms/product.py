"""The product of two terms: a column for each pair of their columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
import scipy

from ..arrays import DENSE_COLUMNS, Array
from .formula import Formula
from .protocol import Term
from .rows import Rows


@dataclass(frozen=True)
class Product(Term):
    first: Term
    second: Term

    @property
    def is_scaled(self) -> bool:  # type: ignore[override]
        return self.first.is_scaled or self.second.is_scaled

    @property
    def parts(self) -> tuple[Term, ...]:
        return self.first.parts + self.second.parts

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.first.features + self.second.features))

    @property
    def name(self) -> str:
        return f"{self.first.name}*{self.second.name}"

    @property
    def key(self) -> str:
        return f"{self.first.key} * {self.second.key}"

    @property
    def size(self) -> int:
        return self.first.size * self.second.size

    @property
    def bounds(self) -> tuple[float, float]:
        corners = [a * b for a, b in product(self.first.bounds, self.second.bounds)]
        return min(corners), max(corners)

    @property
    def reference_columns(self) -> list[int]:
        """Those with either part's reference, which the parts' own terms imply."""
        implied = np.zeros((self.first.size, self.second.size), bool)
        implied[self.first.reference_columns] = implied[:, self.second.reference_columns] = True
        return [int(column) for column in np.flatnonzero(implied)]

    def column_names(self) -> list[str]:
        pairs = product(self.first.column_names(), self.second.column_names())
        return [f"{a}*{b}" for a, b in pairs]

    def formula(self) -> Formula:
        return self.first.formula() + self.second.formula()

    def placed(self, training: Rows) -> Self:
        first, second = self.first.placed(training), self.second.placed(training)
        return replace(self, first=first, second=second)

    def extended(self, later: Rows, earlier: int) -> Self:
        first, second = self.first.extended(later, earlier), self.second.extended(later, earlier)
        return replace(self, first=first, second=second)

    def learned(self, rows: Rows) -> Self | None:
        first, second = self.first.learned(rows), self.second.learned(rows)
        return replace(self, first=first, second=second) if first and second else None

    def merged(self, others: Sequence[Self]) -> Self:
        first = self.first.merged([other.first for other in others])
        second = self.second.merged([other.second for other in others])
        return replace(self, first=first, second=second)

    def written_in(self, other: Self) -> Array | None:
        first, second = self.first.written_in(other.first), self.second.written_in(other.second)
        if first is None and second is None:
            return None
        first = np.eye(self.first.size) if first is None else first
        second = np.eye(self.second.size) if second is None else second
        if max(self.size, other.size) <= DENSE_COLUMNS:
            return np.kron(first, second).astype(float)
        change: Array = scipy.sparse.kron(scipy.sparse.csc_array(first), second, "csc")
        return change
