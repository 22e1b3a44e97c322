"""Families of polynomials in one variable, and the change from one family to another."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..arrays import Array


@dataclass(frozen=True)
class Family:
    """For each feature, the powers or the Chebyshev polynomials of t = (x - center) / scale."""

    center: Array
    scale: Array
    chebyshev: bool = False

    @classmethod
    def raw(cls, features: int) -> "Family":
        """Plain powers, in the data's own units."""
        return cls(np.zeros(features), np.ones(features))

    @cached_property
    def _columns(self) -> tuple[Array, Array]:
        return self.center[:, None], self.scale[:, None]

    def table(self, x: Array, degree: int) -> Array:
        """For x of shape (features, n): a row of ones, every feature at degree 1, at degree 2..."""
        features, n = x.shape
        table = np.empty((1 + degree * features, n))
        table[0] = 1
        if degree:
            center, scale = self._columns
            np.divide(x - center, scale, table[1 : 1 + features])
        for k in range(1, degree):
            by_degree = table[1:].reshape(degree, features, n)
            np.multiply(by_degree[0], by_degree[k - 1], out=by_degree[k])
            if self.chebyshev:  # T_(k+1) = 2 t T_k - T_(k-1)
                by_degree[k] *= 2
                by_degree[k] -= by_degree[k - 2] if k > 1 else 1
        return table

    def written_in(self, other: "Family", degree: int) -> Array:
        """[j, a, b] is the coefficient of `other`'s degree a in our degree b, for feature j."""
        slope = (other.scale / self.scale)[:, None]
        shift = ((other.center - self.center) / self.scale)[:, None]
        maps = np.zeros((len(slope), degree + 1, degree + 1))
        maps[:, 0, 0] = 1
        if degree:
            maps[:, :1, 1], maps[:, 1:2, 1] = shift, slope
        for k in range(1, degree):
            times_t = slope * (maps[:, :, k] @ _times_t(degree, other.chebyshev))
            times_t += shift * maps[:, :, k]
            if self.chebyshev:
                maps[:, :, k + 1] = 2 * times_t - maps[:, :, k - 1]
            else:
                maps[:, :, k + 1] = times_t
        return maps


@lru_cache
def _times_t(degree: int, chebyshev: bool) -> Array:
    """Multiplies a row of coefficients by t: t t^k = t^(k+1), and t T_k = (T_k+1 + T_k-1) / 2."""
    up = np.eye(degree + 1, k=1)
    if chebyshev:
        up = (up + up.T) / 2
        up[0, 1] = 1
    return up
