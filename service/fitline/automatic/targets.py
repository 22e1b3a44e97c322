"""The scale on which the target is fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..regression.transform import Kind, Transform
from .blocks import BlockMatrix
from .marginal_likelihood import FIRST_STEPS, STEPS, PenalisedFit, maximise_evidence
from .posterior import EXACT
from .problem import Problem

ROOM = 0.25  # a prediction may pass the target's range by this share of its width
TRANSFORM_EVIDENCE = 1.0  # by which a transform must beat none


def transforms(y: Array, problem: Problem) -> list[Transform]:
    """The one that was asked for, or else all that the target allows, with their limits."""
    room = ROOM * (problem.rows / len(y)) ** 0.25 * float(np.ptp(y))
    if room == 0:  # the rows that are not here may still vary
        room = np.inf
    low, high = float(y.min()) - room, float(y.max()) + room
    kinds: list[Kind] = ["none"]
    if problem.least_target >= 0:
        low = max(low, 0.0)
        kinds += ["sqrt", "log" if problem.least_target > 0 else "log1p"]
    if problem.transform:
        kinds = [problem.transform]
    return [Transform(kind, low=low, high=high) for kind in kinds]


@dataclass(frozen=True)
class TransformedFit:
    """A `fit` to the standard scores of the transformed `target`."""

    target: Array
    weight: Array
    transform: Transform
    fit: PenalisedFit

    @cached_property
    def losses(self) -> Array:
        """Each row's squared out-of-fold error, in the target's own units over its variance."""
        forward = self.transform.forward(self.target)
        unit, reach = forward.std() or 1.0, np.ptp(forward)
        fitted = forward - unit * self.fit.residuals
        predicted = forward - unit * self.fit.out_of_fold
        # Far enough out to be beyond the limits, but not to overflow.
        low, high = forward.min() - reach, forward.max() + reach
        transform = self.transform.scaled_to(fitted.clip(low, high), self.target, self.weight)
        errors = (transform.mean(predicted.clip(low, high)) - self.target) / (
            self.target.std() or 1
        )
        return np.asarray(self.weight * errors**2 + EXACT)

    @property
    def score(self) -> float:
        """The log likelihood that those errors imply."""
        score = -len(self.target) / 2 * float(np.log(self.losses.mean()))
        return score - TRANSFORM_EVIDENCE * (self.transform.kind != "none")


def best_transform(
    matrix: BlockMatrix,
    target: Array,
    weight: Array,
    choices: Sequence[Transform],
    start: Mapping[str, Array],
) -> TransformedFit:
    """Of one choice, or of several of which a logarithm is the last."""
    fits = []
    for transform in choices:
        y = standard_scores(transform.forward(target))
        fit = maximise_evidence(matrix, y, start, STEPS if start else FIRST_STEPS)
        fits.append(TransformedFit(target, weight, transform, fit))
        start = fit.variances
    if len(fits) == 1:
        return fits[0]
    *mild, logarithm = fits
    best = max(mild, key=lambda each: each.score)
    # Under a logarithm an odd row's error is exponential, so it must win by a standard error.
    gains = best.losses - logarithm.losses
    if logarithm.score > best.score and gains.mean() > gains.std() / len(gains) ** 0.5:
        return logarithm
    return best


def standard_scores(values: Array) -> Array:
    scores: Array = (values - values.mean()) / (values.std() or 1.0)
    return scores
