"""The Open Inference Protocol."""

from asyncio import to_thread
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response
from starlette.responses import JSONResponse

from ...options import Pinned, parse
from ...usecases.inferring import OUTPUT, Call, infer_quickly
from ...usecases.model import Model
from ..bodies import IN_MEMORY, Body, header
from ..messages import JSON, query_of
from ..service import service_of

router = APIRouter(tags=["Open Inference Protocol"])
Route = TypeVar("Route", bound=Callable[..., Any])
_JSON_LENGTH = "inference-header-content-length"
_FAILURE = {"description": 'A failure, as `{"error": "code: detail"}`.', "content": {JSON: {}}}
_EXAMPLE = {
    "inputs": [
        {"name": "area", "shape": [1, 1], "datatype": "FP64", "data": [80]},
        {"name": "city", "shape": [1, 1], "datatype": "BYTES", "data": ["Oslo"]},
    ]
}


def _route(method: str, path: str, **extra: Any) -> Callable[[Route], Route]:
    return router.api_route(
        path,
        methods=[method],
        operation_id=path.strip("/").replace("/", "_").replace("{", "").replace("}", ""),
        responses={"default": _FAILURE},
        openapi_extra=extra,
    )


def _model_route(method: str, tail: str, **extra: Any) -> Callable[[Route], Route]:
    """For the live version, and for a numbered one."""
    name, number = (
        {"name": key, "in": "path", "required": True, "schema": {"type": "string"}, "example": text}
        for key, text in [("model", "default"), ("version", "1")]
    )
    live = _route(method, "/v2/models/{model}" + tail, parameters=[name], **extra)
    path = "/v2/models/{model}/versions/{version}" + tail
    return lambda route: _route(method, path, parameters=[name, number], **extra)(live(route))


async def _model(request: Request) -> Model:
    asked = parse(Pinned, request.path_params.items())
    return await service_of(request).models.get(asked.model, asked.version)


@_model_route(
    "POST",
    "/infer",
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
            answered = await service.scorers.run("inferring:infer", call)
    document, raw = answered
    if not raw:
        return Response(document, media_type=JSON)
    headers = {_JSON_LENGTH: str(len(document))}
    return Response(b"".join([document, *raw]), 200, headers, "application/octet-stream")


@_model_route("GET", "")
async def model_metadata(request: Request) -> Response:
    """A model's versions, and the tensors that it takes and gives."""
    model = await _model(request)
    index = await to_thread(service_of(request).store.index, model.name)
    inputs = [
        {"name": c.name, "datatype": "FP64" if c.kind == "number" else "BYTES", "shape": [-1, 1]}
        for c in model.features
    ]
    return JSONResponse(
        {
            "name": model.name,
            "versions": [str(number) for number in index.versions],
            "platform": "fitline",
            "inputs": inputs,
            "outputs": [{"name": OUTPUT, "datatype": "FP64", "shape": [-1, 1]}],
        }
    )


@_model_route("GET", "/ready")
async def model_ready(request: Request) -> Response:
    """The model can be loaded."""
    return JSONResponse({"name": (await _model(request)).name, "ready": True})


@_route("GET", "/v2")
async def server_metadata() -> Response:
    """The server's name, version and extensions."""
    about = {"name": "fitline", "version": version("fitline")}
    return JSONResponse(about | {"extensions": ["binary_tensor_data"]})


@_route("GET", "/v2/health/live")
async def server_live() -> Response:
    """The process is alive."""
    return JSONResponse({"live": True})


@_route("GET", "/v2/health/ready")
async def server_ready(request: Request) -> Response:
    """The service can use its store. Clients differ in which of the two keys they read."""
    await to_thread(service_of(request).store.backend.check)
    return JSONResponse({"live": True, "ready": True})
