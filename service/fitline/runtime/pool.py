"""Worker processes, so that heavy work neither stalls a server nor takes it down."""

import asyncio
import os
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Concatenate, ParamSpec, TypeVar, cast
from weakref import WeakKeyDictionary

from ..errors import FitlineError
from ..model.fitted import ServedModel
from ..model.runner import Progress
from ..settings import Settings
from .cache import Cache
from .context import Context
from .pipe import frames, out_of_memory

WORKER = f"{__package__}.worker"
IDLE_SECONDS = 300  # after which a worker exits and gives its memory back
TUNING = {
    # numpy and scipy each bring a BLAS, whose idle threads spin against the other's: 2^this cycles.
    "OPENBLAS_THREAD_TIMEOUT": "20",
    "MALLOC_ARENA_MAX": "1",  # or each thread would keep freed memory of its own
}
P = ParamSpec("P")
R = TypeVar("R")


class Pool:
    """Each worker has a pipe of its own, so one that dies or is cancelled fails alone."""

    def __init__(self, settings: Settings, models: Cache, size: int, grace: float = 0) -> None:
        """A cancelled task's worker is killed unless the task ends within `grace` seconds."""
        self._settings = settings
        self._models = models
        self._grace = grace
        self._slots = asyncio.Semaphore(size)
        self._places = size + settings.max_queue
        self._idle: dict[Process, asyncio.TimerHandle] = {}
        self._running: dict[int, Process] = {}  # by process id
        self._too_large: set[int] = set()
        self._held: WeakKeyDictionary[Process, ServedModel] = WeakKeyDictionary()

    @contextmanager
    def place(self) -> Iterator[None]:
        """Hold a place in the queue. Take it before reading a body, so that a refusal is quick."""
        if not self._places:
            raise FitlineError("busy", "The queue is full (max_queue). Retry in a moment.")
        self._places -= 1
        try:
            yield
        finally:
            self._places += 1

    async def run(
        self, task: Callable[Concatenate[Context, P], R], *args: P.args, **kwargs: P.kwargs
    ) -> R:
        """Call a task in a worker. Cancelling the call ends the task."""
        return await self.follow(None, task, *args, **kwargs)

    async def follow(
        self,
        progress: Progress | None,
        task: Callable[Concatenate[Context, P], R],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> R:
        """As `run`, and pass on the progress that the task reports."""
        async with self._slots:
            work = asyncio.create_task(self._work((task, args, kwargs), progress))
            try:
                await asyncio.wait([work])
            except asyncio.CancelledError:
                await asyncio.wait([work], timeout=self._grace)
                work.cancel()
                await asyncio.gather(work, return_exceptions=True)
                raise
        return cast(R, work.result())

    @property
    def has_workers(self) -> bool:
        return bool(self._running or self._idle)

    async def free_memory(self, pid: int) -> bool:
        """End the worker with this process id, busy or idle. False if it is not this pool's."""
        if pid in self._running:
            self._too_large.add(pid)
        for worker in [*self._running.values(), *self._idle]:
            if worker.pid == pid:
                await _stop(worker)
                return True
        return False

    async def close(self) -> None:
        while self._idle:
            worker, timer = self._idle.popitem()
            timer.cancel()
            await _stop(worker)

    async def _work(self, call: Any, progress: Progress | None) -> Any:
        worker = await self._take()
        self._running[worker.pid] = worker
        try:
            kind, value = await self._converse(worker, call, progress)
        except BaseException as error:
            await _stop(worker)
            if not isinstance(error, OSError | EOFError):
                raise
            if worker.pid in self._too_large:
                raise out_of_memory() from None
            detail = "The process working on this request died, perhaps out of memory. Retry."
            raise FitlineError("worker_died", detail) from None
        finally:
            del self._running[worker.pid]
            self._too_large.discard(worker.pid)
        loop = asyncio.get_running_loop()
        self._idle[worker] = loop.call_later(IDLE_SECONDS, self._retire, worker)
        if kind == "error":
            raise value
        return value

    async def _converse(
        self, worker: Process, call: Any, progress: Progress | None
    ) -> tuple[str, Any]:
        """Send a call, and see to the worker's messages until its `result` or `error` comes."""
        assert worker.stdout
        await _send(worker, call)
        while True:
            size = int.from_bytes(await worker.stdout.readexactly(8))
            kind, value = pickle.loads(await worker.stdout.readexactly(size))
            if kind in ("result", "error"):
                return kind, value
            if kind == "model":
                await _send(worker, await self._model_for(worker, *value))
            elif progress:
                progress(*value)

    async def _model_for(
        self, worker: Process, name: str, version: int | None
    ) -> ServedModel | FitlineError | None:
        """None if it is the one that the worker already holds."""
        try:
            model = await self._models.get(name, version)
        except FitlineError as error:
            return error
        if self._held.get(worker) is model:
            return None
        self._held[worker] = model
        return model

    async def _take(self) -> Process:
        while self._idle:
            worker, timer = self._idle.popitem()  # the latest, so that spare ones retire
            timer.cancel()
            if worker.returncode is None:
                return worker
        # -P: nothing in the working directory may stand in for a library.
        command = (sys.executable, "-P", "-m", WORKER, str(os.getpid()))
        worker = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, limit=2**20, env=TUNING | dict(os.environ)
        )
        assert worker.stdin
        worker.stdin.write(b"".join(frames(self._settings)))
        return worker

    def _retire(self, worker: Process) -> None:
        del self._idle[worker]
        with suppress(ProcessLookupError):
            worker.kill()


async def _send(worker: Process, message: Any) -> None:
    assert worker.stdin
    for block in frames(message):
        if worker.stdin.is_closing():
            raise BrokenPipeError
        worker.stdin.write(block)
        await worker.stdin.drain()


async def _stop(worker: Process) -> None:
    with suppress(ProcessLookupError):
        worker.kill()
    await worker.wait()
