"""Routes for whoever runs the service."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.responses import PlainTextResponse

from ...replies import Health
from .. import telemetry
from ..messages import respond
from ..openapi import operation
from ..service import service_of

router = APIRouter(tags=["Operate"])


@router.get("/healthz", **operation(None, Health))
async def healthz() -> Response:
    """The process is alive."""
    return respond(Health())


@router.get("/readyz", **operation(None, Health))
async def readyz(request: Request) -> Response:
    """The service can use its store."""
    await service_of(request).check_store()
    return respond(Health())


@router.get("/metrics", response_class=PlainTextResponse)
def metrics() -> Response:
    """Prometheus metrics, summed over the workers."""
    return Response(telemetry.metrics(), media_type=CONTENT_TYPE_LATEST)
