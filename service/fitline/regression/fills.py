"""The fixed fill that training gives a gap: its regression on the row's other features.

A constant fill would leave a correlated feature to stand in for the missing one, and so give it an
effect that it does not have.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array, Index
from ..terms.category import Category
from ..terms.encoding import design_matrix
from ..terms.factor import GAP_LEVEL, POOLED_LEVEL
from ..terms.formula import Formula, Levels
from ..terms.linear import Linear
from ..terms.polynomial import Polynomial
from ..terms.rows import Rows
from ..terms.term_list import TermList
from .summary import Summary
from .transform import limited

CANDIDATES = 60  # the columns most correlated with a feature, among which its predictors are chosen
MAX_PREDICTORS = 20  # so that a fill stays short in SQL
ROWS_PER_PREDICTOR = 10
WORTHWHILE = 2.0  # the least F statistic of a predictor, as under AIC
INDEPENDENT = 1e-8  # the least share of a predictor's variance that the others must leave
ROUNDING = 1e-13  # of a variance, in columns of size 1
MAX_LEVELS = 30  # of a category, as candidates
MAX_CELLS = 2**23  # of the candidates' matrix


@dataclass(frozen=True)
class Fill:
    """`constant`, plus each of the `slopes` times its number, plus the `effects` of the row's
    levels, as (category, level, effect). It is kept between `low` and `high`."""

    feature: str
    constant: float
    slopes: tuple[tuple[str, float], ...] = ()
    effects: tuple[tuple[str, str, float], ...] = ()
    low: float = -np.inf
    high: float = np.inf

    def summands(self) -> list[tuple[Formula, Array]]:
        """Each as a formula and its grid of weights."""
        summands = [(Linear(name).formula(), np.array([slope])) for name, slope in self.slopes]
        return summands + [((axis,), effects) for axis, effects in self._effects_by_category()]

    def _effects_by_category(self) -> Iterator[tuple[Levels, Array]]:
        for name in dict.fromkeys(category for category, _, _ in self.effects):
            effects = {level: effect for c, level, effect in self.effects if c == name}
            columns = {level: column for column, level in enumerate(effects)}
            other = len(effects)
            axis = Levels(np.zeros(other), name, columns, columns.pop(GAP_LEVEL, other), other)
            yield axis, np.array([*effects.values(), 0.0])

    def limited(self, value: Any) -> Any:
        """For arrays, and for an export's symbols."""
        return limited(value, self.low, self.high)

    def values(self, rows: Rows, at: Index) -> Array:
        total = np.full(len(at), self.constant)
        for name, slope in self.slopes:
            total += slope * rows.number(name).take(at)
        for axis, effects in self._effects_by_category():
            total += effects.take(rows.level(axis).take(at))
        return np.asarray(self.limited(total))


@dataclass(frozen=True)
class Fills:
    """There is one of the `regressions` for each feature that has had a gap. Gaps in the features
    that it reads count as their `means`."""

    means: Array
    regressions: tuple[Fill, ...] = ()

    @cached_property
    def by_feature(self) -> dict[str, Fill]:
        return {fill.feature: fill for fill in self.regressions}

    def apply(self, rows: Rows) -> Rows:
        missing = np.isnan(rows.numbers)
        gaps = {j: missing[j].nonzero()[0] for j in np.flatnonzero(missing.any(axis=1)).tolist()}
        if not gaps:
            return rows
        filled = replace(rows, numbers=rows.numbers.copy(), missing=missing)
        for j, at in gaps.items():
            filled.numbers[j].put(at, self.means[j])
        values = {}
        for fill in self.regressions:
            j = rows.numeric[fill.feature]
            if j in gaps:
                values[j] = fill.values(filled, gaps[j])
        for j, regressed in values.items():
            filled.numbers[j].put(gaps[j], regressed)
        return filled


def learn_fills(
    means: Array, features: Sequence[str], training: Rows, positive: Sequence[str]
) -> Fills:
    """For these `features`, from the training rows that have them. The fills of the `positive`
    ones stay above zero."""
    terms = _candidate_terms(training)
    step = len(training) * terms.size // MAX_CELLS + 1
    rows = Fills(means).apply(training[::step])
    terms = terms.learned(rows)
    matrix = design_matrix(terms, rows)
    missing = np.zeros(rows.numbers.shape, bool) if rows.missing is None else rows.missing
    places = [rows.numeric[feature] for feature in features]
    center = matrix.mean(axis=1)
    centred = matrix - center[:, None]
    gram = centred @ centred.T
    correlations = abs(gram[1 + np.array(places)]) / _nonzero(gram.diagonal()) ** 0.5
    absent_too = missing[places].astype(np.float32) @ missing.T.astype(np.float32)
    fills = []
    for j, strength, together in zip(places, correlations, absent_too, strict=True):
        present = len(rows) - int(np.count_nonzero(missing[j]))
        fill = Fill(terms.polynomial.features[j], float(means[j]))
        if present >= 2 * ROWS_PER_PREDICTOR:
            # A feature that is mostly missing when this one is cannot help to fill it.
            strength[1 + np.flatnonzero(together > together[j] / 2)] = 0
            columns = _strongest(terms, strength, 1 + j)
            # All rows' sums of products, less those of the rows with the gap.
            absent = centred[columns[:, None], np.flatnonzero(missing[j])]
            shift = -absent.sum(axis=1) / present
            own = (
                gram[np.ix_(columns, columns)]
                - absent @ absent.T
                - present * np.outer(shift, shift)
            )
            fill = _fit(terms, columns, own, center[columns] + shift, present, positive) or fill
        fills.append(fill)
    return Fills(means, tuple(fills))


