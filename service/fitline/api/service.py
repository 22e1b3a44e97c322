"""What the routes of one serving process share."""

from starlette.requests import Request

from ..runtime.cache import Cache
from ..runtime.ledger import Ledger
from ..runtime.pool import Pool
from ..settings import Settings
from ..store import Store
from .background import Jobs

SCORERS = 2  # workers for files and curves, apart from training so that neither waits for the other


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings.store)
        self.models = Cache(self.store, settings.max_cache_bytes)
        self.trainers = Pool(settings, self.models, settings.max_trainings)
        self.scorers = Pool(settings, self.models, SCORERS)
        self.light = Pool(settings, self.models, SCORERS)  # so small files overtake large ones
        self.jobs = Jobs(Ledger(self.store.backend), self.trainers, self.models)

    async def close(self) -> None:
        await self.jobs.finish()
        self.models.close()
        await self.trainers.close()
        await self.scorers.close()
        await self.light.close()


def service_of(request: Request) -> Service:
    service: Service = request.scope["fitline"]
    return service
