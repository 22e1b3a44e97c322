"""The form in which a term says what its columns are, for numpy, SQL and ONNX alike.

A formula is a tuple of axes. An axis turns a row into a few columns, and the term's columns are
the products of one column from each axis, the last axis varying fastest. Arithmetic is written
with numpy's operators and functions: on arrays they compute, and on an export's symbols they
write that export's code.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from ..arrays import Array, Index

MAX_KNOTS = 250  # an interval's number fits in a byte


class Row(Protocol):
    """What a formula may ask of the rows. Each answer is an array, or a symbol for one."""

    def number(self, feature: str) -> Any:
        """A numeric feature, with its gaps filled."""

    def is_gap(self, feature: str) -> Any:
        """1 where a numeric feature was missing, and 0 elsewhere."""


class Lookups(Row, Protocol):
    """What it takes to work out a row's entries."""

    def level(self, axis: "Levels") -> Any:
        """The column of each row's level."""

    def interval(self, x: Any, edges: Array) -> Any:
        """How many of the edges x has reached."""

    def take(self, table: Array | Index, index: Any) -> Any: ...


class Entry(NamedTuple):
    """For each row, one of the columns where it is not zero, and its value there."""

    column: Any
    value: Any


@dataclass(frozen=True, eq=False)
class Value:
    """One column, which holds a function of the row."""

    of: Callable[[Row], Any]
    size = 1

    def entries(self, row: Lookups) -> list[Entry]:
        return [Entry(0, self.of(row))]


@dataclass(frozen=True, eq=False)
class Hats:
    """A column for each knot, 1 at the knot and falling to 0 at its neighbours. Their weights are
    the heights of a line that bends at the knots, and is flat beyond the outer ones."""

    feature: str
    knots: Array

    @property
    def size(self) -> int:
        return len(self.knots)

    def entries(self, row: Lookups) -> list[Entry]:
        x = np.minimum(np.maximum(row.number(self.feature), self.knots[0]), self.knots[-1])
        left = row.interval(x, self.knots[1:-1])
        fraction = (x - row.take(self.knots, left)) / row.take(np.diff(self.knots), left)
        return [Entry(left, 1 - fraction), Entry(left + 1, fraction)]


@dataclass(frozen=True, eq=False)
class Indicators:
    """0/1 columns, of which a row sets one. `shares` says how often training set each. A row that
    fits none gets the column `size`, which stands for their average."""

    shares: Array

    @property
    def size(self) -> int:
        return len(self.shares)


@dataclass(frozen=True, eq=False)
class Levels(Indicators):
    """Indicators of a category's level: the column of each name, of a `gap`, and of any `other`."""

    feature: str
    columns: Mapping[str, int]
    gap: int
    other: int

    @cached_property
    def identity(self) -> object:
        """Equal for axes that give every row the same column."""
        return self.feature, frozenset(self.columns.items()), self.gap, self.other

    def entries(self, row: Lookups) -> list[Entry]:
        return [Entry(row.level(self), 1.0)]


@dataclass(frozen=True, eq=False)
class Cases(Indicators):
    """Indicators of a function of the row, a whole number that indexes `columns`."""

    of: Callable[[Row], Any]
    columns: Index

    def entries(self, row: Lookups) -> list[Entry]:
        return [Entry(row.take(self.columns, self.of(row)), 1.0)]


Axis: TypeAlias = Value | Hats | Levels | Cases
Formula: TypeAlias = tuple[Axis, ...]


def entries(formula: Formula, row: Lookups, averages: bool) -> list[Entry]:
    """A term's entries. With `averages`, columns are numbered as `with_averages` lays them out."""
    result = formula[0].entries(row)
    for axis in formula[1:]:
        stride = axis.size + (averages and isinstance(axis, Indicators))
        inner, products = axis.entries(row), []
        for a in result:
            products += [Entry(a.column * stride + b.column, a.value * b.value) for b in inner]
        result = products
    return result


def with_averages(formula: Formula, weights: Array) -> Array:
    """A term's weights, (columns, ...), as a grid with one dimension for each axis. Indicators get
    one more place, for the average that an unseen level gets."""
    grid = weights.reshape(*(axis.size for axis in formula), *weights.shape[1:])
    for dimension, axis in enumerate(formula):
        if isinstance(axis, Indicators):
            average = np.tensordot(axis.shares, grid, (0, dimension))
            grid = np.concatenate([grid, np.expand_dims(average, dimension)], dimension)
    return grid
