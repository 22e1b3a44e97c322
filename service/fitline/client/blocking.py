"""The client for code that is not asynchronous."""

from collections.abc import AsyncGenerator, Callable, Coroutine, Iterator
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, cast

from .asynchronous import AsyncClient
from .transports import BlockingTransport

P = ParamSpec("P")
T = TypeVar("T")


class _NeverSuspending(AsyncClient):
    _transport = BlockingTransport


def _finish(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that never suspends. This also works inside a notebook's event loop."""
    try:
        coroutine.send(None)
    except StopIteration as stop:
        return cast(T, stop.value)
    raise RuntimeError("A blocking call awaited something other than its transport.")


def _blocking(
    method: Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Client", P], T]:
    @wraps(method)
    def call(self: "Client", /, *arguments: P.args, **options: P.kwargs) -> T:
        return _finish(method(self._calls, *arguments, **options))

    return call


def _iterating(
    method: Callable[Concatenate[AsyncClient, P], AsyncGenerator[T, None]],
) -> Callable[Concatenate["Client", P], Iterator[T]]:
    @wraps(method)
    def call(self: "Client", /, *arguments: P.args, **options: P.kwargs) -> Iterator[T]:
        items = method(self._calls, *arguments, **options)
        try:
            while True:
                yield _finish(items.asend(None))
        except StopAsyncIteration:
            return
        finally:
            _finish(items.aclose())

    return call


class Client:
    """Calls a fitline service. `options` are the route's own, such as `model` and `version`.

    It takes the tables and has the methods that `AsyncClient` does, and waits for each answer.
    """

    def __init__(
        self, url: str | None = None, api_key: str | None = None, timeout: float | None = None
    ) -> None:
        """By default FITLINE_URL and FITLINE_API_KEY, and no limit on the wait for an answer."""
        self._calls = _NeverSuspending(url, api_key, timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    close = _blocking(AsyncClient.close)
    preview = _blocking(AsyncClient.preview)
    train = _blocking(AsyncClient.train)
    update = _blocking(AsyncClient.update)
    submit = _blocking(AsyncClient.submit)
    job = _blocking(AsyncClient.job)
    cancel = _blocking(AsyncClient.cancel)
    wait = _blocking(AsyncClient.wait)
    predict = _blocking(AsyncClient.predict)
    predict_csv = _iterating(AsyncClient.predict_csv)
    evaluate = _blocking(AsyncClient.evaluate)
    residuals = _blocking(AsyncClient.residuals)
    drift = _blocking(AsyncClient.drift)
    effects = _blocking(AsyncClient.effects)
    summary = _blocking(AsyncClient.summary)
    cost_curve = _blocking(AsyncClient.cost_curve)
    cost_surface = _blocking(AsyncClient.cost_surface)
    cost = _blocking(AsyncClient.cost)
    degree_curve = _blocking(AsyncClient.degree_curve)
    penalty_curve = _blocking(AsyncClient.penalty_curve)
    learning_curve = _blocking(AsyncClient.learning_curve)
    export = _blocking(AsyncClient.export)
    models = _blocking(AsyncClient.models)
    describe = _blocking(AsyncClient.describe)
    versions = _blocking(AsyncClient.versions)
    promote = _blocking(AsyncClient.promote)
    delete = _blocking(AsyncClient.delete)
    health = _blocking(AsyncClient.health)
    ready = _blocking(AsyncClient.ready)
    metrics = _blocking(AsyncClient.metrics)
