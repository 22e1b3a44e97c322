"""Backward elimination of groups of columns that do not earn their place."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Array
from .blocks import Block, Sums
from .marginal_likelihood import PenalisedFit
from .posterior import Ridge


def lacking_evidence(fit: PenalisedFit, groups: Mapping[Block, slice], bar: float) -> set[Block]:
    """The groups whose evidence is under the bar. They go one at a time, the weakest first, so
    that of two that say the same thing, one stays."""
    if not groups:
        return set()
    posterior, left = fit.ridge.posterior(), dict(groups)
    evidence = {block: posterior.evidence(columns) for block, columns in left.items()}
    while True:
        # Losing a group seldom weakens another, so only those under the bar are looked at again.
        weak = [block for block in left if evidence[block] < bar]
        if not weak:
            return set(groups) - set(left)
        weakest = min(weak, key=evidence.__getitem__)
        evidence[weakest] = posterior.evidence(left[weakest])
        if evidence[weakest] < bar:
            posterior = posterior.without(left.pop(weakest))


def failing_validation(fit: PenalisedFit, groups: Mapping[Block, slice]) -> set[Block]:
    """The groups without which the folds are predicted no worse. Evidence assumes independent
    rows, so it takes a customer's or a week's own quirks for an effect; whole folds do not."""
    ridges = fit.fold_fits()
    posteriors = [ridge.posterior() for ridge in ridges]
    total = Sums.total(fit.fold_sums)

    def squared_error(means: list[Array]) -> float:
        error = 0.0
        for ridge, mean, fold in zip(ridges, means, fit.fold_sums, strict=True):
            error += _squared_error(ridge, mean, fold, total)
        return error

    failing, least = set(), squared_error([ridge.mean for ridge in ridges])
    for block in sorted(groups, key=fit.importance.__getitem__):
        error = squared_error([each.mean_without(groups[block]) for each in posteriors])
        if error <= least:
            posteriors = [each.without(groups[block]) for each in posteriors]
            failing.add(block)
            least = error
    return failing


def _squared_error(ridge: Ridge, mean: Array, fold: Sums, total: Sums) -> float:
    """On a fold, of these scaled coefficients with the intercept that suits the other folds."""
    b = ridge.on_all_columns(ridge.scale * mean, len(fold.x))
    a = (total.y - fold.y - (total.x - fold.x) @ b) / (total.weight - fold.weight)
    without_intercept = fold.yy - 2 * b @ fold.xy + b @ fold.xx @ b
    return float(np.sum(without_intercept - 2 * a * (fold.y - fold.x @ b) + a**2 * fold.weight))
