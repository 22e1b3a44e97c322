"""What the store needs of a place to keep bytes."""

from collections.abc import Hashable, Sequence
from typing import Protocol


class Backend(Protocol):
    """Keys are paths with `/`. A failure is a FitlineError: `store_full`, `store_unavailable`."""

    remote: bool  # if so, stamps never change, and whoever keeps a copy must poll for changes

    def create(self) -> None:
        """Make the place ready at a service's start, or fail with the reason."""

    def check(self) -> None:
        """Fail unless the place can be used."""

    def read(self, key: str) -> bytes | None:
        """The current content, or None if there is none."""

    def swap(self, key: str, old: bytes | None, new: bytes | None) -> bool:
        """Atomically and durably replace `old` by `new`; False if the content is not `old`."""

    def remove(self, key: str) -> None:
        """Remove a key, if it is there."""

    def remove_while(self, guard: str, content: bytes | None, keys: Sequence[str]) -> bool:
        """Remove the keys, provided that the key `guard` still has this content."""

    def find(self, pattern: str) -> list[str]:
        """The keys with content that match a glob pattern."""

    def stamp(self, key: str) -> Hashable:
        """A value that changes when the content does. Called for every prediction: never waits."""
