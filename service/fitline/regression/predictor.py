"""Predictions, their explanation, and which rows to distrust."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from ..arrays import Array, Index, Mask
from ..terms.encoding import Encoder
from ..terms.factor import Factor
from ..terms.formula import Levels
from ..terms.gap import Gap
from ..terms.grids import Location
from ..terms.log import Log
from ..terms.rows import Rows
from ..terms.term_list import TermList
from .contributions import shares
from .fills import Fills
from .gap_estimator import Estimate, GapEstimator
from .intervals import Noise
from .linear_function import BLOCK_CELLS, MIN_BLOCK_ROWS, LinearFunction
from .transform import Transform

Doubt: TypeAlias = Literal[
    "range", "dependency", "leverage", "unseen", "gap", "inferred", "totals", "negative"
]
Doubts: TypeAlias = dict[tuple[Doubt, str | None], Index]  # the rows, by reason and feature

LEEWAY = 1 + 1e-6  # for the rounding in a leverage
# How far from zero a dependency, scaled to total weight 1, may be: enough for 32-bit inputs.
BROKEN = 2e-7


@dataclass(slots=True)
class Prediction:
    """`values` and `contributions` are in the target's units, and `fitted` on its transform's
    scale. `guessed` is the variance there that filled gaps and unseen levels leave unknown. It and
    `leverage` are worked out for intervals only."""

    values: Array
    fitted: Array
    doubts: Doubts = field(default_factory=dict)
    leverage: Array | None = None
    guessed: Array | None = None
    contributions: Array | None = None


@dataclass(frozen=True)
class Predictor:
    """With z a row of the design matrix, the prediction is z `beta` and the leverage is
    |z `spread`|^2. z `dependencies` stayed within `BROKEN` of zero throughout training, and each
    of those is blamed on one of the `dependents`. `means` is the mean z."""

    terms: TermList
    beta: Array
    means: Array
    fills: Fills
    gap_estimator: GapEstimator
    spread: Array
    leverage_bound: float  # the most leverage that a z of length 1 can have
    max_leverage: float  # that a training row could have: 1, or more under unequal weights
    dependencies: Array
    dependents: tuple[str, ...]
    noise: Noise
    transform: Transform = Transform()  # noqa: RUF009
    floor: float | None = None  # 0, less rounding, if the target never was negative

    def __getstate__(self) -> dict[str, Any]:
        """Only the fields go to another process, and none of what is derived from them."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def baseline(self) -> float:
        """The prediction for the mean row of training."""
        return float(self.transform.mean(self.mean_fitted))

    @cached_property
    def mean_fitted(self) -> float:
        return float(self.means @ self.beta)

    @cached_property
    def positive(self) -> tuple[str, ...]:
        """The features whose logarithm is taken."""
        return tuple(term.feature for term in self.terms.others if isinstance(term, Log))

    @cached_property
    def function(self) -> LinearFunction:
        return LinearFunction(self.terms, self.beta)

    @cached_property
    def has_gap_term(self) -> Mask:
        """For each numeric feature. A gap in any other is estimated."""
        flagged = {term.feature for term in self.terms.others if isinstance(term, Gap)}
        return np.array([feature in flagged for feature in self.terms.polynomial.features], bool)

    def predict(self, rows: Rows, interval: bool = False, explain: bool = False) -> Prediction:
        step = self._wide_block if interval or explain or self.dependents else self._block
        if len(rows) <= step:
            return self._predict(rows, interval, explain)
        blocks = (rows[start : start + step] for start in range(0, len(rows), step))
        return _join([self._predict(block, interval, explain) for block in blocks], step)

    def _predict(self, rows: Rows, interval: bool, explain: bool) -> Prediction:
        doubts: Doubts = {}
        estimates: list[Estimate] = []
        x, (low, high) = np.ascontiguousarray(rows.numbers), self.ranges
        rows = Rows(rows.numeric, x, rows.labels)
        inside = (x >= low) & (x <= high)
        if np.count_nonzero(inside) < inside.size:
            _report(doubts, "range", ~(inside | np.isnan(x)), self.terms.polynomial.features)
            rows, estimates = self._fill(rows, doubts)
        fitted, powers, location = self.function.evaluate(rows)
        result = Prediction(self.transform.mean(fitted), fitted, doubts)
        if interval:
            result.guessed = self._variance_of_estimates(rows, estimates, fitted)
        if location:
            self._doubt_levels(rows, location, result)
        if interval or explain or self.dependents:
            encoded = self._encoder(rows)
            if self.dependents:
                broken = abs(encoded.times(self._dependencies)) > BROKEN
                _report(doubts, "dependency", broken.T, self.dependents)
            if interval:
                result.leverage = _squares(encoded.times(self._spread))
            if explain:
                result.contributions = encoded.times(self._shares) - self._mean_shares
                result.contributions *= self._slopes(result)[:, None]
        if powers is not None and self.terms.polynomial.degree > 1:
            self._doubt_leverage(rows, powers, result)
        return result

    def _slopes(self, result: Prediction) -> Array:
        """What turns each row's step from the mean fitted value into its step from the baseline."""
        if self.transform.is_identity:
            return np.ones(1)
        steps = result.fitted - self.mean_fitted
        return (result.values - self.baseline) / np.where(steps, steps, 1)

    def _fill(self, rows: Rows, doubts: Doubts) -> tuple[Rows, list[Estimate]]:
        rows = self.fills.apply(rows)
        if rows.missing is None:
            return rows, []
        features = self.terms.polynomial.features
        unknown = rows.missing & ~self.has_gap_term[:, None]
        _report(doubts, "gap", rows.missing & ~unknown, features)
        _report(doubts, "inferred", unknown, features)
        if not unknown.any():
            return rows, []
        return rows, self.gap_estimator.fill(rows, unknown)

    def _variance_of_estimates(self, rows: Rows, estimates: list[Estimate], values: Array) -> Array:
        """Push each estimate one deviation either way along each axis of its uncertainty."""
        variance = np.zeros(len(rows))
        for at, features, errors in estimates:
            axes = np.linalg.qr(errors).R
            step = max(self._block // len(at), 1)
            for start in range(0, len(axes), step):
                pushes = axes[start : start + step]
                up, down = (self._pushed(rows, at, features, s * pushes) for s in (1, -1))
                slope, curvature = (up - down) / 2, up + down - 2 * values[at]
                variance[at] += (slope**2 + curvature**2 * 3 / 4).sum(axis=0)
        return variance

    def _pushed(self, rows: Rows, at: Index, features: Index, pushes: Array) -> Array:
        """(pushes, rows): the values of these rows with each push added to the features."""
        copies = rows[np.tile(at, len(pushes))]
        copies.numbers[features] += pushes.T.repeat(len(at), axis=1)
        return self.function(copies).reshape(len(pushes), len(at))

    def _doubt_levels(self, rows: Rows, location: Location, result: Prediction) -> None:
        """An unseen level widens an interval by the variance of the levels' effects."""
        doubtful = location.cell >= self._first_doubtful
        if not np.count_nonzero(doubtful):
            return
        for place in np.flatnonzero(doubtful.any(axis=1)).tolist():
            if place not in self._factors:  # an axis of a product alone
                continue
            term, variance = self._factors[place]
            averaged = location.cell[place] == term.size
            unseen, gap = averaged, np.zeros(0, bool)
            if term.feature in rows.labels:
                gap = rows.labels[term.feature].codes < 0
                unseen = averaged & ~gap
            elif rows.missing is not None:  # a missing date has its note already
                unseen = averaged & ~rows.missing[rows.numeric[term.feature]]
            _add(result.doubts, "unseen", term.feature, unseen.nonzero()[0])
            _add(result.doubts, "gap", term.feature, gap.nonzero()[0])
            if result.guessed is not None:
                result.guessed += averaged * variance

    def _doubt_leverage(self, rows: Rows, powers: Array, result: Prediction) -> None:
        """Leverage costs columns^2 a row, so it is worked out only where a bound leaves it open."""
        leverage, limit = result.leverage, self.max_leverage * LEEWAY
        if leverage is None:
            length = np.einsum("ij,ij->j", powers, powers) + self._length_of_others
            leverage = self.leverage_bound * length
            undecided = (leverage > limit).nonzero()[0]
            if not len(undecided):
                return
            leverage[undecided] = _squares(self._encoder(rows[undecided]).times(self._spread))
        _report(result.doubts, "leverage", (leverage > limit)[None], [None])

    @cached_property
    def _factors(self) -> dict[int, tuple[Factor, float]]:
        """By the place of its axis, each factor and the variance of its levels' effects."""
        assert self.function.grids
        factors = {}
        for place, (term, columns) in zip(self.function.grids.first_axes, self.terms, strict=True):
            if isinstance(term, Factor):
                effects = self.beta[columns] - term.shares @ self.beta[columns]
                factors[place] = term, float(term.shares @ effects**2)
        return factors

    @cached_property
    def _first_doubtful(self) -> Index:
        """For each axis, the first cell that may earn its row a note."""
        assert self.function.grids
        axes = self.function.grids.axes
        cells = [axis.gap if isinstance(axis, Levels) else axis.size for axis in axes]
        return np.array([*cells, 1])[:, None]

    @cached_property
    def _length_of_others(self) -> float:
        """The most that the terms beside the polynomial add to the square of a row's length."""
        return sum(max(map(abs, term.bounds)) ** 2 for term in self.terms.others)

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.terms)

    @cached_property
    def _spread(self) -> Array:
        return self.terms.with_averages(self.spread)

    @cached_property
    def _dependencies(self) -> Array:
        return self.terms.with_averages(self.dependencies)

    @cached_property
    def _own_shares(self) -> Array:
        return shares(self.terms, self.beta, self.means)

    @cached_property
    def _shares(self) -> Array:
        return self.terms.with_averages(self._own_shares)

    @cached_property
    def _mean_shares(self) -> Array:
        return self.means @ self._own_shares

    @cached_property
    def ranges(self) -> tuple[Array, Array]:
        """Of the numeric features in training, each (features, 1). One whose size no term reads,
        such as a date that gives only its weekday, cannot be out of range."""
        polynomial = self.terms.polynomial
        unread = set(polynomial.replaced)
        for term in self.terms.others:
            for part in term.parts:
                if not isinstance(part, Factor | Gap):
                    unread.difference_update(part.features)
        is_unread = np.array([feature in unread for feature in polynomial.features], bool)
        low = np.where(is_unread, -np.inf, polynomial.low)
        return low[:, None], np.where(is_unread, np.inf, polynomial.high)[:, None]

    @cached_property
    def _block(self) -> int:
        return self._wide_block if self.terms.polynomial.degree > 1 else self.function.block_rows

    @cached_property
    def _wide_block(self) -> int:
        """For work that spells out every column."""
        return max(BLOCK_CELLS // self.terms.size, MIN_BLOCK_ROWS)


def _squares(matrix: Array) -> Array:
    return np.asarray(np.vecdot(matrix, matrix))


def _report(doubts: Doubts, reason: Doubt, marks: Mask, features: Sequence[str | None]) -> None:
    """`marks` is (features, rows)."""
    for i in np.flatnonzero(marks.any(axis=1)).tolist():
        _add(doubts, reason, features[i], marks[i].nonzero()[0])


def _add(doubts: Doubts, reason: Doubt, feature: str | None, rows: Index) -> None:
    if len(rows):
        key = reason, feature
        doubts[key] = np.union1d(doubts[key], rows) if key in doubts else rows


def _join(blocks: list[Prediction], step: int) -> Prediction:
    doubts = defaultdict(list)
    for number, block in enumerate(blocks):
        for key, rows in block.doubts.items():
            doubts[key].append(rows + number * step)
    arrays = {}
    for name in ("values", "fitted", "leverage", "guessed", "contributions"):
        if getattr(blocks[0], name) is not None:
            arrays[name] = np.concatenate([getattr(block, name) for block in blocks])
    return Prediction(doubts={key: np.concatenate(rows) for key, rows in doubts.items()}, **arrays)
