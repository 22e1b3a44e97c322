"""Routes that make a new version."""

from fastapi import APIRouter, Request, Response

from ...options import Options, TrainOptions, UpdateOptions, check_names
from ...replies import Trained
from ...usecases.context import Post
from ..bodies import Body
from ..messages import query_of, respond
from ..openapi import HOUSES, operation, table_body
from ..service import service_of

router = APIRouter(tags=["Train"])


@router.post("/train", **operation(TrainOptions, Trained, table_body(HOUSES, target="price"), 201))
async def train(request: Request) -> Response:
    """Fit a model to a table, and store it as a new version."""
    return await _run(request, "training:train", TrainOptions)


@router.post("/update", **operation(UpdateOptions, Trained, table_body(HOUSES[:2]), 201))
async def update(request: Request) -> Response:
    """Make a new version that has also learned from these rows."""
    return await _run(request, "training:update", UpdateOptions)


async def _run(request: Request, task: str, schema: type[Options]) -> Response:
    service, query = service_of(request), query_of(request)
    check_names(schema, (name for name, _ in query))
    with service.trainers.place():
        async with (await Body(request).read_start()).spool() as upload:
            trained: Trained = await service.trainers.run(task, Post(query, upload))
    service.models.forget(trained.model)
    return respond(trained, 201, Location=f"/models/{trained.model}?version={trained.version}")
