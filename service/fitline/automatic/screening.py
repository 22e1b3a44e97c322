"""Score tests: what a term that is not in the model might explain of its residuals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..terms.formula import entries
from ..terms.protocol import Term
from ..terms.rows import Rows
from ..terms.smooth import Smooth
from .blocks import Block, Columns, row_products
from .posterior import EXACT

CURVE_SHAPES, FACTOR_SHAPES, PAIR_SHAPES = 6, 11, 24
SIGNALS = (3, 10, 30, 100, 1_000, 10_000)  # the prior variances that are tried, times the rows


class Shapes(NamedTuple):
    """The likeliest shapes of an effect: orthonormal `columns`, and their `shares` of its prior."""

    columns: Columns
    shares: Array

    @classmethod
    def of(cls, block: Block) -> "Shapes":
        """The principal components of a feature's prior on these rows."""
        scaled = block.columns * np.sqrt(block.spectra[:2].sum(axis=0, dtype=np.float32))[:, None]
        variances, directions = np.linalg.eigh(scaled @ scaled.T / scaled.shape[1])
        count = CURVE_SHAPES if isinstance(block.term, Smooth) else FACTOR_SHAPES
        first = np.flatnonzero(variances > 1e-5 * variances[-1])[::-1][:count]
        columns = (directions[:, first] / np.sqrt(variances[first])).T @ scaled
        return cls(columns, variances[first] / variances.sum())

    def times(self, other: "Shapes") -> "Shapes":
        shares = np.outer(self.shares, other.shares).ravel()
        first = np.argsort(-shares, kind="stable")[:PAIR_SHAPES]
        return Shapes(row_products(self.columns, other.columns)[first], shares[first])


def product_evidence(
    first: Sequence[Shapes], second: Sequence[Shapes], residuals: Array, weight: Array
) -> Array:
    """(first, second): the log Bayes factor of each product, if its columns were orthogonal to one
    another and to the model's. Two matrix products test them all."""
    left, right = (np.vstack([shapes.columns for shapes in side]) for side in (first, second))
    standardised = residuals / _variance(residuals, weight) ** 0.5
    scores = (left * (weight * standardised).astype(np.float32)) @ right.T
    information = (left**2 * weight.astype(np.float32)) @ (right**2).T + 1e-6
    shares = np.outer(*(np.concatenate([s.shares for s in side]) for side in (first, second)))
    starts = [np.cumsum([0, *(len(s.shares) for s in side[:-1])]) for side in (first, second)]
    best = np.zeros((len(first), len(second)))
    for signal in SIGNALS:
        ratio = signal / len(residuals) * shares * information
        evidence = (scores**2 / information * ratio / (1 + ratio) - np.log1p(ratio)) / 2
        best = np.maximum(best, np.add.reduceat(np.add.reduceat(evidence, starts[0]), starts[1], 1))
    return best


def detail_evidence(term: Term, rows: Rows, residuals: Array, weight: Array) -> float:
    """Roughly, how far the log likelihood would rise if each of the term's knots or levels were
    moved by the mean residual of its rows."""
    sums, weights = np.zeros(term.size), np.full(term.size, 1e-12)
    for column, value in entries(term.formula(), rows, averages=False):
        columns = np.broadcast_to(column, len(rows))
        sums += np.bincount(columns, weight * value * residuals, term.size)
        weights += np.bincount(columns, weight * value, term.size)
    return float(np.sum(sums**2 / weights)) / _variance(residuals, weight) / 2


def _variance(residuals: Array, weight: Array) -> float:
    return float(np.mean(weight * residuals**2)) + EXACT
