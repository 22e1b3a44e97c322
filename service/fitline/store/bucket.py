"""A store in an S3 bucket, shared by any number of machines."""

import secrets
from contextlib import suppress
from dataclasses import dataclass

from ..errors import FitlineError
from . import s3

PATIENCE = 2  # seconds for an answer: in an outage a quick refusal serves the caller best
# A write follows a read, which finds an outage first. It may be large, and SeaweedFS makes writers
# that meet on one key wait for seconds.
WRITE_PATIENCE = 120
RETRIES = 2


@dataclass(frozen=True)
class _Object:
    content: bytes | None = None
    tag: str | None = None
    writer: str | None = None


class Bucket:
    """Not every S3 server can delete on a condition, so an empty object stands for none."""

    remote = True

    def __init__(self, url: str) -> None:
        self._url, self._reached = url, False
        with s3.explained("The store"):
            self._client = s3.connect(url, PATIENCE, RETRIES)

    def read(self, key: str) -> bytes | None:
        return self._get(key).content

    def swap(self, key: str, old: bytes | None, new: bytes | None) -> bool:
        """A write that got no answer may have landed, and its retry would then be refused like a
        loser's. So each write is signed, and after any doubt the object says whose it is."""
        if (before := self._get(key)).content != old:
            return False
        writer = secrets.token_hex(8)
        for attempt in range(RETRIES + 1):
            with suppress(*s3.FAILURES):
                if (won := self._put(key, new or b"", before.tag, writer)) or not attempt:
                    return won
            if (now := self._get(key)).writer == writer:
                return True
            if now != before:
                break  # ours may have landed, and been built on already
        detail = (
            "S3 refused a write or did not confirm it. See whether it took effect, and retry; if "
            "it lasts, check that the service may write to the bucket."
        )
        raise FitlineError("store_unavailable", detail)

    def remove(self, key: str) -> None:
        with s3.explained("The store"), suppress(FileNotFoundError):
            self._client.delete(key)

    def find(self, pattern: str) -> list[str]:
        with s3.explained("The store"):
            return [item["path"] for item in s3.glob(self._client, pattern)]

    def stamp(self, key: str) -> None:
        return None

    def check(self) -> None:
        """Once is enough. An outage hits every replica, and each can still use what it has."""
        if not self._reached:
            self.find("_probe/*")  # unlike a read, a listing fails if there is no such bucket
            self._reached = True

    def _get(self, key: str) -> _Object:
        with s3.explained("The store"), suppress(FileNotFoundError):
            reply = self._client.get(key)
            tag, writer = reply.meta["e_tag"], reply.attributes.get("writer")
            content, self._reached = bytes(reply.bytes()), True
            return _Object(content or None, tag, writer)
        return _Object()

    def _put(self, key: str, content: bytes, tag: str | None, writer: str) -> bool:
        with suppress(*s3.UNMET):
            s3.connect(self._url, WRITE_PATIENCE, 0).put(
                key,
                content,
                mode={"e_tag": tag} if tag else "create",
                attributes={"writer": writer},
                use_multipart=False,
            )
            return True
        return False
