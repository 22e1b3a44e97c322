"""How a row's weight and its gaps change the variance of its error."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, Mask

POWERS = (1.0, 0.75, 0.5, 0.25, 0.0)
# The deviance that another power must save before weights are taken to be other than precisions.
# It is far above chi-squared's critical values, since real errors have heavy tails.
CLEAR_GAIN = 30
ROUNDS = 12
MAX_SQUARE = 25  # no residual counts as more than five standard deviations


@dataclass(frozen=True)
class Dispersion:
    """With w a row's weight over the mean weight, its error's variance is in proportion to
    1 / w ** `power`, plus what `gaps` lists for each feature that it lacks. `mean` is the mean of
    1 plus the latter, over the `rows` of training."""

    power: float
    gaps: tuple[tuple[str, float], ...]
    mean: float
    rows: float

    @cached_property
    def by_feature(self) -> dict[str, float]:
        return dict(self.gaps)

    @classmethod
    def of(
        cls, residuals: Array, weights: Array | None, gaps: Mapping[str, Mask], rows: float
    ) -> "Dispersion":
        """By maximum likelihood, from residuals that stand for so many rows."""
        if not residuals.any() or (weights is None and not gaps):
            return cls(1.0, (), 1.0, rows)
        squares = (residuals / abs(residuals).max()) ** 2
        power, own = 1.0, np.ones(len(squares))
        if weights is not None:
            power = _best_power(squares, weights)
            own = weights**-power
        if not gaps:
            return cls(power, (), 1.0, rows)
        marks = np.array(list(gaps.values()), float)
        added = _added_variances(squares, own, marks)
        by_feature = tuple(zip(gaps, added.tolist(), strict=True))
        shares = (marks.sum(axis=1) - 1) / len(squares)  # a gap's own term takes up one row
        return cls(power, by_feature, float(1 + added @ shares), rows)

    def merged(self, other: "Dispersion") -> "Dispersion":
        """Each figure's average by rows."""
        if not other.rows:
            return self
        rows = self.rows + other.rows

        def average(ours: float, theirs: float) -> float:
            return ours + (theirs - ours) * other.rows / rows

        gaps = dict(self.gaps)
        for feature, added in other.gaps:
            gaps[feature] = average(gaps.get(feature, added), added)
        power, mean = average(self.power, other.power), average(self.mean, other.mean)
        return Dispersion(power, tuple(gaps.items()), mean, rows)


def _best_power(squares: Array, weights: Array) -> float:
    logs = np.log(weights)
    logs -= logs.mean()
    deviances = len(logs) * np.log([squares @ np.exp(power * logs) for power in POWERS])
    if deviances[0] - deviances.min() > CLEAR_GAIN:
        return POWERS[deviances.argmin()]
    return POWERS[0]


def _added_variances(squares: Array, own: Array, marks: Array) -> Array:
    """The variance that each row of `marks` adds, as a multiple of a complete row's. Each round
    multiplies a component by the ratio of its rows' squared residuals to their expected ones, so
    none can turn negative."""
    typical = np.mean(squares / own)
    # One more complete row, of typical error, stands in where there are few or none.
    components = np.column_stack([np.vstack([own, marks]), np.eye(1 + len(marks), 1)])
    squares = np.append(squares, typical)
    sizes = np.full(len(components), typical)
    sizes[1:] /= max(marks.sum(axis=0).mean(), 1)
    for _ in range(ROUNDS):
        precisions = 1 / (sizes @ components)
        observed = np.minimum(squares * precisions, MAX_SQUARE)
        sizes *= components @ (observed * precisions) / (components @ precisions)
    added: Array = sizes[1:] / sizes[0]
    return added
