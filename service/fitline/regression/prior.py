"""A ridge penalty for each term, stated as the prior covariance of its coefficients.

A term's coefficients are a sum of independent components, each with a variance of its own. A curve
has four: a slope, steps, bends, and a separate value at each knot. Any other term has one.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ..arrays import Array
from ..terms.factor import Factor
from ..terms.product import Product
from ..terms.protocol import Term
from ..terms.smooth import Smooth


@dataclass(frozen=True)
class Prior:
    """`variances` has those of each term's components, by the term's key, relative to the noise's
    in a row of average weight. A term that is not listed has coefficients of zero."""

    variances: Mapping[str, tuple[float, ...]]

    def root(self, term: Term) -> Array:
        """R, (columns, any rank), with RR' the covariance of the term's coefficients."""
        variances = self.variances.get(term.key, ())
        # A line has only its first variance, and stays a line if knots are added to it.
        spread = np.zeros(basis_size(term))
        for variance, spectrum in zip(variances, spectra(term), strict=False):
            spread += variance * spectrum
        used = spread > 0
        root: Array = basis(term)[:, used] * np.sqrt(spread[used])
        return root


def is_curve(term: Term) -> bool:
    return isinstance(term, Smooth) and term.size > 2


def basis(term: Term) -> Array:
    """(columns, shapes): the shapes whose weights are independent under the prior. None has a
    constant part, so a product is an interaction and leaves the rest to its features' own terms."""
    if isinstance(term, Product):
        return np.kron(basis(term.first), basis(term.second)).astype(float)
    if isinstance(term, Smooth):
        # A straight line, and then cosines, which are the eigenvectors of a difference penalty.
        shapes = 2**0.5 * np.cos(np.outer(np.arange(term.size) + 0.5, _frequencies(term)))
        shapes[:, 0] = (term.knots - term.knots.mean()) / term.knots.std()
        return shapes
    if isinstance(term, Factor):
        return (np.eye(term.size) - term.shares)[:, : basis_size(term)]
    low, high = term.bounds
    return np.array([[1 / (high - low or 1)]])


def basis_size(term: Term) -> int:
    """Two knots or two levels can differ in only one way."""
    return int(np.prod([1 if axis.size == 2 else axis.size for axis in term.parts]))


def spectra(term: Term) -> Array:
    """(components, shapes): the variance that one unit of each component gives each shape."""
    if isinstance(term, Product):
        # Slopes and steps: the smoothness of a curve is too much to estimate for a surface.
        each = [spectra(axis)[:2].sum(axis=0, keepdims=True) for axis in term.parts]
        return np.asarray(reduce(np.kron, each))
    if not is_curve(term):
        return np.ones((1, basis_size(term)))
    penalty = np.sin(_frequencies(term)[1:] / 2) ** 2
    result = np.zeros((4, term.size))
    result[0, 0] = 1
    result[1:, 1:] = 1 / penalty, 1 / penalty**2, np.ones_like(penalty)
    normalised: Array = result / result.sum(axis=1, keepdims=True)
    return normalised


def _frequencies(term: Term) -> Array:
    return np.pi * np.arange(basis_size(term)) / term.size
