"""Arrow IPC, as a file or a stream, a few record batches or a slice of one at a time."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ...limits import Limits
from ..files import handles
from ..files.handles import File, check_size, parsing, spool
from . import ipc
from .batches import RecordBatch
from .datatypes import ArrowColumn, arrow_columns, narrowed
from .series import TypedColumns, TypedPart, polars_reading, slices, typed_source
from .source import Part, Source, check_width

_WHAT = "Arrow file"
_HUGE = 4  # pieces; a larger batch that cannot be sliced is worth a detour over the disk


@dataclass(frozen=True)
class _Stream:
    """Makes small streams out of a file's messages, for polars to read."""

    file: File
    schema: bytes
    columns: list[ArrowColumn]

    def read(
        self, chosen: list[ArrowColumn], messages: Sequence[ipc.Message], rows: range | None = None
    ) -> pl.DataFrame:
        """The `chosen` columns of these messages. `rows` limits the last of them."""
        dictionaries = {column.dictionary for column in chosen}
        with io.BytesIO() as content:
            with parsing(_WHAT):
                content.write(narrowed(self.schema, chosen))
                for message in messages:
                    if message.dictionary is None:
                        own_rows = rows if message is messages[-1] else None
                        content.writelines(self._batch(message, chosen, own_rows))
                    elif message.dictionary in dictionaries:
                        content.writelines(handles.blocks(self.file, message.start, message.stop))
            content.write(ipc.END)
            content.seek(0)
            with polars_reading(_WHAT):
                return pl.read_ipc_stream(content)

    def _batch(
        self, message: ipc.Message, chosen: list[ArrowColumn], rows: range | None
    ) -> Iterator[bytes] | list[bytes]:
        has_views = any(views for column in chosen for _, views in column.arrays)
        if rows is None and len(chosen) == len(self.columns) and not has_views:
            return handles.blocks(self.file, message.start, message.stop)
        batch = RecordBatch.at(self.file, message, self.columns).only(chosen)
        return batch.whole(self.file) if rows is None else batch.sliced(self.file, rows)

    @property
    def readable(self) -> list[ArrowColumn]:
        return [column for column in self.columns if column.readable]


@dataclass(frozen=True)
class _Batches(TypedPart):
    stream: _Stream
    messages: list[ipc.Message]
    last_rows: range | None = None

    def frame(self, names: Sequence[str]) -> pl.DataFrame:
        return self.stream.read(self.stream.readable, self.messages, self.last_rows)


@dataclass(frozen=True)
class _Unpacked(TypedPart):
    """Rows of a huge batch. Each column's are a stream of their own in `file`."""

    places: dict[str, tuple[int, int]]

    def frame(self, names: Sequence[str]) -> pl.DataFrame:
        places = [self.places[name] for name in names]
        frames = [pl.read_ipc_stream(handles.read(self.file, *place)) for place in places]
        return pl.DataFrame([frame.to_series() for frame in frames])


def arrow_source(file: File, limits: Limits, scratch: Path | None) -> Source:
    with parsing(_WHAT):
        schema, messages = ipc.walk(file)
        stream = _Stream(file, schema, arrow_columns(schema))
    sizes = [message.unpacked for message in messages]
    check_size(sum(sizes), limits, "max_unpacked_bytes", "The Arrow file's content")
    check_width(len(stream.columns), limits)
    offsets = {c.name: c.offset for c in stream.columns if c.offset}
    types = stream.read(stream.readable, []).schema
    columns = TypedColumns.of(_WHAT, [column.name for column in stream.columns], types, offsets)
    parts: list[Part] = []
    for first, last in handles.runs(sizes):
        earlier = [message for message in messages[:first] if message.dictionary is not None]
        parts += _parts(stream, columns, earlier + messages[first:last], scratch)
    return typed_source("arrow", columns, parts)


def _parts(
    stream: _Stream, columns: TypedColumns, messages: list[ipc.Message], scratch: Path | None
) -> Iterator[Part]:
    """The parts of a run of messages. Any large batch is the last of its run."""
    *others, last = messages
    file, cuts = stream.file, slices(0, last.rows, last.unpacked)
    dictionaries = [message for message in others if message.dictionary is not None]
    other_rows = sum(message.rows for message in others)
    with parsing(_WHAT):
        sliceable = len(cuts) > 1 and (
            RecordBatch.at(file, last, stream.columns).only(stream.readable).can_be_sliced
        )
    if sliceable:
        yield _Batches(file, columns, other_rows + len(cuts[0]), stream, messages, cuts[0])
        for rows in cuts[1:]:
            yield _Batches(file, columns, len(rows), stream, [*dictionaries, last], rows)
    elif len(cuts) > _HUGE:
        yield _Batches(file, columns, other_rows, stream, others)
        yield from _unpacked(stream, columns, [*dictionaries, last], cuts, scratch)
    else:
        yield _Batches(file, columns, other_rows + last.rows, stream, messages)


def _unpacked(
    stream: _Stream,
    columns: TypedColumns,
    messages: list[ipc.Message],
    cuts: list[range],
    scratch: Path | None,
) -> list[Part]:
    """Unpack a batch to disk one column at a time, so that only one is ever in memory."""
    places: list[dict[str, tuple[int, int]]] = [{} for _ in cuts]

    def content() -> Iterator[bytes]:
        size = 0
        for column in stream.readable:
            frame = stream.read([column], messages)
            for rows, place in zip(cuts, places, strict=True):
                with polars_reading(_WHAT):
                    data = _written(frame.slice(rows.start, len(rows)))
                place[column.name] = (size, size + len(data))
                size += len(data)
                yield data
            del frame

    file = spool(content(), scratch)
    return [
        _Unpacked(file, columns, len(rows), place) for rows, place in zip(cuts, places, strict=True)
    ]


def _written(frame: pl.DataFrame) -> bytes:
    """A slice as plain values: dictionaries and views would bring the whole column's text."""
    frame = frame.with_columns((pl.selectors.categorical() | pl.selectors.enum()).cast(pl.String))
    return frame.write_ipc_stream(None, compat_level=pl.CompatLevel.oldest()).getvalue()
