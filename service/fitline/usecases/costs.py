"""The cost along a descent, over a plane of parameters, and at a point."""

from dataclasses import replace

import numpy as np

from ..errors import FitlineError
from ..options import CurveOptions, SurfaceOptions
from ..regression.arrays import Array
from ..regression.descent import Schedule
from ..regression.polynomials import Family
from ..replies import Axis, Cost, CostCurve, CostSurface
from ..runtime.context import Context
from .learning import curve
from .recipe import schedule
from .stored import Stored

REPLAY_STEPS = 100_000  # an open-ended replay is for looking at, so it stops within a second
MARGIN = 1.25  # the surface reaches this much past the descent's start


def cost_curve(context: Context, asked: CurveOptions) -> CostCurve:
    stored = Stored.load(context, asked)
    if stored.document["descent"] and asked.learning_rate is None and asked.iterations is None:
        return CostCurve(**stored.model.identity, **stored.document["descent"], source="training")
    descent = stored.objective.descend(_schedule(context, stored, asked))
    return CostCurve(**stored.model.identity, **curve(descent), source="replay")


def _schedule(context: Context, stored: Stored, asked: CurveOptions) -> Schedule:
    """What the request leaves open is as it was in training."""
    trained = stored.requested
    steps = trained.iterations if asked.iterations is None else asked.iterations
    pace = (asked.learning_rate or trained.learning_rate, steps, trained.tolerance)
    result = schedule(*pace, len(stored.terms), context.settings)
    return replace(result, limit=min(result.limit, REPLAY_STEPS))


def cost_surface(context: Context, asked: SurfaceOptions) -> CostSurface | Cost:
    stored = Stored.load(context, asked)
    objective, basis = stored.objective, stored.model.predictor.basis
    design, names = objective.design, [stored.terms[c] for c in objective.design.columns]
    if asked.theta:
        if len(asked.theta) != len(names):
            detail = f"theta needs {len(names)} values, one for each of: {', '.join(names[:30])}."
            raise FitlineError("invalid_option", detail, option="theta")
        raw = np.zeros(basis.size)
        raw[design.columns] = asked.theta
        theta = design.parameters(raw, Family.raw(len(basis.low)))
        return Cost(**stored.model.identity, cost=objective.cost(theta))

    axes = _axes(names, asked)
    fit = design.parameters(stored.model.predictor.beta, basis.family)
    descent = objective.descend(_schedule(context, stored, asked), np.array(axes))
    reach = _reach(fit[axes], objective.a[:, axes], stored.served.variances[-1])
    steps = np.linspace(-1, 1, asked.points)[:, None] * reach
    grid = objective.surface(fit, axes, steps.T)
    x, y = (
        Axis(
            term=names[term],
            values=(fit[term] + steps[:, i]).tolist(),
            fit=fit[term],
            path=descent.trail[descent.shown, i].tolist(),
        )
        for i, term in enumerate(axes)
    )
    return CostSurface(
        **stored.model.identity,
        x=x,
        y=y,
        cost=grid.tolist(),
        learning_rate=descent.rate,
        diverged=descent.diverged,
    )


def _axes(names: list[str], asked: SurfaceOptions) -> list[int]:
    for option, term in (("x", asked.x), ("y", asked.y)):
        if term is not None and term not in names:
            detail = f"The model has no term '{term[:64]}'. It has: {', '.join(names[:30])}."
            raise FitlineError("invalid_option", detail, option=option)
    free = (name for name in names if name not in (asked.x, asked.y))
    x, y = asked.x or next(free, None), asked.y or next(free, None)
    if x is None or y is None or x == y:
        detail = "A surface needs two different terms. For a single point, give theta."
        raise FitlineError("invalid_option", detail, option="y")
    return [names.index(x), names.index(y)]


def _reach(fit: Array, columns: Array, variance: float) -> Array:
    """Far enough to hold the start at zero, and for the cost to rise along either axis."""
    sizes = np.linalg.norm(columns, axis=0)
    return np.asarray(
        MARGIN * np.maximum(abs(fit), (variance**0.5 or 1) / np.where(sizes, sizes, 1))
    )
