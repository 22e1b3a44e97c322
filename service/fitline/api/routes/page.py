"""The web page, and the look at a table that it starts with."""

from importlib.util import find_spec
from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles

from ...options import PreviewOptions, check_names
from ...replies import Preview
from ...runtime import budget, tasks
from ..messages import query_of
from ..offloading import offload_table
from ..openapi import HOUSES, operation, table_body
from ..receiving import Body
from ..service import service_of

router = APIRouter()
_FILES = {path.name: path for path in (Path(__file__).parents[2] / "web").iterdir()}
if (_plotly := find_spec("plotly")) and _plotly.origin:
    _FILES["plotly.min.js"] = Path(_plotly.origin).parent / "package_data" / "plotly.min.js"
_HEADERS = {
    # Plotly writes its styles inline, and draws a heat map as a data: image.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # so that an upgrade never mixes old modules with new
}


@router.get("/", include_in_schema=False)
def page(request: Request) -> Response:
    return web_file(request, "index.html")


@router.get("/web/{name}", include_in_schema=False)
def web_file(request: Request, name: str) -> Response:
    if not (path := _FILES.get(name)):
        raise HTTPException(404)
    response = StaticFiles().file_response(path, path.stat(), request.scope)
    response.headers.update(_HEADERS)
    return response


@router.post("/preview", tags=["Train"], **operation(PreviewOptions, Preview, table_body(HOUSES)))
async def preview(request: Request) -> Response:
    """Say how a table would be read for training. Nothing is stored."""
    check_names(PreviewOptions, (name for name, _ in query_of(request)))
    body = await Body(request).read_start()
    seconds = budget.reading(body.start) if body.is_small_text else budget.UNKNOWN
    return await offload_table(request, service_of(request).pool_for(seconds), tasks.preview, body)
