"""What drives a model's predictions, and how."""

from math import hypot
from typing import Any

import numpy as np

from ..arrays import Array
from ..options import EffectOptions
from ..regression.anova import Component, Variable, decompose, variance
from ..regression.intervals import student
from ..regression.predictor import Predictor
from ..replies import Effect, Effects
from ..terms.factor import Factor
from ..terms.smooth import Smooth
from .fitted import FittedModel

CURVE_POINTS, MAP_POINTS = 41, 17  # evenly spaced, beside any knots
BAND = 0.95
NEGLIGIBLE = 1e-9  # of the target's standard deviation: rounding


def effects(model: FittedModel, asked: EffectOptions) -> Effects:
    predictor, training = model.predictor, model.training
    # Products read a number's first-degree column, which a model of degree 0 does not have.
    summary = training.served.at_degree(max(training.spec.degree, 1))
    sets = predictor.beta[:, None]
    has_band = predictor.noise.exact or training.spec.prior is not None
    if has_band and np.isfinite(predictor.noise.variance):
        noise = predictor.noise
        half_width = student(noise.degrees_of_freedom, BAND) * noise.variance**0.5
        sets = np.column_stack([predictor.beta, half_width * predictor.spread])
    absent = summary.terms.size - predictor.terms.size
    sets = np.insert(sets, [1] * absent, 0, axis=0)

    found = decompose(summary, sets, 1) | decompose(summary, sets[:, :1], 2)
    spreads = {variables: variance(components) ** 0.5 for variables, components in found.items()}
    gaps: dict[tuple[Variable, ...], float] = {}
    for feature in summary.terms.polynomial.features:
        own, missing = (Variable(feature),), (Variable(feature, "missing"),)
        if own in found and missing in found:  # one effect for the feature, whose gap is part of it
            spreads[own] = hypot(spreads[own], spreads[missing])
            gaps[own] = sum(each.weights[0, 0] for each in found.pop(missing))
    floor = NEGLIGIBLE * summary.target_variance**0.5
    ranked = sorted((key for key in found if spreads[key] > floor), key=lambda key: -spreads[key])
    shown = [
        _effect(predictor, key, found[key], spreads[key], gaps.get(key))
        for key in ranked[: asked.limit]
    ]
    return Effects(**model.identity, baseline=predictor.baseline, effects=shown, total=len(ranked))


def _effect(
    predictor: Predictor,
    variables: tuple[Variable, ...],
    components: list[Component],
    spread: float,
    gap: float | None,
) -> Effect:
    def in_units(steps: Array | float) -> Any:
        """Steps from the mean fitted value, as steps of the prediction from the baseline."""
        if predictor.transform.is_identity:
            return steps
        return predictor.transform.mean(predictor.mean_fitted + steps) - predictor.baseline

    grids = [_grid(predictor, v, components, place) for place, v in enumerate(variables)]
    shape: dict[str, Any] = {"x": _labels(variables[0], grids[0])}
    if len(variables) == 1:
        values = sum(margin.centred_at(grids[0]) @ weights for (margin,), weights in components)
        curve, *_ = by_set = np.transpose(values)
        shape["effect"] = in_units(curve).tolist()
        if len(by_set) > 1:
            half_width = np.linalg.norm(by_set[1:], axis=0)
            shape["lower"] = in_units(curve - half_width).tolist()
            shape["upper"] = in_units(curve + half_width).tolist()
    else:
        surface = np.zeros((len(grids[1]), len(grids[0])))
        for (across, up), weights in components:
            surface += up.centred_at(grids[1]) @ weights[..., 0].T @ across.centred_at(grids[0]).T
        shape |= {"y": _labels(variables[1], grids[1]), "effect": in_units(surface).tolist()}
    if gap is not None:
        shape["missing"] = in_units(gap)
    down, up = in_units(np.array([-spread, spread]))
    return Effect(
        features=[variable.feature for variable in variables],
        axes=[f"{view}({feature})" if view else feature for feature, view in variables],
        importance=(up - down) / 2,
        **shape,
    )


def _grid(predictor: Predictor, variable: Variable, components: list[Component], place: int) -> Any:
    """The values at which to draw a variable: its levels, or points across its range."""
    if variable.view == "missing":
        return [0, 1]
    terms = [component.margins[place].term for component in components]
    factors = [term for term in terms if isinstance(term, Factor)]
    if factors:
        return max(factors, key=lambda factor: factor.size).levels
    polynomial = predictor.terms.polynomial
    j = polynomial.features.index(variable.feature)
    low, high = polynomial.low[j], polynomial.high[j]
    points = np.linspace(low, high, CURVE_POINTS if len(components[0].margins) == 1 else MAP_POINTS)
    knots = [term.knots.clip(low, high) for term in terms if isinstance(term, Smooth)]
    return np.unique(np.concatenate([points, *knots]))


def _labels(variable: Variable, grid: Any) -> list[float] | list[str]:
    if variable.view == "missing":
        return ["known", "missing"]
    if isinstance(grid, np.ndarray):
        return [float(x) for x in grid]
    return [level.strip() for level in grid]
