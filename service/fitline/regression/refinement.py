"""Iterative refinement: the digits that converting to the data's units cancels, won back.

The residuals and the gradient are computed in double-double arithmetic, where a number is an
unevaluated sum (high, low) of two float64 values and carries about 32 digits.
"""

from typing import TypeAlias

import numpy as np

from ..arrays import Array
from ..terms.encoding import design_matrix
from ..terms.rows import Rows
from ..terms.term_list import TermList
from .least_squares import Solution

Pair: TypeAlias = tuple[Array, Array]

MAX_CELLS = 300_000  # rows x terms; refinement takes some 30 ns for each
# A correction this large, against the fit, means that float64 cannot hold the fit in the data's
# units at all, and the correction's own error would be the larger one.
MAX_CORRECTION = 1e-6


def refine(solution: Solution, raw: Array, rows: Rows) -> Array:
    """One step from the coefficients `raw`, given the rows that were summarised."""
    design, summary = solution.design, solution.design.summary
    high, low = _columns(summary.terms, rows)
    fitted = _sum(_multiply((high, low), (raw[:, None], np.zeros(1))), axis=0)
    residual, error = _two_sum(rows.target, -fitted[0])
    residuals = _two_sum(residual, error - fitted[1])
    if rows.weight is not None:
        residuals = _multiply(residuals, (rows.weight, np.zeros(1)))
    gradient = _sum(_multiply((high, low), residuals), axis=1)[0] * (summary.rows / summary.weight)
    inverse = design.in_units(solution.inverse)
    step = gradient @ inverse
    small = np.linalg.norm(step) <= MAX_CORRECTION * np.linalg.norm(design.target)
    return raw + inverse @ step if small else raw


def _columns(terms: TermList, rows: Rows) -> Pair:
    """The design matrix, (columns, n), with the polynomial as plain powers."""
    polynomial = terms.polynomial
    by_degree = [(np.ones((1, len(rows))), np.zeros((1, len(rows))))]
    if polynomial.degree:
        by_degree.append((rows.numbers, np.zeros_like(rows.numbers)))
    while len(by_degree) <= polynomial.degree:
        by_degree.append(_multiply(by_degree[-1], by_degree[1]))
    high, low = (np.concatenate(part) for part in zip(*by_degree, strict=True))
    first, *others = polynomial.monomials.table_rows
    powers = high[first], low[first]
    for factor in others:
        powers = _multiply(powers, (high[factor], low[factor]))
    if not terms.others:
        return powers
    rest = design_matrix(terms, rows)[polynomial.size :]
    return np.concatenate([powers[0], rest]), np.concatenate([powers[1], np.zeros_like(rest)])


def _two_sum(a: Array, b: Array) -> Pair:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def _halves(a: Array) -> Pair:
    """Veltkamp's split into two 26-bit numbers, whose products are exact."""
    scaled = (2**27 + 1) * a
    high = scaled - (scaled - a)
    return high, a - high


def _multiply(a: Pair, b: Pair) -> Pair:
    (a1, a2), (b1, b2), product = _halves(a[0]), _halves(b[0]), a[0] * b[0]
    error = ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2
    return product, error + (a[0] * b[1] + a[1] * b[0])


def _sum(a: Pair, axis: int) -> Pair:
    """Adding and removing a large power of two rounds the terms to a grid on which they add
    exactly; what is left over is small enough to add plainly."""
    bound = abs(a[0]).sum(axis, keepdims=True)
    grid = np.ldexp(4.0, np.frexp(bound)[1])
    coarse = (a[0] + grid) - grid
    return _two_sum(coarse.sum(axis), ((a[0] - coarse) + a[1]).sum(axis))
