"""A model against a posted table of any size, a piece at a time."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np
import orjson

from ..errors import Note
from ..limits import MIB
from ..options import EvaluateOptions, Pinned, PredictOptions, ResidualOptions
from ..regression.arrays import Array, Index
from ..replies import Residuals, TableScore
from ..tables import Dataset, Labels, Table, write_arrow, write_csv
from .context import Context, Post
from .intake import Intake, lines_of, no_usable_rows
from .learning import score
from .model import Model
from .prediction import Answer, RowNotes, answer, codes_by_row, reply, require_finite


def predict(
    context: Context, post: Post, likely: Model | None, form: str
) -> tuple[dict[str, Any], bytes | Path]:
    """Which model answered, and its reply in the `form` json, csv or arrow."""
    options, payload = post.open(PredictOptions, context.settings)
    model = _model(context, options, likely)
    dataset = payload.table(options).conform(model.features)
    answers = (answer(model, piece.load(), options) for piece in dataset.pieces)
    chunks = {"csv": _as_csv, "arrow": _as_arrow}.get(form)
    with lines_of(dataset):
        body = chunks(answers) if chunks else _as_json(model, answers, options, dataset.notes)
        if post.upload.scratch is None:
            return model.identity, b"".join(body)
        with (path := post.upload.scratch / "reply").open("wb") as file:
            file.writelines(body)
        return model.identity, path


def _model(context: Context, asked: Pinned, likely: Model | None) -> Model:
    """The server sends along the model that it expects, which spares the store."""
    if likely and likely.name == asked.model and asked.version in (None, likely.version):
        return likely
    return Model.load(context.store, asked.model, asked.version)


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


def _as_json(
    model: Model, answers: Iterator[Answer], options: PredictOptions, notes: list[Note]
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
            yield from iter(lambda spool=spool: spool.read(MIB), b"")  # type: ignore[misc]
            yield text


@dataclass(frozen=True)
class _Scored:
    rows: Index
    numbers: Array
    actual: Array
    fitted: Array
    weight: Array
    leverage: Array | None


def _scored(
    model: Model, table: Table, notes: RowNotes, leverage: bool
) -> tuple[Dataset, Iterator[_Scored]]:
    """The rows that training would have used, each with its fitted value."""
    dataset = table.conform(model.features, model.target, model.weight)
    weight = model.weight if len(dataset.columns) > len(model.features) + 1 else None
    intake = Intake(model.features, weight, model.described["options"]["missing"])

    def pieces() -> Iterator[_Scored]:
        found = False
        for piece in dataset.pieces:
            batch = piece.load()
            if not len(at := intake.usable(batch)):
                continue
            found, rows = True, batch.start + at
            pick = slice(None) if len(at) == piece.rows else at
            numbers, actual, weights = intake.unstack(batch)
            labels = [Labels(each.codes[pick], each.names) for each in batch.labels]
            result = model.predictor.predict(numbers := numbers[:, pick], labels, leverage)
            require_finite((actual[pick] - result.values) ** 2, rows)
            notes.add(result.doubts, rows)
            weights = np.ones(len(at)) if weights is None else weights[pick]
            yield _Scored(rows, numbers, actual[pick], result.values, weights, result.leverage)
        if not found:
            raise no_usable_rows(dataset)

    return dataset, pieces()


def evaluate(context: Context, post: Post, likely: Model | None) -> TableScore:
    options, payload = post.open(EvaluateOptions, context.settings)
    model = _model(context, options, likely)
    dataset, pieces = _scored(model, payload.table(options), notes := RowNotes(model), False)
    rows, sums, origin = 0, np.zeros(5), None
    with lines_of(dataset):
        for piece in pieces:
            origin = piece.actual[0] if origin is None else origin  # keeps the variance's digits
            error, y, w = piece.actual - piece.fitted, piece.actual - origin, piece.weight
            sums += [w.sum(), w @ error**2, w @ abs(error), w @ y, w @ y**2]
            rows += len(y)
    _, mse, mae, mean, square = sums / sums[0]
    return TableScore(
        **model.identity,
        **dict(score(rows, mse, square - mean**2)),
        mae=mae,
        dropped=dataset.rows - rows,
        notes=dataset.notes + notes.notes(),
    )


def residuals(context: Context, post: Post, likely: Model | None) -> Residuals:
    options, payload = post.open(ResidualOptions, context.settings)
    model = _model(context, options, likely)
    dataset, pieces = _scored(model, payload.table(options), RowNotes(model), True)
    one_feature = len(model.predictor.fills) == 1
    kept, total, draws = np.empty((6, 0)), 0, np.random.default_rng(0)
    with lines_of(dataset):
        for piece in pieces:
            assert piece.leverage is not None
            x, count = piece.numbers[0] if one_feature else piece.fitted, len(piece.rows)
            leverage = piece.leverage * piece.weight / model.predictor.mean_weight
            new = [piece.actual, piece.fitted, piece.rows, leverage, x, draws.random(count)]
            kept, total = _thin(np.hstack([kept, new]), options.limit), total + count
    actual, fitted, rows, leverage, x, _ = kept
    return Residuals(
        **model.identity,
        total=total,
        rows=rows.astype(int).tolist(),
        actual=actual.tolist(),
        fitted=fitted.tolist(),
        residuals=(actual - fitted).tolist(),
        leverage=leverage.tolist(),
        x=x.tolist() if one_feature else None,
    )


def _thin(points: Array, limit: int) -> Array:
    """The worst quarter of `limit`, then those of the rest with the lowest draws; worst first."""
    if points.shape[1] > limit:
        priority = points[-1].copy()
        priority[np.argpartition(-abs(points[0] - points[1]), limit // 4)[: limit // 4]] = -1
        points = points[:, np.argpartition(priority, limit)[:limit]]
    return points[:, np.lexsort((points[2], -abs(points[0] - points[1])))]
