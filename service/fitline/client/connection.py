"""Requests to one service, with every failure as a `FitlineError`."""

import os
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from ipaddress import ip_address
from typing import Any, TypeVar
from urllib.request import getproxies, proxy_bypass

import httpx
from pydantic import ValidationError

from ..errors import FitlineError
from ..replies import Problem, Reply
from .bodies import Body, Progress
from .transports import Transport

DEFAULT_URL = "http://localhost:8000"
CONNECT_SECONDS = 10
NO_BODY = Body(b"")
ReplyT = TypeVar("ReplyT", bound=Reply)


class Connection:
    def __init__(
        self, kind: type[Transport], url: str | None, api_key: str | None, timeout: float | None
    ) -> None:
        url = url or os.environ.get("FITLINE_URL") or DEFAULT_URL
        key = (api_key or os.environ.get("FITLINE_API_KEY", "")).strip()
        headers = {}
        if key:
            headers[b"Authorization"] = f"Bearer {key}".encode()
        with _reaching(""):
            address = httpx.URL(_with_scheme(url))
        self._place = f" at {address.netloc.decode()}"
        limits = httpx.Timeout(timeout, connect=CONNECT_SECONDS)
        try:
            self.transport = kind(
                _proxy(address), base_url=address, headers=headers, timeout=limits
            )
        except (ImportError, ValueError, httpx.InvalidURL):  # httpx's text may quote a password
            detail = (
                "The environment's proxy cannot be used. It must be HTTP, or SOCKS5 with "
                f"httpx[socks] installed. To go around it, add {address.host} to NO_PROXY."
            )
            raise FitlineError("unreachable", detail) from None

    async def call(
        self, method: str, path: str, options: Mapping[str, Any], **how: Any
    ) -> httpx.Response:
        """As `stream`, with the whole reply read."""
        async with self.stream(method, path, options, **how) as response:
            await self.transport.read(response)
        return response

    @asynccontextmanager
    async def stream(
        self,
        method: str,
        path: str,
        options: Mapping[str, Any],
        body: Body = NO_BODY,
        headers: Mapping[str, str] = {},
        progress: Progress | None = None,
    ) -> AsyncIterator[httpx.Response]:
        request: dict[str, Any] = {"params": _query(options), "headers": dict(headers)}
        if body.rest:
            request["content"] = self.transport.upload(body, progress)
        else:
            request["content"] = body.start
        if body.size:
            request["headers"]["Content-Length"] = str(body.size)
        with _reaching(self._place):
            async with self.transport.stream(method, path, **request) as response:
                if not response.is_success:
                    await self.transport.read(response)
                    parsed(Problem, response)
                    raise refusal(response.json())
                yield response


def parsed(kind: type[ReplyT], response: httpx.Response) -> ReplyT:
    try:
        return kind.model_validate_json(response.content)
    except ValidationError:
        status = response.status_code
        detail = f"The answer (status {status}) is not fitline's. Check the URL, and any proxy."
        raise FitlineError("unexpected_reply", detail, status=status) from None


def refusal(problem: dict[str, Any]) -> FitlineError:
    return FitlineError(**{k: v for k, v in problem.items() if k not in ("type", "title")})


def _query(options: Mapping[str, Any]) -> dict[str, Any]:
    query = {}
    for name, value in options.items():
        if isinstance(value, Iterable) and not isinstance(value, str):
            query[name] = list(value)  # httpx would send an array or a set as its repr
        elif value is not None:
            query[name] = value
    if query.get("features") == []:  # a query cannot say so, and would mean all columns
        detail = "The option 'features' is empty. Name some, or leave it out to use them all."
        raise FitlineError("invalid_option", detail, option="features")
    return query


def _with_scheme(url: str) -> str:
    if "://" in url:
        return url
    return f"http://{url}"


def _proxy(address: httpx.URL) -> str | None:
    """The environment's proxy for this address. A proxy's own machine is not ours, so it is never
    asked for a loopback address."""
    if _is_loopback(address.host) or proxy_bypass(address.netloc.decode()):
        return None
    proxies = getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    return proxy and _with_scheme(proxy)


def _is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


@contextmanager
def _reaching(place: str) -> Iterator[None]:
    try:
        yield
    except (httpx.RequestError, httpx.InvalidURL) as error:
        detail = f"No answer{place} ({error}). Check the URL, and that `fitline serve` is running."
        if isinstance(error, httpx.TimeoutException):
            raise FitlineError("timeout", detail) from error
        raise FitlineError("unreachable", detail) from error
