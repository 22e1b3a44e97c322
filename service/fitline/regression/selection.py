"""Choosing the degree and the penalty by cross-validation inside the training part."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from .design import ModelSpec
from .fit import Fit, minimise, penalised_design
from .linear_function import Coefficients
from .parts import Parts
from .penalties import GRID_POINTS, Penalty, l1_grid, l2_grid
from .summary import Summary
from .tails import Probes

RIDGES_BESIDE_LASSO = 6  # each one costs a whole lasso path
QUICK_COLUMNS = 100  # up to here, trying a degree takes no time worth saving
PATIENCE = 2  # degrees without a gain; a function that is odd or even gains at every other one
LEAST_GAIN = 0.005  # of the error; a penalised fit gains less than this by chance at any degree
LASSO_ROOM = 8  # points of the grid past the best one of the degree before
MAX_RISK = 0.4  # of a degree's error: a guess about unseen rows must not undo a clear gain
EXACT = 1e-20  # errors under this share of the target's variance are rounding, and tie
LARGEST_ERROR = 1e150  # whose square does not overflow


@dataclass(frozen=True)
class Search:
    """The `penalties` tried at one degree, and their `errors`, (folds, penalties). `fold_fits`
    has the coefficients under the best one, by the part that they left out. Only the folds
    that are `judges` take part in a choice."""

    spec: ModelSpec
    penalties: list[Penalty]
    errors: Array
    fold_fits: dict[int, Coefficients]
    judges: list[int]

    @property
    def best(self) -> int:
        return int(self.errors[self.judges].mean(axis=0).argmin()) if len(self.errors) else 0

    @property
    def best_penalty(self) -> Penalty:
        return self.penalties[self.best]

    @property
    def best_errors(self) -> Array:
        """Each fold's error under the best penalty."""
        return self.errors[:, self.best]

    @property
    def judged_errors(self) -> Array:
        return self.errors[self.judges, self.best]


def search(
    parts: Parts, spec: ModelSpec, l1: float | None, l2: float | None, lassos: int = GRID_POINTS
) -> Search:
    """Cross-validate a penalty, or a grid of them where one is None: for l1, the strongest so
    many `lassos`."""
    if l1 is None or l2 is None:
        design = penalised_design(parts.train, spec)
        points = RIDGES_BESIDE_LASSO if l1 is None else GRID_POINTS
        l1s = l1_grid(design)[:lassos].tolist() if l1 is None else [l1]
        l2s = l2_grid(design, points).tolist() if l2 is None else [l2]
        penalties = [Penalty(lasso, ridge) for ridge in l2s for lasso in l1s]
    else:
        penalties = [Penalty(l1, l2)]
    return cross_validate(parts, spec, penalties, lambda rest: minimise(rest, spec, *penalties))


def cross_validate(
    parts: Parts, spec: ModelSpec, penalties: list[Penalty], fit_to: Callable[[Summary], Fit]
) -> Search:
    """`fit_to` gives a fit for each of the penalties."""
    errors, fitted = [], {}
    for each in parts.rounds:
        fit = fit_to(each.rest())
        errors.append(fit.mse_on(each.fold))
        fitted[each.part] = fit.terms, fit.beta
    result = Search(spec, penalties, np.array(errors).reshape(-1, len(penalties)), {}, parts.judges)
    for part, (terms, beta) in fitted.items():
        result.fold_fits[part] = Coefficients(terms, beta[:, result.best])
    return result


def search_degrees(
    parts: Parts, spec: ModelSpec, l1: float | None, l2: float | None
) -> Iterator[Search]:
    """From degree 0 to the spec's."""
    lassos = GRID_POINTS
    for degree in range(spec.degree + 1):
        # Weak lassos on many powers are by far the slowest, so they are tried only if they gain.
        if l1 is not None or parts.train.terms.at_degree(degree).size <= QUICK_COLUMNS:
            lassos = GRID_POINTS
        found = search(parts, replace(spec, degree=degree), l1, l2, lassos)
        while lassos < GRID_POINTS and found.best % lassos == lassos - 1:
            lassos = min(lassos + LASSO_ROOM, GRID_POINTS)
            found = search(parts, found.spec, l1, l2, lassos)
        if degree:
            lassos = min(found.best % lassos + LASSO_ROOM, GRID_POINTS)
        yield found


def while_gaining(searches: Iterable[Search], train: Summary) -> list[Search]:
    """The searches up to where higher degrees are both slow and hopeless."""
    tried, least, since_gain = [], np.inf, 0
    for each in searches:
        tried.append(each)
        error = each.judged_errors.mean()
        since_gain = 0 if error < least * (1 - LEAST_GAIN) else since_gain + 1
        least = min(least, error)
        columns = train.terms.at_degree(each.spec.degree).size
        patience = 1 if columns > train.rows else PATIENCE
        if columns > QUICK_COLUMNS and since_gain >= patience:
            break
    return tried


def choose_degree(searches: Sequence[Search], train: Summary) -> Search:
    """The lowest degree within one standard error of the best; 0 only if it is the best."""
    return _simplest_of_the_best(searches, _errors(searches, train))


def steadiest(searches: Sequence[Search], chosen: Search, train: Summary, probes: Probes) -> Search:
    """Choose again among the degrees from 1 up to the `chosen` one, with each curve's risks in the
    thin tails added to its errors."""
    lower = [each for each in searches if 1 <= each.spec.degree <= chosen.spec.degree]
    errors, risks = _errors(lower, train), np.zeros((len(lower), 2))
    for i, each in enumerate(lower[1:], 1):
        risks[i] = probes.risks(each.fold_fits.values())
    if not risks.any():
        return chosen
    risks = np.fmin(risks, MAX_RISK * errors.mean(axis=1, keepdims=True))
    return _simplest_of_the_best(lower, errors + risks.sum(axis=1, keepdims=True))


def _errors(searches: Sequence[Search], train: Summary) -> Array:
    """(searches, folds)."""
    errors: Array = np.nan_to_num([each.judged_errors for each in searches], nan=np.inf)
    return errors.clip(EXACT * train.target_variance, LARGEST_ERROR)


def _simplest_of_the_best(searches: Sequence[Search], errors: Array) -> Search:
    best = int(errors.mean(axis=1).argmin())
    excess = errors - errors[best]
    close = excess.mean(axis=1) <= excess.std(axis=1, ddof=1) / np.sqrt(errors.shape[1])
    for each, is_close in zip(searches[:best], close, strict=False):
        if is_close and each.spec.degree:
            return each
    return searches[best]
