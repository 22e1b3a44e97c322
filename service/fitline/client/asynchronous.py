"""A method for each route."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import ExitStack, asynccontextmanager
from typing import Any, Self, Unpack

from .. import keywords, replies
from ..tables import Names, positional_names
from . import following
from .bodies import Body, Progress, body_of
from .connection import Connection, ReplyT, parsed
from .following import segment
from .transports import AsyncTransport, Transport

Options = Mapping[str, Any]


class _NamesNeeded(Exception):
    """A table cannot be sent until the service has said what the model calls its columns."""


class AsyncClient:
    """Calls a fitline service. `options` are the route's own, such as `model` and `version`.

    A table is a path, a binary file, bytes, records, a dict of columns, a numpy array, or a pandas
    or polars frame. `y` gives the target apart from it. Any failure is a `FitlineError`.
    """

    _transport: type[Transport] = AsyncTransport

    def __init__(
        self, url: str | None = None, api_key: str | None = None, timeout: float | None = None
    ) -> None:
        """By default FITLINE_URL and FITLINE_API_KEY, and no limit on the wait for an answer."""
        self._connection = Connection(self._transport, url, api_key, timeout)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._connection.transport.close()

    async def preview(
        self, data: Any, **options: Unpack[keywords.PreviewOptions]
    ) -> replies.Preview:
        """How a table would be read for training."""
        return await self._post(replies.Preview, "/preview", data, None, options)

    async def train(
        self,
        data: Any = None,
        y: Any = None,
        *,
        progress: Progress | None = None,
        **options: Unpack[keywords.TrainOptions],
    ) -> replies.Trained:
        """Fit a new version to a table, or to the server's own files with `source`. A large
        training runs as a job: it calls `progress(stage, share)`, and Ctrl-C cancels it."""
        return await self._learn("/train", data, y, options, progress)

    async def update(
        self,
        data: Any = None,
        y: Any = None,
        *,
        progress: Progress | None = None,
        **options: Unpack[keywords.UpdateOptions],
    ) -> replies.Trained:
        """Make a new version that has also learned from these rows."""
        return await self._learn("/update", data, y, options, progress)

    async def submit(
        self, data: Any = None, y: Any = None, **options: Unpack[keywords.TrainOptions]
    ) -> replies.Job:
        """Start a training as a job, and return at once."""
        headers = {"Prefer": "respond-async"}
        return await self._post(replies.Job, "/train", data, y, options, headers=headers)

    async def job(self, id: str) -> replies.Job:
        return await following.call_job(self._connection, "GET", id)

    async def cancel(self, id: str) -> replies.Job:
        return await following.call_job(self._connection, "DELETE", id)

    async def wait(self, id: str, progress: Progress | None = None) -> replies.Trained:
        """A job's result, once it has one."""
        return await following.wait(self._connection, id, progress)

    async def predict(
        self,
        data: Any,
        *,
        progress: Progress | None = None,
        **options: Unpack[keywords.PredictOptions],
    ) -> replies.Predictions:
        kind = replies.Predictions
        return await self._post(kind, "/predict", data, None, options, progress=progress)

    async def predict_csv(
        self,
        data: Any,
        *,
        progress: Progress | None = None,
        noted: Callable[[str], None] | None = None,
        **options: Unpack[keywords.PredictOptions],
    ) -> AsyncGenerator[bytes, None]:
        """The predictions as CSV, a piece at a time, so that any number of them fits in memory.
        `noted` is called first with the code of each note on how the table was read."""
        csv = {"Accept": "text/csv"}
        async with (
            self._body("/predict", data, None, options) as (body, query),
            self._connection.stream("POST", "/predict", query, body, csv, progress) as response,
        ):
            if noted:
                for code in response.headers.get_list("X-Table-Notes", split_commas=True):
                    noted(code)
            async for piece in self._connection.transport.download(response):
                yield piece

    async def evaluate(
        self,
        data: Any = None,
        y: Any = None,
        *,
        progress: Progress | None = None,
        **options: Unpack[keywords.EvaluateOptions],
    ) -> replies.Evaluation | replies.TableScore:
        """The errors measured in training or, given a labelled table, the errors on that."""
        if data is None:
            return await self._get(replies.Evaluation, "/evaluate", options)
        kind = replies.TableScore
        return await self._post(kind, "/evaluate", data, y, options, progress=progress)

    async def residuals(
        self, data: Any, y: Any = None, **options: Unpack[keywords.ResidualOptions]
    ) -> replies.Residuals:
        return await self._post(replies.Residuals, "/residuals", data, y, options)

    async def drift(
        self,
        data: Any,
        *,
        progress: Progress | None = None,
        **options: Unpack[keywords.EvaluateOptions],
    ) -> replies.Drift:
        """Which of the model's inputs have moved since training."""
        return await self._post(replies.Drift, "/drift", data, None, options, progress=progress)

    async def effects(self, **options: Unpack[keywords.EffectOptions]) -> replies.Effects:
        """What drives the predictions, the most important first."""
        return await self._get(replies.Effects, "/effects", options)

    async def summary(self, **options: Unpack[keywords.SummaryOptions]) -> replies.Statistics:
        return await self._get(replies.Statistics, "/summary", options)

    async def cost_curve(self, **options: Unpack[keywords.CurveOptions]) -> replies.CostCurve:
        return await self._get(replies.CostCurve, "/cost-curve", options)

    async def cost_surface(self, **options: Unpack[keywords.SurfaceOptions]) -> replies.CostSurface:
        return await self._get(replies.CostSurface, "/cost-surface", options)

    async def cost(self, theta: Any, **options: Unpack[keywords.Pinned]) -> replies.Cost:
        """The cost of these coefficients, the intercept first."""
        return await self._get(replies.Cost, "/cost-surface", {**options, "theta": theta})

    async def degree_curve(self, **options: Unpack[keywords.Pinned]) -> replies.DegreeCurve:
        return await self._get(replies.DegreeCurve, "/degree-curve", options)

    async def penalty_curve(self, **options: Unpack[keywords.Pinned]) -> replies.PenaltyCurve:
        return await self._get(replies.PenaltyCurve, "/penalty-curve", options)

    async def learning_curve(self, **options: Unpack[keywords.Pinned]) -> replies.LearningCurve:
        return await self._get(replies.LearningCurve, "/learning-curve", options)

    async def export(
        self, format: str = "json", **options: Unpack[keywords.ExportOptions]
    ) -> bytes:
        response = await self._connection.call("GET", "/export", {**options, "format": format})
        return response.content

    async def models(self, **options: Unpack[keywords.Page]) -> replies.Listing:
        """One page of the stored models."""
        return await self._get(replies.Listing, "/models", options)

    async def describe(self, model: str = "default", version: int | None = None) -> replies.Trained:
        return await self._get(replies.Trained, f"/models/{segment(model)}", {"version": version})

    async def versions(self, model: str = "default") -> replies.History:
        return await self._get(replies.History, f"/models/{segment(model)}/versions", {})

    async def promote(self, model: str, version: int) -> replies.Identity:
        """Make a version the live one."""
        path = f"/models/{segment(model)}/live"
        response = await self._connection.call("PUT", path, {"version": version})
        return parsed(replies.Identity, response)

    async def delete(self, model: str, version: int | None = None) -> None:
        """Delete a model with all its versions, or one version that is not live."""
        await self._connection.call("DELETE", f"/models/{segment(model)}", {"version": version})

    async def health(self) -> replies.Health:
        return await self._get(replies.Health, "/healthz", {})

    async def ready(self) -> replies.Health:
        return await self._get(replies.Health, "/readyz", {})

    async def metrics(self) -> str:
        response = await self._connection.call("GET", "/metrics", {})
        return response.text

    async def _get(self, kind: type[ReplyT], path: str, options: Options) -> ReplyT:
        return parsed(kind, await self._connection.call("GET", path, options))

    async def _post(
        self, kind: type[ReplyT], path: str, data: Any, y: Any, options: Options, **how: Any
    ) -> ReplyT:
        async with self._body(path, data, y, options) as (body, query):
            response = await self._connection.call("POST", path, query, body=body, **how)
        return parsed(kind, response)

    async def _learn(
        self, path: str, data: Any, y: Any, options: Options, progress: Progress | None
    ) -> replies.Trained:
        async with self._body(path, data, y, options) as (body, query):
            if body.rest or query.get("source"):
                return await following.train_as_job(self._connection, path, query, body, progress)
            response = await self._connection.call("POST", path, query, body=body)
        return parsed(replies.Trained, response)

    @asynccontextmanager
    async def _body(
        self, path: str, data: Any, y: Any, options: Options
    ) -> AsyncIterator[tuple[Body, Options]]:
        """The table as a body, and the options to send with it."""

        files = ExitStack()

        def default_names(width: int) -> tuple[list[str], str]:
            if path not in ("/train", "/preview"):
                raise _NamesNeeded
            return positional_names(width), options.get("target") or "y"

        async def encode(names: Names) -> Body:
            return await self._connection.transport.compute(
                lambda: files.enter_context(body_of(data, y, names))
            )

        with files:
            try:
                body = await encode(default_names)
            except _NamesNeeded:
                name = options.get("model") or "default"
                model = await self.describe(name, options.get("version"))
                body = await encode(lambda _: (model.features, model.target))
                # Another version might order its features differently.
                options = {**options, "version": model.version}
            yield body, options
