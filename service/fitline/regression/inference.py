"""Least squares as maximum likelihood under Gaussian noise."""

from dataclasses import dataclass

import numpy as np
import scipy

from ..arrays import Array, row_squares
from ..terms.factor import Factor
from ..terms.families import Family
from .least_squares import Solution

CONSTANT_TOLERANCE = 1e-6  # allows for shares that sum to 1 in 32 bits


@dataclass(frozen=True)
class Inference:
    """Arrays have one entry a term. Whatever is undefined is NaN."""

    std_error: Array
    t: Array
    p: Array
    lower: Array
    upper: Array
    degrees_of_freedom: int
    sigma: float
    adjusted_r2: float
    f: float
    f_p: float
    log_likelihood: float
    aic: float
    bic: float


def infer(
    solution: Solution,
    estimates: Array,
    level: float,
    ratios: Array | None = None,
    clusters: int | None = None,
) -> Inference:
    """`ratios` multiply the classical variance of each term, and then that behind F."""
    design, summary = solution.design, solution.design.summary
    n, rank, rss = summary.rows, len(solution.kept), np.float64(solution.rss)
    has_constant = constant_direction(solution) is not None
    free, explaining = n - rank, rank - has_constant
    for_tests = clusters - 1 if clusters else free
    if ratios is None:
        ratios = np.ones(len(estimates) + 1)
    variance = rss / free if free else np.nan
    std_error = np.sqrt(variance * _inverse_diagonal(solution) * ratios[:-1])
    t = estimates / std_error
    margin = scipy.special.stdtrit(for_tests, (1 + level) / 2) * std_error
    centred = n * summary.target_variance or np.nan
    null_rss = centred if has_constant else design.target @ design.target
    f = (null_rss - rss) / explaining / (variance * ratios[-1]) if explaining else np.nan
    mean_weight = summary.weight / n  # designs rescale it to 1; the likelihood does not
    likelihood = (summary.log_weight - n * (np.log(2 * np.pi * rss * mean_weight / n) + 1)) / 2
    return Inference(
        std_error=std_error,
        t=t,
        p=2 * scipy.special.stdtr(for_tests, -abs(t)),
        lower=estimates - margin,
        upper=estimates + margin,
        degrees_of_freedom=free,
        sigma=np.sqrt(variance * mean_weight),
        adjusted_r2=1 - variance * (n - has_constant) / centred,
        f=float(f),
        f_p=scipy.special.fdtrc(explaining, for_tests, f),
        log_likelihood=likelihood,
        aic=2 * rank - 2 * likelihood,
        bic=np.log(n) * rank - 2 * likelihood,
    )


def constant_direction(solution: Solution) -> Array | None:
    """The column of ones in the coordinates of Q, where X = QR, if the model has a constant: an
    intercept, or features that make one. As in R, a category's levels do not count as one."""
    design = solution.design
    if design.intercept:
        return np.eye(1, len(solution.kept)).ravel()
    span = design.polynomial.span
    has_levels = any(isinstance(term, Factor) for term in design.summary.terms.others)
    if has_levels and not span.center[span.scale == 0].any():
        return None
    ones = design.ones / np.linalg.norm(design.ones)
    direction: Array = ones @ design.matrix @ solution.inverse
    left = ones - design.matrix @ (solution.inverse @ direction)
    return direction if np.linalg.norm(left) < CONSTANT_TOLERANCE else None


def variance_inflation(solution: Solution) -> Array:
    """1 / (1 - R^2) of each term on the other kept terms; about zero if there is no intercept."""
    design, summary = solution.design, solution.design.summary
    polynomial, factor = design.polynomial, summary.factor[:, :-1]
    if design.intercept:
        factor = factor - factor[:, :1] * summary.means[:-1]
        factor[:, 0] = 0
    change = polynomial.monomials.change(Family.raw(len(polynomial.features)), polynomial.span)
    terms = (factor[:, : polynomial.size] @ change, factor[:, polynomial.size :])
    squares = np.concatenate([row_squares(part.T) for part in terms])[design.columns]
    inflation = squares * (summary.rows / summary.weight) * _inverse_diagonal(solution)
    return np.where(design.columns > 0, inflation, np.nan)


def _inverse_diagonal(solution: Solution) -> Array:
    """Of (X'X)^-1, for the terms in the data's units."""
    design = solution.design
    inverse = design.in_units(solution.inverse)
    diagonal = row_squares(inverse)[design.columns]
    diagonal[solution.aliased] = np.nan
    return diagonal
