"""The Open Inference Protocol's routes."""

from asyncio import to_thread
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response

from ...model.fitted import ServedModel
from ...options import Pinned, parse
from ..messages import JSON, JsonBytes, query_of, respond
from ..receiving import IN_MEMORY, Body, header
from ..service import service_of
from . import answering, responses
from .answering import OUTPUT, Call, infer_quickly

router = APIRouter(tags=["Open Inference Protocol"])
Route = TypeVar("Route", bound=Callable[..., Any])
_JSON_LENGTH = "inference-header-content-length"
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
    name, number = (
        {"name": key, "in": "path", "required": True, "schema": {"type": "string"}, "example": text}
        | {"description": Pinned.model_fields[key].description}
        for key, text in [("model", "default"), ("version", "1")]
    )
    live = _route(method, "/v2/models/{model}" + tail, reply, parameters=[name], **extra)
    path = "/v2/models/{model}/versions/{version}" + tail
    return lambda route: _route(method, path, reply, parameters=[name, number], **extra)(
        live(route)
    )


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
    query, json_length = query_of(request), header(request, _JSON_LENGTH.encode())
    call = answered = None
    if 0 < int(header(request, b"content-length") or 0) <= IN_MEMORY:
        call = Call(model, query, await Body(request).read_all(), json_length)
        answered = infer_quickly(call, service.settings)
    if answered is None:
        with service.scorers.place():
            call = call or Call(model, query, await Body(request).read_all(), json_length)
            answered = await service.scorers.run(answering.infer, call)
    document, raw = answered
    if not raw:
        return JsonBytes(document)
    headers = {_JSON_LENGTH: str(len(document))}
    return Response(b"".join([document, *raw]), 200, headers, "application/octet-stream")


@_model_route("GET", "", responses.ModelMetadata)
async def model_metadata(request: Request) -> Response:
    """A model's versions, and the tensors that it takes and gives."""
    model = await _model(request)
    index = await to_thread(service_of(request).store.index, model.name)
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
    return respond(responses.ServerMetadata(version=version("fitline")))


@_route("GET", "/v2/health/live", responses.ServerLive)
async def server_live() -> Response:
    """The process is alive."""
    return respond(responses.ServerLive())


@_route("GET", "/v2/health/ready", responses.ServerReady)
async def server_ready(request: Request) -> Response:
    """The service can use its store."""
    await to_thread(service_of(request).store.backend.check)
    return respond(responses.ServerReady())
