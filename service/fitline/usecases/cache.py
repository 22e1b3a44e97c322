"""The models that a serving process has loaded."""

import asyncio
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from ..store import Index, Store, index_key
from .model import Model

OVERHEAD = 2**16  # a small model's Python objects, in bytes
PER_ITEM = 1000  # and those for each term, level and column


@dataclass
class _Entry:
    stamp: Hashable
    index: Index
    models: dict[str, Model] = field(default_factory=dict)  # by the id of the version


class Cache:
    """Checks a model's stamp at every use, so a change by any process shows at once. The least
    recently used models go when the rest outgrow `capacity` bytes."""

    def __init__(self, store: Store, capacity: int) -> None:
        self._store, self._room = store, capacity
        self._entries: dict[str, _Entry] = {}
        self._sizes: OrderedDict[tuple[str, str], int] = OrderedDict()
        self._loading: dict[tuple[str, int | None], asyncio.Task[Model]] = {}

    async def get(self, name: str, version: int | None) -> Model:
        while (model := self._current(name, version)) is None:
            # Requests share a load, and check again after it: it may have begun before a change.
            key = (name, version)
            if key in self._loading:
                await asyncio.wait([self._loading[key]])
                continue
            task = self._loading[key] = asyncio.create_task(self._load(name, version))
            return await asyncio.shield(task)
        return model

    def forget(self, name: str) -> None:
        """Read the index again at the next use: a bucket's stamp takes a moment to follow."""
        if name in self._entries:
            self._entries[name].stamp = object()

    def _current(self, name: str, version: int | None) -> Model | None:
        entry = self._entries.get(name)
        if entry is None or entry.stamp != self._store.backend.stamp(index_key(name)):
            return None
        listed = entry.index.versions.get(version or entry.index.live or 0)
        if listed is None or (model := entry.models.get(listed["id"])) is None:
            return None
        self._sizes.move_to_end((name, listed["id"]))
        return model

    async def _load(self, name: str, version: int | None) -> Model:
        try:
            stamp = self._store.backend.stamp(index_key(name))
            index = await asyncio.to_thread(self._store.index, name)
            number = index.resolve(version)
            key = index.versions[number]["id"]
            model = self._entries[name].models.get(key) if name in self._entries else None
            model = model or await asyncio.to_thread(
                lambda: Model.restore(name, number, self._store.load(name, number))
            )
            entry = self._entries.setdefault(name, _Entry(stamp, index))
            entry.stamp, entry.index = stamp, index
            if key not in entry.models:
                entry.models[key] = model
                self._admit((name, key), _size(model))
            return model
        finally:
            del self._loading[name, version]

    def _admit(self, key: tuple[str, str], size: int) -> None:
        self._sizes[key] = size
        self._room -= size
        while self._room < 0 and len(self._sizes) > 1:
            (name, oldest), freed = self._sizes.popitem(last=False)
            self._room += freed
            del self._entries[name].models[oldest]
            if not self._entries[name].models:
                del self._entries[name]


def _size(model: Model) -> int:
    arrays = [v.nbytes for v in vars(model.predictor).values() if isinstance(v, np.ndarray)]
    items = len(model.described["table"]["columns"]) + model.predictor.basis.size
    items += sum(len(column.levels) for column in model.features)
    return OVERHEAD + PER_ITEM * items + 2 * sum(arrays)  # the predictor derives about as much
