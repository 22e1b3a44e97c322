"""From a fit to the predictor that serves it."""

import numpy as np

from ..arrays import Array, row_squares
from ..regression.aliasing import Alias
from ..regression.fills import Fills
from ..regression.fit import Fit, penalised_design
from ..regression.gap_estimator import GapEstimator
from ..regression.intervals import Noise
from ..regression.least_squares import Solution, least_squares
from ..regression.predictor import BROKEN, Predictor
from ..regression.summary import Summary
from ..regression.transform import Transform
from ..regression.triangular import largest_eigenvalue
from .fitted import Training


def least_squares_noise(solution: Solution) -> Noise:
    summary = solution.design.summary
    free = summary.rows - len(solution.kept)
    variance = solution.rss / free if free else np.nan
    return Noise(variance, free, summary.weight / summary.rows, exact=True)


def cross_validated_noise(summary: Summary, fold_errors: Array) -> Noise:
    variance = float(fold_errors.mean()) if len(fold_errors) else np.nan
    return Noise(variance, summary.rows - 1, summary.weight / summary.rows, exact=False)


def predictor_of(
    fit: Fit,
    training: Training,
    plain: Solution | None,
    aliases: list[Alias],
    fills: Fills,
    noise: Noise,
    transform: Transform,
) -> Predictor:
    summary, terms = fit.design.summary, fit.terms
    spread = _spread(fit, training, plain)
    watched = [alias for alias in aliases if not alias.trap]
    dependencies = np.array([alias.dependency for alias in watched]).reshape(-1, terms.size).T
    slack = row_squares((summary.factor[:, :-1] @ dependencies).T)
    held = np.flatnonzero(slack <= BROKEN**2 * summary.least_weight)  # by every training row
    return Predictor(
        terms=terms,
        beta=fit.beta[:, 0],
        means=summary.means[:-1],
        fills=fills,
        gap_estimator=GapEstimator.of(training.served.linear()),
        spread=spread,
        leverage_bound=largest_eigenvalue(spread) if terms.polynomial.degree > 1 else np.inf,
        max_leverage=summary.weight / summary.rows / summary.least_weight,
        dependencies=dependencies[:, held],
        dependents=tuple(terms.column_features[watched[i].column][-1] for i in held),
        noise=noise,
        transform=transform,
    )


def _spread(fit: Fit, training: Training, plain: Solution | None) -> Array:
    """For leverage under the model's own ridge, among the columns that its lasso kept."""
    solution, (l1, l2) = plain, training.penalty
    if solution is None or l1 or l2:
        if plain and not l2:
            design = plain.design
        else:
            design = penalised_design(fit.design.summary, training.spec)
        if l1:
            design = design.only(np.flatnonzero((fit.theta[:, 0] != 0) | (design.columns == 0)))
        solution = least_squares(design, l2)
    spread = solution.design.express(solution.inverse, fit.terms.polynomial.family)
    if training.spec.prior:  # which rules out many directions altogether
        spread = spread[:, spread.any(axis=0)]
    return spread
