"""What held for every training row, and earns a predicted row a note if it does not."""

from dataclasses import replace

import numpy as np

from ..regression.collinearity import NearDependency, distinct, tolerance
from ..regression.predictor import BROKEN, Predictor
from .fitted import Training
from .validation import Validation

ROUNDING = 1e-9  # of the greatest target; a prediction of 0 may miss it by this much


def watchful(
    predictor: Predictor, training: Training, near: list[NearDependency], validation: Validation
) -> Predictor:
    """A predictor that notes a broken near-dependency, and a value below 0 if no target was."""
    assert training.footprint
    transform, low, high = predictor.transform, training.footprint.low, training.footprint.high
    can_be_negative = transform.kind in ("none", "log1p") and transform.low < 0
    if low[-1] >= 0 and can_be_negative:
        predictor = replace(predictor, floor=float(-ROUNDING * high[-1]))
    if not near:
        return predictor
    watched = distinct(near, training.served.at_degree(training.spec.degree))
    rows = validation.rows[np.flatnonzero(validation.served_rows)]
    scaled = [each.weights * BROKEN / tolerance(each, predictor.terms, rows) for each in watched]
    return replace(
        predictor,
        dependencies=np.column_stack([predictor.dependencies, *scaled]),
        dependents=(*predictor.dependents, *(each.feature for each in watched)),
    )
