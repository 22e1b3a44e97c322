"""The cost along a descent, over a plane of parameters, and at a point."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import FitlineError
from ..limits import Limits
from ..options import CurveOptions, SurfaceOptions
from ..regression.descent import Descent, Objective, Schedule
from ..replies import Axis, Cost, CostCurve, CostSurface
from ..terms.families import Family
from .estimator import schedule_of
from .fitted import FittedModel

REPLAY_STEPS = 100_000  # an open-ended replay is for looking at, so it stops within a second
AUTOMATIC_REPLAY_STEPS = 1000  # each is slow, with so many columns
MARGIN = 1.25  # the surface reaches this much past the descent's start
MAX_LISTED = 30  # terms, in a refusal


def cost_curve(model: FittedModel, asked: CurveOptions, limits: Limits) -> CostCurve:
    own = model.training.cost_curve
    if own and asked.learning_rate is None and asked.iterations is None:
        return CostCurve(**model.on_scale, **own, source="training")
    descent = _objective(model).descend(_replay(model, asked, limits))
    return CostCurve(**model.on_scale, **cost_figures(descent), source="replay")


def cost_figures(descent: Descent) -> dict[str, Any]:
    return {
        "iterations": descent.shown.tolist(),
        "cost": descent.costs[descent.shown].tolist(),
        "learning_rate": descent.rate,
        "minimum": descent.minimum,
        "converged": descent.converged,
        "diverged": descent.diverged,
    }


def cost_surface(model: FittedModel, asked: SurfaceOptions, limits: Limits) -> CostSurface | Cost:
    objective, terms = _objective(model), model.predictor.terms
    design = objective.design
    names = [terms.column_names[column] for column in design.columns]
    if asked.theta:
        if len(asked.theta) != len(names):
            listed = ", ".join(names[:MAX_LISTED])
            detail = f"theta needs {len(names)} values, one for each of: {listed}."
            raise FitlineError("invalid_option", detail, option="theta")
        raw = np.zeros(terms.size)
        raw[design.columns] = asked.theta
        theta = design.parameters(raw, Family.raw(len(terms.polynomial.features)))
        return Cost(**model.on_scale, cost=objective.cost(theta))

    axes = _axes(names, asked)
    fit = design.parameters(model.predictor.beta, terms.polynomial.family)
    descent = objective.descend(_replay(model, asked, limits), np.array(axes))
    extent = _extent(fit[axes], objective.a[:, axes], model.training.served.target_variance)
    steps = np.linspace(-1, 1, asked.points) * extent[:, None]
    x, y = (
        Axis(
            term=names[column],
            values=(fit[column] + steps[i]).tolist(),
            fit=fit[column],
            path=descent.path[descent.shown, i].tolist(),
        )
        for i, column in enumerate(axes)
    )
    return CostSurface(
        **model.on_scale,
        x=x,
        y=y,
        cost=objective.surface(fit, axes, steps).tolist(),
        learning_rate=descent.rate,
        diverged=descent.diverged,
    )


def _objective(model: FittedModel) -> Objective:
    return Objective(model.training.served, model.training.spec, model.training.penalty)


def _replay(model: FittedModel, asked: CurveOptions, limits: Limits) -> Schedule:
    """What the request leaves open is as it was in training."""
    given = asked.model_dump(include={"learning_rate", "iterations"}, exclude_none=True)
    options = model.training.options.model_copy(update=given)
    schedule = schedule_of(options, model.predictor.terms.size, limits)
    most = AUTOMATIC_REPLAY_STEPS if model.training.spec.prior else REPLAY_STEPS
    return replace(schedule, limit=min(schedule.limit, most))


def _axes(names: list[str], asked: SurfaceOptions) -> list[int]:
    for option, term in (("x", asked.x), ("y", asked.y)):
        if term is not None and term not in names:
            listed = ", ".join(names[:MAX_LISTED])
            detail = f"The model has no term '{term[:64]}'. It has: {listed}."
            raise FitlineError("invalid_option", detail, option=option)
    free = (name for name in names if name not in (asked.x, asked.y))
    x, y = asked.x or next(free, None), asked.y or next(free, None)
    if x is None or y is None or x == y:
        detail = "A surface needs two different terms. For a single point, give theta."
        raise FitlineError("invalid_option", detail, option="y")
    return [names.index(x), names.index(y)]


def _extent(fit: Array, columns: Array, variance: float) -> Array:
    """Far enough to hold the start at zero, and for the cost to rise along either axis."""
    sizes = np.linalg.norm(columns, axis=0)
    felt = (variance**0.5 or 1) / np.where(sizes, sizes, 1)
    return np.asarray(MARGIN * np.maximum(abs(fit), felt))
