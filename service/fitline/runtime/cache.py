"""The models that a serving process has loaded."""

import asyncio
from collections import OrderedDict
from collections.abc import Coroutine, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from ..errors import FitlineError
from ..model.fitted import ServedModel
from ..model.serialisation import read_served
from ..store import Index, Store, index_key
from .budget import warm_up
from .threads import Threads

OVERHEAD = 2**16  # a small model's Python objects, in bytes
PER_ITEM = 1000  # and those for each term, level and column
POLL_SECONDS = 0.5  # leaves most of the 2 s in which a replica must follow a change
POLLERS = 16
LOADERS = 32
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
        self._store = store
        self._free_bytes = capacity
        self._entries: dict[str, _Entry] = {}
        self._sizes: OrderedDict[tuple[str, str], int] = OrderedDict()  # the most recent last
        # One reading of a model at a time, so that an older index never replaces a newer one.
        self._readings: dict[str, asyncio.Task[Any]] = {}
        # The names that this process has changed since it read them, with a token for the change.
        self._changed: dict[str, object] = {}
        self._threads = Threads(POLLERS + LOADERS)
        self._warming_threads = Threads(2)  # which an outage of the store does not tie up
        self._follower: asyncio.Task[None] | None = None

    async def get(self, name: str, version: int | None) -> ServedModel:
        """This version, or the live one, ready to predict."""
        while True:
            model = self._current(name, version)
            if model:
                return model
            other_reading = self._readings.get(name)
            try:
                if other_reading is None:
                    return await self._as_only_reading(name, self._load(name, version))
                await asyncio.shield(other_reading)  # it may have begun before a change
            except FitlineError as error:
                if error.code == "store_unavailable":  # which fails all who waited, at once
                    if not self._current(name, version):
                        raise
                elif other_reading is None:  # another's error may be about another version
                    raise

    async def warm_up_details(self, model: ServedModel) -> None:
        """Make a model ready for intervals and explanations too, which most never give."""
        if not model.workload.has_details:
            await self._warming_threads.run(warm_up, model, detailed=True)
            model.workload.has_details = True

    def forget(self, name: str) -> None:
        """This process has changed the model, so its next use must not wait for the next poll."""
        if self._store.backend.remote and (name in self._entries or name in self._readings):
            self._changed[name] = object()

    def close(self) -> None:
        if self._follower:
            self._follower.cancel()

    def _current(self, name: str, version: int | None) -> ServedModel | None:
        """The model, if it is loaded and nothing suggests that the store has changed."""
        entry = self._entries.get(name)
        if entry is None or name in self._changed:
            return None
        if entry.stamp != self._store.backend.stamp(index_key(name)):
            return None
        listed = entry.index.versions.get(version or entry.index.live or 0)
        if listed is None or listed["id"] not in entry.models:
            return None
        self._sizes.move_to_end((name, listed["id"]))
        return entry.models[listed["id"]]

    async def _as_only_reading(self, name: str, reading: Coroutine[Any, Any, T]) -> T:
        async def run(change: object) -> T:
            try:
                return await reading
            finally:  # also after a failure: in an outage, what is loaded goes on serving
                del self._readings[name]
                if self._changed.get(name) is change:
                    self._changed.pop(name, None)

        task = asyncio.create_task(run(self._changed.get(name)))
        self._readings[name] = task
        return await asyncio.shield(task)

    async def _load(self, name: str, version: int | None) -> ServedModel:
        if self._store.backend.remote and self._follower is None:
            self._follower = asyncio.create_task(self._follow())
        return await self._fetch(await self._renew(name), version)

    async def _renew(self, name: str) -> _Entry:
        """Read the index again. A bucket's takes effect only once its live version is loaded."""
        stamp = self._store.backend.stamp(index_key(name))
        index = await self._threads.run(self._store.index, name)
        fresh = _Entry(stamp, index)
        known = self._entries.get(name)
        if known and self._store.backend.remote and index != known.index:
            try:
                await self._fetch(fresh, None)
            except FitlineError as error:  # any other is for the version's next use to report
                if error.code == "store_unavailable":
                    raise
        entry = self._entries.get(name)  # it may have been evicted meanwhile
        if entry:
            entry.stamp, entry.index = stamp, index
            listed = {each["id"] for each in index.versions.values()}
            for version_id in entry.models.keys() - listed:
                self._evict(name, version_id)
        return fresh

    async def _fetch(self, fresh: _Entry, version: int | None) -> ServedModel:
        name = fresh.index.name
        number = fresh.index.resolve(version)
        version_id = fresh.index.versions[number]["id"]
        loaded = self._entries.get(name, fresh).models
        if version_id in loaded:
            return loaded[version_id]
        model = await self._threads.run(self._read_model, name, number)
        self._entries.setdefault(name, fresh).models[version_id] = model
        self._sizes[name, version_id] = _size(model)
        self._free_bytes -= self._sizes[name, version_id]
        while self._free_bytes < 0 and len(self._sizes) > 1:
            least_recent = next(iter(self._sizes))
            self._evict(*least_recent)
        return model

    def _read_model(self, name: str, number: int) -> ServedModel:
        model = read_served(self._store.load(name, number), name, number)
        warm_up(model, detailed=False)
        return model

    def _evict(self, name: str, version_id: str) -> None:
        self._free_bytes += self._sizes.pop((name, version_id))
        del self._entries[name].models[version_id]
        if not self._entries[name].models:
            del self._entries[name]

    async def _follow(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            names = iter(list(self._entries))  # which the pollers share
            await asyncio.gather(*(self._poll(names) for _ in range(POLLERS)))

    async def _poll(self, names: Iterator[str]) -> None:
        for name in names:
            if name not in self._readings:
                with suppress(Exception):  # one model's trouble must not end the polling of all
                    await self._as_only_reading(name, self._renew(name))


def _size(model: ServedModel) -> int:
    arrays = [v.nbytes for v in vars(model.predictor).values() if isinstance(v, np.ndarray)]
    arrays.append(model.predictor.gap_estimator.precision.nbytes)
    items = len(model.description.table.columns) + model.predictor.terms.size
    items += sum(len(column.levels) for column in model.variables.features)
    return OVERHEAD + PER_ITEM * items + 2 * sum(arrays)  # the predictor derives about as much
