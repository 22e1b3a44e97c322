"""The kinds of array that the mathematics works on."""

from typing import TypeAlias

import numpy as np
import scipy
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Index: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

# Values that differ by less than this share of their size, as 0.1 + 0.2 and 0.3 do, are the same.
DATA_ROUNDING = 4 * float(np.finfo(float).eps)
# Below this many columns, building a sparse matrix costs more than multiplying by a dense one.
DENSE_COLUMNS = 128


def from_entries(values: Array, rows: Index, columns: Index, shape: tuple[int, int]) -> Array:
    """A matrix that is zero elsewhere. A large one is sparse, so only multiply by it."""
    if max(shape) > DENSE_COLUMNS:
        matrix: Array = scipy.sparse.csc_array((values, (rows, columns)), shape)
        return matrix
    matrix = np.zeros(shape)
    matrix[rows, columns] = values
    return matrix


def row_squares(matrix: Array) -> Array:
    """Each row's sum of squares."""
    squares: Array = np.einsum("ij,ij->i", matrix, matrix)
    return squares
