"""What held-out rows say of a model's errors, so that its intervals cover as they claim."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, Mask
from ..regression.calibration import BIN_ROWS, Calibration
from ..regression.dispersion import Dispersion
from ..regression.intervals import Noise
from ..regression.transform import Transform
from ..terms.rows import Rows
from .loading import SplitTable
from .validation import Validation

# The least value that each transform takes.
_LEAST = {"log": float(np.finfo(float).tiny), "log1p": float(np.nextafter(-1, 0)), "sqrt": 0.0}


def calibrated(
    noise: Noise, validation: Validation, table: SplitTable, earlier: Noise | None
) -> Noise:
    """`noise` with the figures of a table, and of any `earlier` training."""
    sample = validation.rows
    floor = 0.0 if sample.target.min() >= 0 else -np.inf
    dispersion = calibration = None
    if earlier and earlier.dispersion:
        floor = min(floor, earlier.floor)
        dispersion, calibration = earlier.dispersion, earlier.calibration

    transform, predictions = validation.preparation.transform, validation.held_out_predictions
    residuals = _residuals(sample.target, predictions, transform, floor)
    scored = np.isfinite(residuals)
    predictions, residuals, gaps = predictions[scored], residuals[scored], _gaps(sample, scored)
    weights = None if sample.weight is None else sample.weight[scored] / noise.mean_weight
    represented = table.rows * len(residuals) / len(sample)

    own = Dispersion.of(residuals, weights, gaps, represented)
    dispersion = dispersion.merged(own) if dispersion else own
    variances = np.ones(len(residuals)) if weights is None else weights**-dispersion.power
    for feature, marks in gaps.items():
        variances += marks * dispersion.by_feature.get(feature, 0.0)
    residuals /= np.sqrt(variances)

    if earlier and calibration:  # its residuals were those of a row of the earlier mean weight
        change = (earlier.mean_weight / noise.mean_weight) ** (dispersion.power / 2)
        calibration = replace(calibration, quantiles=calibration.quantiles * change)
    if len(residuals):
        learn = calibration.updated if calibration else Calibration.of
        calibration = learn(predictions, residuals, represented)
        if table.is_ordered and len(residuals) >= calibration.bins * BIN_ROWS:
            # Early fits may never have met what the served fit predicts, such as a later season.
            served = validation.served_transform.mean(validation.served_fitted[scored])
            in_sample = _residuals(sample.target[scored], served, transform, floor)
            least = Calibration.of(served, in_sample / np.sqrt(variances), represented)
            calibration = calibration.no_narrower_than(least)
    return replace(noise, dispersion=dispersion, calibration=calibration, floor=floor)


def possible(predictions: Array, transform: Transform, floor: float) -> Array:
    """The nearest values that the target can take. Residuals are measured from these."""
    return np.maximum(predictions, max(floor, _LEAST.get(transform.kind, floor)))


def _residuals(target: Array, predictions: Array, transform: Transform, floor: float) -> Array:
    return transform.forward(target) - transform.forward(possible(predictions, transform, floor))


def _gaps(rows: Rows, chosen: Mask) -> dict[str, Mask]:
    """For each feature that any of the chosen rows lack, which of them do."""
    gaps = {name: labels.codes < 0 for name, labels in rows.labels.items()}
    if rows.missing is not None:
        gaps |= dict(zip(rows.numeric, rows.missing, strict=True))
    return {name: marks[chosen] for name, marks in gaps.items() if (marks & chosen).any()}
