"""How far a new row's value may be from its prediction."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np
import scipy

from ..arrays import Array

IntervalKind: TypeAlias = Literal["prediction", "confidence"]


@dataclass(frozen=True)
class Noise:
    """The `variance` about the fit of a new row of `mean_weight`. It is least squares' own
    estimate if `exact`, and otherwise the cross-validated error, which includes the fit's own."""

    variance: float
    degrees_of_freedom: int
    mean_weight: float
    exact: bool

    def margin(self, level: float, kind: IntervalKind, leverage: Array, guessed: Array) -> Array:
        """Half the width of the intervals, for rows of weight 1. `guessed` is the variance that
        filled gaps and unseen levels add."""
        variance = guessed
        if kind == "prediction":
            variance = variance + self.variance * self.mean_weight
        if self.exact:
            variance = variance + self.variance * leverage
        return np.asarray(student(self.degrees_of_freedom, level) * np.sqrt(variance))


@lru_cache
def student(degrees_of_freedom: int, level: float) -> float:
    """The half-width that holds this share of Student's t distribution."""
    return float(scipy.special.stdtrit(degrees_of_freedom, (1 + level) / 2))
