"""Predictions, their intervals and their explanation, and which rows to distrust."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from .arrays import Array, Coded, Index, Mask
from .basis import GAP_LEVEL, POOLED_LEVEL, Basis
from .contributions import shares

Doubt: TypeAlias = Literal["range", "dependency", "leverage", "unseen", "gap", "inferred"]
IntervalKind: TypeAlias = Literal["prediction", "confidence"]

BLOCK_CELLS = 2**16  # rows are predicted in blocks that stay in the processor's cache
LEEWAY = 1 + 1e-6  # for the rounding in a leverage
# How far from zero a dependency, scaled to total weight 1, may be: enough for 32-bit inputs.
BROKEN = 2e-7
_NO_VALUES = np.empty(0)


class Encoded(NamedTuple):
    """Rows in a basis: `powers` (terms, n), was-missing `flags` (gaps, n), and for each category
    the column that is 1. Columns past the basis stand for each category's average level."""

    powers: Array
    flags: Mask | None
    columns: list[Index]

    def take(self, at: Index) -> "Encoded":
        flags = None if self.flags is None else self.flags[:, at]
        return Encoded(self.powers.take(at, axis=1), flags, [c[at] for c in self.columns])

    def times(self, matrix: Array) -> Array:
        """(n, k), for a `matrix` that has a row for every column."""
        result = self.powers.T @ matrix[: len(self.powers)]
        if self.flags is not None:
            result += self.flags.T @ matrix[len(self.powers) :][: len(self.flags)]
        for column in self.columns:
            result += matrix[column]
        return result


@dataclass
class Prediction:
    """`doubts` lists rows by (reason, feature); the feature is -1 where no one is to blame."""

    values: Array
    doubts: dict[tuple[Doubt, int], Index] = field(default_factory=dict)
    leverage: Array | None = None
    guess_variance: Array | float = 0.0  # what filled gaps and unseen levels leave unknown
    contributions: Array | None = None


