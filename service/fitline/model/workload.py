"""How long a model takes over its work, estimated from its size before the work is begun."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, Index
from ..regression.predictor import Predictor

# Seconds on one core, rounded up. They need only be right to a factor of two.
MULTIPLICATION = 0.1e-9  # within a matrix product
ELEMENT = 2e-9  # of any other operation on an array
FACTORISATION = 2e-9  # for each of the rows x columns^2 steps of an SVD
NUMBER_WRITTEN = 50e-9  # into a reply
NOTE = 6e-6
TERM = 30e-6  # numpy's overhead, where a term is worked on apart from the others
GAP_PATTERN = 150e-6  # the same, for each set of gaps that is estimated


@dataclass
class Workload:
    """A model's sizes. `detailed` work is that of intervals and explanations."""

    features: int
    numeric: int
    columns: int
    polynomial_columns: int
    other_terms: int
    checked_columns: int  # that every row is multiplied into, to find out whether to doubt it
    estimated: Index  # the places of the numeric features whose gaps need a regression each
    has_details: bool = False  # whether what detailed work needs has been derived already

    @classmethod
    def of(cls, predictor: Predictor) -> "Workload":
        terms = predictor.terms
        checked = len(predictor.dependents)
        if terms.polynomial.degree > 1:  # a row's leverage may be needed
            checked += terms.size
        estimated = np.flatnonzero(~predictor.has_gap_term)
        return cls(
            features=len(terms.features),
            numeric=len(terms.polynomial.features),
            columns=terms.size,
            polynomial_columns=terms.polynomial.size,
            other_terms=len(terms.others),
            checked_columns=checked,
            estimated=estimated,
        )

    @cached_property
    def overhead(self) -> float:
        """What a prediction takes however few its rows."""
        return self.features * NOTE + self.other_terms * TERM

    @cached_property
    def worst_row(self) -> float:
        """The most that any one row can take."""
        all_gaps = np.full((self.numeric, 1), np.nan)
        return self.predicting(1, detailed=True) + self.estimating_gaps(all_gaps, detailed=True)

    def predicting(self, rows: int, detailed: bool) -> float:
        """At worst, for rows with no gaps to estimate: every cell may earn a note."""
        seconds = self.overhead + rows * self.features * NUMBER_WRITTEN
        seconds += rows * (self.polynomial_columns + 10 * self.other_terms) * ELEMENT
        if self.checked_columns:
            seconds += self._multiplying(rows, self.checked_columns)
        if detailed:
            seconds += self._multiplying(rows, self.columns + self.features)
            seconds += rows * (self.features + 2) * NUMBER_WRITTEN
        return seconds

    def estimating_gaps(self, numbers: Array, detailed: bool) -> float:
        """What the gaps among these numbers, (features, rows), add."""
        missing = np.isnan(numbers)
        if not np.count_nonzero(missing):
            return 0.0
        filling = np.count_nonzero(missing.any(axis=1)) * TERM
        unknown = missing[self.estimated]
        gaps = np.count_nonzero(unknown, axis=0)
        gaps = gaps[gaps > 0]
        if not len(gaps):
            return float(filling)
        lacking_features = int(np.count_nonzero(unknown.any(axis=1)))
        patterns = min(len(gaps), 2 ** min(lacking_features, 30))
        each = GAP_PATTERN + int(gaps.max()) ** 2 * self.columns * FACTORISATION
        seconds = filling + patterns * each + self._multiplying(len(gaps), self.columns)
        if detailed:  # each estimate is moved both ways, to see how far the prediction follows
            seconds += patterns * (each + 4 * TERM) + self.predicting(2 * int(gaps.sum()), False)
        return float(seconds)

    def analysing(self) -> float:
        """For work on the whole model, such as its standard errors or its export."""
        return self.columns**3 * FACTORISATION + self.columns**2 * NUMBER_WRITTEN

    def _multiplying(self, rows: int, width: int) -> float:
        """The design matrix times a matrix of this width."""
        each_row = self.polynomial_columns * MULTIPLICATION + (1 + self.other_terms) * ELEMENT
        return width * (self.columns * ELEMENT + rows * each_row) + self.other_terms * TERM
