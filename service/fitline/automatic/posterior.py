"""Ridge regression seen as Bayesian: the coefficients' posterior, given their prior variances."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from ..arrays import Array, Index, row_squares
from .blocks import Sums

NEGLIGIBLE = 1e-3  # a column that could earn fewer degrees of freedom than this is left out
EXACT = 1e-10  # a fit that leaves less than this share of the target's variance leaves rounding


class Ridge:
    """The fit with a free intercept. It works on the `active` columns, each multiplied by its
    prior standard deviation in `scale`, which makes the penalty 1 for all."""

    def __init__(self, sums: Sums, variances: Array) -> None:
        self.active = np.flatnonzero(variances * sums.xx.diagonal() > NEGLIGIBLE)
        self.scale = np.sqrt(variances[self.active])
        x_mean, y_mean = sums.x / sums.weight, sums.y / sums.weight
        precision = sums.xx.take(self.active, 0).take(self.active, 1)
        precision -= np.outer(sums.x[self.active], x_mean[self.active])
        precision *= self.scale
        precision *= self.scale[:, None]
        precision.flat[:: len(precision) + 1] += 1
        self._factor = scipy.linalg.cholesky(precision.T, True, True, check_finite=False)
        xy = self.scale * (sums.xy - sums.x * y_mean)[self.active]
        self.mean: Array = scipy.linalg.cho_solve((self._factor, True), xy, check_finite=False)
        yy = sums.yy - sums.y * y_mean
        self.noise: float = max(yy - self.mean @ xy, EXACT * yy, EXACT**2) / max(sums.rows - 1, 1)
        self.coefficients = self.on_all_columns(self.scale * self.mean, len(variances))
        self.intercept = float(y_mean - x_mean @ self.coefficients)

    def on_all_columns(self, values: Array, size: int) -> Array:
        spread = np.zeros(size)
        spread[self.active] = values
        return spread

    @cached_property
    def _inverse_factor(self) -> Array:
        if not len(self.active):  # LAPACK refuses an empty matrix
            return np.empty((0, 0))
        inverse: Array = scipy.linalg.lapack.dtrtri(self._factor, lower=True)[0]
        return inverse

    @cached_property
    def freedom(self) -> Array:
        """Each column's effective degrees of freedom, from 0 to 1."""
        return self.on_all_columns(1 - row_squares(self._inverse_factor.T), len(self.coefficients))

    def posterior(self) -> "Posterior":
        covariance = self._inverse_factor.T @ self._inverse_factor
        return Posterior(self.active, self.mean, covariance, self.noise)


@dataclass(frozen=True)
class Posterior:
    """Of a `Ridge`'s scaled coefficients. The `covariance` is relative to the `noise`."""

    active: Index
    mean: Array
    covariance: Array
    noise: float

    def evidence(self, columns: slice) -> float:
        """How far the log marginal likelihood would fall without these (Savage and Dickey)."""
        at = self._places(columns)
        mean, covariance = self.mean[at], self.covariance[at, at]
        fit = mean @ np.linalg.solve(covariance, mean) / self.noise
        return float(fit + np.linalg.slogdet(covariance).logabsdet) / 2

    def mean_without(self, columns: slice) -> Array:
        at = self._places(columns)
        pull = np.linalg.solve(self.covariance[at, at], self.mean[at])
        mean: Array = self.mean - pull @ self.covariance[at]
        return mean

    def without(self, columns: slice) -> "Posterior":
        """Given that these columns' coefficients are zero."""
        at = self._places(columns)
        slopes = np.linalg.solve(self.covariance[at, at], self.covariance[at])
        covariance = self.covariance - self.covariance[:, at] @ slopes
        return replace(self, mean=self.mean_without(columns), covariance=covariance)

    def _places(self, columns: slice) -> slice:
        return slice(*np.searchsorted(self.active, [columns.start, columns.stop]))
