"""A number as it is, for products. On its own a number is a column of the polynomial."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from .formula import Formula, Value
from .protocol import Term
from .rows import Rows


@dataclass(frozen=True)
class Linear(Term):
    """`low` and `high` are the feature's range."""

    feature: str
    low: float = 0.0
    high: float = 0.0

    is_scaled = True

    @property
    def features(self) -> tuple[str, ...]:
        return (self.feature,)

    @property
    def name(self) -> str:
        return self.feature

    @property
    def bounds(self) -> tuple[float, float]:
        return self.low, self.high

    def column_names(self) -> list[str]:
        return [self.name]

    def formula(self) -> Formula:
        return (Value(lambda row: row.number(self.feature)),)

    def learned(self, rows: Rows) -> Self:
        x = rows.number(self.feature)
        return replace(self, low=float(x.min()), high=float(x.max()))

    def merged(self, others: Sequence[Self]) -> Self:
        low = min(term.low for term in (self, *others))
        return replace(self, low=low, high=max(term.high for term in (self, *others)))
