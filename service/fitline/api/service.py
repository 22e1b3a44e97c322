"""What the routes of one serving process share. Each kind of work has room of its own."""

import asyncio
from contextlib import suppress

from starlette.requests import Request

from ..errors import FitlineError
from ..runtime.budget import LIGHT_SECONDS
from ..runtime.cache import Cache
from ..runtime.cgroup import Cgroup
from ..runtime.ledger import Ledger
from ..runtime.pool import Pool
from ..runtime.threads import Threads
from ..settings import Settings
from ..store import Store
from .background import Jobs

WORKERS = 2  # for light work, and as many for heavy work other than training
# Abandoned work gets this long to end by itself, since killing a worker costs the next request
# its start-up.
GRACE_SECONDS = 1.0
STORE_THREADS = 64
STORE_WAIT_SECONDS = 1  # for one of those threads
CLEANING_SECONDS = 3600


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings.store)
        self.store_threads = Threads(STORE_THREADS, STORE_WAIT_SECONDS)
        self._probe_threads = Threads(4, STORE_WAIT_SECONDS)
        self.models = Cache(self.store, settings.max_cache_bytes)
        self.trainers = Pool(settings, self.models, settings.max_trainings)
        self.heavy = Pool(settings, self.models, WORKERS, GRACE_SECONDS)
        self.light = Pool(settings, self.models, WORKERS, GRACE_SECONDS)
        self._pools = (self.trainers, self.heavy, self.light)
        self._ledger = Ledger(self.store.backend)
        self.jobs = Jobs(self._ledger, self.trainers, self.models)
        self._upload_turn = asyncio.Lock()
        self._chores: list[asyncio.Task[None]] = []

    def start(self) -> None:
        self._chores.append(asyncio.create_task(self._clean_store()))
        cgroup = Cgroup.killed_whole()
        if cgroup:
            self._chores.append(asyncio.create_task(cgroup.guard(self._pools)))

    def pool_for(self, seconds: float) -> Pool:
        """The pool for work that is estimated to take this long."""
        return self.light if seconds <= LIGHT_SECONDS else self.heavy

    async def take_turn(self) -> None:
        """Let one large upload read on in each pass of the event loop. Many fast ones at once
        would make every pass long, and a small request needs several passes."""
        async with self._upload_turn:
            await asyncio.sleep(0)

    async def check_store(self) -> None:
        await self._probe_threads.run(self.store.backend.check)

    async def close(self) -> None:
        await self.jobs.finish()
        for chore in self._chores:
            chore.cancel()
        self.models.close()
        for pool in self._pools:
            await pool.close()

    async def _clean_store(self) -> None:
        """Remove what interrupted deletions left, and expired jobs: now, and then every hour."""
        while True:
            with suppress(FitlineError):
                await self.store_threads.run(self.store.backend.check)
                for name in await self.store_threads.run(self.store.names):
                    with suppress(FitlineError):  # one damaged index must not stop the rest
                        await self.store_threads.run(self.store.finish_deletion, name)
                await self.store_threads.run(self._ledger.sweep)
            await asyncio.sleep(CLEANING_SECONDS)


def service_of(request: Request) -> Service:
    service: Service = request.scope["fitline"]
    return service
