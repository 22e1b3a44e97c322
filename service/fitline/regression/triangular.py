"""The triangular factor R of a matrix A: R'R = A'A."""

import numpy as np
import scipy  # its solvers load at first use, which a serving process never comes to

from ..arrays import Array, row_squares

# Cholesky of the Gram matrix is the fast way, and loses about log10(variance inflation) digits.
# Past this, so that 12 are kept, the factor comes from Householder QR.
MAX_INFLATION = 1e4
TALL, LARGE = 10, 50_000  # rows for each column, and cells, from which QR is worth avoiding
SHIFT = 1e-14  # on the diagonal, so that Cholesky gets past a column that is exactly explained
UNEXPLAINED = 0.01  # a column with less than this share of its own is replaced by its residual
QR_BLOCK = 32  # LAPACK's usual block size


def triangular(matrix: Array) -> Array:
    """Upper triangular, with no more rows than `matrix`. A zero column stays exactly zero."""
    rows, columns = matrix.shape
    if rows <= columns and _is_upper(matrix):
        return matrix
    if rows >= columns:
        gram = matrix.T @ matrix
        factor = _cholesky(gram)
        if factor is None and rows >= TALL * columns and matrix.size >= LARGE:
            factor = _cholesky_of_residuals(matrix, gram)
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
    squares, nonsingular = gram.diagonal(), gram.copy()
    zero = (squares == 0).nonzero()[0]
    nonsingular[zero, zero] = 1
    factor: Array
    factor, failed = scipy.linalg.lapack.dpotrf(nonsingular.T, overwrite_a=True)
    if failed:
        return None
    inflation = row_squares(invert(factor)) * squares
    if not inflation.max() < MAX_INFLATION:
        return None
    factor[zero, zero] = 0
    return factor


def _cholesky_of_residuals(matrix: Array, gram: Array) -> Array | None:
    """Columns that earlier ones nearly explain, such as a target that is fitted well, are replaced
    by their residuals, which Cholesky can factor. On many rows this is quicker than QR."""
    squares = np.where(gram.diagonal() > 0, gram.diagonal(), 1)
    rough, failed = scipy.linalg.lapack.dpotrf(gram + np.diag(SHIFT * squares))
    if failed:
        return None
    explained = rough.diagonal() ** 2 < UNEXPLAINED * gram.diagonal()
    to_residuals = np.eye(len(gram))
    to_residuals[:, explained] = (invert(rough) * rough.diagonal())[:, explained]
    back, sizes = invert(to_residuals), np.sqrt(squares)
    growth = sizes @ abs(to_residuals) @ abs(back) / sizes  # of the rounding errors
    if not growth.max() < MAX_INFLATION:
        return None
    residuals = to_residuals[:, explained].T @ matrix.T
    gram = gram.copy()
    gram[explained] = residuals @ matrix
    gram[:, explained] = gram[explained].T
    gram[np.ix_(explained, explained)] = residuals @ residuals.T
    factor = _cholesky(gram)
    return None if factor is None else factor @ back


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
