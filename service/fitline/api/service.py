"""What the routes of one serving process share."""

from starlette.requests import Request

from ..settings import Settings
from ..store import Store
from ..usecases.cache import Cache
from ..usecases.jobs import Ledger
from ..usecases.pool import Pool
from .jobs import Jobs

SCORERS = 2  # workers for files and curves, apart from training so that neither waits for the other


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings.store)
        self.models = Cache(self.store, settings.max_cache_bytes)
        self.trainers = Pool(settings, self.models, settings.max_trainings)
        self.scorers = Pool(settings, self.models, SCORERS)
        self.jobs = Jobs(Ledger(self.store.backend), self.trainers, self.models)

    async def close(self) -> None:
        await self.jobs.finish()
        self.models.close()
        await self.trainers.close()
        await self.scorers.close()


def service_of(request: Request) -> Service:
    service: Service = request.scope["fitline"]
    return service
