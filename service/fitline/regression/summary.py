"""What training keeps of a set of rows. Its size depends on the terms, and summaries merge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Index, row_squares
from ..terms.encoding import write_columns
from ..terms.factor import Factor
from ..terms.formula import entries
from ..terms.rows import Rows
from ..terms.term_list import TermList
from .gram import factor_of, gram_matrix
from .triangular import triangular

BLOCK_CELLS = 2**22  # bounds the memory that the columns of one block of rows take


@dataclass(frozen=True)
class Summary:
    """Let Z = [the terms' columns | target - origin], and W hold the rows' weights. `matrix` is a
    factor of Z'WZ, which keeps all the digits that least squares needs. If `is_gram` it is Z'WZ
    itself, which is far quicker to make and to merge, and loses twice as many digits.

    The terms have the range and levels of these rows alone, so an outlier in the hold-out costs
    the training part no digits.
    """

    terms: TermList
    matrix: Array
    origin: float
    rows: int
    log_weight: float
    least_weight: float
    is_gram: bool = False

    @cached_property
    def factor(self) -> Array:
        """Any F with F'F = Z'WZ."""
        return factor_of(self.matrix) if self.is_gram else self.matrix

    @cached_property
    def weight(self) -> float:
        """The rows' total weight."""
        if self.is_gram:
            return float(self.matrix[0, 0])
        return float(self.factor[:, 0] @ self.factor[:, 0])

    @cached_property
    def means(self) -> Array:
        """Of each column of Z."""
        return self.factor[:, 0] @ self.factor / self.weight

    @cached_property
    def variances(self) -> Array:
        """Of each column of Z."""
        return row_squares(self.factor.T - self.means[:, None] * self.factor[:, 0]) / self.weight

    @property
    def target_variance(self) -> float:
        return float(self.variances[-1])

    def mean_squares(self, weights: Array) -> Array:
        """Over the rows, of combinations of Z's columns, (columns, k)."""
        if self.is_gram:  # where rounding can take a perfect fit's error below zero
            return np.asarray((weights * (self.matrix @ weights)).sum(axis=0).clip(0) / self.weight)
        return row_squares((self.matrix @ weights).T) / self.weight

    def at_degree(self, degree: int) -> "Summary":
        """The same rows with the higher powers left out."""
        return self._with_only(self.terms.at_degree(degree))

    def linear(self) -> "Summary":
        """The same rows with only the features as they are."""
        return self._with_only(self.terms.linear())

    def _with_only(self, terms: TermList) -> "Summary":
        if terms.size == self.terms.size:
            return replace(self, terms=terms) if terms is not self.terms else self
        kept = np.ones(self.terms.size + 1, bool)
        kept[terms.polynomial.size : self.terms.polynomial.size] = False
        wanted = {term.key for term in terms.others}
        for term, columns in self.terms:
            kept[columns] = term.key in wanted
        factor = _compress(self.factor[:, kept], _groups(terms))
        return replace(self, terms=terms, matrix=factor, is_gram=False)


def merge(summaries: Sequence[Summary]) -> Summary:
    """The summary of all their rows together: each is rewritten in terms that cover them all."""
    first, *others = summaries
    if not others:
        return first
    terms = first.terms.merged([other.terms for other in others])
    rows = sum(summary.rows for summary in summaries)
    origin = first.origin + sum((each.origin - first.origin) * each.rows for each in others) / rows
    matrix = (_added if first.is_gram else _stacked)(summaries, terms, origin)
    log_weight = sum(summary.log_weight for summary in summaries)
    least_weight = min(summary.least_weight for summary in summaries)
    return Summary(terms, matrix, origin, rows, log_weight, least_weight, first.is_gram)


def _stacked(summaries: Sequence[Summary], terms: TermList, origin: float) -> Array:
    """Factors merge by being stacked and factored again."""
    stack = np.zeros((sum(len(each.matrix) for each in summaries), terms.size + 1), order="F")
    top = 0
    for summary in summaries:
        bottom = top + len(summary.matrix)
        _add_rewritten(summary.matrix, _change(summary, terms, origin), stack[top:bottom])
        top = bottom
    return _compress(stack, _groups(terms))


def _added(summaries: Sequence[Summary], terms: TermList, origin: float) -> Array:
    """Gram matrices merge by addition."""
    total = np.zeros((terms.size + 1, terms.size + 1))
    for summary in summaries:
        change = _change(summary, terms, origin)
        half = np.zeros((len(summary.matrix), len(total)))
        _add_rewritten(summary.matrix, change, half)
        _add_rewritten(half.T, change, total.T)
    return total


class _Change(NamedTuple):
    """From a summary's columns to others: those of each term, and the target's `shift`."""

    blocks: list[tuple[slice, slice, Array | None]]
    shift: float


def _change(summary: Summary, terms: TermList, origin: float) -> _Change:
    return _Change(list(terms.written_in(summary.terms)), summary.origin - origin)


def _add_rewritten(matrix: Array, change: _Change, out: Array) -> None:
    """Add `matrix`, in the other columns, to `out`."""
    for columns, own, block in change.blocks:
        out[:, columns] += matrix[:, own] if block is None else matrix[:, own] @ block
    out[:, -1] += matrix[:, -1] + change.shift * matrix[:, 0]


def summarise(rows: Rows, terms: TermList, gram: bool = False) -> Summary:
    """Of rows whose gaps are filled."""
    terms = terms.learned(rows)
    if gram:
        origin = _mean(rows.target)
        matrix = gram_matrix(terms, rows, rows.target - origin)
        return Summary(terms, matrix, origin, len(rows), *_weights(rows), True)
    widest = _widest_factor(terms)
    width = terms.size - (widest.size if widest else 0)
    step = max(BLOCK_CELLS // width, 2 * width)
    if len(rows) <= step:
        return _summarise(rows, terms)
    blocks = (rows[start : start + step] for start in range(0, len(rows), step))
    return merge([_summarise(block, terms.learned(block)) for block in blocks])


def _widest_factor(terms: TermList) -> Factor | None:
    factors = [term for term in terms.others if isinstance(term, Factor)]
    return max(factors, key=lambda factor: factor.size, default=None)


def _summarise(rows: Rows, terms: TermList) -> Summary:
    """The widest factor enters through its group means, never as 0/1 columns."""
    widest = _widest_factor(terms)
    dense = terms
    if widest:
        dense = replace(terms, others=tuple(term for term in terms.others if term is not widest))
    origin = _mean(rows.target)
    block = np.empty((dense.size + 1, len(rows)))
    block[: dense.polynomial.size] = dense.polynomial.columns(rows.numbers)
    block[dense.polynomial.size : -1] = 0
    for term, columns in dense:
        write_columns(term.formula(), rows, block[columns])
    block[-1] = rows.target - origin

    if widest:
        (entry,) = entries(widest.formula(), rows, averages=False)
        group_means = _take_group_means(block, entry.column, rows.weight, np.array(widest.weights))
    if rows.weight is not None:
        block *= np.sqrt(rows.weight)
    factor = _compress(block.T, _groups(dense))
    if widest:
        start = next(columns.start for term, columns in terms if term is widest)
        factor = _with_groups(factor, np.array(widest.weights), group_means, start)
    return Summary(terms, factor, origin, len(rows), *_weights(rows))


def _mean(values: Array) -> float:
    """Exact for a constant."""
    return float(values[0] + (values - values[0]).sum() / len(values))


def _weights(rows: Rows) -> tuple[float, float]:
    """The sum of their logarithms, and the least."""
    if rows.weight is None:
        return 0.0, 1.0
    return float(np.log(rows.weight).sum()), float(rows.weight.min())


def _take_group_means(block: Array, group: Index, weight: Array | None, totals: Array) -> Array:
    """Centre `block` within each group, and return the means, (groups, columns)."""
    means = np.empty((len(block), len(totals)))
    for column, values in enumerate(block):
        means[column] = np.bincount(group, values if weight is None else values * weight)
    means /= totals
    block -= means.take(group, axis=1)
    return means.T


def _with_groups(within: Array, totals: Array, means: Array, start: int) -> Array:
    """Sums of squares split into within and between groups, and a group is one weighted row. The
    groups' own columns are put in at `start`."""
    root = np.sqrt(totals)
    dense = np.vstack([within, root[:, None] * means])
    indicators = np.vstack([np.zeros((len(within), len(root))), np.diag(root)])
    return np.hstack([dense[:, :start], indicators, dense[:, start:]])


def _groups(terms: TermList) -> list[slice]:
    """The sets of columns that add up to the constant."""
    return [columns for term, columns in terms if term.sums_to_one]


def _compress(matrix: Array, groups: Sequence[slice]) -> Array:
    """A factor with no more rows than columns."""
    if len(matrix) <= matrix.shape[1]:
        return matrix
    if not groups:
        return triangular(matrix)
    # A group's dependency would rule out the fast way: leave its largest column out, and get it
    # back by subtraction.
    implied = [group.start + int(row_squares(matrix[:, group].T).argmax()) for group in groups]
    kept = np.delete(np.arange(matrix.shape[1]), implied)
    part = triangular(matrix.T[kept].T)
    factor = np.zeros((len(part), matrix.shape[1]), order="F")
    factor[:, kept] = part
    for column, group in zip(implied, groups, strict=True):
        factor[:, column] = factor[:, 0] - factor[:, group].sum(axis=1)
    return factor
