"""Trainings that go on after their request has been answered."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from typing import Any, TypeVar

from ..errors import FitlineError
from ..replies import Trained
from ..runtime.cache import Cache
from ..runtime.context import Post, Training
from ..runtime.ledger import BEAT_SECONDS, UPLOADING, Ledger, Record, run_job
from ..runtime.pipe import trace
from ..runtime.pool import Pool
from . import telemetry
from .problems import as_error

TICK_SECONDS = 0.25  # how soon progress shows, and a cancelled job stops
SWEEP_SECONDS = 3600
THREADS = 64  # of their own: in an outage, jobs would tie up those that other requests need
T = TypeVar("T")


class Jobs:
    """Runs this process's jobs, and reads or cancels those of any."""

    def __init__(self, ledger: Ledger, trainers: Pool, models: Cache) -> None:
        self._ledger, self._trainers, self._models = ledger, trainers, models
        self._tasks: set[asyncio.Task[None]] = set()
        self._threads, self._swept = ThreadPoolExecutor(THREADS), 0.0

    async def reserve(self) -> Record:
        return await self._call(self._ledger.open, UPLOADING)

    async def abandon(self, job: str) -> None:
        await self._call(self._ledger.abandon, job)

    async def start(
        self, task: Training, post: Post, held: AsyncExitStack, reserved: str | None
    ) -> Record:
        """The job takes over what the request `held`, until it ends."""
        if reserved:
            record = await self._call(self._ledger.claim, reserved)
        else:
            record = await self._call(self._ledger.open)
        if record.ended:
            return record
        self._spawn(self._run(record, task, post, held.pop_all()))
        if time.time() - self._swept > SWEEP_SECONDS:
            self._swept = time.time()
            self._spawn(self._call(self._ledger.sweep))
        return record

    async def look(self, job: str) -> Record:
        return await self._call(self._ledger.look, job)

    async def cancel(self, job: str) -> Record:
        return await self._call(self._ledger.cancel, job)

    async def finish(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks)

    async def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def _run(self, record: Record, task: Training, post: Post, held: AsyncExitStack) -> None:
        def note(stage: str, share: float) -> None:
            nonlocal record
            record = record.at(stage, share)

        def beat(stored: Record) -> Record:
            if record.state == "running":
                progress = max(stored.progress, record.progress)
                stored = replace(stored, state="running", stage=record.stage, progress=progress)
            due = time.time() - stored.beat > BEAT_SECONDS
            return replace(stored, beat=time.time()) if due else stored

        async with held:
            call = self._trainers.follow(note, run_job, record.id, task, post)
            work = asyncio.create_task(call)
            while not (await asyncio.wait([work], timeout=TICK_SECONDS))[0]:
                with suppress(FitlineError):  # the work may well outlast an outage
                    if (await self._call(self._ledger.change, record.id, beat)).ended:
                        work.cancel()
                        await asyncio.wait([work])
        if not work.cancelled():
            with suppress(FitlineError):  # unrecorded, the job will show as one that died
                await self._call(self._ledger.insist, record.id, self._outcome(record.id, work))

    def _outcome(self, job: str, work: asyncio.Task[Trained]) -> Callable[[Record], Record]:
        try:
            trained = work.result()
        except Exception as cause:
            error, facts = as_error(cause), dict[str, Any]()
            if error is not cause:
                facts["trace"] = trace(cause)
            telemetry.log("error" if facts else "info", job=job, error=error.code, **facts)
            return lambda record: record.failed(error)
        self._models.forget(trained.model)
        return lambda record: record.succeeded(trained.model_dump())
