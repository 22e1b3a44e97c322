"""The triangular factor R of a matrix A: R'R = A'A."""

import numpy as np
import scipy  # its solvers load at first use, which a serving process never comes to

from ..arrays import Array, row_squares

# Cholesky of the Gram matrix is the fast way, and loses about log10(variance inflation) digits.
# Past this, so that 12 are kept, the factor comes from Householder QR.
MAX_INFLATION = 1e4
QR_BLOCK = 32  # LAPACK's usual block size


def triangular(matrix: Array) -> Array:
    """Upper triangular, with no more rows than `matrix`. A zero column stays exactly zero."""
    rows, columns = matrix.shape
    if rows <= columns and _is_upper(matrix):
        return matrix
    if rows >= columns:
        factor = _cholesky(matrix.T @ matrix)
        if factor is not None:
            return factor
    packed: Array = scipy.linalg.lapack.dgeqrt(min(QR_BLOCK, rows, columns), matrix)[0]
    return np.triu(packed[:columns])


def _is_upper(matrix: Array) -> bool:
    """The last row alone nearly always says no, at a fraction of the cost."""
    last_row = matrix[-1:, : len(matrix) - 1]
    return not last_row.any() and not np.tril(matrix, -1).any()


def _cholesky(gram: Array) -> Array | None:
    """None where it would lose too many digits."""
    squares = gram.diagonal().copy()
    zero = (squares == 0).nonzero()[0]
    gram[zero, zero] = 1
    factor: Array
    factor, failed = scipy.linalg.lapack.dpotrf(gram.T, overwrite_a=True)
    if failed:
        return None
    inflation = row_squares(invert(factor)) * squares
    if not inflation.max() < MAX_INFLATION:
        return None
    factor[zero, zero] = 0
    return factor


def invert(factor: Array) -> Array:
    inverse: Array = scipy.linalg.lapack.dtrtri(factor)[0] if factor.size else factor
    return inverse


def back_substitute(factor: Array, right: Array) -> Array:
    solution: Array = scipy.linalg.lapack.dtrtrs(factor, right)[0] if right.size else right
    return solution


def largest_eigenvalue(matrix: Array) -> float:
    """Of matrix' matrix."""
    if not matrix.shape[1]:
        return 0.0
    last = matrix.shape[1] - 1
    return float(scipy.linalg.eigvalsh(matrix.T @ matrix, subset_by_index=(last, last))[0])
