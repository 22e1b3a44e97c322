"""Predictions for a posted table of any size, a piece at a time."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np
import orjson

from ..errors import Note
from ..limits import MIB
from ..model.fitted import ServedModel
from ..model.predict import Answer, RowNotes, answer_table, codes_by_row, reply
from ..model.variables import lines_of
from ..options import PredictOptions
from ..tables import write_arrow, write_csv
from .context import Context, Post


def predict(context: Context, post: Post, form: str) -> tuple[dict[str, str], bytes | Path]:
    """The reply in the `form` json, csv or arrow, and what a table has no room for: which model
    answered, and the codes of the notes on how the rows were read."""
    options, payload = post.open(PredictOptions, context.settings)
    model, chunks = context.model(options.model, options.version), _TABLES.get(form)
    table = payload.table(options)
    dataset, answers = answer_table(model, table, options, context.runner, aligned=bool(chunks))
    codes = ", ".join(sorted({note["code"] for note in dataset.notes}))
    about = {"model": model.name, "version": str(model.version), "notes": codes}
    with lines_of(dataset):
        body = chunks(answers) if chunks else _as_json(model, answers, options, dataset.notes)
        if post.upload.scratch is None:
            return about, b"".join(body)
        with (path := post.upload.scratch / "reply").open("wb") as file:
            file.writelines(body)
        return about, path


def _table_of(result: Answer) -> dict[str, Any]:
    columns = {name.removesuffix("s"): values for name, values in result.columns.items()}
    shares = {f"{name} contribution": values for name, values in result.contributions.items()}
    return columns | shares | {"notes": codes_by_row(result)}


def _as_csv(answers: Iterator[Answer]) -> Iterator[bytes]:
    return (write_csv(_table_of(result), header=not result.start) for result in answers)


def _as_arrow(answers: Iterator[Answer]) -> Iterator[bytes]:
    """An IPC stream is a schema, batches and an 8-byte end: keep one of the first and last."""
    for result in answers:
        stream = write_arrow(_table_of(result))
        yield stream[8 + int.from_bytes(stream[4:8], "little") if result.start else 0 : -8]
    yield stream[-8:]


_TABLES = {"csv": _as_csv, "arrow": _as_arrow}


def _as_json(
    model: ServedModel, answers: Iterator[Answer], options: PredictOptions, notes: list[Note]
) -> Iterator[bytes]:
    """Each list is spooled on its own, then spliced into the reply where a NUL marks its place."""
    row_notes, spools = RowNotes(model), list[IO[bytes]]()
    with ExitStack() as stack:
        for result in answers:
            arrays = [*result.columns.values(), *result.contributions.values()]
            row_notes.add(result.doubts, result.start + np.arange(len(arrays[0])))
            spools = spools or [stack.enter_context(SpooledTemporaryFile(MIB)) for _ in arrays]
            for spool, array in zip(spools, arrays, strict=True):
                text = orjson.dumps(array, option=orjson.OPT_SERIALIZE_NUMPY)
                spool.write((b"," if result.start else b"") + text[1:-1])
        result.doubts = {}
        body = reply(model, result, options) | {"notes": notes + row_notes.notes()}
        first, *others = orjson.dumps(body, lambda _: orjson.Fragment(b"[\0]")).split(b"\0")
        yield first
        for spool, text in zip(spools, others, strict=True):
            spool.seek(0)
            yield from iter(partial(spool.read, MIB), b"")
            yield text
