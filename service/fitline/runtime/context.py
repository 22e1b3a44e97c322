"""What a task is given."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ..options import OptionsT, parse
from ..replies import Trained
from ..settings import Settings
from ..store import Store
from ..tables import Payload, Upload, unpack
from ..usecases.model import Model

Progress = Callable[[str, float], None]  # a stage, and the share of it that is done
Map = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]
THREADS = min(os.cpu_count() or 1, 4)  # each holds a piece in memory


def in_threads(function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
    """`map`, a few items ahead of its reader. numpy and polars let other threads run."""
    if len(items) < 2:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(THREADS) as threads:
        started = (threads.submit(function, item) for item in items)
        ahead = deque(islice(started, THREADS))
        while ahead:
            ahead.extend(islice(started, 1))
            yield ahead.popleft().result()


@dataclass(frozen=True)
class Post:
    """A request that brings a table."""

    query: Sequence[tuple[str, str]]
    upload: Upload

    def open(self, schema: type[OptionsT], settings: Settings) -> tuple[OptionsT, Payload]:
        payload = unpack(self.upload, settings)
        return parse(schema, self.query, payload.options), payload


@dataclass(frozen=True)
class Context:
    settings: Settings
    store: Store
    progress: Progress
    model: Callable[[str, int | None], Model]  # from the server's cache, so also in an outage
    map: Map = in_threads

    def stage(self, name: str) -> Map:
        """A map over a table's pieces that reports how far it is."""

        def run(function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
            for done, result in enumerate(self.map(function, items), 1):
                if len(items) > 1:
                    self.progress(name, done / len(items))
                yield result

        return run


Training = Callable[[Context, Post], Trained]  # a task that stores a new version
