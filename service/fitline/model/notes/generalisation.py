"""Notes on the error for rows that a fit had not seen."""

import numpy as np

from ...arrays import Array
from ...errors import Note
from ...regression.split import HOLD_OUT
from ...replies import Score, Scores
from ..baselines import errors_of_the_mean, target_moments
from ..estimator import penalties_of
from ..fitted import Training
from ..phrases import joined
from ..scores import TRAIN

EXACT = 1e-12  # an error under this share of the target's variance is rounding
BY_CHANCE = 4  # over the rows: a gain that a useless feature makes once in seventy times
LEAST_GAIN, CLEAR_GAIN = 0.002, 0.1


def generalisation(
    training: Training, scores: Scores, fold_errors: Array, has_outlier: bool, spoiled: set[int]
) -> list[Note]:
    """A `spoiled` part has a row whose target is an outlier."""
    parts = training.parts
    own = dict(zip((each.part for each in parts.rounds), fold_errors.tolist(), strict=True))
    if training.errors:
        own = {part: each.mse for part, each in training.errors.items()}
    elif scores.test and scores.test.mse is not None:
        own[HOLD_OUT] = scores.test.mse
    of_mean, variance = errors_of_the_mean(training), target_moments(training)[TRAIN].variance
    scored = [part for part in of_mean if part in own and part in parts.summaries]
    # One far cell says nothing of the model, and has a note of its own.
    scored = [part for part in scored if part not in spoiled.union(parts.wild)] or scored
    if not scored or not variance:
        return []
    rows = [parts.summaries[part].rows for part in scored]
    error = float(np.average([own[part] for part in scored], weights=rows))
    baseline = float(np.average([of_mean[part] for part in scored], weights=rows))
    if error <= EXACT * variance:
        return []

    notes = []
    is_overfit = _is_overfit(error, scores.train, variance)
    where = _where_no_better(error, baseline, sum(rows), scores.test, of_mean.get(HOLD_OUT))
    if where:
        message = f"{where} the model does no better than always predicting the mean."
        if not (is_overfit or has_outlier):
            message += _advice_for_no_gain(training)
        notes.append(Note(code="no_better_than_mean", message=message))
    if is_overfit:
        notes.append(Note(code="overfit", message=_overfit_message(training, scores)))
    return notes


def _is_overfit(error: float, train: Score, variance: float) -> bool:
    fitted, far = train.mse or 0.0, 2 + 30 / train.rows  # few rows make a wide gap by chance
    excess = (error - fitted) / variance
    return (error > far * fitted and excess > 0.02) or (error > 5 * far * fitted and excess > 0.001)


def _where_no_better(
    error: float, baseline: float, rows: int, test: Score | None, test_baseline: float | None
) -> str | None:
    """The test score is the one that people read, so it has the last word where it is clear."""
    no_gain = error >= baseline * (1 - min(max(BY_CHANCE / rows, LEAST_GAIN), CLEAR_GAIN))
    if test and test.mse is not None and test_baseline:
        margin = max(BY_CHANCE / test.rows, CLEAR_GAIN / 2)
        if test.mse < test_baseline * (1 - min(margin, 2 * CLEAR_GAIN)):
            return None
        if not no_gain and test.mse > test_baseline * (1 + margin):
            return "On the test rows"
    return "On held-out rows" if no_gain else None


def _advice_for_no_gain(training: Training) -> str:
    if not training.spec.degree and training.options.degree == 0:
        return " At degree 0 no numeric feature is used."
    if training.options.method == "auto":
        return " These features may say nothing about the target."
    return " These features may say nothing about the target. To look for curves, use method=auto."


def _overfit_message(training: Training, scores: Scores) -> str:
    """Quotes the worse of the reply's two held-out errors."""
    held_out = []
    if scores.test and scores.test.mse is not None:
        held_out.append((scores.test.mse, "on the test rows"))
    if scores.cross_validation and scores.cross_validation.mse is not None:
        held_out.append((scores.cross_validation.mse, "in cross-validation"))
    error, where = max(held_out, default=(np.inf, "on held-out rows"))
    cause = "the model has learned noise"
    if training.split and training.split.by == "time":
        cause = "what the model learns from earlier rows does not hold for later ones"
    elif training.split:
        cause = "what the model learns from some groups does not hold for others"
    return (
        f"The mean squared error is {error:.3g} {where} but {scores.train.mse:.3g} in training: "
        f"{cause}. Try {joined(_remedies(training), 'or')}."
    )


def _remedies(training: Training) -> list[str]:
    """Only what this model does not do already."""
    options, remedies = training.options, []
    if options.method == "auto":
        return ["fewer features", "more rows"]
    if training.spec.degree > 1:
        remedies.append("a lower degree" if options.degree == "auto" else "degree=auto")
    if options.method == "normal_equation":
        remedies.append("method=ridge")
    elif None not in penalties_of(options):
        remedies.append("l1=auto" if options.method == "lasso" else "l2=auto")
    return [*remedies, "method=auto", "more rows"]
