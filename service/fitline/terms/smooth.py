"""A smooth curve: straight between its knots, and flat beyond the outer ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ..arrays import Array, Mask
from .formula import MAX_KNOTS, Formula, Hats
from .protocol import Term
from .rows import Rows

FEWEST_KNOTS, MOST_KNOTS = 3, 24  # of a curve that a user names
GLANCE = 1000  # rows, which most often show that every knot is used


@dataclass(frozen=True)
class Smooth(Term):
    """Each coefficient is the curve's height at one of the `knots`. Those in the `settled` range
    stay though no row touches them, as a prior gives them their heights."""

    feature: str
    knots: Array = field(default_factory=lambda: np.empty(0))
    settled: tuple[float, float] | None = None

    sums_to_one = True
    replaces_feature = True

    @property
    def features(self) -> tuple[str, ...]:
        return (self.feature,)

    @property
    def name(self) -> str:
        return f"smooth({self.feature})"

    @property
    def size(self) -> int:
        return len(self.knots)

    def column_names(self) -> list[str]:
        return [f"{self.name}[{knot:.10g}]" for knot in self.knots]

    def formula(self) -> Formula:
        return (Hats(self.feature, self.knots),)

    def placed(self, training: Rows) -> Self:
        """Knots at quantiles, as many as the rows can support without a penalty."""
        x = training.number(self.feature)
        values = np.unique(x)
        count = int(np.clip(1.5 * len(x) ** (1 / 3), FEWEST_KNOTS, MOST_KNOTS))
        if len(values) == 1:
            return replace(self, knots=np.append(values, values[0] + max(abs(values[0]), 1)))
        if len(values) <= count:
            return replace(self, knots=values)
        knots = np.unique(_quantiles(x, count))
        if len(knots) < count / 2:  # a few values hold most of the rows
            knots = np.union1d(knots, _quantiles(values, count - len(knots)))
        # The outer pieces go on for as long again, so that a row just outside is on its line.
        knots[[0, -1]] += knots[[0, -1]] - knots[[1, -2]]
        return replace(self, knots=knots)

    def extended(self, later: Rows, earlier: int) -> Self:
        """With knots out to any rows that lie beyond, about as dense as for the `earlier` rows."""
        x, knots = later.number(self.feature), self.knots
        for beyond in (x[x < knots[0]], x[x > knots[-1]]):
            if len(beyond):
                count = int(np.clip(self.size * len(beyond) / earlier, 1, MOST_KNOTS))
                side = -1 if beyond[0] < self.knots[0] else 1
                knots = np.union1d(knots, side * _quantiles(side * beyond, count + 1)[1:])
        return replace(self, knots=knots) if len(knots) <= MAX_KNOTS else self

    def learned(self, rows: Rows) -> Self:
        """Without the knots whose heights these rows say nothing of."""
        if self.settled == (self.knots[0], self.knots[-1]):
            return self
        used = self._used(rows[:GLANCE])
        if not used.all() and len(rows) > GLANCE:
            used = self._used(rows)
        if used.sum() == 1:  # a line needs two
            used[abs(int(used.argmax()) - 1)] = True
        return self if used.all() else replace(self, knots=self.knots[used])

    def _used(self, rows: Rows) -> Mask:
        low, high = self.settled or (np.inf, -np.inf)
        used = (low <= self.knots) & (self.knots <= high)
        for column, value in Hats(self.feature, self.knots).entries(rows):
            used[column[value > 0]] = True
        return used

    def merged(self, others: Sequence[Self]) -> Self:
        if all(other.knots is self.knots for other in others):
            return self
        return replace(self, knots=np.unique(np.hstack([t.knots for t in (self, *others)])))

    def written_in(self, other: Self) -> Array | None:
        if np.array_equal(self.knots, other.knots):
            return None
        hats = [np.interp(other.knots, self.knots, heights) for heights in np.eye(self.size)]
        return np.column_stack(hats)


def _quantiles(x: Array, count: int) -> Array:
    """Evenly spaced from the least value to the greatest."""
    return np.quantile(x, np.linspace(0, 1, count), method="nearest")
