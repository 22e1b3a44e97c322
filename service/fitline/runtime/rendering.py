"""A task's result as the bytes of a reply, so that the event loop only has to pass them on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias, TypeVar

from ..replies import Reply
from .context import Context

JSON = "application/json"
CSV = "text/csv"
ARROW = "application/vnd.apache.arrow.stream"
TEXT = "text/plain"
BINARY = "application/octet-stream"


@dataclass(frozen=True)
class Content:
    """A reply's body, in `blocks` that may be made only as they are read."""

    blocks: Iterable[bytes]
    media: str
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Rendered:
    body: bytes | Path
    media: str
    headers: dict[str, str]


A = TypeVar("A")
Replying: TypeAlias = Callable[[Context, A], Reply | Content]  # a task that answers a request


def render(context: Context, task: Replying[A], argument: A, scratch: Path | None) -> Rendered:
    """Run a task. Its reply goes into a file if there is a scratch folder."""
    content = task(context, argument)
    if isinstance(content, Reply):
        content = Content([content.model_dump_json().encode()], JSON)
    if scratch is None:
        return Rendered(b"".join(content.blocks), content.media, content.headers)
    path = scratch / "reply"
    with path.open("wb") as file:
        file.writelines(content.blocks)
    return Rendered(path, content.media, content.headers)
