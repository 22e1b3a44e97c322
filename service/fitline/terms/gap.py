"""The was-missing term: 1 where a numeric feature had a gap, so that a gap has its own effect."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .formula import Formula, Value
from .protocol import Term
from .rows import Rows


@dataclass(frozen=True)
class Gap(Term):
    feature: str

    @property
    def features(self) -> tuple[str, ...]:
        return (self.feature,)

    @property
    def name(self) -> str:
        return f"missing({self.feature})"

    def column_names(self) -> list[str]:
        return [f"{self.feature}[missing]"]

    def formula(self) -> Formula:
        return (Value(lambda row: row.is_gap(self.feature)),)

    def learned(self, rows: Rows) -> Self | None:
        return self if np.any(rows.is_gap(self.feature)) else None
