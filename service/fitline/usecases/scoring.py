"""A model's errors on a posted table of any size, a piece at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..options import EvaluateOptions, ResidualOptions
from ..regression.arrays import Array, Index
from ..replies import Residuals, Score, TableScore
from ..runtime.context import Context, Post
from ..tables import Dataset, Labels, Table
from .intake import Intake, lines_of, no_usable_rows
from .model import Model
from .prediction import RowNotes, require_finite


@dataclass(frozen=True)
class _Scored:
    rows: Index
    numbers: Array
    actual: Array
    fitted: Array
    weight: Array
    leverage: Array | None


def _scored(
    context: Context, model: Model, table: Table, notes: RowNotes, leverage: bool
) -> tuple[Dataset, Iterator[_Scored]]:
    """The rows that training would have used, each with its fitted value."""
    dataset = table.conform(model.features, model.target, model.weight, context.map)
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


def evaluate(context: Context, post: Post) -> TableScore:
    options, payload = post.open(EvaluateOptions, context.settings)
    model = context.model(options.model, options.version)
    dataset, pieces = _scored(
        context, model, payload.table(options), notes := RowNotes(model), False
    )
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
        **dict(Score.of(rows, mse, square - mean**2)),
        mae=mae,
        dropped=dataset.rows - rows,
        notes=dataset.notes + notes.notes(),
    )


def residuals(context: Context, post: Post) -> Residuals:
    options, payload = post.open(ResidualOptions, context.settings)
    model = context.model(options.model, options.version)
    dataset, pieces = _scored(context, model, payload.table(options), RowNotes(model), True)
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
