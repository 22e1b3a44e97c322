"""Routes that say how good a stored model is."""

from functools import partial

from fastapi import APIRouter, Request, Response

from ... import replies
from ...model.evaluate import training_errors
from ...options import CurveOptions, EffectOptions, OptionsT, Pinned, SummaryOptions, SurfaceOptions
from ...runtime import tasks
from ...runtime.rendering import JSON, TEXT, Replying
from ..messages import options_of, respond
from ..negotiation import preferred
from ..offloading import offload
from ..openapi import operation
from ..service import service_of

router = APIRouter(tags=["Inspect"])


async def _curve(request: Request, task: Replying[OptionsT], schema: type[OptionsT]) -> Response:
    """A curve fits many models or takes many steps, so it counts as heavy for any model."""
    return await offload(request, service_of(request).heavy, task, options_of(request, schema))


@router.get("/evaluate", **operation(Pinned, replies.Evaluation))
async def evaluate(request: Request) -> Response:
    """Training, test and cross-validated error."""
    asked = options_of(request, Pinned)
    model = await service_of(request).models.get(asked.model, asked.version)
    return respond(training_errors(model))


@router.get("/summary", **operation(SummaryOptions, replies.Statistics, also=("text/plain",)))
async def summary(request: Request) -> Response:
    """Coefficients with standard errors and tests, and the likelihood."""
    service, asked = service_of(request), options_of(request, SummaryOptions)
    model = await service.models.get(asked.model, asked.version)
    task = partial(tasks.statistics, media=preferred(request, (JSON, TEXT)))
    return await offload(request, service.pool_for(model.workload.analysing()), task, asked)


@router.get("/effects", **operation(EffectOptions, replies.Effects))
async def effects(request: Request) -> Response:
    """What drives the prediction: the shape of each feature's effect, and of each pair's."""
    service, asked = service_of(request), options_of(request, EffectOptions)
    model = await service.models.get(asked.model, asked.version)
    pool = service.pool_for(model.workload.analysing())
    return await offload(request, pool, tasks.effects, asked)


@router.get("/cost-curve", **operation(CurveOptions, replies.CostCurve))
async def cost_curve(request: Request) -> Response:
    """The cost at each step of gradient descent: the training's own, or a replay."""
    return await _curve(request, tasks.cost_curve, CurveOptions)


@router.get("/cost-surface", **operation(SurfaceOptions, replies.CostSurface | replies.Cost))
async def cost_surface(request: Request) -> Response:
    """The cost over two terms' weights with the descent's path, or the cost at `theta`."""
    return await _curve(request, tasks.cost_surface, SurfaceOptions)


@router.get("/degree-curve", **operation(Pinned, replies.DegreeCurve))
async def degree_curve(request: Request) -> Response:
    """Error against polynomial degree."""
    return await _curve(request, tasks.degree_curve, Pinned)


@router.get("/penalty-curve", **operation(Pinned, replies.PenaltyCurve))
async def penalty_curve(request: Request) -> Response:
    """Error and coefficients against the penalty."""
    return await _curve(request, tasks.penalty_curve, Pinned)


@router.get("/learning-curve", **operation(Pinned, replies.LearningCurve))
async def learning_curve(request: Request) -> Response:
    """Error against the number of training rows."""
    return await _curve(request, tasks.learning_curve, Pinned)
