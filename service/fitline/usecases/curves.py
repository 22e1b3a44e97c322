"""Error against degree, penalty and number of rows, all from the stored summaries."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..options import Pinned
from ..regression.arrays import Array
from ..regression.fit import Fit, minimise
from ..regression.selection import search, search_degrees
from ..regression.split import Parts
from ..regression.summary import merge
from ..replies import DegreeCurve, LearningCurve, PenaltyCurve
from ..runtime.context import Context
from .recipe import Recipe, penalties, top_degree
from .stored import Stored


def degree_curve(context: Context, asked: Pinned) -> DegreeCurve:
    stored = Stored.load(context, asked)
    parts, options, top = stored.parts, stored.requested, stored.form.degree
    if options.degree == "auto":
        top = top_degree(parts, options)
    searches = [*search_degrees(parts, replace(stored.form, degree=top), *penalties(options))]
    fits = [minimise(parts.train, each.form, each.penalties[each.best]) for each in searches]
    errors = _errors(parts, fits, [each.errors[:, each.best] for each in searches])
    if not any(stored.penalty):  # nested least squares: the error cannot rise, but rounding can
        errors["train_mse"] = np.minimum.accumulate(errors["train_mse"]).tolist()
    return DegreeCurve(
        **stored.model.identity, **errors, degrees=[*range(top + 1)], chosen=stored.form.degree
    )


def penalty_curve(context: Context, asked: Pinned) -> PenaltyCurve:
    """Along l1 for a lasso, unless only its l2 was chosen; otherwise along l2."""
    stored = Stored.load(context, asked)
    parts, (l1, l2), (given_l1, given_l2) = (
        stored.parts,
        stored.penalty,
        penalties(stored.requested),
    )
    lasso = given_l1 is None or (l1 > 0 and given_l2 is not None)
    tried = search(parts, stored.form, *((None, l2) if lasso else (l1, None)))
    fit = minimise(parts.train, stored.form, *tried.penalties)
    names = fit.design.summary.basis.names(stored.document["features"])
    return PenaltyCurve(
        **stored.model.identity,
        **_errors(parts, [fit], list(tried.errors.T)),
        penalty="l1" if lasso else "l2",
        penalties=[each.l1 if lasso else each.l2 for each in tried.penalties],
        coefficients={names[c]: fit.raw[c].tolist() for c in fit.design.columns if c},
        chosen=l1 if lasso else l2,
    )


def learning_curve(context: Context, asked: Pinned) -> LearningCurve:
    """Train on the first fold, the first two, and so on; `cv_mse` is on the folds left over."""
    stored = Stored.load(context, asked)
    parts, folds = stored.parts, stored.parts.folds
    recipe = Recipe.of(stored.requested, stored.form, stored.penalty, parts.train, context.settings)
    fits = [recipe.score(merge(folds[:count])) for count in range(1, len(folds) + 1)]
    rest = [np.array([fit.mse_on(f)[0] for f in folds[i:]]) for i, fit in enumerate(fits, 1)]
    rows = [fit.design.summary.rows for fit in fits]
    return LearningCurve(**stored.model.identity, **_errors(parts, fits, rest), rows=rows)


def _errors(parts: Parts, fits: list[Fit], by_fold: list[Array]) -> dict[str, Any]:
    train = np.concatenate([fit.mse for fit in fits])
    test = (
        np.concatenate([fit.mse_on(parts.test) for fit in fits]) if parts.test else train * np.nan
    )
    return {
        "train_mse": train.tolist(),
        "cv_mse": [errors.mean() if len(errors) else None for errors in by_fold],
        "test_mse": test.tolist(),
    }
