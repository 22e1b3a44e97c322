"""Routes that say how good a stored model is."""

from collections.abc import Callable
from typing import TypeVar

from fastapi import APIRouter, Request, Response
from starlette.responses import PlainTextResponse

from ... import replies
from ...display import as_text
from ...model.evaluate import training_errors
from ...options import CurveOptions, EffectOptions, OptionsT, Pinned, SummaryOptions, SurfaceOptions
from ...runtime import tasks
from ...runtime.context import Context
from ..messages import options_of, respond
from ..openapi import operation
from ..receiving import header
from ..service import service_of

router = APIRouter(tags=["Inspect"])
R = TypeVar("R")


async def _compute(
    request: Request, task: Callable[[Context, OptionsT], R], schema: type[OptionsT]
) -> R:
    asked, scorers = options_of(request, schema), service_of(request).scorers
    with scorers.place():
        return await scorers.run(task, asked)


@router.get("/evaluate", **operation(Pinned, replies.Evaluation))
async def evaluate(request: Request) -> Response:
    """Training, test and cross-validated error."""
    asked = options_of(request, Pinned)
    model = await service_of(request).models.get(asked.model, asked.version)
    return respond(training_errors(model))


@router.get("/summary", **operation(SummaryOptions, replies.Statistics, also=("text/plain",)))
async def summary(request: Request) -> Response:
    """Coefficients with standard errors and tests, and the likelihood."""
    statistics = await _compute(request, tasks.statistics, SummaryOptions)
    if header(request, b"accept").startswith("text/plain"):
        return PlainTextResponse(
            as_text(statistics) + "\n", headers={"X-Content-Type-Options": "nosniff"}
        )
    return respond(statistics)


@router.get("/effects", **operation(EffectOptions, replies.Effects))
async def effects(request: Request) -> Response:
    """What drives the prediction: the shape of each feature's effect, and of each pair's."""
    return respond(await _compute(request, tasks.effects, EffectOptions))


@router.get("/cost-curve", **operation(CurveOptions, replies.CostCurve))
async def cost_curve(request: Request) -> Response:
    """The cost at each step of gradient descent: the training's own, or a replay."""
    return respond(await _compute(request, tasks.cost_curve, CurveOptions))


@router.get("/cost-surface", **operation(SurfaceOptions, replies.CostSurface | replies.Cost))
async def cost_surface(request: Request) -> Response:
    """The cost over two terms' weights with the descent's path, or the cost at `theta`."""
    return respond(await _compute(request, tasks.cost_surface, SurfaceOptions))


@router.get("/degree-curve", **operation(Pinned, replies.DegreeCurve))
async def degree_curve(request: Request) -> Response:
    """Error against polynomial degree."""
    return respond(await _compute(request, tasks.degree_curve, Pinned))


@router.get("/penalty-curve", **operation(Pinned, replies.PenaltyCurve))
async def penalty_curve(request: Request) -> Response:
    """Error and coefficients against the penalty."""
    return respond(await _compute(request, tasks.penalty_curve, Pinned))


@router.get("/learning-curve", **operation(Pinned, replies.LearningCurve))
async def learning_curve(request: Request) -> Response:
    """Error against the number of training rows."""
    return respond(await _compute(request, tasks.learning_curve, Pinned))
