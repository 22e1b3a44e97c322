"""Arrow IPC, as a file or a stream, a few record batches or a slice of one at a time."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from ...limits import Limits
from ..files import handles
from ..files.handles import File, check_size, parsing
from . import ipc
from .series import TypedPart, from_frame, slices, typed_source
from .source import Block, Part, ReadAs, Source, check_width


@dataclass(frozen=True)
class _Batches(TypedPart):
    schema: bytes
    messages: list[ipc.Message]
    part: ipc.Slice | None = None

    def read(self, wanted: Mapping[str, ReadAs]) -> Block:
        with parsing("Arrow file"), io.BytesIO() as content:
            content.write(self.schema)
            for message in self.messages:
                content.writelines(handles.blocks(self.file, message.start, message.stop))
            content.writelines(self.part.message(self.file) if self.part else ())
            content.write(ipc.END)
            content.seek(0)
            frame = pl.read_ipc_stream(content)
            return Block(frame.height, from_frame(frame, self.names, wanted))


def arrow_source(file: File, limits: Limits) -> Source:
    with parsing("Arrow file"):
        schema, messages = ipc.walk(file)
        sizes = [message.unpacked for message in messages]
        check_size(sum(sizes), limits, "max_unpacked_bytes", "The Arrow file's content")
        types = pl.read_ipc_stream(schema + ipc.END).schema
        check_width(len(types), limits)
        texts = [dtype in (pl.String, pl.Binary) for dtype in types.values()]

        def parts(names: dict[str, str]) -> Iterator[Part]:
            for first, last in handles.runs(sizes):
                held = [m for m in messages[:first] if m.kind == ipc.DICTIONARY]
                *others, final = messages[first:last]  # any huge batch ends its run
                cuts = slices(0, final.rows, final.unpacked)
                if len(cuts) < 2 or not (widths := ipc.widths(file, final, texts)):
                    yield _Batches(file, names, schema, [*held, *others, final])
                    continue
                for rows in cuts:
                    yield _Batches(
                        file, names, schema, held + others, ipc.Slice(final, widths, rows)
                    )
                    held, others = [m for m in held + others if m.kind == ipc.DICTIONARY], []

        return typed_source("arrow", types, parts)
