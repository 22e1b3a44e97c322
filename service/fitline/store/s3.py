"""Talking to S3, for the store and for data alike. Keys and endpoint come from AWS_* variables."""

import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from fnmatch import fnmatchcase
from functools import cache, partial
from itertools import chain
from typing import TYPE_CHECKING

from ..errors import FitlineError, missing_extra

try:
    from obstore.exceptions import (
        AlreadyExistsError,
        BaseError,
        PermissionDeniedError,
        PreconditionError,
        UnauthenticatedError,
    )
    from obstore.store import S3Store
except ImportError:
    raise missing_extra("s3", "S3") from None
if TYPE_CHECKING:
    from obstore import ObjectMeta

FAILURES = (BaseError, OSError, ValueError)
UNMET = (AlreadyExistsError, PreconditionError)  # a request's condition did not hold
DENIED = (PermissionDeniedError, UnauthenticatedError)  # which no retry will change
FIRST_PAUSE = 0.1  # seconds before the first retry
LONGEST_PAUSE = 1 / 4  # of the whole time for retrying
PARALLEL_REQUESTS = 16
_WILDCARD = re.compile(r"[*?[]")
_CAUSE = re.compile(
    r"<Code>(\w+)|status code: (\d+ [\w ]+)|(Connection refused|TimedOut|BadScheme)"
)
_BAD_KEY = re.compile("EmptySegment|BadSegment")


@cache
def connect(url: str, timeout: float, retry_seconds: float) -> S3Store:
    """A client that waits `timeout` seconds for an answer. It retries with exponential back-off
    until `retry_seconds` have passed since the first attempt."""
    return S3Store.from_url(
        url,
        client_options={
            "connect_timeout": timedelta(seconds=timeout),
            "read_timeout": timedelta(seconds=timeout),
            "timeout": "10m",
            # Giving any of these options hides the variable from the library.
            "allow_http": os.environ.get("AWS_ALLOW_HTTP", "").lower() in ("true", "1"),
        },
        retry_config={
            "max_retries": int(retry_seconds / FIRST_PAUSE),
            "retry_timeout": timedelta(seconds=retry_seconds),
            "backoff": {
                "init_backoff": timedelta(seconds=FIRST_PAUSE),
                "max_backoff": timedelta(seconds=retry_seconds * LONGEST_PAUSE),
            },
        },
    )


def glob(client: S3Store, pattern: str) -> list["ObjectMeta"]:
    """The objects with content that match. One part of the pattern may be `**`. As on a disk,
    only the folders that a wildcard looks into are listed, each one level deep."""
    parts = pattern.split("/")
    folders = [""]
    with ThreadPoolExecutor(PARALLEL_REQUESTS) as threads:
        while len(parts) > 1 and parts[0] != "**":
            find_folders = partial(_folders, client, parts.pop(0))
            folders = list(chain.from_iterable(threads.map(find_folders, folders)))
        found = chain.from_iterable(threads.map(partial(_objects, client, parts[0]), folders))
        return [item for item in found if item["size"] and _matches(item["path"], pattern)]


def _folders(client: S3Store, part: str, parent: str) -> list[str]:
    """The folders in `parent` that match one part of a pattern, each with a final slash."""
    if not _WILDCARD.search(part):
        return [f"{parent}{part}/"]
    listed = client.list_with_delimiter(parent or None)["common_prefixes"]
    return [f"{path}/" for path in listed if fnmatchcase(path.removeprefix(parent), part)]


def _objects(client: S3Store, part: str, folder: str) -> Sequence["ObjectMeta"]:
    """The objects under `folder` that may match, when `part` comes next in the pattern."""
    if part == "**":
        return client.list(folder or None).collect()
    if _WILDCARD.search(part):
        return client.list_with_delimiter(folder or None)["objects"]
    try:
        return [client.head(folder + part)]
    except FileNotFoundError:
        return []


def _matches(key: str, pattern: str) -> bool:
    parts, wanted = key.split("/"), pattern.split("/")
    if "**" in wanted:
        at = wanted.index("**")
        wanted[at : at + 1] = ["*"] * (len(parts) - len(wanted) + 1)
    return len(parts) == len(wanted) and all(map(fnmatchcase, parts, wanted))


def cause(error: Exception | None) -> str:
    """The cause alone: the library's message also has addresses that are not a caller's."""
    if _BAD_KEY.search(str(error)):
        return "a key in a listed folder has //, a part . or .., or a control character"
    causes = _CAUSE.findall(str(error))
    if causes:
        return "".join(causes[-1])
    return type(error).__name__


@contextmanager
def explained(place: str) -> Iterator[None]:
    """Turn the library's errors into `store_unavailable`."""
    try:
        yield
    except FAILURES as error:
        detail = (
            f"{place} on S3 cannot be used ({cause(error)}). Retry; if it lasts, check the bucket "
            "and the service's AWS_* variables."
        )
        raise FitlineError("store_unavailable", detail) from error
