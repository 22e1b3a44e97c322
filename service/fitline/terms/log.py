"""A number's natural logarithm."""

from dataclasses import dataclass
from math import log
from typing import Any

import numpy as np

from .formula import Formula, Row, Value
from .linear import Linear


@dataclass(frozen=True)
class Log(Linear):
    replaces_feature = True

    @property
    def name(self) -> str:
        return f"log({self.feature})"

    @property
    def bounds(self) -> tuple[float, float]:
        return log(self.low), log(self.high)

    def formula(self) -> Formula:
        return (Value(self._logarithm),)

    def _logarithm(self, row: Row) -> Any:
        """A given value must be above zero, but an estimate of a gap may not be. It then counts
        as the least value in training."""
        x = row.number(self.feature)
        return np.log(np.maximum(x, self.low * (x <= 0)))
