"""A model's prediction, cut into the pieces that every export writes."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...arrays import Array
from ...regression.fills import Fill
from ...tables import Column, sentinels
from ...terms.formula import Formula, with_averages
from ...terms.monomials import Monomial
from ..fitted import ServedModel


class Outline:
    """The prediction is the sum of a first-degree part, the `higher` monomials and the `grids`.

    The first-degree part is the `linear` terms times `weights`. It stands apart because a gap is
    estimated by another combination of those same terms.
    """

    def __init__(self, model: ServedModel) -> None:
        self.predictor = predictor = model.predictor
        self.target = model.variables.target.name
        self.columns: dict[str, Column] = {c.name: c for c in model.variables.features}
        self.polynomial = polynomial = predictor.terms.polynomial
        self.linear = predictor.gap_estimator.terms

        first_degree = polynomial.linear_columns.stop
        self.weights = np.zeros(self.linear.size)
        self.weights[:first_degree] = predictor.beta[:first_degree]
        self.higher: list[tuple[Monomial, float]] = []
        for column in range(first_degree, polynomial.size):
            if predictor.beta[column]:
                monomial = polynomial.monomials.listed[column]
                self.higher.append((monomial, float(predictor.beta[column])))

        places = {term.key: columns for term, columns in self.linear}
        self.grids: list[tuple[Formula, Array]] = []
        self.grid_features: list[tuple[str, ...]] = []
        for term, columns in predictor.terms:
            if term.key in places:
                self.weights[places[term.key]] = predictor.beta[columns]
            elif predictor.beta[columns].any():
                formula = term.formula()
                self.grid_features.append(term.features)
                self.grids.append((formula, with_averages(formula, predictor.beta[columns])))

    @cached_property
    def fills(self) -> list[Fill]:
        """Of the features that have a was-missing term."""
        fills, features = self.predictor.fills, self.polynomial.features
        flagged = np.flatnonzero(self.predictor.has_gap_term)
        return [fills.by_feature[features[j]] for j in flagged]

    @cached_property
    def estimated(self) -> list[int]:
        """The numeric features whose gaps are estimated: none, if no number's value matters."""
        if not (self.polynomial.degree or self.grids):
            return []
        return [int(j) for j in np.flatnonzero(~self.predictor.has_gap_term)]

    @cached_property
    def in_polynomial(self) -> set[int]:
        """The numeric features that have a weight there."""
        first_degree = np.flatnonzero(self.weights[1 : 1 + len(self.polynomial.features)])
        return {*first_degree.tolist(), *(j for monomial, _ in self.higher for j, _ in monomial)}

    @cached_property
    def distance(self) -> Array:
        """Estimates make a row of the linear terms, times this, as short as they can. Only the
        directions in which they can move the row are kept."""
        precision = self.predictor.gap_estimator.precision
        if not self.estimated:
            return precision[:, :0]
        directions = np.linalg.qr(precision[1 + np.array(self.estimated)].T).Q
        return np.asarray(precision @ directions)

    def estimates(self, absent: Sequence[int]) -> Array:
        """(linear columns, absent): the `absent` features' columns as combinations of the rest."""
        estimator = self.predictor.gap_estimator
        combinations: Array = -estimator.precision @ estimator.inverse(absent)
        combinations[1 + np.array(absent)] = 0
        return combinations

    def gap_codes(self, feature: str) -> list[float]:
        """The numbers that stand for a gap in a numeric feature."""
        column = self.columns[feature]
        return [] if column.kind == "date" else sentinels(column)
