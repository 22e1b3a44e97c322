"""Numeric features that the other features nearly determine."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, row_squares
from ..terms.rows import Rows
from ..terms.term_list import TermList
from .design import ModelSpec, stable_design
from .least_squares import Solution, least_squares
from .linear_function import LinearFunction
from .summary import Summary

STRONG_INFLATION = 30  # a standard error over five times what independent features would give
SPARE_ROWS = 5  # with fewer beyond the number of terms, any feature follows from the rest
MAX_WATCHED = 4
ALIKE = 0.9  # the correlation at which two dependencies are one, seen from two of its features
DEVIATIONS = 8  # how far a row may depart from a dependency, if no training row went further
MARGIN = 1.25


@dataclass(frozen=True)
class NearDependency:
    """Each row of the design matrix, times `weights`, gives what the other features leave
    unexplained of this one, in standard deviations of that."""

    feature: str
    inflation: float
    weights: Array


def near_dependencies(plain: Solution, served: Summary) -> list[NearDependency]:
    """The strongest first. Only the features as they are count, since powers and products are
    collinear by nature. `plain` is least squares on the model's own terms."""
    terms = plain.design.summary.terms
    if not terms.polynomial.degree or len(terms.features) < 2:
        return []
    linear = plain
    if terms.linear().size < terms.size or not plain.design.intercept:
        linear = least_squares(stable_design(served.linear(), ModelSpec(1)))
    design, inverse = linear.design, linear.inverse
    if design.summary.rows < len(linear.kept) + SPARE_ROWS:
        return []
    precision = row_squares(inverse)
    inflation = design.summary.variances[design.columns] * design.summary.rows * precision
    is_number = (design.columns > 0) & (design.columns < design.polynomial.size)
    strong = np.flatnonzero(is_number & (inflation > STRONG_INFLATION))
    strong = strong[np.argsort(-inflation[strong], kind="stable")]
    # A column of (X'X)^-1 holds the regression of its term on all the others.
    theta = inverse @ inverse[strong].T * np.sqrt(design.summary.rows / precision[strong])
    weights = _in_columns_of(terms, design.summary.terms, design.express(theta, design.family))
    features = design.polynomial.features
    return [
        NearDependency(features[design.columns[place] - 1], inflation[place], own)
        for place, own in zip(strong, weights.T, strict=True)
    ]


def _in_columns_of(terms: TermList, linear: TermList, weights: Array) -> Array:
    result = np.zeros((terms.size, weights.shape[1]))
    result[: linear.polynomial.size] = weights[: linear.polynomial.size]
    places = {term.key: columns for term, columns in terms}
    for term, columns in linear:
        result[places[term.key]] = weights[columns]
    return result


def distinct(near: list[NearDependency], summary: Summary) -> list[NearDependency]:
    """The strongest few, without those that only restate another."""
    chosen, residuals = list[NearDependency](), list[Array]()
    for each in near[: 10 * MAX_WATCHED]:
        own = summary.factor[:, :-1] @ each.weights / summary.weight**0.5
        if all(abs(own @ other) < ALIKE for other in residuals):
            chosen.append(each)
            residuals.append(own)
    return chosen[:MAX_WATCHED]


def tolerance(dependency: NearDependency, terms: TermList, rows: Rows) -> float:
    """How far from zero a new row may be, given these training rows."""
    farthest = abs(LinearFunction(terms, dependency.weights)(rows)).max(initial=0)
    return float(max(DEVIATIONS, MARGIN * farthest))
