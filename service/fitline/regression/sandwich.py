"""Sandwich variances of least squares, as multiples of the classical ones.

With X = QR, a row's *score* is its row of Q times its residual, and its *influence* on the
coefficients is (X'X)^-1 x times its residual. A sandwich variance is a sum of squared influences,
of rows for HC3 and of whole clusters otherwise. Weighted rows count as times their weight's root.

Each array of ratios has an entry for each term, and a last one for the F test.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from ..arrays import Array, Index, Mask, row_squares
from ..terms.encoding import Encoder, design_matrix
from ..terms.formula import entries
from ..terms.rows import Rows
from ..terms.term_list import TermList
from .inference import constant_direction
from .least_squares import Solution
from .linear_function import Coefficients, LinearFunction

ROUNDING = 1e-8  # a share so small is taken to be none
SPREAD_TEST_SIZE = 0.05
# A ratio from a sample of this many rows is half believed, since its error is then about a half.
HALF_BELIEVED = 8
# Residuals sum to nothing along each column, so a cluster that carries this share of a
# coefficient's classical variance hides much of its own error.
DOMINANT = 1 / 3
LOOKUP_COST = 40  # looking up a term's row of a matrix takes as long as this many dense columns
BLOCK_CELLS = 2**19


@dataclass(frozen=True, eq=False)
class VarianceRatios:
    """What a model keeps, for each of its `terms`. The spread of the residuals is `unequal` if a
    test found it so. `groups` are the least of the groups' hashes, from which an update can tell
    how many groups there then are."""

    terms: tuple[str, ...]
    robust: Array
    unequal: bool = False
    clustered: Array | None = None
    clusters: int = 0
    groups: Array | None = None

    def for_terms(self, terms: tuple[str, ...]) -> "VarianceRatios":
        """A term that is new gets 1."""

        def reordered(ratios: Array) -> Array:
            known = dict(zip(self.terms, ratios[:-1].tolist(), strict=True))
            return np.array([*(known.get(name, 1.0) for name in terms), ratios[-1]])

        clustered = None if self.clustered is None else reordered(self.clustered)
        return replace(self, terms=terms, robust=reordered(self.robust), clustered=clustered)


@dataclass(frozen=True)
class Sandwich:
    """A fit that leaves some noise to measure."""

    solution: Solution

    @property
    def terms(self) -> TermList:
        return self.solution.design.summary.terms

    @cached_property
    def noise(self) -> float:
        return self.solution.rss / (self.solution.design.summary.rows - len(self.solution.kept))

    @cached_property
    def to_orthonormal(self) -> Array:
        """Turns a row of the terms' columns into its row of Q."""
        return self.solution.design.express(self.solution.inverse, self.terms.polynomial.family)

    @cached_property
    def to_influence(self) -> Array:
        """Turns a score into an influence, in units of each coefficient's classical deviation."""
        design = self.solution.design
        inverse = design.in_units(self.solution.inverse)[design.columns]
        inverse /= np.maximum(abs(inverse).max(axis=1), np.finfo(float).tiny)[:, None]
        return np.asarray(inverse.T / np.sqrt(np.maximum(row_squares(inverse), 1)))

    @cached_property
    def constant(self) -> Array:
        """The direction in Q that F does not test; zeros if the model has no constant."""
        direction = constant_direction(self.solution)
        return np.zeros(len(self.solution.kept)) if direction is None else direction

    @cached_property
    def tested(self) -> int:
        return max(len(self.constant) - int(self.constant.any()), 1)

    def of_clusters(self, sums: Array) -> tuple[Array, Array]:
        """From `cluster_sums`: the ratios, uncorrected for the number of clusters, and the
        clusters' scores. The last ratio is the mean over the tested directions (Rao and Scott)."""
        summary = self.solution.design.summary
        scores = sums @ self.to_orthonormal * (summary.rows / summary.weight / self.noise**0.5)
        joint = (row_squares(scores).sum() - np.sum((scores @ self.constant) ** 2)) / self.tested
        return np.append(row_squares((scores @ self.to_influence).T), joint), scores

    def wald_ratio(self, scores: Array, otherwise: float) -> float:
        """The classical F over Wald's, if these scores vary in every tested direction."""
        constant, effects = self.constant, self.solution.projections[:, -1]
        if len(scores) <= self.tested:
            return otherwise
        others = np.eye(len(constant)) - np.outer(constant, constant)
        covariance = others @ (scores.T @ scores) @ others + np.outer(constant, constant)
        effects = others @ effects
        try:
            root = np.linalg.cholesky(covariance)
        except np.linalg.LinAlgError:
            return otherwise
        if root.diagonal().min() ** 2 < ROUNDING or not effects.any():
            return otherwise
        effects /= abs(effects).max()
        return float(effects @ effects / (effects @ np.linalg.solve(covariance, effects)))


