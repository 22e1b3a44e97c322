"""A fitted model, and its error on other rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Array
from .design import Design, Form, centred, scaled_design, stable_design
from .factor import row_squares
from .least_squares import RANK_TOLERANCE, Solution, least_squares
from .penalties import Penalty, penalised_path
from .polynomials import Family
from .summary import Summary


@dataclass(frozen=True)
class Fit:
    """`theta` is (terms, k): k fits of one design, usually one."""

    design: Design
    theta: Array
    solution: Solution | None = None

    @cached_property
    def beta(self) -> Array:
        """The coefficients of the basis's columns."""
        return self.design.coefficients(self.theta, self.design.summary.basis.family)

    @cached_property
    def raw(self) -> Array:
        """The coefficients in the data's own units."""
        features = len(self.design.family.center)
        return self.design.coefficients(self.theta, Family.raw(features))

    @cached_property
    def residuals(self) -> Array:
        return self.design.matrix @ self.theta - self.design.target[:, None]

    @property
    def mse(self) -> Array:
        """On the rows that it was fitted to."""
        rss = np.array([self.solution.rss]) if self.solution else row_squares(self.residuals.T)
        return rss / self.design.summary.rows

    def mse_on(self, other: Summary) -> Array:
        """A level that the fit has not seen gets the others' mean effect, as in prediction."""
        ours, theirs, beta = self.design.summary.basis, other.basis, self.beta
        weights = np.zeros((theirs.size + 1, beta.shape[1]))
        change = ours.monomials.change(ours.family, theirs.span)
        weights[: ours.powers] = change @ beta[: ours.powers]
        for own, group in zip(ours.groups, theirs.groups, strict=True):
            weights[group] = self.design.summary.means[own] @ beta[own]
        if shared := [key for key in theirs.indicators if key in ours.indicators]:
            known = beta[[ours.indicators[key] for key in shared]]
            weights[[theirs.indicators[key] for key in shared]] = known
        weights[0] -= other.origin
        weights[-1] = -1
        return row_squares((other.factor @ weights).T) / other.weight


def penalised_design(summary: Summary, form: Form) -> Design:
    """The intercept is free, so centring changes no minimum, and it keeps digits."""
    design = scaled_design(summary, form)
    return centred(design) if form.intercept and form.scaling == "none" else design


def minimise(summary: Summary, form: Form, *penalties: Penalty) -> Fit:
    """The exact minimum of the cost, for each penalty."""
    if not any(map(any, penalties)):
        solution = least_squares(stable_design(summary, form))
        if not (form.shortest and len(solution.aliased)):
            return Fit(solution.design, solution.theta, solution)
        design = scaled_design(summary, form)
        target = design.target + design.origin * design.ones
        theta = np.linalg.lstsq(design.matrix, target, RANK_TOLERANCE)[0].astype(float)
        theta[:1] -= design.origin
        return Fit(design, theta[:, None])
    design = penalised_design(summary, form)
    if len(penalties) == 1 and not penalties[0].l1:
        return Fit(design, least_squares(design, penalties[0].l2).theta)
    return Fit(design, penalised_path(design, penalties))
