"""Terms and their weights, compiled for serving.

A term's weights form a grid with one dimension for each axis, and a row's value is interpolated
in one cell of it. Here all terms take each step together, so the number of numpy calls, which is
what a single row costs, does not grow with the model.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Index
from .formula import Axis, Hats, Indicators, Levels, Value, with_averages
from .rows import Rows
from .term_list import TermList


class Location(NamedTuple):
    """(axes, n): the cell that each row is in along each axis, and how far into it."""

    cell: Index
    offset: Array


class Grids:
    """The sum of every term but the polynomial. It uses neither BLAS nor pairwise sums, whose last
    digit for a row would depend on the row's batch."""

    def __init__(self, terms: TermList, weights: Array) -> None:
        formulas = [term.formula() for term in terms.others]
        distinct: dict[object, Axis] = {}
        for formula in formulas:
            distinct |= {_identity(axis): axis for axis in formula}
        # Hats come first, so that they can be located as one block.
        self.axes = sorted(distinct.values(), key=lambda axis: not isinstance(axis, Hats))
        places = {_identity(axis): place for place, axis in enumerate(self.axes)}
        self._prepare_hats(terms.polynomial.features)

        # A term with fewer axes than others is padded with a last axis that is always at 0.
        dimensions = max(map(len, formulas))
        self._places = np.full((dimensions, len(formulas)), len(self.axes))
        self._strides = np.zeros((dimensions, len(formulas), 1), np.intp)
        self._sloped = not all(isinstance(axis, Indicators) for axis in self.axes)
        tables = []
        for t, (formula, (_, columns)) in enumerate(zip(formulas, terms, strict=True)):
            table = _coefficients(formula, with_averages(formula, weights[columns]), dimensions)
            cells = table.shape[dimensions:]
            for d, axis in enumerate(formula):
                self._places[d, t] = places[_identity(axis)]
                self._strides[d, t] = np.prod(cells[d + 1 :])
            tables.append(table.reshape(*table.shape[:dimensions], -1))
        self._starts = np.cumsum([0, *(table.shape[-1] for table in tables[:-1])])[:, None]
        self._table = np.concatenate(tables, axis=-1)
        if not self._sloped:
            self._table = self._table[(0,) * dimensions]

    def _prepare_hats(self, numeric: tuple[str, ...]) -> None:
        hats = [axis for axis in self.axes if isinstance(axis, Hats)]
        self._hats = len(hats)
        self._others = list(enumerate(self.axes))[len(hats) :]
        if not hats:
            return
        self._features = np.array([numeric.index(axis.feature) for axis in hats])
        self._low = np.array([axis.knots[:1] for axis in hats])
        self._high = np.array([axis.knots[-1:] for axis in hats])
        self._knots = np.concatenate([axis.knots for axis in hats])
        self._first_knots = np.cumsum([0, *(axis.size for axis in hats[:-1])])[:, None]
        self._inner_knots = np.full((max(axis.size for axis in hats) - 2, len(hats), 1), np.inf)
        for place, axis in enumerate(hats):
            self._inner_knots[: axis.size - 2, place, 0] = axis.knots[1:-1]

    @property
    def first_axes(self) -> list[int]:
        """For each term, the place of its first axis among `axes`."""
        return [int(place) for place in self._places[0]]

    def locate(self, rows: Rows) -> Location:
        shape = (len(self.axes) + 1, len(rows))
        cell, offset = np.zeros(shape, np.intp), np.zeros(shape)
        if self._hats:
            x = np.minimum(np.maximum(rows.numbers.take(self._features, 0), self._low), self._high)
            passed = (x >= self._inner_knots).view(np.uint8)
            left = cell[: self._hats] = np.add.reduce(passed, dtype=np.uint8)
            np.subtract(x, self._knots.take(left + self._first_knots), offset[: self._hats])
        for place, axis in self._others:
            if isinstance(axis, Levels):
                cell[place] = rows.level(axis)
            elif isinstance(axis, Value):
                offset[place] = axis.of(rows)
            else:
                cell[place] = axis.entries(rows)[0].column
        return Location(cell, offset)

    def values(self, location: Location) -> Array:
        cells = self._starts
        for steps in location.cell.take(self._places, 0) * self._strides:
            cells = cells + steps
        values = self._table.take(cells, -1)
        if self._sloped:
            for offset in location.offset.take(self._places, 0):
                values = values[0] + offset * values[1]
        if values.shape[1] == 1:  # a sum down a single column would be pairwise
            values = np.add.accumulate(values)[-1:]
        total: Array = np.add.reduce(values)
        return total


def _identity(axis: Axis) -> object:
    """Terms that have an axis in common locate it once."""
    if isinstance(axis, Hats):
        return axis.feature, axis.knots.tobytes()
    if isinstance(axis, Levels):
        return axis.identity
    return axis


def _coefficients(formula: tuple[Axis, ...], grid: Array, dimensions: int) -> Array:
    """(2, ..., 2, cells, ..., cells): along each axis, a cell's first height and its slope."""
    for d, axis in enumerate(formula):
        grid = np.moveaxis(grid, 2 * d, -1)
        if isinstance(axis, Hats):
            pair = grid[..., :-1], np.diff(grid) / np.diff(axis.knots)
        elif isinstance(axis, Value):
            pair = np.zeros_like(grid), grid
        else:
            pair = grid, np.zeros_like(grid)
        grid = np.moveaxis(np.stack(pair, axis=d), -1, 2 * d + 1)
    for d in range(len(formula), dimensions):
        grid = np.stack([grid, np.zeros_like(grid)], axis=d)
    return grid
