"""What a polynomial may cost on rows further out than any that it has seen.

Cross-validation scores only the rows at hand. Where a feature has a long, thin tail, a new row will
now and then lie well beyond them all, and a curve that fits them better may be absurd there.
"""

from collections.abc import Iterable

import numpy as np

from ..arrays import Array
from ..terms.polynomial import Polynomial
from ..terms.rows import Rows
from .linear_function import Coefficients, LinearFunction

TAIL_ROWS = 20  # that show how fast a tail thins out
FEWEST_ROWS = 60
LONG, MOST = 2.5, 0.88  # a long tail reaches so many times as far from the median as most rows
RARITIES = np.array([2.0, 8, 32, 128])  # one row in so many tables of this size is as far out
CHANCES = -np.diff(2 / RARITIES, append=0)  # the rows in one table that each of those stands for
# A curve that keeps rising may well be right, so it counts only if the folds disagree vastly.
DISAGREEMENT = 0.003


class Probes:
    """Made-up rows along each long tail, and the range in which their targets would be credible."""

    def __init__(self, rows: Rows, polynomial: Polynomial) -> None:
        at, numbers, trends = list[int](), list[Array](), list[float]()
        raised = [j for name, j in rows.numeric.items() if name not in polynomial.replaced]
        for j in raised if len(rows) >= FEWEST_ROWS else ():
            x = rows.numbers[j] - np.median(rows.numbers[j])
            for side in (-1, 1):
                if (side * x).max() > LONG * np.quantile(abs(x), MOST):
                    outermost = np.argsort(side * x, kind="stable")[-TAIL_ROWS:]
                    typical = rows.numbers[:, outermost].mean(axis=1, keepdims=True)
                    numbers.append(typical.repeat(len(RARITIES), axis=1))
                    numbers[-1][j] = _beyond(rows.numbers[j], side)
                    at += [outermost[-1]] * len(RARITIES)
                    trends.append(rows.target[outermost].mean() - rows.target.mean())
        self._rows, self._count = rows[np.array(at, np.intp)], len(rows)
        if at:
            self._rows.numbers, self._rows.missing = np.hstack(numbers), None
            self._credible = _beyond(rows.target, -1), _beyond(rows.target, 1)
            self._trends = np.array(trends)[:, None]

    def risks(self, fits: Iterable[Coefficients]) -> Array:
        """What such rows may add to the mean squared error, given the folds' fits: where the curve
        turns back against its tail's trend, and where it is mere guesswork."""
        if not len(self._rows):
            return np.zeros(2)
        values = np.array([LinearFunction(*fit)(self._rows) for fit in fits])
        values = values.reshape(len(values), -1, len(RARITIES))
        excess = values - values.clip(*self._credible)
        turned = np.where(excess * self._trends > 0, 0, excess**2).mean(axis=0)
        risks: Array = np.array([turned, DISAGREEMENT * excess.var(axis=0)]).sum(axis=1) @ CHANCES
        return risks / self._count


def _beyond(values: Array, side: int) -> Array:
    """A value of each rarity, if the tail goes on as a power law, by Hill's estimate of it. An
    extreme that is repeated is taken for a limit."""
    median = np.median(values)
    last = np.sort(side * (values - median))[-TAIL_ROWS - 1 :]
    distances = np.full(len(RARITIES), last[-1])
    if last[0] > 0 and last[-1] > last[-2]:
        index = min(np.log(last[1:] / last[0]).mean(), 1)
        distances = np.maximum(distances, last[0] * (TAIL_ROWS * RARITIES) ** index)
    beyond: Array = median + side * distances
    return beyond
