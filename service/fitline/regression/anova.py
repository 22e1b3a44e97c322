"""A model as main effects and pairs: its functional ANOVA.

Each term is averaged over all but one or two of its features, as if they were independent. So a
feature's main effect includes what its products add on average, and a pair has only what is left.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..terms.calendar import Calendar
from ..terms.encoding import write_columns
from ..terms.factor import POOLED_LEVEL, Factor
from ..terms.gap import Gap
from ..terms.linear import Linear
from ..terms.protocol import Term
from ..terms.rows import Rows
from .contributions import centring
from .summary import Summary


class Variable(NamedTuple):
    """What an effect is drawn along: a feature, or a `view` of it such as its weekday."""

    feature: str
    view: str = ""


@dataclass(frozen=True)
class Margin:
    """The columns of one variable within a term. `at` gives them, (values, columns), for some of
    its values. `factor` stands in for them, centred, on training rows of total weight 1."""

    term: Term | None
    at: Callable[[Any], Array]
    means: Array
    factor: Array

    def centred_at(self, values: Any) -> Array:
        return self.at(values) - self.means


class Component(NamedTuple):
    """`weights` has a dimension for each margin, and a last one for several sets of them."""

    margins: tuple[Margin, ...]
    weights: Array


def decompose(
    summary: Summary, beta: Array, order: int
) -> dict[tuple[Variable, ...], list[Component]]:
    """The effects of `order` variables, 1 or 2. `beta` is (columns, sets of coefficients)."""
    effects = defaultdict(list)
    for variables, component in _polynomial_components(summary, beta, order):
        effects[variables].append(component)
    for term, columns in summary.terms:
        if len({_variable(part) for part in term.parts}) < len(term.parts):
            # A product such as x*log(x) is one more curve in x, and no pair.
            if order == 1:
                at = partial(_columns_at, term)
                margin = _centred(term, at, summary, summary.factor[:, columns])
                effects[(_variable(term),)].append(Component((margin,), beta[columns]))
            continue
        grid = beta[columns].reshape(*(part.size for part in term.parts), -1)
        if len(term.parts) < order or not grid.any():
            continue
        margins = [_margin(summary, term, columns, place) for place in range(len(term.parts))]
        ranks = [_rank(summary, part) for part in term.parts]
        by_variable = sorted(range(len(ranks)), key=ranks.__getitem__)
        for kept in combinations(by_variable, order):
            others = [place for place in by_variable if place not in kept]
            weights = grid.transpose(*others, *kept, len(margins))
            for place in others:
                weights = np.tensordot(margins[place].means, weights, 1)
            variables = tuple(_variable(term.parts[place]) for place in kept)
            effects[variables].append(Component(tuple(margins[p] for p in kept), weights))
    return effects


def variance(components: list[Component]) -> float:
    """Of an effect over the training rows, for the first set of coefficients."""
    if len(components[0].margins) == 1:
        values = sum(each.margins[0].factor @ each.weights[:, 0] for each in components)
        return float(np.sum(np.square(values)))
    total = 0.0
    for (a, b), ours in components:
        for (c, d), theirs in components:
            spread = (a.factor.T @ c.factor) @ theirs[..., 0] @ (d.factor.T @ b.factor)
            total += np.vdot(ours[..., 0], spread)
    return max(total, 0.0)


def _variable(part: Term) -> Variable:
    (feature,) = part.features
    if isinstance(part, Calendar):
        return Variable(feature, part.part)
    return Variable(feature, "missing" if isinstance(part, Gap) else "")


def _rank(summary: Summary, part: Term) -> tuple[int, str]:
    feature, view = _variable(part)
    return summary.terms.features.index(feature), view


def _polynomial_components(
    summary: Summary, beta: Array, order: int
) -> Iterator[tuple[tuple[Variable, ...], Component]]:
    polynomial = summary.terms.polynomial
    to_centred, _ = centring(polynomial, summary.means)
    centred = to_centred @ beta[: polynomial.size]
    grids: dict[tuple[int, ...], Array] = {}
    for column, monomial in enumerate(polynomial.monomials.listed):
        if len(monomial) == order and centred[column].any():
            features, powers = zip(*monomial, strict=True)
            shape = (*[polynomial.degree] * order, beta.shape[1])
            grid = grids.setdefault(features, np.zeros(shape))
            grid[tuple(power - 1 for power in powers)] = centred[column]
    margins = {j: _powers(summary, j) for j in set().union(*grids)}
    for features, grid in grids.items():
        variables = tuple(Variable(polynomial.features[j]) for j in features)
        yield variables, Component(tuple(margins[j] for j in features), grid)


def _powers(summary: Summary, j: int) -> Margin:
    polynomial = summary.terms.polynomial
    center, scale = polynomial.family.center[j], polynomial.family.scale[j]
    columns = [polynomial.monomials.positions[((j, k + 1),)] for k in range(polynomial.degree)]

    def at(x: Array) -> Array:
        table: Array = np.polynomial.chebyshev.chebvander((x - center) / scale, polynomial.degree)
        return table[:, 1:]

    return _centred(None, at, summary, summary.factor[:, columns])


def _margin(summary: Summary, term: Term, columns: slice, place: int) -> Margin:
    part, factor = term.parts[place], summary.factor
    at = partial(_columns_at, part)
    if type(part) is Linear:
        polynomial = summary.terms.polynomial
        j = polynomial.features.index(part.feature)
        center, scale = polynomial.family.center[j], polynomial.family.scale[j]
        return _centred(part, at, summary, center * factor[:, :1] + scale * factor[:, [1 + j]])
    others = [p for p in range(len(term.parts)) if p != place]
    if not all(term.parts[p].sums_to_one for p in others):
        for own, own_columns in summary.terms:
            if (own.key, own.size) == (part.key, part.size):
                return _centred(part, at, summary, factor[:, own_columns])
    grid = factor[:, columns].reshape(-1, *(each.size for each in term.parts))
    margin = _centred(part, at, summary, grid.sum(axis=tuple(1 + p for p in others)))
    # Beside a was-missing term, the sum is of the rows that have the gap.
    total = margin.means.sum() if part.sums_to_one else 1.0
    return Margin(part, at, margin.means / (total or 1), margin.factor)


def _centred(
    term: Term | None, at: Callable[[Any], Array], summary: Summary, factor: Array
) -> Margin:
    ones = summary.factor[:, 0]
    means = ones @ factor / summary.weight
    return Margin(term, at, means, (factor - np.outer(ones, means)) / summary.weight**0.5)


def _columns_at(part: Term, values: Any) -> Array:
    """A factor's values are levels, a was-missing term's 0 and 1, and any other's numbers."""
    if isinstance(part, Factor):
        pool = part.levels.index(POOLED_LEVEL) if POOLED_LEVEL in part.levels else part.size
        places = {level: column for column, level in enumerate(part.levels)}
        with_average = np.vstack([np.eye(part.size), part.shares])
        return with_average[[places.get(level, pool) for level in values]]
    if isinstance(part, Gap):
        return np.array(values, float)[:, None]
    columns = np.zeros((part.size, len(values)))
    write_columns(part.formula(), Rows({part.features[0]: 0}, values[None], {}), columns)
    return columns.T
