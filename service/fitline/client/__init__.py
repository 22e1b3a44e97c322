"""The Python client."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from typing import Any, Self
from urllib.parse import quote

import httpx

from .. import replies
from ..errors import FitlineError
from ..tables import positional_names
from .bodies import Body, Progress, body_of
from .connection import Connection, ReplyT, parsed, refusal

DEFAULT_URL = "http://localhost:8000"
POLL_SECONDS = 0.02, 0.25  # the first pause, and the longest
Options = dict[str, Any]


class Client:
    """Calls a fitline service. `options` are the route's own, such as `model` and `version`.

    A table is a path, a binary file, bytes, records, a dict of columns, a numpy array, or a pandas
    or polars frame. `y` gives the target apart from it. Any failure is a `FitlineError`.
    """

    def __init__(
        self, url: str | None = None, api_key: str | None = None, timeout: float | None = None
    ) -> None:
        """By default FITLINE_URL and FITLINE_API_KEY, and no limit on the wait for an answer."""
        url = url or os.environ.get("FITLINE_URL") or DEFAULT_URL
        self._connection = Connection(url, api_key or os.environ.get("FITLINE_API_KEY"), timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def train(
        self, data: Any = None, y: Any = None, *, progress: Progress | None = None, **options: Any
    ) -> replies.Trained:
        """Fit a new version to a table, or to the server's own files with `source`. A large
        training runs as a job: it calls `progress(stage, share)`, and Ctrl-C cancels it."""
        return self._learn("/train", data, y, options, progress)

    def update(
        self, data: Any = None, y: Any = None, *, progress: Progress | None = None, **options: Any
    ) -> replies.Trained:
        """Make a new version that has also learned from these rows."""
        return self._learn("/update", data, y, options, progress)

    def submit(self, data: Any = None, y: Any = None, **options: Any) -> replies.Job:
        """Start a training as a job, and return at once."""
        with self._body("/train", data, y, options) as body:
            return parsed(replies.Job, self._start("/train", options, body, None))

    def job(self, id: str) -> replies.Job:
        return self._get(replies.Job, f"/jobs/{_segment(id)}", {})

    def cancel(self, id: str) -> replies.Job:
        return parsed(replies.Job, self._connection.call("DELETE", f"/jobs/{_segment(id)}", {}))

    def wait(self, id: str, progress: Progress | None = None) -> replies.Trained:
        """A job's result, once it has one."""
        pause, longest = POLL_SECONDS
        while (job := self.job(id)).state in ("queued", "running"):
            if progress:
                progress(job.stage or job.state, job.progress)
            time.sleep(pause)
            pause = min(pause * 1.5, longest)
        if job.result:
            return job.result
        if job.error:
            raise refusal(job.error.model_dump())
        raise FitlineError("cancelled", f"The job {id} was cancelled.")

    def predict(
        self, data: Any, *, progress: Progress | None = None, **options: Any
    ) -> replies.Predictions:
        return self._post(replies.Predictions, "/predict", data, None, options, progress)

    def predict_csv(
        self,
        data: Any,
        *,
        progress: Progress | None = None,
        noted: Callable[[str], None] | None = None,
        **options: Any,
    ) -> Iterator[bytes]:
        """The predictions as CSV, a piece at a time, so that any number of them fits in memory.
        `noted` is called first with the code of each note on how the table was read."""
        csv = {"Accept": "text/csv"}
        with (
            self._body("/predict", data, None, options) as body,
            self._connection.stream("POST", "/predict", options, body, csv, progress) as response,
        ):
            if noted and (codes := response.headers.get("X-Table-Notes")):
                for code in codes.split(", "):
                    noted(code)
            yield from response.iter_bytes()

    def evaluate(
        self, data: Any = None, y: Any = None, *, progress: Progress | None = None, **options: Any
    ) -> replies.Evaluation | replies.TableScore:
        """The errors measured in training or, given a labelled table, the errors on that."""
        if data is None:
            return self._get(replies.Evaluation, "/evaluate", options)
        return self._post(replies.TableScore, "/evaluate", data, y, options, progress)

    def residuals(self, data: Any, y: Any = None, **options: Any) -> replies.Residuals:
        return self._post(replies.Residuals, "/residuals", data, y, options, None)

    def summary(self, **options: Any) -> replies.Statistics:
        return self._get(replies.Statistics, "/summary", options)

    def cost_curve(self, **options: Any) -> replies.CostCurve:
        return self._get(replies.CostCurve, "/cost-curve", options)

    def cost_surface(self, **options: Any) -> replies.CostSurface:
        return self._get(replies.CostSurface, "/cost-surface", options)

    def cost(self, theta: Any, **options: Any) -> replies.Cost:
        """The cost of these coefficients, the intercept first."""
        return self._get(replies.Cost, "/cost-surface", options | {"theta": theta})

    def degree_curve(self, **options: Any) -> replies.DegreeCurve:
        return self._get(replies.DegreeCurve, "/degree-curve", options)

    def penalty_curve(self, **options: Any) -> replies.PenaltyCurve:
        return self._get(replies.PenaltyCurve, "/penalty-curve", options)

    def learning_curve(self, **options: Any) -> replies.LearningCurve:
        return self._get(replies.LearningCurve, "/learning-curve", options)

    def export(self, format: str = "json", **options: Any) -> bytes:
        return self._connection.call("GET", "/export", options | {"format": format}).content

    def models(self, **options: Any) -> replies.Listing:
        """One page of the stored models."""
        return self._get(replies.Listing, "/models", options)

    def describe(self, model: str = "default", version: int | None = None) -> replies.Trained:
        return self._get(replies.Trained, f"/models/{_segment(model)}", {"version": version})

    def versions(self, model: str = "default") -> replies.History:
        return self._get(replies.History, f"/models/{_segment(model)}/versions", {})

    def promote(self, model: str, version: int) -> replies.Identity:
        """Make a version the live one."""
        path = f"/models/{_segment(model)}/live"
        return parsed(replies.Identity, self._connection.call("PUT", path, {"version": version}))

    def delete(self, model: str, version: int | None = None) -> None:
        """Delete a model with all its versions, or one version that is not live."""
        self._connection.call("DELETE", f"/models/{_segment(model)}", {"version": version})

    def health(self) -> replies.Health:
        return self._get(replies.Health, "/healthz", {})

    def ready(self) -> replies.Health:
        return self._get(replies.Health, "/readyz", {})

    def metrics(self) -> str:
        return self._connection.call("GET", "/metrics", {}).text

    def _get(self, kind: type[ReplyT], path: str, options: Options) -> ReplyT:
        return parsed(kind, self._connection.call("GET", path, options))

    def _post(
        self,
        kind: type[ReplyT],
        path: str,
        data: Any,
        y: Any,
        options: Options,
        progress: Progress | None,
    ) -> ReplyT:
        with self._body(path, data, y, options) as body:
            response = self._connection.call("POST", path, options, body=body, progress=progress)
        return parsed(kind, response)

    def _learn(
        self, path: str, data: Any, y: Any, options: Options, progress: Progress | None
    ) -> replies.Trained:
        with self._body(path, data, y, options) as body:
            if not (body.rest or options.get("source")):
                response = self._connection.call("POST", path, options, body=body)
                return parsed(replies.Trained, response)
            job = parsed(replies.Job, self._start(path, options, body, progress))
        try:
            return self.wait(job.id, progress)
        except KeyboardInterrupt:
            with suppress(FitlineError):
                self.cancel(job.id)
            raise

    def _start(
        self, path: str, options: Options, body: Body, progress: Progress | None
    ) -> httpx.Response:
        how = {"body": body, "headers": {"Prefer": "respond-async"}, "progress": progress}
        return self._connection.call("POST", path, options, **how)

    def _body(self, path: str, data: Any, y: Any, options: Options) -> AbstractContextManager[Body]:
        def names(width: int) -> tuple[list[str], str]:
            if path == "/train":
                return positional_names(width), options.get("target") or "y"
            model = self.describe(options.get("model") or "default", options.get("version"))
            options["version"] = model.version  # another might order its features differently
            return model.features, model.target

        return body_of(data, y, names)


def _segment(name: str) -> str:
    """A name as one step of a path, even if it is `..` or holds a slash."""
    return quote(name, safe="").replace(".", "%2E")
