"""Estimating gaps of a kind that training never met."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Index, Mask
from ..terms.encoding import Encoder
from ..terms.rows import Rows
from ..terms.term_list import TermList
from .summary import Summary
from .triangular import invert, triangular

# Keeps the precision matrix finite where features depend on each other exactly, and biases an
# estimate by about its square.
JITTER = 1e-6


class Estimate(NamedTuple):
    """The `rows` in which the same `features` were estimated. The estimates' errors have the
    covariance E'E, where E is `errors`."""

    rows: Index
    features: Index
    errors: Array


@dataclass(frozen=True)
class GapEstimator:
    """For gaps in features that had none in training, and so have no was-missing term. They get
    their regression on the row's other features: the values that make the row least unusual.

    A row z of the first-degree `terms` is as unusual as z `precision` is long. That is W with WW'
    the inverse of the columns' mean products.
    """

    terms: TermList
    precision: Array

    @classmethod
    def of(cls, linear: Summary) -> "GapEstimator":
        """From a summary of first-degree terms."""
        factor = linear.factor[:, :-1] / linear.weight**0.5
        jitter = JITTER * np.eye(linear.terms.size)
        return cls(linear.terms, invert(triangular(np.vstack([factor, jitter]))))

    def inverse(self, features: Sequence[int] | Index) -> Array:
        """These features' best values, as columns of the polynomial, are a row's z `precision`
        times minus this, with 0 in their places."""
        return np.linalg.pinv(self.precision[1 + np.asarray(features)])

    def fill(self, rows: Rows, unknown: Mask) -> list[Estimate]:
        """Replace the `unknown` cells of the rows' numbers."""
        estimates, scale = [], self.terms.polynomial.family.scale
        lacking = np.flatnonzero(unknown.any(axis=0))
        distance = self._encoder(rows[lacking]).times(self._precision)
        for features, places in _patterns(unknown[:, lacking]):
            inverse, at = self.inverse(features) * scale[features], lacking[places]
            rows.numbers[features[:, None], at] -= (distance[places] @ inverse).T
            estimates.append(Estimate(at, features, inverse))
        return estimates

    def __getstate__(self) -> dict[str, Any]:
        return {"terms": self.terms, "precision": self.precision}

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.terms)

    @cached_property
    def _precision(self) -> Array:
        return self.terms.with_averages(self.precision)


def _patterns(unknown: Mask) -> Iterator[tuple[Index, Index]]:
    """Each set of features that some rows lack, with those rows."""
    rows = defaultdict(list)
    for row, pattern in enumerate(np.ascontiguousarray(unknown.T)):
        rows[pattern.tobytes()].append(row)
    for at in rows.values():
        yield unknown[:, at[0]].nonzero()[0], np.array(at)
