"""Predictions for a posted table of any size, a piece at a time."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np
import orjson

from ..limits import MIB
from ..model.fitted import ServedModel
from ..model.predict import Answer, RowNotes, answer_table, codes_by_row, reply
from ..model.variables import lines_of
from ..options import PredictOptions
from ..tables import Dataset, kept_first, kept_values, write_arrow, write_csv
from .context import Context, Post
from .rendering import CSV, JSON, Content


def predict(context: Context, post: Post, media: str) -> Content:
    """The headers say what a table has no room for: which model answered, and the codes of the
    notes on how the rows were read."""
    options, payload = post.open(PredictOptions, context.settings)
    model = context.model(options.model, options.version)
    table = payload.table(options)
    dataset, answers = answer_table(model, table, options, context.runner, aligned=media != JSON)
    headers = {"Vary": "Accept", "X-Model": model.name, "X-Model-Version": str(model.version)}
    codes = {note["code"] for note in dataset.notes}
    if any(piece.totals for piece in dataset.pieces):
        codes.add("totals_row")
    if codes:
        headers["X-Table-Notes"] = ", ".join(sorted(codes))

    def blocks() -> Iterator[bytes]:
        with lines_of(dataset):
            if media == JSON:
                yield from _as_json(model, dataset, answers, options)
            elif media == CSV:
                yield from _as_csv(dataset, answers)
            else:
                yield from _as_arrow(dataset, answers)

    return Content(blocks(), media, headers)


def _table_of(dataset: Dataset, result: Answer) -> dict[str, Any]:
    columns = {name.removesuffix("s"): values for name, values in result.columns.items()}
    shares = {f"{name} contribution": values for name, values in result.contributions.items()}
    answers = columns | shares | {"notes": codes_by_row(result)}
    return kept_first(dataset.kept(result.start), answers, as_text=len(dataset.pieces) > 1)


def _as_csv(dataset: Dataset, answers: Iterator[Answer]) -> Iterator[bytes]:
    for result in answers:
        yield write_csv(_table_of(dataset, result), header=result.start == 0)


def _as_arrow(dataset: Dataset, answers: Iterator[Answer]) -> Iterator[bytes]:
    """An IPC stream is a schema, batches and an 8-byte end: write the schema and the end once."""
    for result in answers:
        stream = write_arrow(_table_of(dataset, result))
        if result.start == 0:
            yield stream[:-8]
        else:
            schema_end = 8 + int.from_bytes(stream[4:8], "little")
            yield stream[schema_end:-8]
    yield stream[-8:]


def _as_json(
    model: ServedModel, dataset: Dataset, answers: Iterator[Answer], options: PredictOptions
) -> Iterator[bytes]:
    """Each list is spooled on its own, then spliced into the reply where a NUL marks its place."""
    row_notes = RowNotes(model)
    spools: list[IO[bytes]] = []
    with ExitStack() as stack:
        for result in answers:
            arrays: list[Any] = [*result.columns.values(), *result.contributions.values()]
            arrays += map(kept_values, dataset.kept(result.start).values())
            row_notes.add(result.doubts, result.start + np.arange(len(result)))
            if not spools:
                spools = [stack.enter_context(SpooledTemporaryFile(MIB)) for _ in arrays]
            for spool, array in zip(spools, arrays, strict=True):
                text = orjson.dumps(array, option=orjson.OPT_SERIALIZE_NUMPY)
                if result.start:
                    spool.write(b",")
                spool.write(text[1:-1])
        result.doubts = {}
        body = reply(model, result, options) | {"notes": dataset.notes + row_notes.notes()}
        if options.keep:
            body["kept"] = dict.fromkeys(dataset.kept_names, np.empty(0))
        first, *others = orjson.dumps(body, lambda _: orjson.Fragment(b"[\0]")).split(b"\0")
        yield first
        for spool, text in zip(spools, others, strict=True):
            spool.seek(0)
            yield from iter(partial(spool.read, MIB), b"")
            yield text
