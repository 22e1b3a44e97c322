"""The quantiles of held-out residuals, by bins of the prediction."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ..arrays import Array, Index

BIN_ROWS = 300  # the fewest in a bin, unless there is only one
MAX_BINS = 24
END_ROWS = 75  # the fewest whose spread is measured
LEAST_SPREAD = 1e-4  # of the greatest, since some rows may be predicted exactly
# Residuals that a bin must have beyond each end of an interval. With fewer, that end would be
# little more than the bin's most extreme residual.
TAIL_ROWS = 1.49

_TAILS = np.array([0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.25, 0.375])
PROBABILITIES = np.concatenate([_TAILS, [0.5], 1 - _TAILS[::-1]])


@dataclass(frozen=True, eq=False)
class Calibration:
    """At each of the predictions that are its `knots`: the `quantiles` of the residuals, at
    PROBABILITIES, and the `rows` that they stand for. They rest on `count` residuals, which are
    fewer than the rows if those were sampled.

    There is a knot in the middle of each bin, and one more near each end.
    """

    knots: Array
    rows: Array
    quantiles: Array
    count: int

    @classmethod
    def of(cls, predictions: Array, residuals: Array, rows: float) -> "Calibration":
        """From residuals that stand for so many rows. A spread takes fewer of them to measure
        than a tail does. So it is divided out first, and followed further towards the ends."""
        count, order = len(residuals), predictions.argsort()
        predictions, residuals = predictions[order], residuals[order]
        edges = np.linspace(0, count, _bins_for(count) + 1).astype(int).tolist()
        bins = [slice(*each) for each in pairwise(edges)]
        end = max(edges[1] // 4, min(count, END_ROWS))
        stretches = [slice(0, end), *bins, slice(count - end, count)]
        knots = predictions[[(each.start + each.stop) // 2 for each in stretches]]
        spreads = np.array([_spread(residuals[each]) for each in stretches])
        spreads = np.maximum(spreads, LEAST_SPREAD * spreads.max() or 1.0)
        standardised = residuals / np.interp(predictions, knots, spreads)
        shapes = [_quantiles(standardised[each]) for each in bins]
        quantiles = np.array([shapes[0], *shapes, shapes[-1]]) * spreads[:, None]
        nearby = np.bincount(_nearest(knots, predictions), minlength=len(knots))
        return cls(knots, nearby.astype(float) * rows / count, quantiles, count)

    @property
    def bins(self) -> int:
        return len(self.knots) - 2

    def updated(self, predictions: Array, residuals: Array, rows: float) -> "Calibration":
        """Mix later residuals into the distribution at each knot, in proportion to the rows."""
        count = self.count + len(residuals)
        if _bins_for(len(residuals)) >= max(self.bins, 2):
            later = Calibration.of(predictions, residuals, rows)
            if self.bins == 1:  # which says nothing of how the bins differ
                return later
            share = rows / (rows + self.rows.sum())
            earlier = self._at(later.knots)
            for ours, theirs in zip(earlier, later.quantiles, strict=True):
                theirs[:] = _mixture(ours, theirs, PROBABILITIES, share)
            return Calibration(later.knots, later.rows / share, later.quantiles, count)
        nearest = _nearest(self.knots, predictions)
        added = np.bincount(nearest, minlength=len(self.knots)) * rows / len(residuals)
        total, quantiles = self.rows + added, self.quantiles.copy()
        for i in np.flatnonzero(added):
            own = np.sort(residuals[nearest == i])
            below = (np.arange(len(own)) + 0.5) / len(own)
            quantiles[i] = _mixture(quantiles[i], own, below, added[i] / total[i])
        return Calibration(self.knots, total, quantiles, count)

    def no_narrower_than(self, other: "Calibration") -> "Calibration":
        """At the other's knots, each quantile is the further out of the two."""
        both = np.array([self._at(other.knots), other.quantiles])
        quantiles = np.where(PROBABILITIES < 0.5, both.min(axis=0), both.max(axis=0))
        rows = other.rows * (self.rows.sum() / other.rows.sum())
        return Calibration(other.knots, rows, quantiles, self.count)

    def _at(self, knots: Array) -> Array:
        return np.array([np.interp(knots, self.knots, each) for each in self.quantiles.T]).T

    def resolves(self, level: float) -> bool:
        tail = (1 - level) / 2
        in_tail = tail * self.count / self.bins
        return in_tail >= TAIL_ROWS and round(tail, 12) >= float(PROBABILITIES[0])

    def offsets(self, level: float, predictions: Array) -> tuple[Array, Array]:
        """How far each interval reaches below its prediction, and how far above."""
        below, above = _offsets_at_knots(self, level)
        knots = self.knots
        return np.interp(predictions, knots, below), np.interp(predictions, knots, above)


def _nearest(knots: Array, predictions: Array) -> Index:
    return np.searchsorted((knots[:-1] + knots[1:]) / 2, predictions)


def _spread(residuals: Array) -> float:
    """The size that four fifths of them stay within."""
    rank = len(residuals) * 4 // 5
    return float(np.partition(abs(residuals), rank)[rank])


def _bins_for(count: int) -> int:
    """More residuals buy both more bins and larger ones."""
    return max(min(count // BIN_ROWS, round(count**0.5 / 7), MAX_BINS), 1)


def _quantiles(residuals: Array) -> Array:
    """A new residual falls below the k-th of n with probability k / (n + 1)."""
    ranks = np.arange(1, len(residuals) + 1)
    return np.asarray(np.interp(PROBABILITIES * (len(residuals) + 1), ranks, np.sort(residuals)))


def _mixture(quantiles: Array, others: Array, probabilities: Array, share: float) -> Array:
    """The quantiles of a mixture of two distributions. The second, which has this `share`, is
    given by `others`, its quantiles at those `probabilities`."""
    first = np.append(PROBABILITIES, np.interp(others, quantiles, PROBABILITIES, 0, 1))
    second = np.append(np.interp(quantiles, others, probabilities, 0, 1), probabilities)
    mixed = np.sort((1 - share) * first + share * second)
    return np.asarray(np.interp(PROBABILITIES, mixed, np.sort(np.append(quantiles, others))))


@lru_cache(maxsize=1024)
def _offsets_at_knots(calibration: Calibration, level: float) -> tuple[Array, Array]:
    """The two tails are equal, unless that would leave the prediction itself out. The interval
    then starts or ends at the prediction, and still holds `level` of the residuals."""
    below, above = [], []
    for quantiles in calibration.quantiles:
        negative = np.interp(np.nextafter(0, -1), quantiles, PROBABILITIES)
        not_positive = np.interp(0, quantiles, PROBABILITIES)
        start = np.clip((1 - level) / 2, not_positive - level, negative)
        low, high = np.interp([start, start + level], PROBABILITIES, quantiles)
        below.append(max(-low, 0.0))
        above.append(max(high, 0.0))
    return np.array(below), np.array(above)
