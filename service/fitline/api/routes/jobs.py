"""Routes that follow and cancel a training."""

import asyncio
from typing import Annotated

import orjson
from fastapi import APIRouter, Path, Request, Response

from ...errors import FitlineError
from ...options import Options
from ...replies import Job
from ...runtime.ledger import Record
from ...runtime.rendering import JSON
from ..background import TICK_SECONDS
from ..error_responses import describe
from ..messages import options_of
from ..openapi import operation
from ..service import service_of

router = APIRouter(tags=["Train"])
Id = Annotated[str, Path(description="From the reply to a training with `Prefer: respond-async`.")]
STORING_TICKS = 40  # how long a cancellation that came too late waits to tell the outcome


@router.post("/jobs", **operation(None, Job, status=201))
async def reserve_job(request: Request) -> Response:
    """Reserve a job, and send its id in a training's `Job-Id` header. That training can then be
    followed or cancelled at any moment, even if its own reply never arrives."""
    options_of(request, Options)
    record = await service_of(request).jobs.reserve()
    return job_reply(record, 201, {"Location": f"/jobs/{record.id}"})


@router.get("/jobs/{id}", **operation(None, Job))
async def read_job(request: Request, id: Id) -> Response:
    """A job's state and progress, and in the end its result or error."""
    options_of(request, Options)
    return job_reply(await service_of(request).jobs.look(id))


@router.delete("/jobs/{id}", **operation(None, Job))
async def cancel_job(request: Request, id: Id) -> Response:
    """Cancel a job. If the reply's state is `cancelled`, the job has stored nothing."""
    options_of(request, Options)
    for _ in range(STORING_TICKS):
        record = await service_of(request).jobs.cancel(id)
        if record.ended:
            break
        await asyncio.sleep(TICK_SECONDS)
    return job_reply(record)


def job_reply(record: Record, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    job = {name: getattr(record, name) for name in Job.model_fields}
    if record.error:
        job["error"] = describe(FitlineError(**record.error))
    return Response(orjson.dumps(job), status, headers, JSON)
