"""The design matrix that a solver sees, as combinations of a summary's columns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from ..arrays import DATA_ROUNDING, Array, Index, row_squares
from ..terms.families import Family
from ..terms.polynomial import Polynomial
from .prior import Prior
from .summary import Summary

Scaling: TypeAlias = Literal["standard", "range", "none"]

# A column that varies by less than this share of its size is a constant with rounding noise.
CONSTANT = 1e-10


@dataclass(frozen=True)
class ModelSpec:
    """Which columns a model has, and how they are scaled for penalties and descent. Where many
    fits are equally good, a descent from zero ends at the `shortest`. Under a `prior`, each
    term's columns are mixed so that a ridge of 1 on them is that prior's penalty."""

    degree: int
    intercept: bool = True
    one_hot: bool = False
    scaling: Scaling = "standard"
    shortest: bool = False
    prior: Prior | None = None


@dataclass(frozen=True)
class Design:
    """Its column t is (the summary's column `columns[t]` - `center[t]`) / `scale[t]`, with the
    polynomial written in `family`. Each run of columns in `mixing` is then times its matrix.

    `matrix` and `target` stand in for the rows: they have the same sums of squares and products,
    with weights rescaled to mean 1. An intercept is column 0, and `target` is then less `origin`.
    """

    summary: Summary
    family: Family
    columns: Index
    center: Array
    scale: Array
    matrix: Array
    intercept: bool
    mixing: tuple[tuple[slice, Array], ...] = ()

    @property
    def polynomial(self) -> Polynomial:
        return self.summary.terms.polynomial

    @property
    def origin(self) -> float:
        return self.summary.origin if self.intercept else 0.0

    @cached_property
    def ones(self) -> Array:
        return _unit_weight(self.summary) * self.summary.factor[:, 0]

    @cached_property
    def target(self) -> Array:
        shifted = _unit_weight(self.summary) * self.summary.factor[:, -1]
        return shifted if self.intercept else shifted + self.summary.origin * self.ones

    def only(self, kept: Index) -> "Design":
        return replace(
            self,
            columns=self.columns[kept],
            center=self.center[kept],
            scale=self.scale[kept],
            matrix=self.matrix[:, kept],
        )

    def express(self, theta: Array, family: Family) -> Array:
        """Combinations of our columns, (ours, k), as combinations of the summary's, (its, k), with
        the polynomial written in `family`."""
        weights = theta.copy()
        for run, matrix in self.mixing:
            weights[run] = matrix @ theta[run]
        weights /= self.scale[:, None]
        result = np.zeros((self.summary.terms.size, theta.shape[1]))
        result[self.columns] = weights
        result[0] -= self.center @ weights
        if family is not self.family:
            powers = slice(self.polynomial.size)
            result[powers] = self.polynomial.monomials.change(self.family, family) @ result[powers]
        return result

    def in_units(self, theta: Array) -> Array:
        """As combinations of plain powers of the features."""
        return self.express(theta, Family.raw(len(self.family.center)))

    def coefficients(self, theta: Array, family: Family) -> Array:
        """Fits, (ours, k), as the coefficients of the summary's columns that give the target."""
        result = self.express(theta, family)
        result[0] += self.origin
        return result

    def parameters(self, coefficients: Array, family: Family) -> Array:
        """The way back: our columns' weights, with the origin left in the intercept."""
        own, powers = coefficients.copy(), slice(self.polynomial.size)
        own[powers] = self.polynomial.monomials.change(family, self.family) @ own[powers]
        own[0] += self.center @ own[self.columns]
        theta: Array = own[self.columns] * self.scale
        for run, matrix in self.mixing:
            theta[run] = np.linalg.lstsq(matrix, theta[run])[0]
        return theta


def stable_design(summary: Summary, spec: ModelSpec) -> Design:
    """The best-conditioned columns that span the model, for fits that no scaling can change.
    Each is of size 1."""
    summary = summary.at_degree(spec.degree)
    polynomial = summary.terms.polynomial
    family = polynomial.family
    if not spec.intercept:  # powers of x / its largest size, so that every one vanishes at zero
        size = np.maximum(abs(polynomial.low), abs(polynomial.high))
        family = Family(np.zeros_like(size), np.where(size, size, 1))
    design = _unscaled_design(summary, spec, family)
    if not any(term.is_scaled for term in summary.terms.others):
        return design
    sizes = summary.terms.raw_sizes[design.columns]
    return _divided(design, np.where(design.columns < polynomial.size, 1, sizes))


def scaler(summary: Summary, spec: ModelSpec) -> Family:
    """What is subtracted from each numeric feature, and what it is divided by."""
    polynomial = summary.terms.polynomial
    if spec.scaling == "none":
        return Family.raw(len(polynomial.features))
    span, linear = polynomial.span, polynomial.linear_columns
    center = span.center + span.scale * summary.means[linear]
    if not spec.intercept:
        center = np.zeros_like(center)
    scale = span.scale * (2 if spec.scaling == "range" else np.sqrt(summary.variances[linear]))
    return Family(center, np.where(scale, scale, 1))


def scaled_design(summary: Summary, spec: ModelSpec) -> Design:
    """The columns that penalties and descent see: scale, raise to powers, and scale again."""
    family = Family.raw(len(summary.terms.polynomial.features))
    if spec.degree:
        family = scaler(summary, spec)
    design = _unscaled_design(summary.at_degree(spec.degree), spec, family)
    if spec.prior:
        return _mixed(centred(design), spec.prior)
    if spec.scaling == "none":
        return design
    flat = centred(design)
    spread = np.sqrt(row_squares(flat.matrix.T) / summary.rows)
    if spec.scaling == "range":
        spread = np.where(spread, _ranges(design), 0)
    is_scaled = np.ones(design.summary.terms.size, bool)
    is_scaled[0] = False
    for term, columns in design.summary.terms:
        is_scaled[columns] = term.is_scaled
    scale = np.where(is_scaled[design.columns], spread, 1)
    return _divided(flat if spec.intercept else design, scale)


def centred(design: Design) -> Design:
    """Every column but the intercept less its mean; constants become exactly zero."""
    mean = design.ones @ design.matrix / design.summary.rows
    mean[design.columns == 0] = 0
    matrix = design.matrix - design.ones[:, None] * mean
    # A feature is known to vary or not from its range, so only its last digits are doubted.
    linear = design.columns < design.polynomial.linear_columns.stop
    noise = np.where(linear, DATA_ROUNDING, CONSTANT) * mean
    matrix[:, row_squares(matrix.T) <= design.summary.rows * noise**2] = 0
    return replace(design, center=design.center + mean * design.scale, matrix=matrix)


def _mixed(design: Design, prior: Prior) -> Design:
    """With RR' a term's prior covariance, the weights of its columns times R have covariance I."""
    places = np.zeros(design.summary.terms.size, np.intp)
    places[design.columns] = np.arange(len(design.columns))
    matrix, mixing = design.matrix.copy(order="K"), []
    for term, columns in design.summary.terms:
        root = prior.root(term)
        if root.shape[1] > term.size:
            root = np.linalg.qr(root.T).R.T
        square = np.zeros((term.size, term.size))
        square[:, : root.shape[1]] = root
        run = slice(places[columns.start], places[columns.start] + term.size)
        matrix[:, run] = matrix[:, run] @ square
        mixing.append((run, square))
    return replace(design, matrix=matrix, mixing=tuple(mixing))


def _divided(design: Design, scale: Array) -> Design:
    scale = np.where(scale > 0, scale, 1)
    return replace(design, scale=scale, matrix=design.matrix / scale)


def _unscaled_design(summary: Summary, spec: ModelSpec, family: Family) -> Design:
    polynomial = summary.terms.polynomial
    columns = summary.terms.fitted_columns(spec.intercept, spec.one_hot)
    matrix = summary.factor[:, :-1]
    if family is not polynomial.family:
        powers = matrix[:, : polynomial.size] @ polynomial.monomials.change(family, polynomial.span)
        matrix = np.hstack([powers, matrix[:, polynomial.size :]])
    matrix = matrix[:, columns]
    matrix *= _unit_weight(summary)
    count = len(columns)
    return Design(summary, family, columns, np.zeros(count), np.ones(count), matrix, spec.intercept)


def _unit_weight(summary: Summary) -> float:
    """Multiplies a summary's factor to give the rows a mean weight of 1."""
    return float((summary.rows / summary.weight) ** 0.5)


def _ranges(design: Design) -> Array:
    """Each column's range over the box of the features' ranges: all that a summary can know."""
    polynomial, terms = design.polynomial, design.summary.terms
    turning_point = design.family.center.clip(polynomial.low, polynomial.high)
    ends = np.stack([polynomial.low, polynomial.high, turning_point], axis=1)
    table = design.family.table(ends, polynomial.degree)
    bounds = np.stack([table.min(axis=1), table.max(axis=1)])
    low = high = np.ones(polynomial.size)
    for factor in polynomial.monomials.table_rows:
        corners = np.concatenate([low * bounds[:, factor], high * bounds[:, factor]])
        low, high = corners.min(axis=0), corners.max(axis=0)
    ranges = np.empty(terms.size)
    ranges[: polynomial.size] = high - low
    for term, columns in terms:
        ranges[columns] = np.ptp(term.bounds)
    return ranges[design.columns]
