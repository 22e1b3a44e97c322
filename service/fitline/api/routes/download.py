"""The route that writes a model out for other systems."""

from fastapi import APIRouter, Request, Response

from ...options import ExportOptions
from ...runtime import tasks
from ..messages import options_of
from ..offloading import offload
from ..openapi import file_operation
from ..service import service_of

router = APIRouter(tags=["Use"])


@router.get("/export", **file_operation(ExportOptions))
async def export(request: Request) -> Response:
    """The model as a JSON document, an SQL expression or an ONNX graph."""
    service, asked = service_of(request), options_of(request, ExportOptions)
    model = await service.models.get(asked.model, asked.version)
    return await offload(request, service.pool_for(model.workload.analysing()), tasks.export, asked)
