"""How much of a prediction is owed to each feature."""

import numpy as np

from .arrays import Array
from .basis import Basis


def shares(basis: Basis, beta: Array, means: Array) -> Array:
    """`beta` split among the features: (columns, features). Written in polynomials less their
    means, each term of the model belongs to its own features, who share it equally."""
    degree, powers = basis.shape.degree, basis.powers
    position = {term: i for i, term in enumerate(basis.monomials.terms)}
    shift = np.zeros((len(basis.low), degree + 1, degree + 1))
    for j, k in np.ndindex(len(basis.low), degree):
        shift[j, 0, k + 1] = means[position[((j, k + 1),)]]
    there, back = (basis.monomials.combine(np.eye(degree + 1) + s) for s in (shift, -shift))
    weights = np.concatenate([there @ beta[:powers], beta[powers:]])
    split = np.zeros((basis.size, len(basis.shape.categorical)))
    for column, owners in enumerate(basis.owners[1:], 1):
        split[column, owners] = weights[column] / len(owners)
    split[:powers] = back @ split[:powers]
    return split
