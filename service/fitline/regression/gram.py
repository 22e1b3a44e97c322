"""The Gram matrix Z'WZ of many columns, most of which are zero in any one row."""

import numpy as np
import scipy

from ..arrays import Array, Index
from ..terms.formula import entries
from ..terms.rows import Rows
from ..terms.term_list import TermList

BLOCK_CELLS = 2**19  # of the dense block, so that it stays in the processor's cache
MIN_BLOCK_ROWS = 1024  # with fewer, adding up the blocks' matrices costs more than making them
SPARSE_RATIO = 32  # from this many columns for each entry, a sparse product beats a dense one


def gram_matrix(terms: TermList, rows: Rows, target: Array) -> Array:
    """Z is [the terms' columns | target], for terms that have learned these rows."""
    dense, sparse = _Columns(len(rows)), _Columns(len(rows))
    full = np.vstack([terms.polynomial.columns(rows.numbers), target])
    dense.places += [*range(terms.polynomial.size), terms.size]
    for term, columns in terms:
        found = entries(term.formula(), rows, averages=False)
        kind = sparse if term.size >= SPARSE_RATIO * len(found) else dense
        for column, value in found:
            kind.add(column, value)
        kind.places += range(columns.start, columns.stop)

    root = 1.0 if rows.weight is None else np.sqrt(rows.weight)
    full *= root
    dense_columns, dense_values = dense.arrays(root)
    wide = sparse.matrix(root)
    within, across = np.zeros((dense.size, dense.size)), np.zeros((sparse.size, dense.size))
    step = max(BLOCK_CELLS // dense.size, MIN_BLOCK_ROWS)
    for start in range(0, len(rows), step):
        at, count = slice(start, start + step), min(step, len(rows) - start)
        block = np.zeros((dense.size, count))
        block[: len(full)] = full[:, at]
        block.reshape(-1)[dense_columns[:, at] * count + np.arange(count)] = dense_values[:, at]
        within += block @ block.T
        if sparse.size:
            across += wide[:, at] @ block.T
    if sparse.size:
        within = np.block([[within, across.T], [across, (wide @ wide.T).toarray()]])
    order = np.argsort(dense.places + sparse.places)
    return within.take(order, 0).take(order, 1)


class _Columns:
    """Some of Z's columns: their `places` in it, and their entries."""

    def __init__(self, rows: int) -> None:
        self.places: list[int] = []
        self._rows = rows
        self._columns: list[Index | int] = []
        self._values: list[Array | float] = []

    @property
    def size(self) -> int:
        return len(self.places)

    def add(self, column: Index | int, value: Array | float) -> None:
        """An entry of the term whose places are added next."""
        self._columns.append(self.size + column)
        self._values.append(value)

    def arrays(self, root: Array | float) -> tuple[Index, Array]:
        """The entries' columns and their values times `root`, each (entries, rows)."""
        shape = (len(self._columns), self._rows)
        columns, values = np.empty(shape, np.intp), np.empty(shape)
        for i, (column, value) in enumerate(zip(self._columns, self._values, strict=True)):
            columns[i] = column
            np.multiply(value, root, values[i])
        return columns, values

    def matrix(self, root: Array | float) -> "scipy.sparse.csc_array":
        """(columns, rows)."""
        columns, values = self.arrays(root)
        starts = len(columns) * np.arange(self._rows + 1)
        parts = (values.T.ravel(), columns.T.ravel(), starts)
        return scipy.sparse.csc_array(parts, (self.size, self._rows))


def factor_of(gram: Array) -> Array:
    """Any F with F'F = `gram`, by Cholesky with pivoting, which allows it to be singular."""
    sizes = np.sqrt(gram.diagonal().clip(0))
    sizes[sizes == 0] = 1
    packed, pivots, rank, _ = scipy.linalg.lapack.dpstrf((gram / sizes / sizes[:, None]).T)
    factor = np.empty((rank, len(gram)), order="F")
    factor[:, pivots - 1] = np.triu(packed[:rank])
    factor *= sizes
    return factor
