"""What training keeps of a set of rows. Its size depends on the terms, and summaries merge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .arrays import Array, Index, Rows
from .basis import Basis, Shape, level_order
from .factor import row_squares, triangular
from .polynomials import count_monomials

BLOCK_CELLS = 2**22  # bounds the memory that the terms of one block of rows take


@dataclass(frozen=True)
class Summary:
    """`factor` is any F with F'F = Z'WZ, where Z = [the basis's columns | target - origin] and W
    holds the rows' weights. Each summary has the range and levels of its own rows alone, so an
    outlier in the hold-out costs the training part no digits."""

    basis: Basis
    factor: Array
    origin: float
    rows: int
    log_weight: float
    least_weight: float

    @cached_property
    def weight(self) -> float:
        return float(self.factor[:, 0] @ self.factor[:, 0])

    @cached_property
    def means(self) -> Array:
        """Of each column of Z."""
        return self.factor[:, 0] @ self.factor / self.weight

    @cached_property
    def variances(self) -> Array:
        return row_squares(self.factor.T - self.means[:, None] * self.factor[:, 0]) / self.weight

    def at_degree(self, degree: int) -> "Summary":
        """The same rows with the higher terms left out."""
        if degree == self.basis.shape.degree:
            return self
        basis = self.basis.at_degree(degree)
        factor = np.delete(self.factor, slice(basis.powers, self.basis.powers), axis=1)
        return replace(self, basis=basis, factor=_compress(factor, basis.groups))

    def write(self, basis: Basis, origin: float, out: Array) -> None:
        """Fill `out`, all zeros, with the factor of these rows in a basis that covers ours."""
        ours, factor = self.basis, self.factor
        change = basis.monomials.change(basis.family, ours.span)
        out[:, : basis.powers] = factor[:, : basis.powers] @ change
        if ours.indicators:
            out[:, [basis.indicators[key] for key in ours.indicators]] = factor[:, ours.powers : -1]
        out[:, -1] = factor[:, -1] + (self.origin - origin) * factor[:, 0]


def merge(summaries: Sequence[Summary]) -> Summary:
    """The summary of all their rows together."""
    if len(summaries) == 1:
        return summaries[0]
    basis = Basis.covering([summary.basis for summary in summaries])
    rows = sum(summary.rows for summary in summaries)
    origin = summaries[0].origin
    origin += sum((summary.origin - origin) * summary.rows for summary in summaries) / rows
    stack = np.zeros((sum(len(s.factor) for s in summaries), basis.size + 1), order="F")
    top = 0
    for summary in summaries:
        summary.write(basis, origin, stack[top : (top := top + len(summary.factor))])
    log_weight = sum(summary.log_weight for summary in summaries)
    least_weight = min(summary.least_weight for summary in summaries)
    return Summary(basis, _compress(stack, basis.groups), origin, rows, log_weight, least_weight)


def summarise(rows: Rows, shape: Shape, fills: Array) -> Summary:
    """Gaps are set to `fills`."""
    width = count_monomials(len(fills), shape.degree, shape.interactions)
    width += sum(sorted(len(set(levels)) for levels in rows.levels)[:-1])
    step = max(BLOCK_CELLS // width, 2 * width)
    return merge([_summarise(rows[i : i + step], shape, fills) for i in range(0, len(rows), step)])


def _summarise(rows: Rows, shape: Shape, fills: Array) -> Summary:
    basis, numbers, flags, codes = _observe(rows, shape, fills)
    origin = float(rows.target[0] + (rows.target - rows.target[0]).sum() / len(rows))
    # The widest category enters through its group means, never as 0/1 columns.
    widest = max(range(len(codes)), key=lambda c: len(basis.levels[c]), default=None)
    parts = [basis.monomials.evaluate(basis.family.table(numbers, shape.degree)), flags]
    groups: list[slice] = []
    for c, levels in enumerate(basis.levels):
        if c != widest:
            start = sum(map(len, parts))
            groups.append(slice(start, start + len(levels)))
            parts.append(codes[c] == np.arange(len(levels))[:, None])
    block = np.concatenate([*parts, [rows.target - origin]])
    means = None if widest is None else _take_group_means(block, codes[widest], rows.weight)
    if rows.weight is not None:
        block *= np.sqrt(rows.weight)
    factor = _compress(block.T, groups)
    if widest is not None and means is not None:
        factor = _with_groups(factor, *means, basis.groups[widest].start)
    weight = np.ones(1) if rows.weight is None else rows.weight
    return Summary(basis, factor, origin, len(rows), np.log(weight).sum(), weight.min())


def _observe(rows: Rows, shape: Shape, fills: Array) -> tuple[Basis, Array, Array, list[Index]]:
    """The rows' own basis, their filled numbers, was-missing flags, and codes into its levels."""
    numbers = rows.numbers
    low = numbers.min(axis=1)
    gaps = np.isnan(low).nonzero()[0]
    flags = np.isnan(numbers[gaps])
    if len(gaps):
        numbers = numbers.copy()
        numbers[gaps] = np.where(flags, fills[gaps, None], numbers[gaps])
        low = numbers.min(axis=1)
    levels, codes = [], []
    for given, names in zip(rows.codes, rows.levels, strict=True):
        seen = sorted({names[code] for code in np.bincount(given).nonzero()[0]}, key=level_order)
        position = {level: code for code, level in enumerate(seen)}
        levels.append(tuple(seen))
        codes.append(np.array([position.get(name, 0) for name in names])[given])
    basis = Basis(shape, low, numbers.max(axis=1), tuple(gaps.tolist()), tuple(levels))
    return basis, numbers, flags, codes


def _take_group_means(block: Array, codes: Index, weight: Array | None) -> tuple[Array, Array]:
    """Centre `block` within each group; returns the groups' weights and means."""
    totals = np.bincount(codes, weight).astype(float)
    means: Array = np.array(
        [np.bincount(codes, z if weight is None else z * weight) for z in block]
    )
    means /= totals
    block -= means.take(codes, axis=1)
    return totals, means.T


def _with_groups(within: Array, totals: Array, means: Array, at: int) -> Array:
    """Sums of squares split into within and between groups; a group is one weighted row."""
    root = np.sqrt(totals)
    dense = np.vstack([within, root[:, None] * means])
    indicators = np.vstack([np.zeros((len(within), len(root))), np.diag(root)])
    return np.hstack([dense[:, :at], indicators, dense[:, at:]])


def _compress(matrix: Array, groups: Sequence[slice]) -> Array:
    """A factor with no more rows than columns."""
    if len(matrix) <= matrix.shape[1]:
        return matrix
    if not groups:
        return triangular(matrix)
    # A category's columns add up to the constant, which would rule out the fast way: leave its
    # largest column out, and get it back by subtraction.
    implied = [g.start + int(row_squares(matrix[:, g].T).argmax()) for g in groups]
    kept = np.delete(np.arange(matrix.shape[1]), implied)
    part = triangular(matrix.T[kept].T)
    factor = np.zeros((len(part), matrix.shape[1]), order="F")
    factor[:, kept] = part
    for column, group in zip(implied, groups, strict=True):
        factor[:, column] = factor[:, 0] - factor[:, group].sum(axis=1)
    return factor
