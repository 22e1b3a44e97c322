"""Talking to S3, for the store and for data alike. Keys and endpoint come from AWS_* variables."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from fnmatch import fnmatchcase
from functools import cache
from typing import TYPE_CHECKING

from ..errors import FitlineError, missing_extra

try:
    from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError
    from obstore.store import S3Store
except ImportError:
    raise missing_extra("s3", "S3") from None
if TYPE_CHECKING:
    from obstore import ObjectMeta

FAILURES = (BaseError, OSError, ValueError)
UNMET = (AlreadyExistsError, PreconditionError)  # a request's condition did not hold
_CAUSE = re.compile(
    r"<Code>(\w+)|status code: (\d+ [\w ]+)|(Connection refused|TimedOut|BadScheme)"
)


@cache
def connect(url: str, patience: float, retries: int) -> S3Store:
    """A client that waits `patience` seconds for an answer, and retries only within that time."""
    wait = timedelta(seconds=patience)
    return S3Store.from_url(
        url,
        client_options={
            "connect_timeout": wait,
            "read_timeout": wait,
            "timeout": "10m",
            # Giving any of these options hides the variable from the library.
            "allow_http": os.environ.get("AWS_ALLOW_HTTP", "").lower() in ("true", "1"),
        },
        retry_config={"max_retries": retries, "retry_timeout": wait},
    )


def glob(client: S3Store, pattern: str) -> list["ObjectMeta"]:
    """The objects with content that match. One part of the pattern may be `**`."""
    folder = re.split(r"[*?[]", pattern)[0].rpartition("/")[0]
    listed = (item for page in client.list(folder or None, chunk_size=1000) for item in page)
    return [item for item in listed if item["size"] and _matches(item["path"], pattern)]


def _matches(key: str, pattern: str) -> bool:
    parts, wanted = key.split("/"), pattern.split("/")
    if "**" in wanted:
        at = wanted.index("**")
        wanted[at : at + 1] = ["*"] * (len(parts) - len(wanted) + 1)
    return len(parts) == len(wanted) and all(map(fnmatchcase, parts, wanted))


@contextmanager
def explained(place: str) -> Iterator[None]:
    """Give the cause alone: the library's message also has addresses that are not a caller's."""
    try:
        yield
    except FAILURES as error:
        causes = _CAUSE.findall(str(error))
        cause = "".join(causes[-1]) if causes else type(error).__name__
        detail = (
            f"{place} on S3 cannot be used ({cause}). Retry; if it lasts, check the bucket and "
            "the service's AWS_* variables."
        )
        raise FitlineError("store_unavailable", detail) from error
