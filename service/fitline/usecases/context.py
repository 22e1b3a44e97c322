"""What a task is given."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..options import OptionsT, parse
from ..settings import Settings
from ..store import Store
from ..tables import Payload, Upload, unpack

Map = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]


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
    settings: Settings
    store: Store
    progress: Callable[[str, float], None]  # a stage, and the share of it that is done
    map: Map = map

    def stage(self, name: str) -> Map:
        """A map over a table's pieces that reports how far it is."""

        def run(function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
            for done, result in enumerate(self.map(function, items), 1):
                if len(items) > 1:
                    self.progress(name, done / len(items))
                yield result

        return run
