"""The models that a serving process has loaded."""

import asyncio
from collections import OrderedDict
from collections.abc import Coroutine, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from ..errors import FitlineError
from ..model.fitted import ServedModel
from ..model.serialisation import read_served
from ..store import Index, Store, index_key

OVERHEAD = 2**16  # a small model's Python objects, in bytes
PER_ITEM = 1000  # and those for each term, level and column
POLL_SECONDS = 0.5  # leaves most of the 2 s in which a replica must follow a change
POLLERS = 16
T = TypeVar("T")


@dataclass
class _Entry:
    stamp: Hashable
    index: Index
    models: dict[str, ServedModel] = field(default_factory=dict)  # by the id of the version


class Cache:
    """In a folder, a model's stamp is checked at every use, so a change by any process shows at
    once. In a bucket, changes are fetched in the background, so no use waits for the network.
    The least recently used models go when the rest outgrow `capacity` bytes."""

    def __init__(self, store: Store, capacity: int) -> None:
        self._store, self._room = store, capacity
        self._entries: dict[str, _Entry] = {}
        self._sizes: OrderedDict[tuple[str, str], int] = OrderedDict()
        # One reading of a model at a time, so that an older index never replaces a newer one.
        self._reading: dict[str, asyncio.Task[Any]] = {}
        self._changed: dict[str, object] = {}
        self._threads = ThreadPoolExecutor(2 * POLLERS)  # an outage must not tie up the loop's own
        self._follower: asyncio.Task[None] | None = None

    async def get(self, name: str, version: int | None) -> ServedModel:
        while (model := self._current(name, version)) is None:
            other = self._reading.get(name)
            try:
                if other is None:
                    return await self._alone(name, self._load(name, version))
                await asyncio.shield(other)  # then check again: it may have begun before a change
            except FitlineError as error:
                # An outage fails all who waited at once, unless their model is loaded after all.
                outage = error.code == "store_unavailable"
                if not self._current(name, version) if outage else other is None:
                    raise
        return model

    def forget(self, name: str) -> None:
        """This process has changed the model, so its next use must not wait for the next poll."""
        if self._store.backend.remote and (name in self._entries or name in self._reading):
            self._changed[name] = object()

    def close(self) -> None:
        if self._follower:
            self._follower.cancel()

    def _current(self, name: str, version: int | None) -> ServedModel | None:
        entry = self._entries.get(name)
        if entry is None or entry.stamp != self._store.backend.stamp(index_key(name)):
            return None
        listed = entry.index.versions.get(version or entry.index.live or 0)
        if not listed or name in self._changed or not (model := entry.models.get(listed["id"])):
            return None
        self._sizes.move_to_end((name, listed["id"]))
        return model

    async def _alone(self, name: str, reading: Coroutine[Any, Any, T]) -> T:
        async def run(change: object) -> T:
            try:
                return await reading
            finally:  # also after a failure: in an outage, what is loaded goes on serving
                del self._reading[name]
                if self._changed.get(name) is change:
                    self._changed.pop(name, None)

        task = asyncio.create_task(run(self._changed.get(name)))
        self._reading[name] = task
        return await asyncio.shield(task)

    async def _load(self, name: str, version: int | None) -> ServedModel:
        if self._store.backend.remote:
            self._follower = self._follower or asyncio.create_task(self._follow())
        return await self._fetch(await self._renew(name), version)

    async def _renew(self, name: str) -> _Entry:
        """Read the index again. A bucket's takes effect only once its live version is loaded."""
        stamp, loop = self._store.backend.stamp(index_key(name)), asyncio.get_running_loop()
        index = await loop.run_in_executor(self._threads, self._store.index, name)
        fresh, known = _Entry(stamp, index), self._entries.get(name)
        if known and self._store.backend.remote and index != known.index:
            try:
                await self._fetch(fresh, None)
            except FitlineError as error:  # any other is for the version's next use to report
                if error.code == "store_unavailable":
                    raise
        if entry := self._entries.get(name):
            entry.stamp, entry.index = stamp, index
            for key in entry.models.keys() - {each["id"] for each in index.versions.values()}:
                self._evict(name, key)
        return fresh

    async def _fetch(self, fresh: _Entry, version: int | None) -> ServedModel:
        name, number = fresh.index.name, fresh.index.resolve(version)
        key = fresh.index.versions[number]["id"]
        if model := self._entries.get(name, fresh).models.get(key):
            return model
        model = await asyncio.get_running_loop().run_in_executor(
            self._threads, lambda: read_served(self._store.load(name, number), name, number)
        )
        self._entries.setdefault(name, fresh).models[key] = model
        self._sizes[name, key] = size = _size(model)
        self._room -= size
        while self._room < 0 and len(self._sizes) > 1:
            self._evict(*next(iter(self._sizes)))
        return model

    def _evict(self, name: str, key: str) -> None:
        self._room += self._sizes.pop((name, key))
        del self._entries[name].models[key]
        if not self._entries[name].models:
            del self._entries[name]

    async def _follow(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            names = iter(list(self._entries))
            await asyncio.gather(*(self._poll(names) for _ in range(POLLERS)))

    async def _poll(self, names: Iterator[str]) -> None:
        for name in names:
            if name not in self._reading:
                with suppress(Exception):  # one model's trouble must not end the polling of all
                    await self._alone(name, self._renew(name))


def _size(model: ServedModel) -> int:
    arrays = [v.nbytes for v in vars(model.predictor).values() if isinstance(v, np.ndarray)]
    arrays.append(model.predictor.gap_estimator.precision.nbytes)
    items = len(model.description.table.columns) + model.predictor.terms.size
    items += sum(len(column.levels) for column in model.variables.features)
    return OVERHEAD + PER_ITEM * items + 2 * sum(arrays)  # the predictor derives about as much
