"""What the fits predict for the sample's rows, and the errors that only rows can show."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, Mask
from ..regression.linear_function import Coefficients, LinearFunction
from ..regression.split import HOLD_OUT, PartNumbers
from ..regression.transform import Transform
from ..terms.rows import Rows
from .preparation import Preparation
from .sample import Sample


def held_out_predictions(rows: Rows, parts: PartNumbers, fits: Mapping[int, Coefficients]) -> Array:
    """Each row's fitted value under the fit that left its part out; NaN where there is none."""
    values = np.full(len(rows), np.nan)
    for part, fit in fits.items():
        at = np.flatnonzero(parts == part)
        values[at] = LinearFunction(*fit)(rows[at])
    return values


@dataclass(frozen=True)
class Validation:
    """The sample beside the `served` fit, the training part's fit, which is `scored`, and the fit
    that left out each of the `folds`. Nothing is worked out until it is asked for."""

    sample: Sample
    preparation: Preparation
    served: Coefficients
    scored: Coefficients
    folds: Mapping[int, Coefficients]
    refit: bool

    @cached_property
    def rows(self) -> Rows:
        """The sample's, with their gaps filled and the target in its own units."""
        return self.preparation.filled(self.sample.rows)

    @cached_property
    def served_rows(self) -> Mask:
        """Those that the served fit learned from."""
        tame = ~self.preparation.is_wild(self.sample.rows)
        return tame if self.refit else tame & (self.sample.parts != HOLD_OUT)

    @cached_property
    def served_fitted(self) -> Array:
        """On the transform's scale."""
        return LinearFunction(*self.served)(self.rows)

    @cached_property
    def served_transform(self) -> Transform:
        if self.preparation.transform.kind == "none":
            return self.preparation.transform
        return self._scaled(self.served_fitted, self.served_rows)

    @cached_property
    def scored_predictions(self) -> Array:
        """The training part's fit on every row, in the target's units."""
        return np.asarray(self._scored_transform.mean(self._scored_fitted))

    @cached_property
    def held_out_predictions(self) -> Array:
        """Each row's prediction by a fit that never saw it, in the target's units; NaN for a row
        that has none, such as one in the earliest stretch of time."""
        fitted = held_out_predictions(self.rows, self.sample.parts, self.folds)
        in_folds = self._scored_transform.mean(fitted)
        return np.where(self.sample.parts == HOLD_OUT, self.scored_predictions, in_folds)

    @cached_property
    def _scored_fitted(self) -> Array:
        return LinearFunction(*self.scored)(self.rows)

    @cached_property
    def _scored_transform(self) -> Transform:
        return self._scaled(self._scored_fitted, self.served_rows & (self.sample.parts != HOLD_OUT))

    def _scaled(self, fitted: Array, chosen: Mask) -> Transform:
        weight = None if self.rows.weight is None else self.rows.weight[chosen]
        return self.preparation.transform.scaled_to(
            fitted[chosen], self.rows.target[chosen], weight
        )
