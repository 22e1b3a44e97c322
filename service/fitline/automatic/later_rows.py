"""Making a chosen model reach rows that had no part in choosing it: the hold-out, or an update."""

from dataclasses import replace
from functools import reduce

import numpy as np

from ..regression.transform import Transform
from ..terms.product import Product
from ..terms.protocol import Term
from ..terms.rows import Rows
from ..terms.smooth import Smooth
from .candidates import MARGIN
from .targets import ROOM
from .wild_values import FEW, Bounds

DRIFT = 0.05  # where more than this share of the later rows lie outside, the data has moved
STRAY = 0.01  # and under this share, they are not worth a knot


def widened_bounds(bounds: Bounds, later: Rows, target: str) -> Bounds:
    """Without the bounds of any column that has moved, or grown, beyond them."""
    kept = []
    for name, low, high in bounds:
        values = later.target if name == target else later.number(name)
        if np.count_nonzero((values < low) | (values > high)) <= max(DRIFT * len(later), FEW):
            kept.append((name, low, high))
    return tuple(kept)


def widened_limits(transform: Transform, later: Rows, least_target: float) -> Transform:
    """So that the later targets can be predicted, with room to spare."""
    low, high = transform.low, transform.high
    least, greatest = later.target.min(initial=low), later.target.max(initial=high)
    room = ROOM * float(greatest - least)
    if greatest > high:
        high = float(greatest) + room
    if least < low:
        low = float(least) - room
    if transform.low >= 0 and least_target >= 0:
        low = max(low, 0.0)
    return replace(transform, low=low, high=high)


def extended(term: Term, later: Rows, earlier: int) -> Term:
    """With more knots where the `later` rows have moved on from so many `earlier` ones."""
    if isinstance(term, Product):
        parts = list(term.parts)
        for place, part in enumerate(parts):
            if isinstance(part, Smooth) and _share_outside(part, later) > DRIFT:
                parts[place] = part.extended(later, earlier)
        return reduce(Product, parts)
    if not isinstance(term, Smooth):
        return term
    inner = term
    if term.size > 3:  # its outer knots are only a margin
        inner = replace(term, knots=term.knots[1:-1])
    if _share_outside(inner, later) <= DRIFT:
        if _share_outside(term, later) < STRAY:
            return term
        inner = term
    knots = inner.extended(later, earlier).knots.copy()
    margin = MARGIN * (knots[-1] - knots[0])
    if knots[0] < min(inner.knots[0], term.knots[0]):
        knots[0] -= margin
    if knots[-1] > max(inner.knots[-1], term.knots[-1]):
        knots[-1] += margin
    return replace(term, knots=np.union1d(knots, term.knots))


def _share_outside(curve: Smooth, rows: Rows) -> float:
    x = rows.number(curve.feature)
    return np.count_nonzero((x < curve.knots[0]) | (x > curve.knots[-1])) / max(len(x), FEW / DRIFT)
