"""Requests to one service, with every failure as a `FitlineError`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import httpx
from pydantic import ValidationError

from ..errors import FitlineError
from ..replies import Problem, Reply
from .bodies import Body, Progress

CONNECT_SECONDS = 10
NO_BODY = Body(b"")
ReplyT = TypeVar("ReplyT", bound=Reply)


class Connection:
    def __init__(self, url: str, api_key: str | None, timeout: float | None) -> None:
        key = (api_key or "").strip()
        with _reaching():
            self._http = httpx.Client(
                base_url=url if "://" in url else f"http://{url}",
                headers={b"Authorization": f"Bearer {key}".encode()} if key else None,
                timeout=httpx.Timeout(timeout, connect=CONNECT_SECONDS),
            )

    def close(self) -> None:
        self._http.close()

    def call(
        self, method: str, path: str, options: Mapping[str, Any], **how: Any
    ) -> httpx.Response:
        with self.stream(method, path, options, **how) as response:
            response.read()
        return response

    @contextmanager
    def stream(
        self,
        method: str,
        path: str,
        options: Mapping[str, Any],
        body: Body = NO_BODY,
        headers: Mapping[str, str] = {},
        progress: Progress | None = None,
    ) -> Iterator[httpx.Response]:
        content = body.chunks(progress) if body.rest else body.start
        if body.size:
            headers = {**headers, "Content-Length": str(body.size)}
        query = {key: _plain(value) for key, value in options.items() if value is not None}
        if query.get("features") == []:  # a query cannot say so, and would mean all columns
            detail = "The option 'features' is empty. Name some, or leave it out to use them all."
            raise FitlineError("invalid_option", detail, option="features")
        with (
            _reaching(f" at {self._http.base_url.netloc.decode()}"),
            self._http.stream(method, path, params=query, content=content, headers=headers) as got,
        ):
            if not got.is_success:
                got.read()
                parsed(Problem, got)
                raise refusal(got.json())
            yield got


def parsed(kind: type[ReplyT], response: httpx.Response) -> ReplyT:
    try:
        return kind.model_validate_json(response.content)
    except ValidationError:
        status = response.status_code
        detail = f"The answer (status {status}) is not fitline's. Check the URL, and any proxy."
        raise FitlineError("unexpected_reply", detail, status=status) from None


def refusal(problem: dict[str, Any]) -> FitlineError:
    return FitlineError(**{k: v for k, v in problem.items() if k not in ("type", "title")})


def _plain(value: Any) -> Any:
    """httpx repeats the key for a list, but would send an array or a set as its repr."""
    return list(value) if hasattr(value, "__iter__") and not isinstance(value, str) else value


@contextmanager
def _reaching(place: str = "") -> Iterator[None]:
    try:
        yield
    except (httpx.RequestError, httpx.InvalidURL) as error:
        detail = f"No answer{place} ({error}). Check the URL, and that `fitline serve` is running."
        code = "timeout" if isinstance(error, httpx.TimeoutException) else "unreachable"
        raise FitlineError(code, detail) from error
