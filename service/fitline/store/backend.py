"""What the store needs of a place to keep bytes."""

from collections.abc import Hashable
from typing import Protocol


class Backend(Protocol):
    """Keys are paths with `/`. A failure is a FitlineError: `store_full`, `store_unavailable`."""

    remote: bool  # stamps never change: whoever keeps a copy has to read again from time to time

    def read(self, key: str) -> bytes | None:
        """The current content, or None if there is none."""

    def swap(self, key: str, old: bytes | None, new: bytes | None) -> bool:
        """Atomically and durably replace `old` by `new`; False if the content is not `old`."""

    def remove(self, key: str) -> None:
        """Whether or not it is there."""

    def find(self, pattern: str) -> list[str]:
        """The keys with content that match a glob pattern."""

    def stamp(self, key: str) -> Hashable:
        """A value that changes when the content does. Called for every prediction: never waits."""

    def check(self) -> None:
        """Fail unless the place can be reached."""
