"""Choosing the degree and the penalty by cross-validation inside the training part."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from .arrays import Array
from .design import Form
from .fit import minimise, penalised_design
from .penalties import GRID_POINTS, Penalty, l1_grid, l2_grid
from .split import Parts
from .summary import Summary

RIDGES_BESIDE_LASSO = 6  # each one costs a whole lasso path
QUICK_TERMS = 200  # up to here, trying a degree takes no time worth saving
# Errors under this share of the target's variance are rounding, and tie.
EXACT = 1e-20


@dataclass(frozen=True)
class Search:
    """The `penalties` tried at one degree, and their `errors`, (folds, penalties)."""

    form: Form
    penalties: list[Penalty]
    errors: Array

    @property
    def best(self) -> int:
        return int(self.errors.mean(axis=0).argmin()) if len(self.errors) else 0


def search(parts: Parts, form: Form, l1: float | None, l2: float | None) -> Search:
    """Cross-validate a penalty, or a grid of them where one is None."""
    if l1 is None or l2 is None:
        design = penalised_design(parts.train, form)
        points = RIDGES_BESIDE_LASSO if l1 is None else GRID_POINTS
        l1s = l1_grid(design).tolist() if l1 is None else [l1]
        l2s = l2_grid(design, points).tolist() if l2 is None else [l2]
        penalties = [Penalty(lasso, ridge) for ridge in l2s for lasso in l1s]
    else:
        penalties = [Penalty(l1, l2)]
    errors = [minimise(rest, form, *penalties).mse_on(fold) for rest, fold in parts.rounds]
    return Search(form, penalties, np.array(errors).reshape(-1, len(penalties)))


def search_degrees(
    parts: Parts, form: Form, l1: float | None, l2: float | None
) -> Iterator[Search]:
    """From degree 0 to the form's."""
    return (search(parts, replace(form, degree=d), l1, l2) for d in range(form.degree + 1))


def choose_degree(candidates: Iterable[Search], train: Summary) -> Search:
    """The lowest degree within one standard error of the best; 0 only if it is the best."""
    searches, least = [], np.inf
    for each in candidates:
        searches.append(each)
        error, terms = (
            each.errors[:, each.best].mean(),
            train.basis.at_degree(each.form.degree).size,
        )
        if error >= least and terms > max(train.rows, QUICK_TERMS):
            break  # more terms than rows, and no better for it: the rest are slow and hopeless
        least = min(least, error)
    errors = np.array([search.errors[:, search.best] for search in searches])
    errors = np.nan_to_num(errors, nan=np.inf).clip(EXACT * train.variances[-1], 1e150)
    best = int(errors.mean(axis=1).argmin())
    excess = errors - errors[best]
    close = excess.mean(axis=1) <= excess.std(axis=1, ddof=1) / np.sqrt(errors.shape[1])
    good = (each for each, ok in zip(searches, close, strict=True) if ok and each.form.degree)
    return next(good) if searches[best].form.degree else searches[best]
