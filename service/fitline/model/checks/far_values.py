"""Cells that lie far from all the others of their column.

A long tail thins out gradually, while a slip of the hand stands alone. So a value is far only if
a wide gap parts it, and at most a few others, from the rest.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Index
from ...regression.summary import Summary
from ...terms.rows import Rows
from ..footprint import Footprint
from ..loading import Loaded, SplitTable
from ..preparation import Preparation
from ..sample import Sample, join, only_used_labels

GAP = 4.0  # times as far from the median as the next value in
FEW, FEW_SHARE = 5, 0.005  # more values than this beyond a gap are a real group
VAST_GAP = 30.0  # unless the gap is this wide, and they are at most a tenth
GLANCE = 200  # rows that give a column's median, and say whether it needs a closer look
STAND_INS = 50  # in an update, so many values across the earlier range stand for the earlier rows
MAX_FETCHED = 1000  # far rows from beyond the sample


class FarCells(NamedTuple):
    """The rows `at` which a column is far, the farthest first, and the range of its other rows."""

    column: str
    at: Index
    low: float
    high: float


def ranges(sample: Sample) -> tuple[Array, Array]:
    """Of each numeric feature, and then the target."""
    numbers, target = sample.rows.numbers, sample.rows.target
    low, high = np.fmin.reduce(numbers, axis=1), np.fmax.reduce(numbers, axis=1)
    return np.append(low, target.min()), np.append(high, target.max())


def usual_reach(distances: Array, gap: float = GAP) -> float:
    """The greatest distance that is not far. NaN is no distance."""
    distances = distances[distances > 0]
    count = len(distances)
    if not count:
        return np.inf
    tenth, few = count // 10, max(FEW, int(FEW_SHARE * count))
    last = np.sort(np.partition(distances, count - tenth - 1)[-tenth - 1 :])
    needed = np.full(tenth, VAST_GAP)
    needed[-few:] = gap
    gaps = np.flatnonzero(last[1:] > needed * last[:-1])
    return float(last[gaps[0]] if len(gaps) else last[-1])


def far_cells(rows: Rows, preparation: Preparation, before: Footprint | None) -> list[FarCells]:
    values, names = _values(rows, preparation, before), [*rows.numeric, preparation.target]
    if not values.size:
        return []
    medians, spreads = _glance(values)
    reach = np.fmax(np.fmax.reduce(values, 1) - medians, medians - np.fmin.reduce(values, 1))
    found = []
    for j in np.flatnonzero(reach > GAP * spreads).tolist():
        distances = abs(values[j] - medians[j])
        usual = usual_reach(distances)
        at = np.flatnonzero(distances[: len(rows)] > usual)
        if len(at):
            own = rows.target if j == len(rows.numbers) else rows.numbers[j]
            others = np.delete(own, at)
            if before:
                others = np.append(others, [before.low[j], before.high[j]])
            at = at[np.argsort(-distances[at], kind="stable")]
            found.append(FarCells(names[j], at, np.nanmin(others), np.nanmax(others)))
    return found


def with_far_rows(
    table: SplitTable,
    sample: Sample,
    preparation: Preparation,
    whole: Summary,
    some_are_wild: bool,
    before: Footprint | None,
) -> Sample:
    """The sample of a large table, and then the far rows that it missed. The exact ranges tell
    whether there are any, and only then is the table read again."""
    polynomial, target = (
        whole.terms.polynomial,
        np.append(sample.target_ends, sample.rows.target[0]),
    )
    ends = np.column_stack([polynomial.low, polynomial.high])
    ends = _on_scale(np.vstack([ends, [target.min(), target.max()]]), sample.rows, preparation)
    values = _values(sample.rows, preparation, before)
    medians, spreads = _glance(values)
    reach, limits = abs(ends - medians[:, None]).max(axis=1), np.full(len(ends), np.inf)
    for j in np.flatnonzero(reach > GAP * spreads).tolist():
        limits[j] = usual_reach(abs(values[j] - medians[j]))
    is_far = reach > GAP * limits
    if not (is_far.any() or some_are_wild):
        return sample
    fetch = partial(_fetch, preparation, medians, np.where(is_far, limits, np.inf))
    fetched, count = [sample], 0
    for rows in table.map("fitting", fetch):
        fetched.append(rows.where(np.arange(len(rows)) < MAX_FETCHED - count))
        count += len(fetched[-1])
    return join(fetched)


def _fetch(preparation: Preparation, medians: Array, limits: Array, piece: Loaded) -> Sample:
    """A piece's rows that are past a limit, or wild, and not in the sample."""
    rows = piece.take(slice(None))
    distances = abs(_values(rows.rows, preparation, None) - medians[:, None])
    beyond = (distances > limits[:, None]).any(axis=0) | preparation.is_wild(rows.rows)
    beyond[piece.sampled] = False
    return only_used_labels(piece.take(np.flatnonzero(beyond)[:MAX_FETCHED]))


def _values(rows: Rows, preparation: Preparation, before: Footprint | None) -> Array:
    """(the numeric features and then the target, the rows and then any stand-ins)."""
    values = np.vstack([rows.numbers, rows.target])
    if before:
        values = np.hstack([values, np.linspace(before.low, before.high, STAND_INS, axis=1)])
    return _on_scale(values, rows, preparation)


def _on_scale(values: Array, rows: Rows, preparation: Preparation) -> Array:
    """Under a logarithm a giant feature may be ordinary. The target stays in its own units, as its
    errors do. This changes `values`."""
    for name in preparation.positive:
        values[rows.numeric[name]] = np.log(values[rows.numeric[name]])
    return values


def _glance(values: Array) -> tuple[Array, Array]:
    """Roughly, each column's median, and the distance from it within which most rows lie."""
    some = values[:, :: max(values.shape[1] // GLANCE, 1)]
    medians = _quantile(some, 0.5)
    return medians, _quantile(abs(some - medians[:, None]), 0.88)


def _quantile(values: Array, share: float) -> Array:
    """Of each column's values that are not gaps; numpy's own would take the columns one by one."""
    last = values.shape[1] - 1 - np.isnan(values).sum(axis=1)
    found: Array = np.sort(values)[np.arange(len(values)), (share * last).astype(int)]
    return found
