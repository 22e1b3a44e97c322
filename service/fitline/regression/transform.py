"""A transform of the target, and the way back to its own units."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from ..arrays import Array, Mask

Kind: TypeAlias = Literal["none", "log", "log1p", "sqrt"]

DOMAINS = {"log": "above 0", "log1p": "above -1", "sqrt": "of 0 or more"}
ROUNDS = 4  # the limits cut into the scale's effect, so it takes a few steps to settle


def limited(values: Any, low: float, high: float) -> Any:
    """For arrays, and for an export's symbols."""
    if low > -np.inf:
        values = np.maximum(values, low)
    if high < np.inf:
        values = np.minimum(values, high)
    return values


@dataclass(frozen=True)
class Transform:
    """The terms are fitted to `forward(y)`. Undoing that gives something nearer the median of y
    than its mean, so a prediction is also multiplied by `scale`. It is then kept between `low`
    and `high`."""

    kind: Kind = "none"
    scale: float = 1.0
    low: float = -np.inf
    high: float = np.inf

    @property
    def is_identity(self) -> bool:
        return self.kind == "none" and self.low == -np.inf and self.high == np.inf

    def outside_domain(self, y: Array) -> Mask:
        if self.kind == "sqrt":
            return y < 0
        return y <= {"none": -np.inf, "log": 0, "log1p": -1}[self.kind]

    def forward(self, y: Array) -> Array:
        if self.kind == "none":
            return y
        transformed: Array = getattr(np, self.kind)(y)
        return transformed

    def inverse(self, fitted: Any) -> Any:
        """For arrays, and for an export's symbols."""
        if self.kind == "log":
            return np.exp(fitted)
        if self.kind == "log1p":
            return np.exp(fitted) - 1
        if self.kind == "sqrt":
            return np.square(np.maximum(fitted, 0))
        return fitted

    def mean(self, fitted: Any) -> Any:
        """The prediction, in the target's units."""
        if self.kind != "none":
            fitted = self.scale * self.inverse(fitted)
        return limited(fitted, self.low, self.high)

    def scaled_to(self, fitted: Array, y: Array, weight: Array | None) -> "Transform":
        """With the scale under which these rows' mean prediction is their mean."""
        if self.kind == "none" or not len(y):
            return self
        result = replace(self, scale=1.0)
        for _ in range(ROUNDS):
            ratio = np.average(y, weights=weight) / np.average(result.mean(fitted), weights=weight)
            if 0 < ratio < np.inf:
                result = replace(result, scale=float(result.scale * ratio))
        return result
