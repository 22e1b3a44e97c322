"""The triangular factor R of a matrix A: R'R = A'A."""

import numpy as np
from scipy.linalg import eigvalsh, lapack

from .arrays import Array

# Cholesky of the Gram matrix is the fast way, and loses about log10(variance inflation) digits.
# Past this, so that 12 are kept, the factor comes from Householder QR.
MAX_INFLATION = 1e4


def triangular(matrix: Array) -> Array:
    """Upper triangular, with no more rows than `matrix`. A zero column stays exactly zero."""
    rows, columns = matrix.shape
    if rows <= columns and not matrix[-1:, : rows - 1].any() and not np.tril(matrix, -1).any():
        return matrix
    if rows >= columns and (factor := _cholesky(matrix.T @ matrix)) is not None:
        return factor
    packed: Array = lapack.dgeqrt(min(32, rows, columns), matrix)[0]
    return np.triu(packed[:columns])


def _cholesky(gram: Array) -> Array | None:
    squares = gram.diagonal().copy()
    zero = (squares == 0).nonzero()[0]
    gram[zero, zero] = 1
    factor: Array
    factor, failed = lapack.dpotrf(gram.T, overwrite_a=True)
    if failed or not (row_squares(invert(factor)) * squares).max() < MAX_INFLATION:
        return None
    factor[zero, zero] = 0
    return factor


def invert(factor: Array) -> Array:
    inverse: Array = lapack.dtrtri(factor)[0] if factor.size else factor
    return inverse


def back_substitute(factor: Array, right: Array) -> Array:
    solution: Array = lapack.dtrtrs(factor, right)[0] if right.size else right
    return solution


def largest_eigenvalue(matrix: Array) -> float:
    """Of matrix' matrix."""
    last = matrix.shape[1] - 1
    return float(eigvalsh(matrix.T @ matrix, subset_by_index=(last, last))[0]) if last >= 0 else 0.0


def row_squares(matrix: Array) -> Array:
    squares: Array = np.einsum("ij,ij->i", matrix, matrix)
    return squares
