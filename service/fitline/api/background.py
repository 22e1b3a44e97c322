"""Jobs: trainings that go on after their request has been answered."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

from starlette.requests import Request

from ..errors import FitlineError
from ..replies import Trained
from ..runtime.cache import Cache
from ..runtime.context import Post, Training
from ..runtime.ledger import BEAT_SECONDS, UPLOADING, Ledger, Record, run_job
from ..runtime.pipe import trace
from ..runtime.pool import Pool
from ..runtime.threads import Threads
from . import telemetry
from .error_responses import as_error

TICK_SECONDS = 0.25  # how soon progress shows, and a cancelled job stops
THREADS = 64
WAIT_SECONDS = 1  # of a request, for a thread


class Jobs:
    """Runs this process's jobs, and reads or cancels those of any."""

    def __init__(self, ledger: Ledger, trainers: Pool, models: Cache) -> None:
        self._ledger = ledger
        self._trainers = trainers
        self._models = models
        self._tasks: set[asyncio.Task[None]] = set()
        # Kept apart, so that no crowd of requests can hold up a running job's heartbeat.
        self._request_threads = Threads(THREADS, WAIT_SECONDS)
        self._job_threads = Threads(THREADS)

    async def reserve(self) -> Record:
        return await self._request_threads.run(self._ledger.open, UPLOADING)

    async def abandon(self, job: str) -> None:
        await self._request_threads.run(self._ledger.abandon, job)

    async def start(
        self,
        task: Training,
        post: Post,
        held: AsyncExitStack,
        reserved: str | None,
        request: Request,
    ) -> Record:
        """The job takes over what the request `held`, until it ends."""
        if reserved:
            record = await self._request_threads.run(self._ledger.claim, reserved)
        else:
            record = await self._request_threads.run(self._ledger.open)
            if await request.is_disconnected():  # so nobody will learn its id, or could cancel it
                record = await self.cancel(record.id)
        if not record.ended:
            job = asyncio.create_task(self._run(record, task, post, held.pop_all()))
            self._tasks.add(job)
            job.add_done_callback(self._tasks.discard)
        return record

    async def look(self, job: str) -> Record:
        return await self._request_threads.run(self._ledger.look, job)

    async def cancel(self, job: str) -> Record:
        return await self._request_threads.run(self._ledger.cancel, job)

    async def finish(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks)

    async def _run(self, record: Record, task: Training, post: Post, held: AsyncExitStack) -> None:
        def note_progress(stage: str, share: float) -> None:
            nonlocal record
            record = record.at(stage, share)

        async with held:
            call = self._trainers.follow(note_progress, run_job, record.id, task, post)
            work = asyncio.create_task(call)
            await asyncio.wait([work], timeout=TICK_SECONDS)
            while not work.done():
                if await self._was_ended(record):
                    work.cancel()
                await asyncio.wait([work], timeout=None if work.cancelling() else TICK_SECONDS)
        if not work.cancelled():
            outcome = self._outcome(record.id, work)
            with suppress(FitlineError):  # unrecorded, the job will show as one that died
                await self._job_threads.run(self._ledger.insist, record.id, outcome)

    async def _was_ended(self, record: Record) -> bool:
        """Store a running job's progress and heartbeat, and learn whether it was cancelled."""

        def report(stored: Record) -> Record:
            if record.state == "running":
                progress = max(stored.progress, record.progress)
                stored = replace(stored, state="running", stage=record.stage, progress=progress)
            if time.time() - stored.beat > BEAT_SECONDS:
                stored = replace(stored, beat=time.time())
            return stored

        try:
            stored = await self._job_threads.run(self._ledger.change, record.id, report)
        except FitlineError:  # the work may well outlast an outage
            return False
        return stored.ended

    def _outcome(self, job: str, work: asyncio.Task[Trained]) -> Callable[[Record], Record]:
        """The change that ends a job's record."""
        try:
            trained = work.result()
        except Exception as cause:
            error = as_error(cause)
            fields = telemetry.failure_fields(error)
            if error is not cause:
                fields["trace"] = trace(cause)
            is_our_fault = "trace" in fields or "cause" in fields
            telemetry.log("error" if is_our_fault else "info", job=job, **fields)
            return lambda record: record.failed(error)
        self._models.forget(trained.model)
        return lambda record: record.succeeded(trained.model_dump())
