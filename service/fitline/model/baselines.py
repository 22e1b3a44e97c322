"""What the plainest predictions score on the rows that a model is scored on."""

from dataclasses import replace

import numpy as np

from ..regression.design import ModelSpec
from ..regression.fit import minimise
from ..regression.linear_function import LinearFunction
from ..regression.split import HOLD_OUT
from ..regression.summary import Summary, summarise
from ..replies import Baselines, Score
from ..terms.term_list import TermList
from .fitted import Training
from .scores import TRAIN, Errors
from .validation import Validation


def baselines(
    training: Training, test: Score | None, validation: Validation, is_update: bool
) -> Baselines | None:
    """Beside the model's own `test` score."""
    if test is None:
        return None
    variance = target_moments(training)[HOLD_OUT].variance
    mean = Score.of(test.rows, errors_of_the_mean(training)[HOLD_OUT], variance)
    if _is_a_line(training):
        return Baselines(mean=mean, line=test)
    error = None
    if not training.errors:
        error = _error_of_a_line(training)
    elif not is_update:  # whose sample has only the new rows
        error = _sampled_error_of_a_line(training, validation)
    line = None if error is None else Score.of(test.rows, error, variance)
    return Baselines(mean=mean, line=line)


def target_moments(training: Training) -> dict[int, Errors]:
    """The weight, mean and variance of the target in each part, and in the training part."""
    if training.errors:
        return training.errors
    summaries = {**training.parts.summaries, TRAIN: training.parts.train}
    return {
        part: Errors(each.weight, np.nan, each.origin + each.means[-1], each.target_variance)
        for part, each in summaries.items()
    }


def errors_of_the_mean(training: Training) -> dict[int, float]:
    """The mean squared error of each part that is scored, when it is predicted by the mean of the
    same rows that the model learned from."""
    moments, parts = target_moments(training), training.parts
    train, errors = moments[TRAIN], {}
    if HOLD_OUT in moments:
        errors[HOLD_OUT] = moments[HOLD_OUT].variance + (moments[HOLD_OUT].mean - train.mean) ** 2
    folds = [each.part for each in parts.rounds if each.part in moments]
    for i, part in enumerate(folds):
        unseen = [moments[other] for other in (folds[i:] if parts.ordered else [part])]
        weight = train.weight - sum(each.weight for each in unseen)
        excess = sum(each.weight * (each.mean - train.mean) for each in unseen)
        mean = train.mean - excess / weight if weight > 0 else train.mean
        errors[part] = moments[part].variance + (moments[part].mean - mean) ** 2
    return errors


def _is_a_line(training: Training) -> bool:
    options, spec = training.options, training.spec
    more = options.terms or training.errors or training.penalty.applies
    return options.method == "normal_equation" and spec.degree == 1 and spec.intercept and not more


def _error_of_a_line(training: Training) -> float:
    assert training.parts.test
    fit = minimise(_plain_summary(training.parts.train), ModelSpec(1))
    return float(fit.mse_on(training.parts.test)[0])


def _sampled_error_of_a_line(training: Training, validation: Validation) -> float | None:
    """The summaries are of the transformed target, so this takes rows."""
    held_out = validation.sample.parts == HOLD_OUT
    if held_out.all() or not held_out.any():
        return None
    train, test = (validation.rows[np.flatnonzero(part)] for part in (~held_out, held_out))
    fit = minimise(summarise(train, _plain_terms(training.terms)), ModelSpec(1))
    residuals = test.target - LinearFunction(*fit.coefficients())(test)
    return float(np.average(residuals**2, weights=test.weight))


def _plain_summary(summary: Summary) -> Summary:
    linear = summary.linear()
    return replace(linear, terms=_plain_terms(linear.terms))


def _plain_terms(terms: TermList) -> TermList:
    """With every number as it is, even one that a curve has replaced."""
    linear = terms.linear()
    return replace(linear, polynomial=replace(linear.polynomial, replaced=()))
