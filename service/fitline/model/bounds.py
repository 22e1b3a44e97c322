"""The lower and upper bounds of predictions."""

from typing import Literal, TypeAlias

import numpy as np

from ..arrays import Array
from ..errors import FitlineError
from ..options import PredictOptions
from ..regression.calibration import BIN_ROWS
from ..regression.intervals import Noise, student
from ..regression.predictor import Prediction, Predictor
from ..terms.rows import Rows
from .coverage import possible

Method: TypeAlias = Literal["least_squares", "cross_validation", "calibrated"]

ENOUGH_RESIDUALS = 2 * BIN_ROWS  # for `auto` to calibrate
USUAL_LEVERAGE = 3  # times the mean: the held-out residuals already show this much
MAX_DISTANCE = 3  # in widths of a feature's range; further out, leverage alone widens an interval


def interval_method(noise: Noise, options: PredictOptions) -> Method:
    """The method that answers these options, if any can."""
    assert options.interval
    calibration = noise.calibration
    if options.interval_method == "calibrated":
        _check_calibration(noise, options.interval)
        return "calibrated"
    if not np.isfinite(noise.variance):
        detail = "This model has too few rows to estimate its error. Train it on more rows."
        raise FitlineError("no_interval", detail, option="interval")
    if options.interval_kind == "confidence":
        if not noise.exact:
            detail = (
                "Only least squares has confidence intervals: a penalty or an unfinished descent "
                "biases the mean. Ask for interval_kind=prediction."
            )
            raise FitlineError("no_interval", detail, option="interval_kind")
    elif (
        options.interval_method == "auto"
        and calibration
        and calibration.count >= ENOUGH_RESIDUALS
        and calibration.resolves(options.interval)
    ):
        return "calibrated"
    return "least_squares" if noise.exact else "cross_validation"


def _check_calibration(noise: Noise, level: float) -> None:
    if noise.dispersion is None:
        cause = "This model keeps no held-out residuals. Train it again"
    elif noise.calibration is None or not noise.calibration.resolves(level):
        count = noise.calibration.count if noise.calibration else 0
        cause = (
            f"This model's {count} held-out residuals cannot calibrate an interval at {level}. "
            "Ask for a lower level, train on more rows"
        )
    else:
        return
    detail = f"{cause}, or leave out interval_method."
    raise FitlineError("no_interval", detail, option="interval_method")


def bounds(
    predictor: Predictor, rows: Rows, prediction: Prediction, options: PredictOptions
) -> dict[str, Array]:
    """They are found on the transform's scale. Those of a mean are corrected as the mean is."""
    assert options.interval
    assert prediction.leverage is not None
    assert prediction.guessed is not None
    noise, transform = predictor.noise, predictor.transform
    if interval_method(noise, options) == "calibrated":
        return _calibrated(predictor, rows, prediction, options.interval)
    own: Array | float
    if options.interval_kind == "confidence":
        own, undo = 0.0, transform.mean
    elif noise.dispersion:
        own = _own_variance(noise, rows, prediction, power=1) / noise.dispersion.mean
        undo = transform.inverse
    else:  # with nothing known of how the spread varies, it answers for a row of weight 1
        own, undo = noise.mean_weight, transform.inverse
    margin = noise.margin(options.interval, own, prediction.leverage, prediction.guessed)
    return {"lower": undo(prediction.fitted - margin), "upper": undo(prediction.fitted + margin)}


def _calibrated(
    predictor: Predictor, rows: Rows, prediction: Prediction, level: float
) -> dict[str, Array]:
    noise, transform = predictor.noise, predictor.transform
    assert noise.calibration
    assert noise.dispersion
    assert prediction.leverage is not None
    assert prediction.guessed is not None
    usual = USUAL_LEVERAGE * predictor.spread.shape[1] / noise.dispersion.rows
    variance = np.maximum(prediction.leverage - usual, 0)
    variance += _own_variance(noise, rows, prediction, noise.dispersion.power)
    below, above = noise.calibration.offsets(level, prediction.values)
    scale = np.sqrt(variance)
    if prediction.doubts:
        scale *= 1 + _distance_outside(predictor, rows)
        guess = student(noise.degrees_of_freedom, level) * np.sqrt(prediction.guessed)
        below, above = np.hypot(below * scale, guess), np.hypot(above * scale, guess)
    else:
        below, above = below * scale, above * scale
    centre = possible(prediction.values, transform, noise.floor)
    if transform.kind == "none":
        lower, upper = centre - below, centre + above
    else:  # going there and back rounds, which must not put a bound past its prediction
        transformed = transform.forward(centre)
        lower = np.minimum(transform.inverse(transformed - below), centre)
        upper = np.maximum(transform.inverse(transformed + above), centre)
    return {"lower": np.maximum(lower, noise.floor), "upper": upper}


def _own_variance(noise: Noise, rows: Rows, prediction: Prediction, power: float) -> Array:
    """Each row's, as a multiple of that of a complete row of the mean weight."""
    assert noise.dispersion
    variance = np.ones(len(rows))
    if rows.weight is not None:
        known = rows.weight > 0
        variance[known] = (noise.mean_weight / rows.weight[known]) ** power
    for (reason, feature), at in prediction.doubts.items():
        if reason == "gap" and feature is not None:
            variance[at] += noise.dispersion.by_feature.get(feature, 0.0)
    return variance


def _distance_outside(predictor: Predictor, rows: Rows) -> Array:
    """How far each row's furthest feature lies outside its range, in widths of that range. No
    residual was seen there, and a spread that grows with the feature would grow by this share."""
    low, high = predictor.ranges
    beyond = np.maximum(low - rows.numbers, rows.numbers - high)
    widths = np.where(high > low, high - low, np.inf)
    furthest: Array = np.fmax.reduce(beyond / widths, axis=0, initial=0)
    return np.minimum(furthest, MAX_DISTANCE)
