"""What a task is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..model.fitted import ServedModel
from ..model.runner import Progress, Runner
from ..options import OptionsT, parse
from ..replies import Trained
from ..settings import Settings
from ..store import Store
from ..tables import Payload, Upload, unpack


@dataclass(frozen=True)
class Post:
    """A request that brings a table."""

    query: Sequence[tuple[str, str]]
    upload: Upload

    def open(self, schema: type[OptionsT], settings: Settings) -> tuple[OptionsT, Payload]:
        payload = unpack(self.upload, settings)
        return parse(schema, self.query, payload.options), payload


@dataclass(frozen=True)
class Context:
    """`model` comes from the server's cache, and so answers in an outage of the store too."""

    settings: Settings
    store: Store
    progress: Progress
    model: Callable[[str, int | None], ServedModel]

    @property
    def runner(self) -> Runner:
        return Runner(self.progress)


Training = Callable[[Context, Post], Trained]  # a task that stores a new version
