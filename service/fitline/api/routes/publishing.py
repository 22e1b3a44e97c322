"""Routes that make a new version."""

import re
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.requests import ClientDisconnect

from ...errors import FitlineError
from ...options import Options, Query, TrainOptions, UpdateOptions, check_names, parse
from ...replies import Job, Trained
from ...runtime import tasks
from ...runtime.context import Post, Training
from ...runtime.scratch import scratch_folder
from ..messages import query_of, respond
from ..openapi import HOUSES, operation, table_body
from ..receiving import Body
from ..service import service_of
from .jobs import job_reply

router = APIRouter(tags=["Train"])
_ASYNC = re.compile(r"(^|,)\s*respond-async\s*($|[,;])", re.IGNORECASE)
_PREFER = {
    "name": "Prefer",
    "in": "header",
    "description": "`respond-async` answers at once with a job to follow.",
    "schema": {"type": "string"},
}
_JOB_ID = {
    "name": "Job-Id",
    "in": "header",
    "description": "Run as this job, from `POST /jobs`, and answer at once.",
    "schema": {"type": "string"},
}


def _operation(options: type[Options], body: dict[str, Any]) -> dict[str, Any]:
    job = {"description": "A job has started; `Location` names it.", "model": Job}
    described = operation(options, Trained, body, 201, others={202: job})
    described["openapi_extra"]["parameters"] += [_PREFER, _JOB_ID]
    described["openapi_extra"]["requestBody"]["required"] = False  # `source` can stand for it
    return described


@router.post("/train", **_operation(TrainOptions, table_body(HOUSES, target="price")))
async def train(request: Request) -> Response:
    """Fit a model to a table, and store it as a new version."""
    return await _run(request, tasks.train, TrainOptions)


@router.post("/update", **_operation(UpdateOptions, table_body(HOUSES[:2])))
async def update(request: Request) -> Response:
    """Make a new version that has also learned from these rows."""
    return await _run(request, tasks.update, UpdateOptions)


async def _run(request: Request, task: Training, schema: type[Options]) -> Response:
    service = service_of(request)
    query = query_of(request)
    check_names(schema, (name for name, _ in query))
    reserved = request.headers.get("job-id")
    as_job = reserved or any(map(_ASYNC.search, request.headers.getlist("prefer")))
    if as_job:
        _check_values(schema, query)
    async with AsyncExitStack() as held:
        held.enter_context(service.trainers.place())
        try:
            body = await Body(request).read_start()
            upload = await held.enter_async_context(body.spool(on_disk=not body.is_small_text))
        except ClientDisconnect:
            if reserved:
                await service.jobs.abandon(reserved)
            raise
        if service.settings.data_root and not upload.scratch:  # a small body may name a `source`
            upload = replace(upload, scratch=await held.enter_async_context(scratch_folder()))
        if as_job:
            record = await service.jobs.start(task, Post(query, upload), held, reserved, request)
            headers = {"Location": f"/jobs/{record.id}", "Preference-Applied": "respond-async"}
            return job_reply(record, 202, headers)
        trained = await service.trainers.run(task, Post(query, upload))
    service.models.forget(trained.model)
    return respond(trained, 201, Location=f"/models/{trained.model}?version={trained.version}")


def _check_values(schema: type[Options], query: Query) -> None:
    """Refuse at once any option in the query that would only make the job fail."""
    try:
        parse(schema, query)
    except FitlineError as error:
        if error.code != "unused_option":  # the body's options may yet give it a use
            raise
