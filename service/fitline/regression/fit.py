"""Coefficients fitted to a summary, and their error on other rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, row_squares
from ..terms.families import Family
from ..terms.term_list import TermList
from .design import Design, ModelSpec, centred, scaled_design, stable_design
from .least_squares import RANK_TOLERANCE, Solution, least_squares
from .linear_function import Coefficients
from .penalties import Penalty, penalised_path
from .summary import Summary


@dataclass(frozen=True)
class Fit:
    """`theta` is (the design's columns, k): k fits of one design, usually one. Plain least squares
    also keeps its `solution`."""

    design: Design
    theta: Array
    solution: Solution | None = None

    @property
    def terms(self) -> TermList:
        return self.design.summary.terms

    @cached_property
    def beta(self) -> Array:
        """The coefficients of the terms' columns."""
        return self.design.coefficients(self.theta, self.terms.polynomial.family)

    def coefficients(self) -> Coefficients:
        """Of its one fit."""
        return Coefficients(self.terms, self.beta[:, 0])

    @cached_property
    def raw(self) -> Array:
        """The coefficients in the data's own units."""
        features = len(self.terms.polynomial.features)
        return self.design.coefficients(self.theta, Family.raw(features))

    @cached_property
    def residuals(self) -> Array:
        return self.design.matrix @ self.theta - self.design.target[:, None]

    @property
    def mse(self) -> Array:
        """On the rows that it was fitted to."""
        if self.solution:
            return np.array([self.solution.rss / self.design.summary.rows])
        return row_squares(self.residuals.T) / self.design.summary.rows

    def mse_on(self, other: Summary) -> Array:
        """A level that the fit has not seen gets the others' mean effect, as in prediction."""
        weights = np.zeros((other.terms.size + 1, self.beta.shape[1]))
        for ours, theirs, change in self.terms.written_in(other.terms):
            weights[theirs] = self.beta[ours] if change is None else change @ self.beta[ours]
        weights[0] -= other.origin
        weights[-1] = -1
        return other.mean_squares(weights)


def penalised_design(summary: Summary, spec: ModelSpec) -> Design:
    """The intercept is free, so centring changes no minimum, and it keeps digits."""
    design = scaled_design(summary, spec)
    if spec.intercept and spec.scaling == "none" and not spec.prior:
        return centred(design)
    return design


def minimise(summary: Summary, spec: ModelSpec, *penalties: Penalty) -> Fit:
    """The exact minimum of the cost, for each penalty."""
    if not any(penalty.applies for penalty in penalties):
        solution = least_squares(stable_design(summary, spec))
        if spec.shortest and len(solution.aliased):
            return _shortest_fit(scaled_design(summary, spec))
        return Fit(solution.design, solution.theta, solution)
    design = penalised_design(summary, spec)
    if len(penalties) == 1 and not penalties[0].l1:
        return Fit(design, least_squares(design, penalties[0].l2).theta)
    return Fit(design, penalised_path(design, penalties))


def _shortest_fit(design: Design) -> Fit:
    target = design.target + design.origin * design.ones
    theta = np.linalg.lstsq(design.matrix, target, RANK_TOLERANCE)[0].astype(float)
    theta[:1] -= design.origin
    return Fit(design, theta[:, None])
