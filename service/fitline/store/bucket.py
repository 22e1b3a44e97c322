"""A store in an S3 bucket, shared by any number of machines."""

import random
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..errors import FitlineError
from . import s3

READ_TIMEOUT = 2  # seconds: in an outage, a quick refusal serves the caller best
# A write follows a read, which finds an outage first. It may be large, and SeaweedFS makes writers
# that meet on one key wait for seconds.
WRITE_TIMEOUT = 120
WRITE_RETRY_SECONDS = 10  # longer than for a read, since giving up discards finished work
MIN_WRITES = 3  # however long each one took to fail


@dataclass(frozen=True)
class _Object:
    content: bytes | None = None
    tag: str | None = None
    writer: str | None = None


class Bucket:
    """Not every S3 server can delete on a condition, so an empty object stands for none."""

    remote = True

    def __init__(self, url: str, retry_seconds: float) -> None:
        self._reached = False
        self._write_retry_seconds = max(retry_seconds, WRITE_RETRY_SECONDS)
        with s3.explained("The store"):
            self._client = s3.connect(url, READ_TIMEOUT, retry_seconds)
            self._writing_client = s3.connect(url, WRITE_TIMEOUT, 0)  # `swap` retries by itself

    def create(self) -> None:
        self.check()

    def check(self) -> None:
        """Once is enough. An outage hits every replica, and each can still use what it has."""
        if not self._reached:
            self.find("_probe/*")  # unlike a read, a listing fails if there is no such bucket
            self._reached = True

    def read(self, key: str) -> bytes | None:
        return self._get(key).content

    def swap(self, key: str, old: bytes | None, new: bytes | None) -> bool:
        """A write that got no answer may have landed, and its retry would then be refused like a
        loser's. So each write is signed, and after any doubt the object says whose it is."""
        before = self._get(key)
        if before.content != old:
            return False
        writer = secrets.token_hex(8)
        failure: Exception | None = None
        for _ in _attempts(self._write_retry_seconds):
            try:
                written = self._put(key, new or b"", before.tag, writer)
                if written or failure is None:
                    return written
            except s3.FAILURES as error:
                failure = error
            try:
                now = self._get(key)
            except FitlineError:
                continue
            if now.writer == writer:
                return True
            if now != before:  # ours may have landed, and been built on already
                break
            if isinstance(failure, s3.DENIED):
                break
        detail = (
            f"S3 refused a write or did not confirm it ({s3.cause(failure)}). See whether it took "
            "effect, and retry; if it lasts, check that the service may write to the bucket."
        )
        raise FitlineError("store_unavailable", detail)

    def remove(self, key: str) -> None:
        with s3.explained("The store"), suppress(FileNotFoundError):
            self._client.delete(key)

    def remove_while(self, guard: str, content: bytes | None, keys: Sequence[str]) -> bool:
        """S3 has no condition on another key, so the guard is read just before the request."""
        if self.read(guard) != content:
            return False
        with s3.explained("The store"):
            self._client.delete(list(keys))
        return True

    def find(self, pattern: str) -> list[str]:
        with s3.explained("The store"):
            return [item["path"] for item in s3.glob(self._client, pattern)]

    def stamp(self, key: str) -> None:
        return None

    def _get(self, key: str) -> _Object:
        with s3.explained("The store"), suppress(FileNotFoundError):
            reply = self._client.get(key)
            tag, writer = reply.meta["e_tag"], reply.attributes.get("writer")
            content = bytes(reply.bytes())
            self._reached = True
            return _Object(content or None, tag, writer)
        return _Object()

    def _put(self, key: str, content: bytes, tag: str | None, writer: str) -> bool:
        """Write over the object with this tag, or create one. False if another got there first."""
        try:
            self._writing_client.put(
                key,
                content,
                mode={"e_tag": tag} if tag else "create",
                attributes={"writer": writer},
                use_multipart=False,
            )
        except s3.UNMET:
            return False
        return True


def _attempts(seconds: float) -> Iterator[None]:
    """Yield before each attempt. The pauses grow exponentially, with jitter, as S3 asks."""
    deadline = time.monotonic() + seconds
    pause = s3.FIRST_PAUSE
    made = 0
    while made < MIN_WRITES or time.monotonic() < deadline:
        if made:
            time.sleep(random.uniform(pause / 2, pause))
            pause = min(2 * pause, seconds * s3.LONGEST_PAUSE)
        made += 1
        yield
