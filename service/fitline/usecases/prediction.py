"""Predictions for a batch of rows, and the notes that they earn."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np

from ..errors import FitlineError, Note
from ..options import PredictOptions
from ..regression.arrays import Array, Index
from ..regression.predictor import Doubt
from ..tables import Batch
from .model import Model

MAX_NOTED_ROWS = 100_000  # a note lists no more, so that a huge table's notes stay small
QUICK_WORK = 2 * 10**8  # multiplications
QUICK_GAPS = 20  # each may need a regression of its own

_DOUBTS: dict[Doubt, tuple[str, str]] = {
    "range": ("extrapolation", "'{name}' is outside the range seen in training, {low} to {high}."),
    "dependency": (
        "extrapolation",
        "In training '{name}' followed from the other terms, and here it does not, so the model "
        "cannot tell its effect.",
    ),
    "leverage": (
        "extrapolation",
        "Far from the training rows (leverage above 1), where a polynomial can swing wildly.",
    ),
    "unseen": ("unseen_level", "A level of '{name}' was not in training; it got the mean effect."),
    "gap": ("imputed", "A gap in '{name}' was filled from training."),
    "inferred": ("imputed", "A gap in '{name}' was estimated from the row's other features."),
}
Doubts = dict[tuple[Doubt, int], Index]


@dataclass(slots=True)
class Answer:
    """`columns` and `contributions` hold one value a row; `doubts` count rows from `start`."""

    start: int
    columns: dict[str, Array]
    contributions: dict[str, Array]
    doubts: Doubts


def is_quick(model: Model, batch: Batch, options: PredictOptions) -> bool:
    """Whether the answer takes so few milliseconds that the server may work it out itself."""
    rows, basis = batch.numbers.shape[1], model.predictor.basis
    if rows == 1:
        return True
    dense = basis.shape.degree > 1 or options.interval or options.explain
    width = basis.size if dense else 1 + len(model.predictor.dependents)
    if rows * basis.size * (width + 50) > QUICK_WORK:
        return False
    return rows <= QUICK_GAPS or int(np.count_nonzero(np.isnan(batch.numbers))) <= QUICK_GAPS


def answer(model: Model, batch: Batch, options: PredictOptions) -> Answer:
    predictor, level = model.predictor, options.interval
    if level:
        _check_interval(model, options)
    prediction = predictor.predict(batch.numbers, batch.labels, bool(level), options.explain)
    values = prediction.values
    result = Answer(batch.start, {"predictions": values}, {}, prediction.doubts)
    if level:
        margin = predictor.margin(prediction, level, options.interval_kind)
        result.columns |= {"lower": values - margin, "upper": values + margin}
    if prediction.contributions is not None:
        names = (column.name for column in model.features)
        result.contributions = dict(zip(names, prediction.contributions.T.copy(), strict=True))
    if prediction.doubts:  # only a row outside the training range can overflow
        for column in (*result.columns.values(), *result.contributions.values()):
            require_finite(column, range(batch.start, batch.start + len(values)))
        if options.strict:
            _refuse(model, result)
    return result


def require_finite(values: Array, rows: range | Index) -> None:
    if not np.isfinite(values).all():
        row = int(rows[int(np.isfinite(values).argmin())])
        detail = f"Row {row} is so far outside the training range that its answer overflows."
        raise FitlineError("overflow", detail, row=row)


def reply(model: Model, result: Answer, options: PredictOptions) -> dict[str, Any]:
    """`replies.Predictions`, with arrays for its lists."""
    body: dict[str, Any] = {"model": model.name, "version": model.version, **result.columns}
    if options.interval:
        exact = model.predictor.fit_variance is not None
        body["interval_method"] = "least_squares" if exact else "cross_validation"
    if options.explain:
        body |= {"baseline": model.predictor.baseline, "contributions": result.contributions}
    body["notes"] = [_note(model, *key, rows.tolist()) for key, rows in result.doubts.items()]
    return body


class RowNotes:
    """Gathers the notes of a table's batches."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._rows: dict[tuple[Doubt, int], list[int]] = defaultdict(list)
        self._counts: dict[tuple[Doubt, int], int] = defaultdict(int)

    def add(self, doubts: Doubts, positions: Index) -> None:
        """`positions` are the batch's rows' places in the table."""
        for key, rows in doubts.items():
            self._rows[key] += positions[rows[: MAX_NOTED_ROWS - len(self._rows[key])]].tolist()
            self._counts[key] += len(rows)

    def notes(self) -> list[Note]:
        notes = [_note(self._model, *key, rows) for key, rows in self._rows.items()]
        for note, count in zip(notes, self._counts.values(), strict=True):
            if count > MAX_NOTED_ROWS:
                note["message"] += f" The first {MAX_NOTED_ROWS} of {count} rows are listed."
        return notes


def codes_by_row(result: Answer) -> list[str | None]:
    """Each row's note codes, for replies that are tables."""
    cells: list[str | None] = [None] * len(result.columns["predictions"])
    for (reason, _), rows in result.doubts.items():
        code = _DOUBTS[reason][0]
        for row in rows.tolist():
            if code not in (cell := cells[row] or ""):
                cells[row] = f"{cell} {code}".strip()
    return cells


def _note(model: Model, reason: Doubt, feature: int, rows: list[int]) -> Note:
    code, message = _DOUBTS[reason]
    if feature < 0:
        return {"code": code, "message": message, "rows": rows}
    seen = model.described["inputs"][feature]
    low, high = (_spell(seen[end], seen["kind"]) for end in ("low", "high"))
    message = message.format(name=seen["name"], low=low, high=high)
    return {"code": code, "message": message, "column": seen["name"], "rows": rows}


def _spell(value: float | None, kind: str) -> str:
    if value is not None and kind == "date" and -719_162 <= value <= 2_932_896:  # years 1 to 9999
        return str(date(1970, 1, 1) + timedelta(value))
    return "" if value is None else f"{value:.15g}"


def _refuse(model: Model, result: Answer) -> None:
    key, rows = min(result.doubts.items(), key=lambda doubt: doubt[1][0])
    note, row = _note(model, *key, []), result.start + int(rows[0])
    detail = f"Row {row}: {note['message']} Correct the row, or leave out strict=true."
    raise FitlineError(note["code"], detail, column=note.get("column"), row=row)


def _check_interval(model: Model, options: PredictOptions) -> None:
    if not np.isfinite(model.predictor.noise):
        detail = "This model has too few rows to estimate its error. Train it on more rows."
        raise FitlineError("no_interval", detail, option="interval")
    if options.interval_kind == "confidence" and model.predictor.fit_variance is None:
        detail = (
            "Only least squares has confidence intervals: a penalty or an unfinished descent "
            "biases the mean. Ask for interval_kind=prediction."
        )
        raise FitlineError("no_interval", detail, option="interval_kind")