def with_more_fills(
    fills: Fills, features: Sequence[str], linear: Summary, positive: Sequence[str]
) -> Fills:
    """For features whose first gaps come in an update, from a summary of the earlier rows."""
    means = linear.means[:-1]
    centred = linear.factor[:, :-1].T - means[:, None] * linear.factor[:, 0]
    gram, added = centred @ centred.T, []
    for feature in features:
        column = 1 + linear.terms.polynomial.features.index(feature)
        strength = abs(gram[column]) / _nonzero(gram.diagonal()) ** 0.5
        columns = _strongest(linear.terms, strength, column)
        own = gram[np.ix_(columns, columns)]
        fill = _fit(linear.terms, columns, own, means[columns], linear.rows, positive)
        added.append(fill or Fill(feature, float(fills.means[column - 1])))
    return replace(fills, regressions=(*fills.regressions, *added))


def _candidate_terms(rows: Rows) -> TermList:
    categories = []
    for name in rows.labels:
        commonest = Category(name).learned(rows).commonest_levels()[:MAX_LEVELS]
        categories.append(Category(name, kept=tuple(commonest)).learned(rows))
    numeric = tuple(rows.numeric)
    return TermList((*numeric, *rows.labels), Polynomial(numeric), tuple(categories))


def _levels_by_column(terms: TermList) -> dict[int, tuple[str, str]]:
    levels = {}
    for term, columns in terms:
        if isinstance(term, Category):
            for column, level in enumerate(term.levels, columns.start):
                if level != POOLED_LEVEL:
                    levels[column] = term.feature, level
    return levels


def _strongest(terms: TermList, strength: Array, own: int) -> Index:
    """The feature's `own` column, and then the numbers and levels that may predict it."""
    usable = np.array([*range(1, terms.polynomial.size), *_levels_by_column(terms)])
    usable = usable[(usable != own) & (strength[usable] > 0)]
    return np.append(own, usable[np.argsort(-strength[usable], kind="stable")[:CANDIDATES]])


def _fit(
    terms: TermList, columns: Index, gram: Array, means: Array, rows: int, positive: Sequence[str]
) -> Fill | None:
    """Of the first of the `columns` on the others, from their centred `gram` matrix. None if they
    tell nothing of it."""
    chosen = _forward_selection(gram, rows)
    if not chosen:
        return None
    weights = np.linalg.solve(gram[np.ix_(chosen, chosen)], gram[chosen, 0])
    polynomial, levels, j = terms.polynomial, _levels_by_column(terms), columns[0] - 1
    center, scale = polynomial.family.center, polynomial.family.scale
    constant = center[j] + scale[j] * (means[0] - weights @ means[chosen])
    slopes, effects = [], []
    for column, weight in zip(columns[chosen], scale[j] * weights, strict=True):
        if column in levels:
            effects.append((*levels[column], float(weight)))
        else:
            slope = float(weight / scale[column - 1])
            slopes.append((polynomial.features[column - 1], slope))
            constant -= slope * center[column - 1]
    fill = Fill(polynomial.features[j], float(constant), tuple(slopes), tuple(effects))
    # Every column lies between -1 and 1, and so must the feature's. Limits make SQL four times as
    # long, so they are set only where a row within the training ranges could need them, or where
    # any other row could take a logarithm's feature to zero.
    stays_in_range = abs(means[0] - weights @ means[chosen]) + abs(weights).sum() <= 1
    if stays_in_range and fill.feature not in positive:
        return fill
    return replace(fill, low=float(polynomial.low[j]), high=float(polynomial.high[j]))


def _forward_selection(gram: Array, rows: int) -> list[int]:
    """The columns that predict column 0, added one at a time while each is worth its place."""
    left, chosen = gram.copy(), list[int]()
    while len(chosen) < min(MAX_PREDICTORS, rows // ROWS_PER_PREDICTOR - 1):
        independent = left.diagonal() > INDEPENDENT * gram.diagonal() + ROUNDING * rows
        gains = np.where(independent, left[0] ** 2 / _nonzero(left.diagonal()), 0)
        gains[0] = 0
        best = int(gains.argmax())
        noise = (left[0, 0] - gains[best]) / (rows - len(chosen) - 2)
        if not independent[0] or gains[best] <= max(WORTHWHILE * noise, 0):
            break
        chosen.append(best)
        left -= np.outer(left[best], left[best] / left[best, best])
    return chosen


def _nonzero(values: Array) -> Array:
    return np.where(values > 0, values, 1)
