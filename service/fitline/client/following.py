"""A training as a job, followed to its end through lost replies and short outages."""

import time
from asyncio import CancelledError
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from ..errors import FitlineError
from ..replies import Job, Trained
from .bodies import Body, Progress
from .connection import Connection, parsed, refusal

FIRST_PAUSE, LONGEST_PAUSE = 0.02, 0.25  # seconds between polls
OUTAGE_SECONDS = 60  # how long polls may fail before the client gives up


async def train_as_job(
    connection: Connection,
    path: str,
    options: Mapping[str, Any],
    body: Body,
    progress: Progress | None,
) -> Trained:
    """The job is reserved first, so that an interruption at any moment can cancel it."""
    id = parsed(Job, await connection.call("POST", "/jobs", {})).id
    try:
        try:
            how = {"body": body, "headers": {"Job-Id": id}, "progress": progress}
            await connection.call("POST", path, options, **how)
        except FitlineError as error:
            # After an outage the table may have arrived, with only the reply lost.
            if not error.is_outage or (await _poll(connection, id)).stage == "uploading":
                await _withdraw(connection, id)
                raise
        return await wait(connection, id, progress)
    except (KeyboardInterrupt, CancelledError):
        await _withdraw(connection, id)
        raise


async def wait(connection: Connection, id: str, progress: Progress | None) -> Trained:
    pause = FIRST_PAUSE
    job = await _poll(connection, id)
    while job.state in ("queued", "running"):
        if progress:
            progress(job.stage or job.state, job.progress)
        await connection.transport.sleep(pause)
        pause = min(pause * 1.5, LONGEST_PAUSE)
        job = await _poll(connection, id)
    if job.result:
        return job.result
    if job.error:
        raise refusal(job.error.model_dump())
    raise FitlineError("cancelled", f"The job {id} was cancelled.")


async def call_job(connection: Connection, method: str, id: str) -> Job:
    return parsed(Job, await connection.call(method, f"/jobs/{segment(id)}", {}))


def segment(name: str) -> str:
    """A name as one step of a path, even if it is `..` or holds a slash."""
    return quote(name, safe="").replace(".", "%2E")


async def _poll(connection: Connection, id: str) -> Job:
    deadline = time.monotonic() + OUTAGE_SECONDS
    while True:
        try:
            return await call_job(connection, "GET", id)
        except FitlineError as error:
            if not error.is_outage:
                raise
            if time.monotonic() > deadline:
                detail = f"{error.detail} The job {id} may still be running: wait for it again."
                raise FitlineError(error.code, detail, **error.facts, job=id) from error
        await connection.transport.sleep(LONGEST_PAUSE)


async def _withdraw(connection: Connection, id: str) -> None:
    with suppress(FitlineError):
        await call_job(connection, "DELETE", id)
