"""A training's errors: exactly from the summaries or, under a transform, from the sample."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Mask
from ..regression.fit import Fit
from ..regression.parts import Parts
from ..regression.split import HOLD_OUT
from ..replies import CrossValidation, Score, Scores
from .validation import Validation

TRAIN = -1  # stands for the training part as a whole, beside the parts' own numbers


def from_summaries(parts: Parts, fit: Fit, fold_errors: Array) -> Scores:
    """`fit` is the training part's."""
    train, test, on_test = parts.train, parts.test, None
    if test:
        on_test = Score.of(test.rows, fit.mse_on(test)[0], test.target_variance)
    on_train = Score.of(train.rows, fit.mse[0], train.target_variance)
    return Scores(train=on_train, test=on_test, cross_validation=_cross_validation(fold_errors))


@dataclass(frozen=True)
class Errors:
    """Of some rows, in the target's units: their `weight`, and the mean and variance of the target.
    These merge, so that an update can add its rows' errors to the earlier ones."""

    weight: float
    mse: float
    mean: float
    variance: float

    def merged(self, other: "Errors") -> "Errors":
        weight = self.weight + other.weight
        ours, theirs, step = self.weight / weight, other.weight / weight, other.mean - self.mean
        return Errors(
            weight=weight,
            mse=ours * self.mse + theirs * other.mse,
            mean=self.mean + theirs * step,
            variance=ours * self.variance + theirs * other.variance + ours * theirs * step**2,
        )


def sampled_errors(
    validation: Validation, rows: int, earlier: dict[int, Errors]
) -> dict[int, Errors]:
    """By part, for a table of so many `rows`, together with any `earlier` ones."""
    parts, sample = validation.sample.parts, validation.rows
    weight = np.ones(len(sample)) if sample.weight is None else sample.weight
    errors = dict(earlier)

    def add(part: int, chosen: Mask, predictions: Array) -> None:
        if not chosen.any():
            return
        y, w = sample.target[chosen], weight[chosen]
        mean = y[0] + np.average(y - y[0], weights=w)
        own = Errors(
            weight=float(w.sum() * rows / len(sample)),
            mse=float(np.average((y - predictions[chosen]) ** 2, weights=w)),
            mean=float(mean),
            variance=float(np.average((y - mean) ** 2, weights=w)),
        )
        errors[part] = errors[part].merged(own) if part in errors else own

    add(TRAIN, parts != HOLD_OUT, validation.scored_predictions)
    for part in (HOLD_OUT, *validation.folds):
        add(part, parts == part, validation.held_out_predictions)
    return errors


def from_sample(parts: Parts, errors: dict[int, Errors]) -> Scores:
    train, on_test = errors[TRAIN], None
    if parts.test and HOLD_OUT in errors:
        on_test = Score.of(parts.test.rows, errors[HOLD_OUT].mse, errors[HOLD_OUT].variance)
    by_fold = [errors[each.part].mse for each in parts.rounds if each.part in errors]
    return Scores(
        train=Score.of(parts.train.rows, train.mse, train.variance),
        test=on_test,
        cross_validation=_cross_validation(np.array(by_fold)),
    )


def _cross_validation(errors: Array) -> CrossValidation | None:
    if len(errors) < 2:
        return None
    std_error = errors.std(ddof=1) / len(errors) ** 0.5
    return CrossValidation(mse=errors.mean(), std_error=std_error, folds=len(errors))
