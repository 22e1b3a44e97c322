"""Routes that put a posted table to a model."""

from functools import lru_cache, partial
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response

from ...errors import FitlineError
from ...model.predict import answer, reply
from ...options import EvaluateOptions, Pinned, PredictOptions, ResidualOptions, check_names, parse
from ...replies import DegreeCurve, Drift, Predictions, Residuals, TableScore
from ...runtime import budget, streaming, tasks
from ...runtime.context import Post
from ...runtime.rendering import ARROW, CSV, JSON, Replying
from ...tables import unpack_json
from ..messages import JsonBytes, pairs, query_of
from ..negotiation import preferred
from ..offloading import offload_table
from ..openapi import HOUSES, operation, table_body
from ..receiving import Body
from ..service import Service, service_of

router = APIRouter(tags=["Use"])
MAX_CACHED = 500  # bytes of options; anything longer is rare, and would fill the cache
_FORMS = (JSON, CSV, ARROW)
_NEW_HOUSE = table_body([{"area": 80, "city": "Oslo"}])


@router.post("/predict", **operation(PredictOptions, Predictions, _NEW_HOUSE, also=(CSV, ARROW)))
async def predict(request: Request) -> Response:
    """Predict the target of each row."""
    service = service_of(request)
    body = await Body(request).read_start()
    media = preferred(request, _FORMS)
    seconds = budget.UNKNOWN
    if media == JSON and body.complete and body.is_json:
        seconds = budget.reading(body.start)
    if seconds <= budget.LOOP_SECONDS:
        answered = await _predict_here(request, service, body, seconds)
        if isinstance(answered, Response):
            return answered
        seconds = answered
    else:
        seconds = await _estimate(request, body, PredictOptions)
    task = partial(streaming.predict, media=media)
    return await offload_table(request, service.pool_for(seconds), task, body)


async def _predict_here(
    request: Request, service: Service, body: Body, seconds: float
) -> Response | float:
    """The reply, if the event loop can afford it, or else the estimate for a worker."""
    payload = unpack_json(body.start, service.settings)
    options, reads_plainly = _options(request, payload.options)
    model = await service.models.get(options.model, options.version)
    if type(payload.data) is list:  # each row is taken apart on its own
        seconds += len(payload.data) * budget.CONTAINER
    batch = None
    if reads_plainly and seconds + model.workload.overhead <= budget.LOOP_SECONDS:
        batch = payload.plain(model.schema_for(options))
    if batch is None:
        return budget.answering_unread(model, body.start, options.detailed)
    seconds += budget.answering(model, batch, options)
    if seconds > budget.LOOP_SECONDS:
        return seconds
    if options.detailed:
        await service.models.warm_up_details(model)
    result = reply(model, answer(model, batch, options), options)
    return JsonBytes(orjson.dumps(result, option=orjson.OPT_SERIALIZE_NUMPY))


@router.post("/evaluate", **operation(EvaluateOptions, TableScore, table_body(HOUSES)))
async def evaluate_table(request: Request) -> Response:
    """Score the served model on a labelled table."""
    return await _score(request, tasks.evaluate, EvaluateOptions)


@router.post("/residuals", **operation(ResidualOptions, Residuals, table_body(HOUSES)))
async def residuals(request: Request) -> Response:
    """Fitted values, residuals and leverage for a labelled table, the worst rows first."""
    return await _score(request, tasks.residuals, ResidualOptions)


@router.post("/drift", **operation(EvaluateOptions, Drift, table_body(HOUSES)))
async def drift(request: Request) -> Response:
    """Say which of the model's inputs have moved between its training rows and this table."""
    return await _score(request, tasks.drift, EvaluateOptions)


@router.post("/degree-curve", **operation(EvaluateOptions, DegreeCurve, table_body(HOUSES)))
async def higher_degrees(request: Request) -> Response:
    """Error against degree, past the model's own, on a labelled table. Nothing is stored."""
    body = await Body(request).read_start()
    return await offload_table(request, service_of(request).trainers, tasks.higher_degrees, body)


async def _score(request: Request, task: Replying[Post], schema: type[Pinned]) -> Response:
    body = await Body(request).read_start()
    seconds = await _estimate(request, body, schema)
    return await offload_table(request, service_of(request).pool_for(seconds), task, body)


async def _estimate(request: Request, body: Body, schema: type[Pinned]) -> float:
    """The seconds for a table that a worker will read, and for the model that the query names."""
    query = dict(query_of(request))
    check_names(schema, query)
    if not body.is_small_text:
        return budget.UNKNOWN
    if "model" not in query and (body.is_json or body.is_form):
        return budget.reading(body.start)  # the body may name the model
    pinned = parse(Pinned, [(key, query[key]) for key in Pinned.model_fields if key in query])
    try:
        model = await service_of(request).models.get(pinned.model, pinned.version)
    except FitlineError as error:
        if error.code == "store_unavailable":
            raise
        return budget.reading(body.start)  # the body may name a version; the worker will see
    detailed = schema is not PredictOptions or "interval" in query or "explain" in query
    return budget.answering_unread(model, body.start, detailed)


def _options(request: Request, in_body: dict[str, Any]) -> tuple[PredictOptions, bool]:
    """The options, and whether they leave the table to be read plainly. They are cached, since
    the same few come again and again, and validation costs as much as predicting."""
    query = request.scope["query_string"]
    key = orjson.dumps(in_body, default=repr) if in_body else b"{}"
    if len(query) + len(key) > MAX_CACHED:
        return _validated.__wrapped__(query, key)
    return _validated(query, key)


@lru_cache(maxsize=1024)
def _validated(query: bytes, in_body: bytes) -> tuple[PredictOptions, bool]:
    options = parse(PredictOptions, pairs(query), orjson.loads(in_body))
    return options, options.reads_plainly
