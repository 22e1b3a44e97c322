"""Tables with few rows for each feature, where a penalty for every one would fit the noise.

The features that stand out keep their own penalties, and the rest share one, as in plain ridge.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array, row_squares
from .blocks import Block
from .marginal_likelihood import STEPS, PenalisedFit
from .posterior import EXACT

FEWEST_FEATURES = 10
ROWS_PER_FEATURE = 5  # with fewer, a table is wide
FAINT_EVIDENCE = 1.0


def chance_evidence(features: int) -> float:
    """What the best of so many useless features passes about one time in a hundred."""
    return float(np.log(20 * features))


def faint_features(blocks: Sequence[Block], target: Array, weight: Array) -> set[str]:
    """The keys of the one-column blocks that forward selection passes over in a wide table."""
    singles = [block for block in blocks if len(block.columns) == 1]
    if len(singles) < max(FEWEST_FEATURES, len(target) / ROWS_PER_FEATURE):
        return set()
    # What is left of each column, and last of the target, beside the chosen columns.
    left = np.vstack([*(block.columns for block in singles), target])
    left = (left - np.average(left, axis=1, weights=weight)[:, None]) * np.sqrt(weight)
    rounding = EXACT * row_squares(left) + np.finfo(float).tiny
    faint = {block.term.key for block in singles}
    for chosen in range(len(target) // ROWS_PER_FEATURE):
        squares = row_squares(left) + rounding
        gains = (left[:-1] @ left[-1]) ** 2 / squares[:-1]
        best = int(gains.argmax())
        noise = (squares[-1] - gains[best]) / (len(target) - chosen - 2)
        if gains[best] <= 2 * chance_evidence(len(singles)) * noise:
            break
        faint.discard(singles[best].term.key)
        left -= np.outer(left @ left[best] / squares[best], left[best])
    return faint


def without_faint_noise(fit: PenalisedFit) -> PenalisedFit:
    """Drop the faint blocks, which lie side by side, unless together they explain something."""
    pairs = zip(fit.matrix.blocks, fit.matrix.slices, strict=True)
    faint = {block: columns for block, columns in pairs if block.faint}
    if not faint:
        return fit
    start = min(columns.start for columns in faint.values())
    if fit.ridge.posterior().evidence(slice(start, start + len(faint))) > FAINT_EVIDENCE:
        return fit
    return fit.without(faint, STEPS)
