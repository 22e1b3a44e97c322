"""Error against degree, penalty and number of rows, all from the stored summaries."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..limits import Limits
from ..regression.fit import Fit, minimise
from ..regression.selection import Search, search, search_degrees
from ..regression.split import Parts
from ..regression.summary import merge
from ..replies import DegreeCurve, LearningCurve, PenaltyCurve
from .estimator import Estimator, penalties_of
from .fitted import FittedModel, Training


def degree_curve(model: FittedModel) -> DegreeCurve:
    training = model.training
    figures = training.degree_curve
    if figures is None:
        spec, options = training.spec, training.options
        if options.degree == "auto":
            spec = replace(spec, degree=min(options.max_degree, training.parts.degree))
        searches = search_degrees(training.parts, spec, *penalties_of(options))
        figures = degree_figures(training, list(searches))
    return DegreeCurve(**model.identity, **figures, chosen=training.spec.degree)


def degree_figures(training: Training, searches: Sequence[Search]) -> dict[str, Any]:
    parts = training.parts
    fits = [minimise(parts.train, each.spec, each.best_penalty) for each in searches]
    figures = _errors(parts, fits, [each.best_errors for each in searches])
    if not training.penalty.applies:  # nested least squares: only rounding can raise the error
        figures["train_mse"] = np.minimum.accumulate(figures["train_mse"]).tolist()
    return figures | {"degrees": [each.spec.degree for each in searches]}


def penalty_curve(model: FittedModel) -> PenaltyCurve:
    """Along l1 for a lasso, unless only its l2 was chosen; otherwise along l2."""
    parts, spec, penalty = model.training.parts, model.training.spec, model.training.penalty
    given_l1, given_l2 = penalties_of(model.training.options)
    if given_l1 is None or (penalty.l1 > 0 and given_l2 is not None):
        along, tried = "l1", search(parts, spec, None, penalty.l2)
    else:
        along, tried = "l2", search(parts, spec, penalty.l1, None)
    fit = minimise(parts.train, spec, *tried.penalties)
    names = fit.terms.column_names
    return PenaltyCurve(
        **model.identity,
        **_errors(parts, [fit], list(tried.errors.T)),
        penalty=along,
        penalties=[getattr(each, along) for each in tried.penalties],
        coefficients={names[c]: fit.raw[c].tolist() for c in fit.design.columns if c},
        chosen=getattr(penalty, along),
    )


def learning_curve(model: FittedModel, limits: Limits) -> LearningCurve:
    """Train on the first fold, the first two, and so on; `cv_mse` is on the folds left over."""
    training, parts = model.training, model.training.parts
    estimator = Estimator.of(training.options, training.spec, training.penalty, parts.train, limits)
    fits, left_over = [], []
    for count in range(1, len(parts.folds) + 1):
        fit = estimator.fit_to_score(merge(parts.folds[:count]))
        fits.append(fit)
        left_over.append(np.array([fit.mse_on(fold)[0] for fold in parts.folds[count:]]))
    rows = [fit.design.summary.rows for fit in fits]
    return LearningCurve(**model.identity, **_errors(parts, fits, left_over), rows=rows)


def _errors(parts: Parts, fits: list[Fit], by_fold: list[Array]) -> dict[str, Any]:
    train = np.concatenate([fit.mse for fit in fits]).tolist()
    test = [None] * len(train)
    if parts.test:
        test = np.concatenate([fit.mse_on(parts.test) for fit in fits]).tolist()
    cross_validated = [float(errors.mean()) if len(errors) else None for errors in by_fold]
    return {"train_mse": train, "cv_mse": cross_validated, "test_mse": test}
