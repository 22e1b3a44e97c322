"""Where a curve's knots go."""

import numpy as np

from ..arrays import Array

EVENNESS = 0.25  # 0 puts knots at quantiles, and 1 spaces them evenly, which suits the thin tails


def place_knots(ordered: Array, count: int) -> Array:
    """Up to `count` of these ascending values, from the first to the last."""
    starts = np.flatnonzero(np.diff(ordered, prepend=-np.inf))
    values = ordered[starts]
    if len(values) <= count:
        return values
    # A value that many rows share needs no more than one knot.
    rows = np.minimum(np.diff(starts, append=len(ordered)), len(ordered) / count)
    ranks = np.cumsum(rows) - rows / 2
    position = (1 - EVENNESS) * _from_0_to_1(ranks) + EVENNESS * _from_0_to_1(values)
    places = np.interp(np.linspace(0, 1, count), position, np.arange(len(values)))
    knots: Array = values[np.unique(places.round().astype(np.intp))]
    return knots


def _from_0_to_1(ascending: Array) -> Array:
    scaled: Array = (ascending - ascending[0]) / (ascending[-1] - ascending[0])
    return scaled
