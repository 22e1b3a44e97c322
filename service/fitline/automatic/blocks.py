"""The sample's design matrix, a block of columns for each term, with each fold's Gram matrix."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array, Index
from ..regression.prior import basis, spectra
from ..terms.formula import entries
from ..terms.protocol import Term
from ..terms.rows import Rows

# Single precision halves the memory, and is ample for choosing. The final fit does not use it.
Columns: TypeAlias = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Block:
    """A term's `columns`, (shapes, rows), in the basis where its prior is diagonal. Blocks that
    are `faint` have one column each, and share one variance."""

    term: Term
    columns: Columns
    spectra: Array
    faint: bool = False

    @classmethod
    def of(cls, term: Term, rows: Rows) -> "Block":
        columns, *others = (_axis_columns(axis, rows) for axis in term.parts)
        for other in others:
            columns = row_products(columns, other)
        columns -= columns.mean(axis=1, keepdims=True)
        return cls(term, columns, spectra(term))


def row_products(first: Columns, second: Columns) -> Columns:
    """Each of the first's columns times each of the second's."""
    products: Columns = (first[:, None] * second).reshape(-1, first.shape[1])
    return products


def _axis_columns(axis: Term, rows: Rows) -> Columns:
    shapes = basis(axis).T.astype(np.float32, order="C")
    columns = np.zeros((len(shapes), len(rows)), np.float32)
    for column, value in entries(axis.formula(), rows, averages=False):
        columns += shapes.take(np.atleast_1d(column), axis=1) * np.asarray(value, np.float32)
    return columns


class Sums(NamedTuple):
    """The number of some rows, and their weighted sums of 1, X, y, X'X, X'y and y'y."""

    rows: int
    weight: float
    x: Array
    y: float
    xx: Array
    xy: Array
    yy: float

    @classmethod
    def total(cls, parts: Sequence["Sums"]) -> "Sums":
        return cls._make(sum(each[1:], each[0]) for each in zip(*parts, strict=True))

    def without(self, part: "Sums") -> "Sums":
        return Sums._make(a - b for a, b in zip(self, part, strict=True))  # type: ignore[operator]


@dataclass(frozen=True)
class BlockMatrix:
    """Each of the `folds` is a stretch of the rows, and has X'WX in `grams`."""

    blocks: tuple[Block, ...]
    weight: Array
    folds: tuple[slice, ...]
    grams: tuple[Array, ...]

    @classmethod
    def empty(cls, weight: Array, folds: Sequence[slice]) -> "BlockMatrix":
        return cls((), weight, tuple(folds), tuple(np.empty((0, 0)) for _ in folds))

    @cached_property
    def slices(self) -> list[slice]:
        """Where each block's columns lie."""
        edges = np.cumsum([0, *(len(block.columns) for block in self.blocks)]).tolist()
        return [slice(start, stop) for start, stop in pairwise(edges)]

    def with_blocks(self, blocks: Sequence[Block]) -> "BlockMatrix":
        """Those that it has already come first, and their products are not worked out again."""
        kept, chosen = [], np.zeros(len(self.grams[0]), bool)
        for block, columns in zip(self.blocks, self.slices, strict=True):
            if block in blocks:
                kept.append(block)
                chosen[columns] = True
        new = [block for block in blocks if block not in kept]
        places, grams = np.flatnonzero(chosen), []
        for fold, gram in zip(self.folds, self.grams, strict=True):
            gram = submatrix(gram, places)
            if new:
                root = np.sqrt(self.weight[fold])
                added = _weighted(new, fold, root)
                across = added @ _weighted(kept, fold, root).T
                gram = np.block([[gram, across.T], [across, added @ added.T]])
            grams.append(gram)
        return replace(self, blocks=(*kept, *new), grams=tuple(grams))

    def with_weight(self, weight: Array) -> "BlockMatrix":
        """Quick where few rows' weights change."""
        grams = []
        for fold, gram in zip(self.folds, self.grams, strict=True):
            changed = fold.start + np.flatnonzero(weight[fold] != self.weight[fold])
            columns = _weighted(self.blocks, changed, np.ones(len(changed)))
            grams.append(gram + columns * (weight - self.weight)[changed] @ columns.T)
        return replace(self, weight=weight, grams=tuple(grams))

    def times(self, coefficients: Array, rows: slice = slice(None)) -> Array:
        total, single = np.zeros_like(self.weight[rows]), coefficients.astype(np.float32)
        for block, columns in zip(self.blocks, self.slices, strict=True):
            total += single[columns] @ block.columns[:, rows]
        return total

    def sums(self, y: Array) -> list[Sums]:
        """Each fold's, for a target whose mean is near zero."""
        sums = []
        for fold, gram in zip(self.folds, self.grams, strict=True):
            weight, target = self.weight[fold], y[fold]
            both = np.column_stack([weight, weight * target])
            products = [block.columns[:, fold] @ both for block in self.blocks]
            x, xy = np.vstack([np.empty((0, 2)), *products]).T
            y_sum, yy = float(weight @ target), float(weight @ target**2)
            sums.append(Sums(len(weight), weight.sum(), x, y_sum, gram, xy, yy))
        return sums


def submatrix(square: Array, places: Index) -> Array:
    return square.take(places, 0).take(places, 1)


def _weighted(blocks: Sequence[Block], rows: slice | Index, root: Array) -> Array:
    columns = np.vstack([np.empty((0, len(root))), *(block.columns[:, rows] for block in blocks)])
    columns *= root
    return columns
