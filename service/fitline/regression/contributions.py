"""How much of a prediction is owed to each feature."""

import numpy as np

from ..arrays import Array
from ..terms.polynomial import Polynomial
from ..terms.term_list import TermList


def shares(terms: TermList, beta: Array, means: Array) -> Array:
    """`beta` split among the features: (columns, features). Written in powers less their `means`,
    each column belongs to its own features, who share it equally."""
    powers = slice(terms.polynomial.size)
    to_centred, from_centred = centring(terms.polynomial, means)
    weights = beta.copy()
    weights[powers] = to_centred @ beta[powers]
    places = {feature: place for place, feature in enumerate(terms.features)}
    split = np.zeros((terms.size, len(terms.features)))
    for column, features in enumerate(terms.column_features):
        for feature in features:
            split[column, places[feature]] += weights[column] / len(features)
    split[powers] = from_centred @ split[powers]
    return split


def centring(polynomial: Polynomial, means: Array) -> tuple[Array, Array]:
    """The change of coefficients to products of each feature's powers less their means, and the
    change back."""
    monomials, size = polynomial.monomials, polynomial.degree + 1
    shift = np.zeros((len(polynomial.features), size, size))
    for monomial, column in monomials.positions.items():
        if len(monomial) == 1:
            ((feature, power),) = monomial
            shift[feature, 0, power] = means[column]
    return monomials.combine(np.eye(size) + shift), monomials.combine(np.eye(size) - shift)
