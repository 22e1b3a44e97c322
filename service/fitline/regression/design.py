"""A model's terms, as combinations of a summary's columns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from .arrays import Array, Index
from .basis import DATA_ROUNDING
from .factor import row_squares
from .polynomials import Family
from .summary import Summary

Scaling: TypeAlias = Literal["standard", "range", "none"]

# A term that varies by less than this share of its size is a constant with rounding noise.
CONSTANT = 1e-10


@dataclass(frozen=True)
class Form:
    """Which terms a model has, and how they are scaled for penalties and descent. Where many fits
    are equally good, a descent from zero ends at the `shortest`."""

    degree: int
    intercept: bool = True
    one_hot: bool = False
    scaling: Scaling = "standard"
    shortest: bool = False


@dataclass(frozen=True)
class Design:
    """Term t is (column `columns[t]`, in `family`, less `center[t]`) / `scale[t]`.

    `matrix` and `target` stand in for the rows: they have the same sums of squares and products,
    with weights rescaled to mean 1. An intercept is term 0, and `target` is then less `origin`.
    """

    summary: Summary
    family: Family
    columns: Index
    center: Array
    scale: Array
    matrix: Array
    intercept: bool

    @property
    def origin(self) -> float:
        return self.summary.origin if self.intercept else 0.0

    @cached_property
    def ones(self) -> Array:
        return _unit(self.summary) * self.summary.factor[:, 0]

    @cached_property
    def target(self) -> Array:
        shifted = _unit(self.summary) * self.summary.factor[:, -1]
        return shifted if self.intercept else shifted + self.summary.origin * self.ones

    def only(self, terms: Index) -> "Design":
        picked = {name: getattr(self, name)[..., terms] for name in _PER_TERM}
        return replace(self, **picked)

    def express(self, theta: Array, family: Family) -> Array:
        """Combinations of terms, (terms, k), as combinations of a family's columns, (size, k)."""
        basis = self.summary.basis
        weights = theta / self.scale[:, None]
        result = np.zeros((basis.size, theta.shape[1]))
        result[self.columns] = weights
        result[0] -= self.center @ weights
        if family is not self.family:
            change = basis.monomials.change(self.family, family)
            result[: basis.powers] = change @ result[: basis.powers]
        return result

    def in_units(self, theta: Array) -> Array:
        """As combinations of plain powers of the features."""
        return self.express(theta, Family.raw(len(self.family.center)))

    def coefficients(self, theta: Array, family: Family) -> Array:
        """Fits, (terms, k), as the coefficients of a family's columns that give the target."""
        result = self.express(theta, family)
        result[0] += self.origin
        return result

    def parameters(self, coefficients: Array, family: Family) -> Array:
        """The way back: the terms' weights, with the origin left in the intercept."""
        basis, own = self.summary.basis, coefficients.copy()
        own[: basis.powers] = basis.monomials.change(family, self.family) @ own[: basis.powers]
        own[0] += self.center @ own[self.columns]
        return own[self.columns] * self.scale


_PER_TERM = ("columns", "center", "scale", "matrix")


def stable_design(summary: Summary, form: Form) -> Design:
    """The best-conditioned terms that span the model, for fits that no scaling can change."""
    summary = summary.at_degree(form.degree)
    if not form.intercept:  # powers of x / its largest size, so that every term vanishes at zero
        size = np.maximum(abs(summary.basis.low), abs(summary.basis.high))
        return _design(summary, form, Family(0 * size, np.where(size, size, 1)))
    return _design(summary, form, summary.basis.family)


def scaler(summary: Summary, form: Form) -> Family:
    """What is subtracted from each numeric feature and what it is divided by."""
    basis, linear = summary.basis, slice(1, 1 + len(summary.basis.low))
    if form.scaling == "none":
        return Family.raw(len(basis.low))
    span = basis.span
    center = span.center + span.scale * summary.means[linear]
    scale = span.scale * (2 if form.scaling == "range" else np.sqrt(summary.variances[linear]))
    return Family(center if form.intercept else np.zeros_like(center), np.where(scale, scale, 1))


def scaled_design(summary: Summary, form: Form) -> Design:
    """The terms that penalties and descent see: scale, raise to powers, and scale again."""
    family = scaler(summary, form) if form.degree else Family.raw(len(summary.basis.low))
    design = _design(summary.at_degree(form.degree), form, family)
    if form.scaling == "none":
        return design
    flat = centred(design)
    spread = np.sqrt(row_squares(flat.matrix.T) / summary.rows)
    if form.scaling == "range":
        spread = np.where(spread, _ranges(design), 0)
    polynomial = (design.columns > 0) & (design.columns < design.summary.basis.powers)
    scale = np.where(polynomial & (spread > 0), spread, 1)
    design = flat if form.intercept else design
    return replace(design, scale=scale, matrix=design.matrix / scale)


def centred(design: Design) -> Design:
    """Every term but the intercept less its mean; constants become exactly zero."""
    mean = design.ones @ design.matrix / design.summary.rows
    mean[design.columns == 0] = 0
    matrix = design.matrix - design.ones[:, None] * mean
    # A feature is known to vary or not from its range, so only its last digits are doubted.
    linear = design.columns <= len(design.summary.basis.low)
    noise = np.where(linear, DATA_ROUNDING, CONSTANT) * mean
    matrix[:, row_squares(matrix.T) <= design.summary.rows * noise**2] = 0
    return replace(design, center=design.center + mean * design.scale, matrix=matrix)


def _design(summary: Summary, form: Form, family: Family) -> Design:
    basis = summary.basis
    left_out = [] if form.one_hot else [group.start for group in basis.groups]
    columns = basis.order[0 if form.intercept else 1 :]
    if left_out:
        columns = columns[~np.isin(columns, left_out)]
    terms = summary.factor[:, :-1]
    if family is not basis.family:
        powers = terms[:, : basis.powers] @ basis.monomials.change(family, basis.span)
        terms = np.hstack([powers, terms[:, basis.powers :]])
    matrix = terms[:, columns]
    matrix *= _unit(summary)
    count = len(columns)
    return Design(summary, family, columns, np.zeros(count), np.ones(count), matrix, form.intercept)


def _unit(summary: Summary) -> float:
    return float((summary.rows / summary.weight) ** 0.5)


def _ranges(design: Design) -> Array:
    """Each term's range over the box of the features' ranges: all that a summary can know."""
    basis = design.summary.basis
    ends = np.stack([basis.low, basis.high, design.family.center.clip(basis.low, basis.high)], 1)
    table = design.family.table(ends, basis.shape.degree)
    bounds = np.stack([table.min(axis=1), table.max(axis=1)])
    low = high = np.ones(basis.powers)
    for slot in basis.monomials.slots:
        corners = np.concatenate([low * bounds[:, slot], high * bounds[:, slot]])
        low, high = corners.min(axis=0), corners.max(axis=0)
    return np.concatenate([high - low, np.ones(basis.size - basis.powers)])[design.columns]