@dataclass(frozen=True)
class Predictor:
    """With b a row in the basis: the prediction is b `beta`, the leverage is |b `spread`|^2, and
    b `dependencies` was zero throughout training. `precision` is W with WW' the inverse of the
    first-degree columns' mean products. `noise` is the variance about the fit of a new row of
    weight `mean_weight`."""

    basis: Basis
    beta: Array
    means: Array
    fills: Array
    pooled: tuple[tuple[str, ...], ...]
    spread: Array
    stretch: float  # the most leverage that a row of length 1 can have
    max_leverage: float  # that a training row could have: 1, or more under unequal weights
    dependencies: Array
    dependents: tuple[int, ...]
    precision: Array
    noise: float
    mean_weight: float
    degrees_of_freedom: int
    fit_variance: float | None  # of a fitted value of leverage 1, where least squares gives one

    def predict(
        self, numbers: Array, labels: Sequence[Coded], leverage: bool = False, explain: bool = False
    ) -> Prediction:
        """`numbers` is (features, n), with NaN for a gap."""
        columns = [self._locate(c, coded) for c, coded in enumerate(labels)]
        rows, step = numbers.shape[1], self._block_rows[leverage or explain]
        if rows <= step:
            return self._predict(numbers, columns, leverage, explain)
        blocks = [slice(start, start + step) for start in range(0, rows, step)]
        parts = [
            self._predict(numbers[:, b], [c[b] for c in columns], leverage, explain) for b in blocks
        ]
        return _join(parts, step)

    def margin(self, prediction: Prediction, level: float, kind: IntervalKind) -> Array:
        """Half the width of the intervals, for rows of weight 1."""
        noise = self.noise * self.mean_weight if kind == "prediction" else 0.0
        variance = np.full(len(prediction.values), noise)
        variance += prediction.guess_variance
        if self.fit_variance is not None and prediction.leverage is not None:
            variance += self.fit_variance * prediction.leverage
        return np.asarray(_student(self.degrees_of_freedom, level) * np.sqrt(variance))

    @cached_property
    def baseline(self) -> float:
        """The mean prediction in training."""
        return float(self.means @ self.beta)

    def _predict(self, x: Array, columns: list[Index], leverage: bool, explain: bool) -> Prediction:
        basis, result = self.basis, Prediction(_NO_VALUES)
        x, flags, unknown = np.ascontiguousarray(x), None, None
        inside = (x >= self._bounds[0]) & (x <= self._bounds[1])
        if np.count_nonzero(inside) < inside.size:
            missing = np.isnan(x)
            _report(result, "range", ~(inside | missing), basis.numeric)
            if missing.any():
                x = np.where(missing, self.fills[:, None], x)
                flags, unknown = missing[list(basis.gaps)], missing
                unknown[list(basis.gaps)] = False
                _report(result, "gap", flags, [basis.numeric[j] for j in basis.gaps])
                _report(result, "inferred", unknown, basis.numeric)
        for c, column in enumerate(columns):
            if column.max() >= self._doubtful[c]:
                self._doubt_levels(result, c, column)
        if unknown is not None:
            self._infer(result, x, unknown, flags, columns)
        rows = self._encode(x, flags, columns)
        result.values = self._values(rows)
        if self.dependents:
            broken = abs(rows.times(self._dependencies)) > BROKEN
            _report(result, "dependency", broken.T, self.dependents)
        if leverage:
            result.leverage = self._leverage(rows)
        if basis.shape.degree > 1:
            self._doubt_leverage(result, rows)
        if explain:
            result.contributions = (
                rows.times(self._shares) - self.means @ self._shares[: basis.size]
            )
        return result

    def _leverage(self, rows: Encoded) -> Array:
        reach = rows.times(self._spread)
        return np.asarray(np.vecdot(reach, reach))

    def _doubt_leverage(self, result: Prediction, rows: Encoded) -> None:
        """Leverage costs terms^2 a row, so it is worked out only where a bound leaves it open."""
        leverage, most = result.leverage, self.max_leverage * LEEWAY
        if leverage is None:
            flags = len(self.basis.gaps) + len(rows.columns)
            leverage = self.stretch * (np.einsum("ij,ij->j", rows.powers, rows.powers) + flags)
            if not len(open_ := (leverage > most).nonzero()[0]):
                return
            leverage[open_] = self._leverage(rows.take(open_))
        _report(result, "leverage", (leverage > most)[None], [-1])

    def _encode(self, x: Array, flags: Mask | None, columns: list[Index]) -> Encoded:
        table = self.basis.family.table(x, self.basis.shape.degree)
        return Encoded(self.basis.monomials.evaluate(table), flags, columns)

    def _values(self, rows: Encoded) -> Array:
        """Not by BLAS, whose last digit for a row would depend on the row's batch."""
        beta, (powers, n) = self._beta, rows.powers.shape
        # This adds term after term, unless it is given a single column.
        terms = rows.powers if n > 1 else rows.powers.repeat(2, 1)
        values: Array = np.einsum("i,ij->j", beta[:powers], terms)[:n]
        if rows.flags is not None:
            for flag, weight in zip(rows.flags, beta[powers:], strict=False):
                values += flag * weight
        for column in rows.columns:
            values += beta[column]
        return values

    def _locate(self, category: int, coded: Coded) -> Index:
        lookup, unseen = self._lookups[category], self.basis.size + 2 * category
        columns = [lookup.get(name, unseen) for name in coded.names]
        columns.append(lookup.get(GAP_LEVEL, unseen + 1))
        return np.array(columns).take(coded.codes)

    def _doubt_levels(self, result: Prediction, category: int, column: Index) -> None:
        basis, unseen = self.basis, self.basis.size + 2 * category
        group, feature = basis.groups[category], [basis.categories[category]]
        gap = self._lookups[category].get(GAP_LEVEL, unseen + 1)
        _report(result, "unseen", (column == unseen)[None], feature)
        _report(result, "gap", (column == gap)[None], feature)
        between = self.means[group] @ (self.beta[group] - self._beta[unseen]) ** 2
        result.guess_variance = result.guess_variance + between * (column >= unseen)

    def _infer(
        self, result: Prediction, x: Array, unknown: Mask, flags: Mask | None, columns: list[Index]
    ) -> None:
        """Fill the `unknown` cells of x by regression on the row's other features: the values
        that make the row least unusual, as measured by `precision`."""
        family, variance = self.basis.family, np.zeros(x.shape[1])
        for features, at in _patterns(unknown):
            known, gaps = x[:, at], None if flags is None else flags[:, at]
            others = gaps, [column[at] for column in columns]
            linear = Encoded(family.table(known, 1), gaps, [c + self._shift for c in others[1]])
            distance = linear.times(self._precision)
            inverse = np.linalg.pinv(self._precision[1 + features]) * family.scale[features]
            known[features] -= (distance @ inverse).T
            x[:, at] = known
            middle = self._values(self._encode(known, *others))
            # Push the guess one deviation either way along each axis of its uncertainty.
            for axis in np.linalg.qr(inverse, mode="r"):
                push = np.zeros((len(x), 1))
                push[features, 0] = axis
                up, down = (self._values(self._encode(known + d, *others)) for d in (push, -push))
                variance[at] += (up - down) ** 2 / 4 + (up + down - 2 * middle) ** 2 * 3 / 4
        result.guess_variance = result.guess_variance + variance

    def _averaged(self, matrix: Array) -> Array:
        """Add each category's average level twice over: for unseen levels, and for gaps."""
        shift = len(matrix) - self.basis.size
        averages = [
            self.means[g] @ matrix[g.start + shift : g.stop + shift] for g in self.basis.groups
        ]
        return np.concatenate([matrix, np.repeat(averages, 2, axis=0)]) if averages else matrix

    @property
    def _shift(self) -> int:
        """From a 0/1 column's place in the basis to its row of `precision`."""
        return len(self.precision) - self.basis.size

    @cached_property
    def _beta(self) -> Array:
        return self._averaged(self.beta)

    @cached_property
    def _spread(self) -> Array:
        return self._averaged(self.spread)

    @cached_property
    def _dependencies(self) -> Array:
        return self._averaged(self.dependencies)

    @cached_property
    def _precision(self) -> Array:
        return self._averaged(self.precision)

    @cached_property
    def _shares(self) -> Array:
        return self._averaged(shares(self.basis, self.beta, self.means))

    @cached_property
    def _lookups(self) -> list[dict[str, int]]:
        lookups = []
        for levels, group, pool in zip(
            self.basis.levels, self.basis.groups, self.pooled, strict=True
        ):
            lookup = {level: column for column, level in enumerate(levels, group.start)}
            if POOLED_LEVEL in lookup:
                lookup |= dict.fromkeys(pool, lookup[POOLED_LEVEL])
            lookups.append(lookup)
        return lookups

    @cached_property
    def _doubtful(self) -> list[int]:
        """For each category, the first column that may earn its row a note."""
        return [lookup.get(GAP_LEVEL, self.basis.size) for lookup in self._lookups]

    @cached_property
    def _bounds(self) -> tuple[Array, Array]:
        return self.basis.low[:, None], self.basis.high[:, None]

    @cached_property
    def _block_rows(self) -> tuple[int, int]:
        """For plain predictions, and for those that spell out every column."""
        dense = self.basis.shape.degree > 1 or self.dependents
        widths = (self.basis.size if dense else self.basis.powers, self.basis.size)
        return max(BLOCK_CELLS // widths[0], 256), max(BLOCK_CELLS // widths[1], 256)


def _report(result: Prediction, reason: Doubt, marks: Mask, features: Sequence[int]) -> None:
    for i in np.flatnonzero(marks.any(axis=1)).tolist():
        key, rows = (reason, features[i]), marks[i].nonzero()[0]
        result.doubts[key] = np.union1d(result.doubts[key], rows) if key in result.doubts else rows


def _patterns(unknown: Mask) -> Iterator[tuple[Index, Index]]:
    """Each set of features that some rows lack, with those rows."""
    rows = defaultdict(list)
    for row in np.flatnonzero(unknown.any(axis=0)).tolist():
        rows[unknown[:, row].tobytes()].append(row)
    return ((unknown[:, at[0]].nonzero()[0], np.array(at)) for at in rows.values())


def _join(parts: list[Prediction], step: int) -> Prediction:
    doubts = defaultdict(list)
    for block, part in enumerate(parts):
        for key, rows in part.doubts.items():
            doubts[key].append(rows + block * step)
        part.guess_variance = np.broadcast_to(part.guess_variance, len(part.values))
    arrays = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name, value in vars(parts[0]).items()
        if isinstance(value, np.ndarray)
    }
    return Prediction(doubts={key: np.concatenate(rows) for key, rows in doubts.items()}, **arrays)


@lru_cache
def _student(degrees_of_freedom: int, level: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, (1 + level) / 2))
