"""The Open Inference Protocol's routes."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response

from ...model.fitted import ServedModel
from ...options import Pinned, parse
from ...runtime import budget
from ...runtime.rendering import JSON
from ..messages import JsonBytes, query_of, respond
from ..offloading import offload_table
from ..receiving import Body, header
from ..service import service_of
from . import answering, responses
from .answering import JSON_LENGTH, OUTPUT
from .tensors import read_inference

router = APIRouter(tags=["Open Inference Protocol"])
Route = TypeVar("Route", bound=Callable[..., Any])
_VERSION = version("fitline")
_FAILURE = {"description": "Any failure.", "model": responses.Failure}
_EXAMPLE = {
    "inputs": [
        {"name": "area", "shape": [1, 1], "datatype": "FP64", "data": [80]},
        {"name": "city", "shape": [1, 1], "datatype": "BYTES", "data": ["Oslo"]},
    ]
}


def _route(method: str, path: str, reply: type, **extra: Any) -> Callable[[Route], Route]:
    return router.api_route(
        path,
        methods=[method],
        operation_id=path.strip("/").replace("/", "_").replace("{", "").replace("}", ""),
        response_model=reply,
        responses={"default": _FAILURE},
        openapi_extra=extra,
    )


def _model_route(method: str, tail: str, reply: type, **extra: Any) -> Callable[[Route], Route]:
    """For the live version, and for a numbered one."""
    name = _path_parameter("model", "default")
    number = _path_parameter("version", "1")
    live = _route(method, "/v2/models/{model}" + tail, reply, parameters=[name], **extra)
    path = "/v2/models/{model}/versions/{version}" + tail
    numbered = _route(method, path, reply, parameters=[name, number], **extra)
    return lambda route: numbered(live(route))


def _path_parameter(name: str, example: str) -> dict[str, Any]:
    return {
        "name": name,
        "in": "path",
        "required": True,
        "schema": {"type": "string"},
        "example": example,
        "description": Pinned.model_fields[name].description,
    }


async def _model(request: Request) -> ServedModel:
    asked = parse(Pinned, request.path_params.items())
    return await service_of(request).models.get(asked.model, asked.version)


@_model_route(
    "POST",
    "/infer",
    responses.Inferred,
    requestBody={"content": {JSON: {"schema": {"type": "object"}, "example": _EXAMPLE}}},
)
async def infer(request: Request) -> Response:
    """Predict from one [rows, features] tensor, or from one tensor for each column."""
    service, model = service_of(request), await _model(request)
    body = Body(request)
    body.expect_json()
    await body.read_start()
    json_length = header(request, JSON_LENGTH.encode())
    seconds = budget.UNKNOWN
    if body.is_whole:
        seconds = answering.parsing(body.start, json_length)
    if seconds <= budget.LOOP_SECONDS:
        answered = await _infer_here(request, model, body.start, json_length, seconds)
        if isinstance(answered, Response):
            return answered
        seconds = answered
    elif body.is_whole:
        seconds += budget.answering_unread(model, body.start, detailed=True)
    task = partial(answering.infer, pinned=Pinned(**model.identity), json_length=json_length)
    return await offload_table(request, service.pool_for(seconds), task, body)


async def _infer_here(
    request: Request, model: ServedModel, body: bytes, json_length: str, seconds: float
) -> Response | float:
    """The reply, if the event loop can afford it, or else the estimate for a worker."""
    service = service_of(request)
    inference = read_inference(body, json_length, service.settings)
    options = answering.options_for(model, inference, query_of(request))
    seconds += answering.converting(model, inference.inputs)
    if seconds + model.workload.overhead > budget.LOOP_SECONDS:
        cells = sum(len(tensor.values) for tensor in inference.inputs)
        rows = cells // max(model.workload.features, 1)
        return seconds + model.workload.predicting(rows, options.detailed)
    batch = answering.to_batch(model, inference.inputs, options, service.settings)
    seconds += budget.answering(model, batch, options)
    if seconds > budget.LOOP_SECONDS:
        return seconds
    if options.detailed:
        await service.models.warm_up_details(model)
    content = answering.answer_batch(model, inference, batch, options)
    if content.headers:
        return Response(b"".join(content.blocks), 200, content.headers, content.media)
    return JsonBytes(b"".join(content.blocks))


@_model_route("GET", "", responses.ModelMetadata)
async def model_metadata(request: Request) -> Response:
    """A model's versions, and the tensors that it takes and gives."""
    model = await _model(request)
    service = service_of(request)
    index = await service.store_threads.run(service.store.index, model.name)
    metadata = responses.ModelMetadata(
        name=model.name,
        versions=[str(number) for number in index.versions],
        inputs=[
            responses.TensorType(name=c.name, datatype="FP64" if c.kind == "number" else "BYTES")
            for c in model.variables.features
        ],
        outputs=[responses.TensorType(name=OUTPUT, datatype="FP64")],
    )
    return respond(metadata)


@_model_route("GET", "/ready", responses.ModelReady)
async def model_ready(request: Request) -> Response:
    """The model can be loaded."""
    return respond(responses.ModelReady(name=(await _model(request)).name))


@_route("GET", "/v2", responses.ServerMetadata)
async def server_metadata() -> Response:
    """The server's name, version and extensions."""
    return respond(responses.ServerMetadata(version=_VERSION))


@_route("GET", "/v2/health/live", responses.ServerLive)
async def server_live() -> Response:
    """The process is alive."""
    return respond(responses.ServerLive())


@_route("GET", "/v2/health/ready", responses.ServerReady)
async def server_ready(request: Request) -> Response:
    """The service can use its store."""
    await service_of(request).check_store()
    return respond(responses.ServerReady())
