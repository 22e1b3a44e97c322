"""How far out a value must be for its row to be left out as wild."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from ..arrays import Array

Bounds: TypeAlias = tuple[tuple[str, float, float], ...]

FEWEST_ROWS = 20  # with fewer, nothing says what is usual
FEW, FEW_SHARE = 5, 0.001  # of the values, so many may be wild; more are a real group
TARGET_GAP, FEATURE_GAP = 3.0, 5.0  # times as far from the median as the next value in
SEVERAL, GULF = 20, 20.0  # more than a few may be wild too, past a far wider gap


def find_bounds(columns: Mapping[str, Array], target: str, sampling: float) -> Bounds:
    """(column, low, high), from a sample that stands for `sampling` times as many rows. Those reach
    further, and one wild cell sways them less, so their bounds are wider."""
    if len(columns[target]) < FEWEST_ROWS:
        return ()
    gaps = dict.fromkeys(columns, FEATURE_GAP) | {target: TARGET_GAP}
    medians, distances, wild = {}, {}, {}
    for name, values in columns.items():
        medians[name] = float(np.median(values))
        distances[name] = np.abs(values - medians[name])
        wild[name] = distances[name] > _greatest_usual(distances[name], gaps[name])
    # A slip of the hand spoils one cell. A row that is far out in its target too is a real giant.
    giant = wild[target] & (sum(wild.values()) > 1)
    bounds = []
    for name, median in medians.items():
        reach = gaps[name] * sampling**0.5 * float(distances[name][giant | ~wild[name]].max())
        if reach > 0:
            bounds.append((name, median - reach, median + reach))
    return tuple(bounds)


def _greatest_usual(distances: Array, gap: float) -> float:
    """The distance before the first wide gap among the last few. A long tail thins out gradually,
    so it has no such gap."""
    ordered = np.sort(distances[distances > 0])
    few = min(max(FEW, int(FEW_SHARE * len(ordered))), len(ordered) // 10)
    last = ordered[-max(few, min(SEVERAL, len(ordered) // 25)) - 1 :]
    beyond = np.arange(len(last) - 1, 0, -1)  # how many values lie past each step
    gaps = np.flatnonzero(last[1:] > np.where(beyond <= few, gap, GULF) * last[:-1])
    return float(last[gaps[0]]) if len(gaps) else np.inf