class RowInfluences:
    """Of some of a fit's rows, which are a sample of so many of them as they `represent`."""

    def __init__(self, sandwich: Sandwich, rows: Rows, represent: float) -> None:
        design, summary = sandwich.solution.design, sandwich.solution.design.summary
        self._sandwich, self._scale = sandwich, represent / len(rows)
        times, roots = _multiplier(sandwich.terms, rows), np.ones(len(rows))
        self._q = times(sandwich.to_orthonormal)
        self._pulls = times(sandwich.to_orthonormal @ sandwich.to_influence)
        if rows.weight is not None:
            roots = np.sqrt(rows.weight * (summary.rows / summary.weight))
            self._q *= roots[:, None]
            self._pulls *= roots[:, None]
        self._squares = self._pulls**2
        self._fourths = row_squares(self._squares.T)
        self._totals = np.ones(len(rows)) @ self._squares

        fitted = self._q @ sandwich.solution.projections[:, -1]
        residuals = ((rows.target - design.origin) * roots - fitted) / sandwich.noise**0.5
        leverage = row_squares(self._q)
        self._fitted = fitted / roots / sandwich.noise**0.5
        self._joint = (leverage - (self._q @ sandwich.constant) ** 2) / sandwich.tested
        # A row that has a term to itself shows no error, so it gets the usual one.
        self._free = leverage < 1 - ROUNDING
        room = np.where(self._free, 1 - leverage, 1)
        self._studentised = (residuals / np.sqrt(room))[self._free]
        if self._scale > 1 and self._studentised.any():  # the sample's own noise cancels its luck
            residuals /= np.sqrt(np.mean(self._studentised**2))
        self._deleted = np.where(self._free, residuals / room, 1)

    @cached_property
    def shares(self) -> Array:
        """How much of each classical variance is due to the rows that these represent."""
        return np.minimum(self._scale * np.append(self._totals, self._joint.sum()), 1)

    def hc3(self, otherwise: Array) -> Array:
        """The ratios, with `otherwise` standing for the fit's other rows."""
        errors = self._deleted**2
        totals = np.append(self._totals, self._joint.sum())
        own = _divided(np.append(errors @ self._squares, errors @ self._joint), totals)
        belief = self.shares.copy()
        if self._scale > 1:
            effective_rows = _divided(self._totals**2, self._fourths)
            belief[:-1] *= effective_rows / (effective_rows + HALF_BELIEVED)
        return belief * own + (1 - belief) * otherwise

    def scores(self) -> Array:
        return self._q * self._deleted[:, None]

    def has_unequal_spread(self) -> bool:
        """Whether the size of the residuals goes with the fitted value, with any term's pull, or
        with the square of either. Their 2/3 power is about normal (Wilson and Hilferty)."""
        sizes = np.zeros(len(self._free))
        sizes[self._free] = np.cbrt(self._studentised**2)
        sizes[self._free] -= sizes.sum() / max(self._free.sum(), 1)
        fitted = self._fitted - self._fitted.mean()
        fitted = np.column_stack([fitted, fitted**2]) * (fitted.std() > ROUNDING)
        ones, largest, tests = np.ones(len(sizes)), 0.0, 0
        for columns, squares in (
            (fitted, row_squares(fitted.T)),
            (self._pulls, self._totals),
            (self._squares, self._fourths),
        ):
            variation = squares - (ones @ columns) ** 2 / len(ones)
            variation[variation <= ROUNDING * squares] = 0
            largest = max(largest, _divided((sizes @ columns) ** 2, variation).max())
            tests += len(squares)
        critical = NormalDist().inv_cdf(SPREAD_TEST_SIZE / tests / 2) ** 2  # Bonferroni's
        return bool(largest > critical * np.mean(sizes**2))

    def rests_on_one(self, clusters: Index) -> Mask:
        """Which coefficients one of these rows' clusters dominates."""
        order = clusters.argsort(kind="stable")
        starts = np.flatnonzero(np.diff(clusters[order], prepend=-1))
        largest = np.add.reduceat(self._squares[order], starts).max(axis=0)
        return np.append(largest > DOMINANT * self._totals, False)


def cluster_sums(fit: Coefficients, rows: Rows, clusters: Index, count: int) -> Array:
    """(clusters, the terms' columns): the sums of column x residual x weight."""
    terms, function = fit.terms, LinearFunction(*fit)
    sums, step = np.zeros((count, terms.size)), max(BLOCK_CELLS // terms.polynomial.size, count)
    formulas = [(term.formula(), term.size, columns) for term, columns in terms]
    for start in range(0, len(rows), step):
        block, at = rows[start : start + step], clusters[start : start + step]
        fitted, powers, _ = function.evaluate(block)
        errors = (block.target - fitted) * (1 if block.weight is None else block.weight)
        if powers is None:
            powers = terms.polynomial.columns(block.numbers)
        for column, values in enumerate(powers):
            sums[:, column] += np.bincount(at, values * errors, count)
        for formula, size, columns in formulas:
            for level, value in entries(formula, block, averages=False):
                cells = np.bincount(at * size + level, value * errors, count * size)
                sums[:, columns] += cells.reshape(count, size)
    return sums


def columns_worked(terms: TermList) -> int:
    """What it costs to multiply a row by a matrix, as a number of dense columns."""
    return min(terms.size, terms.polynomial.size + LOOKUP_COST * len(terms.others))


def _multiplier(terms: TermList, rows: Rows) -> Callable[[Array], Array]:
    """Gives the rows' design matrix times any other, in the quicker of two ways."""
    if columns_worked(terms) == terms.size:
        dense = design_matrix(terms, rows)
        return lambda matrix: (matrix.T @ dense).T
    encoded = Encoder(terms)(rows)
    return lambda matrix: encoded.times(terms.with_averages(matrix))


def _divided(sums: Array, totals: Array) -> Array:
    return sums / np.where(totals > 0, totals, np.inf)
