"""How far a new row's value may be from its prediction."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy

from ..arrays import Array
from .calibration import Calibration
from .dispersion import Dispersion


@dataclass(frozen=True)
class Noise:
    """The `variance` about the fit of a new row of `mean_weight`. It is least squares' own
    estimate if `exact`, and otherwise the cross-validated error, which includes the fit's own.

    The other fields come from held-out rows, and a model may have none of them. `floor` is 0
    for a target that was never negative.
    """

    variance: float
    degrees_of_freedom: int
    mean_weight: float
    exact: bool
    dispersion: Dispersion | None = None
    calibration: Calibration | None = None
    floor: float = -np.inf

    def margin(self, level: float, own: Array | float, leverage: Array, guessed: Array) -> Array:
        """Half the width of the textbook's intervals. `own` is each row's noise, as a multiple of
        `variance`, and `guessed` the variance that estimated gaps and unseen levels add."""
        if self.exact:
            own = own + leverage
        variance = guessed + self.variance * own
        return np.asarray(student(self.degrees_of_freedom, level) * np.sqrt(variance))


@lru_cache
def student(degrees_of_freedom: int, level: float) -> float:
    """The half-width that holds this share of Student's t distribution."""
    return float(scipy.special.stdtrit(degrees_of_freedom, (1 + level) / 2))
