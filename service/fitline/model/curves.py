"""Error against degree, penalty and number of rows, all from the stored summaries."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..limits import Limits
from ..options import Fitting
from ..regression.fit import Fit, minimise
from ..regression.parts import Parts
from ..regression.selection import QUICK_COLUMNS, Search, search, search_degrees
from ..regression.summary import merge
from ..replies import DegreeCurve, LearningCurve, PenaltyCurve
from .estimator import Estimator, penalties_of
from .fitted import FittedModel, Training

SCORED_FOLDS = 5  # for a learning curve; each costs as many fits as there are folds
_OF_A_DESCENT = {"learning_rate", "iterations", "tolerance"}


def degree_curve(model: FittedModel) -> DegreeCurve:
    training = model.training
    figures = training.degree_curve
    if training.spec.prior:  # its terms have no degree, so it is the curve's only point
        figures = degree_figures(training, [search(training.parts, training.spec, 0, 1)])
    elif figures is None:
        spec, options = training.spec, training.options
        if options.degree == "auto":
            spec = replace(spec, degree=min(options.max_degree, training.parts.degree))
        searches = search_degrees(training.parts, spec, *penalties_of(options))
        figures = degree_figures(training, list(searches))
    return DegreeCurve(**model.on_scale, **figures, chosen=training.spec.degree)


def degree_search(model: FittedModel) -> Fitting:
    """The options that try the model's features at every degree, each at its exact minimum."""
    asked = model.training.options.model_dump(exclude_unset=True, exclude=_OF_A_DESCENT)
    highest = max(model.training.options.max_degree, model.training.spec.degree)
    asked |= {"degree": "auto", "max_degree": highest}
    if asked.get("method") == "gradient_descent":
        l1, l2 = model.training.penalty
        asked |= {"method": "lasso", "l1": l1, "l2": l2}
    if asked.get("method") == "auto":
        asked["method"] = "ridge"
    return Fitting(**asked)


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
        **model.on_scale,
        **_errors(parts, [fit], list(tried.errors.T)),
        penalty=along,
        penalties=[getattr(each, along) for each in tried.penalties],
        coefficients={names[c]: fit.raw[c].tolist() for c in fit.design.columns if c},
        chosen=getattr(penalty, along),
    )


def learning_curve(model: FittedModel, limits: Limits) -> LearningCurve:
    """Train on the first fold, the first two, and so on. Every point of `cv_mse` is scored on the
    same folds, each by a fit to that many of the others, so only the training rows differ."""
    training, parts, folds = model.training, model.training.parts, model.training.parts.folds
    estimator = Estimator.of(training.options, training.spec, training.penalty, parts.train, limits)
    scored = range(len(folds))[-SCORED_FOLDS:]
    if parts.ordered or parts.train.terms.size > QUICK_COLUMNS:
        scored = scored[-1:]
    fits, by_fold = [], []
    for count in range(1, len(folds) + 1):
        fits.append(estimator.fit_to_score(merge(folds[:count])))
        errors = []
        for held in scored if count < len(folds) else ():
            fit = fits[-1]
            if held < count:
                fit = estimator.fit_to_score(merge(folds[:held] + folds[held + 1 : count + 1]))
            errors.append(fit.mse_on(folds[held])[0])
        by_fold.append(np.array(errors))
    rows = [fit.design.summary.rows for fit in fits]
    return LearningCurve(**model.on_scale, **_errors(parts, fits, by_fold), rows=rows)


def _errors(parts: Parts, fits: list[Fit], by_fold: list[Array]) -> dict[str, Any]:
    train = np.concatenate([fit.mse for fit in fits]).tolist()
    test = [None] * len(train)
    if parts.test:
        test = np.concatenate([fit.mse_on(parts.test) for fit in fits]).tolist()
    cross_validated = [float(errors.mean()) if len(errors) else None for errors in by_fold]
    return {"train_mse": train, "cv_mse": cross_validated, "test_mse": test}
