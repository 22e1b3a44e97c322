"""The route that writes a model out for other systems."""

from fastapi import APIRouter, Request, Response

from ...options import ExportOptions
from ...runtime import tasks
from ..messages import JSON, options_of
from ..openapi import file_operation
from ..service import service_of

router = APIRouter(tags=["Use"])
_MEDIA = {"json": JSON, "sql": "text/plain", "onnx": "application/octet-stream"}


@router.get("/export", **file_operation(ExportOptions))
async def export(request: Request) -> Response:
    """The model as a JSON document, an SQL expression or an ONNX graph."""
    service, asked = service_of(request), options_of(request, ExportOptions)
    model = await service.models.get(asked.model, asked.version)
    with service.scorers.place():
        content = await service.scorers.run(tasks.export, model, asked)
    filename = f"{model.name}-{model.version}.{asked.format}"
    headers = {
        "Content-Disposition": f'attachment; filename="{filename}"',
        "X-Content-Type-Options": "nosniff",
        "X-Model": model.name,
        "X-Model-Version": str(model.version),
    }
    return Response(content, 200, headers, _MEDIA[asked.format])
