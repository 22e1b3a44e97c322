"""Threads set aside for one kind of blocking call, so that it cannot hold up the other kinds."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from ..errors import FitlineError

P = ParamSpec("P")
R = TypeVar("R")


class Threads:
    """A call that has waited `max_wait` seconds for a thread is refused. Otherwise, when every
    call hangs until its timeout, the queue would grow without end."""

    def __init__(self, size: int, max_wait: float = float("inf")) -> None:
        self._executor = ThreadPoolExecutor(size)
        self._max_wait = max_wait

    async def run(self, function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        deadline = time.monotonic() + self._max_wait

        def call() -> R:
            if time.monotonic() > deadline:
                detail = "Too many requests are waiting for the store, which is slow. Retry."
                raise FitlineError("store_unavailable", detail)
            return function(*args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._executor, call)
