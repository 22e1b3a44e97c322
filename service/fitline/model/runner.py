"""Who works through a table's pieces, and who is told how far they are."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from itertools import islice
from typing import Any

from threadpoolctl import threadpool_limits

Progress = Callable[[str, float], None]  # a stage, and the share of it that is done
Map = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]
THREADS = min(os.cpu_count() or 1, 4)  # each holds a piece in memory


def in_threads(function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
    """`map`, a few items ahead of its reader. numpy and polars let other threads run."""
    if len(items) < 2:
        yield from map(function, items)
        return
    # The pieces fill the cores, so BLAS's own threads would only wait for each other.
    with threadpool_limits(1, user_api="blas"), ThreadPoolExecutor(THREADS) as threads:
        # numpy keeps its rule for overflow warnings in the context, which threads do not inherit.
        started = (threads.submit(copy_context().run, function, item) for item in items)
        ahead = deque(islice(started, THREADS))
        while ahead:
            ahead.extend(islice(started, 1))
            yield ahead.popleft().result()


@dataclass(frozen=True)
class Runner:
    progress: Progress = lambda stage, share: None
    map: Map = in_threads

    def stage(self, name: str) -> Map:
        """A map over a table's pieces that reports how far it is."""

        def run(function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
            for done, result in enumerate(self.map(function, items), 1):
                if len(items) > 1:
                    self.progress(name, done / len(items))
                yield result

        return run
