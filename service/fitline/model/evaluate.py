"""A model's errors: those measured in training, and on a labelled table of any size."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, Index
from ..regression.predictor import Prediction
from ..replies import Evaluation, Residuals, Score, TableScore
from ..tables import Dataset, Table
from ..terms.rows import Rows
from .fitted import ServedModel
from .predict import RowNotes, require_finite
from .preparation import check_positive
from .runner import Runner
from .variables import lines_of, no_usable_rows


@dataclass(frozen=True)
class _Scored:
    """A piece's usable rows, their `positions` in the table, and what the model says of them."""

    rows: Rows
    positions: Index
    weight: Array
    prediction: Prediction


def training_errors(model: ServedModel) -> Evaluation:
    return Evaluation(**model.identity, **dict(model.description))


def evaluate(model: ServedModel, table: Table, runner: Runner) -> TableScore:
    dataset, notes = _conform(model, table, runner), RowNotes(model)
    count, sums, origin = 0, np.zeros(5), None
    with lines_of(dataset):
        for piece in _scored(model, dataset, leverage=False):
            actual, w = piece.rows.target, piece.weight
            if origin is None:
                origin = actual[0]  # keeps the variance's digits
            error, y = actual - piece.prediction.values, actual - origin
            sums += [w.sum(), w @ error**2, w @ abs(error), w @ y, w @ y**2]
            count += len(y)
            notes.add(piece.prediction.doubts, piece.positions)
    _, mse, mae, mean, mean_square = sums / sums[0]
    return TableScore(
        **model.identity,
        **dict(Score.of(count, mse, mean_square - mean**2)),
        mae=mae,
        dropped=dataset.rows - count,
        notes=dataset.notes + notes.notes(),
    )


_POINT = np.dtype([(name, float) for name in ("actual", "fitted", "row", "leverage", "x", "draw")])


def residuals(model: ServedModel, table: Table, limit: int, runner: Runner) -> Residuals:
    dataset = _conform(model, table, runner)
    one_feature = len(model.variables.numeric) == 1
    kept, total, draws = np.empty(0, _POINT), 0, np.random.default_rng(0)
    with lines_of(dataset):
        for piece in _scored(model, dataset, leverage=True):
            assert piece.prediction.leverage is not None
            points = np.zeros(len(piece.rows), _POINT)
            points["actual"], points["fitted"] = piece.rows.target, piece.prediction.values
            points["row"], points["draw"] = piece.positions, draws.random(len(points))
            relative_weight = piece.weight / model.predictor.noise.mean_weight
            points["leverage"] = piece.prediction.leverage * relative_weight
            if one_feature:
                points["x"] = piece.rows.numbers[0]
            kept = _thin(np.concatenate([kept, points]), limit)
            total += len(points)
    return Residuals(
        **model.identity,
        total=total,
        rows=kept["row"].astype(int).tolist(),
        actual=kept["actual"].tolist(),
        fitted=kept["fitted"].tolist(),
        residuals=(kept["actual"] - kept["fitted"]).tolist(),
        leverage=kept["leverage"].tolist(),
        x=kept["x"].tolist() if one_feature else None,
        notes=dataset.notes,
    )


def _thin(points: np.ndarray, limit: int) -> np.ndarray:
    """The worst quarter of `limit`, then those of the rest with the lowest draws; worst first."""
    if len(points) > limit:
        errors, priority = abs(points["actual"] - points["fitted"]), points["draw"].copy()
        priority[np.argpartition(-errors, limit // 4)[: limit // 4]] = -1
        points = points[np.argpartition(priority, limit)[:limit]]
    return points[np.lexsort((points["row"], -abs(points["actual"] - points["fitted"])))]


def _conform(model: ServedModel, table: Table, runner: Runner) -> Dataset:
    variables = model.variables
    return table.conform(
        variables.features,
        variables.target,
        variables.weight,
        runner.map,
        conventions=variables.conventions,
    )


def _scored(model: ServedModel, dataset: Dataset, leverage: bool) -> Iterator[_Scored]:
    """The rows that training would have used, a piece at a time."""
    variables, found = model.variables, False
    if len(dataset.columns) == len(variables.features) + 1:  # the table has no weights
        variables = replace(variables, weight=None)
    for piece in dataset.pieces:
        batch = piece.load()
        usable, rows = variables.usable(batch), variables.labelled(batch)
        if not len(usable):
            continue
        if len(usable) < len(rows):
            rows = rows[usable]
        positions = batch.start + usable
        check_positive(model.predictor.positive, rows, positions)
        prediction = model.predictor.predict(rows, leverage)
        require_finite((rows.target - prediction.values) ** 2, positions)
        weight = np.ones(len(rows)) if rows.weight is None else rows.weight
        found = True
        yield _Scored(rows, positions, weight, prediction)
    if not found:
        raise no_usable_rows(dataset)
