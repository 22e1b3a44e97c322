"""Rows as the design matrix's columns."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .formula import Entry, Formula, Indicators, entries
from .rows import Rows
from .term_list import TermList


def write_columns(formula: Formula, rows: Rows, out: Array) -> None:
    """Fill `out`, (columns, n), contiguous and all zeros, with the columns of a term that has
    learned these rows."""
    cells, each_row = out.reshape(-1), np.arange(len(rows))
    for column, value in entries(formula, rows, averages=False):
        if isinstance(column, int):
            out[column] = value
        else:
            cells[column * len(rows) + each_row] = value


def design_matrix(terms: TermList, rows: Rows) -> Array:
    """Transposed, (columns, n), for terms that have learned these rows."""
    matrix = np.zeros((terms.size, len(rows)))
    matrix[: terms.polynomial.size] = terms.polynomial.columns(rows.numbers)
    for term, columns in terms:
        write_columns(term.formula(), rows, matrix[columns])
    return matrix


@dataclass(frozen=True)
class Encoded:
    """A design matrix that is never spelled out: the polynomial's columns, (columns, n), and the
    other terms' entries."""

    powers: Array
    entries: list[Entry]

    def times(self, matrix: Array) -> Array:
        """(n, k), for a `matrix` that `TermList.with_averages` has prepared."""
        result = self.powers.T @ matrix[: len(self.powers)]
        for column, value in self.entries:
            if isinstance(value, np.ndarray):
                result += value[:, None] * matrix[column]
            elif value:
                result += matrix[column]
        return result


class Encoder:
    """Encodes any rows, unseen levels and all."""

    def __init__(self, terms: TermList) -> None:
        self._polynomial = terms.polynomial
        self._formulas = list[tuple[int, Formula]]()
        start = terms.polynomial.size
        for term in terms.others:
            formula = term.formula()
            self._formulas.append((start, formula))
            start += int(np.prod([axis.size + isinstance(axis, Indicators) for axis in formula]))

    def __call__(self, rows: Rows) -> Encoded:
        found = []
        for start, formula in self._formulas:
            for column, value in entries(formula, rows, averages=True):
                found.append(Entry(start + column, value))
        return Encoded(self._polynomial.columns(rows.numbers), found)
