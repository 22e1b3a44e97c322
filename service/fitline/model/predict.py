"""Predictions for rows, and the notes that they earn."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array, Index
from ..errors import FitlineError, Note
from ..options import PredictOptions
from ..regression.predictor import Doubt, Doubts
from ..replies import Predictions
from ..tables import Batch, Dataset, Table, kept_values
from ..terms.rows import Rows
from .bounds import bounds, interval_method
from .fitted import ServedModel
from .phrases import spelled
from .preparation import check_positive
from .runner import Runner
from .variables import refuse_any

MAX_NOTED_ROWS = 100_000  # a note lists no more, so that a huge table's notes stay small

# The code and the message of each doubt's note.
_NOTES: dict[Doubt, tuple[str, str]] = {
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
    "negative": (
        "below_zero",
        "The prediction is below 0, and the target never was in training. A model trained with "
        "transform=sqrt or method=auto stays at 0 or above.",
    ),
    "totals": ("totals_row", "This row seems to sum up the others. Training skips such rows."),
}


@dataclass(slots=True)
class Answer:
    """`columns` and `contributions` hold one value a row; `doubts` count rows from `start`."""

    start: int
    columns: dict[str, Array]
    contributions: dict[str, Array]
    doubts: Doubts

    def __len__(self) -> int:
        return len(self.columns["predictions"])


def answer(model: ServedModel, batch: Batch, options: PredictOptions) -> Answer:
    predictor, level = model.predictor, options.interval
    rows = model.variables.inputs(batch)
    if len(rows.numbers) > len(rows.numeric):
        rows = _with_weights(model, rows, batch.start)
    if predictor.positive:
        check_positive(predictor.positive, rows, batch.start + np.arange(len(rows)))
    prediction = predictor.predict(rows, bool(level), options.explain)
    values = prediction.values
    result = Answer(batch.start, {"predictions": values}, {}, prediction.doubts)
    if level:
        result.columns |= bounds(predictor, rows, prediction, options)
    if prediction.contributions is not None:
        by_feature = prediction.contributions.T.copy()
        result.contributions = dict(zip(model.variables.names, by_feature, strict=True))
    if predictor.floor is not None and values[values.argmin()] < predictor.floor:
        result.doubts["negative", None] = np.flatnonzero(values < predictor.floor)
    if batch.totals:
        result.doubts["totals", None] = np.array(batch.totals)
    if batch.blank:
        result.doubts = _without_rows(result.doubts, batch.blank)
    # Otherwise only a row outside the training range can overflow.
    if result.doubts or predictor.transform.kind != "none":
        for column in (*result.columns.values(), *result.contributions.values()):
            require_finite(column, range(batch.start, batch.start + len(values)))
    if options.strict and result.doubts:
        _refuse_first_doubt(model, result)
    if batch.blank:
        for column in (*result.columns.values(), *result.contributions.values()):
            column[list(batch.blank)] = np.nan
    return result


def _with_weights(model: ServedModel, rows: Rows, start: int) -> Rows:
    """From rows whose last numbers are their weights."""
    assert model.variables.weight
    weight, fault = rows.numbers[-1], "has a negative weight. Leave it empty for the mean weight."
    refuse_any(weight < 0, start, "invalid_weight", model.variables.weight.name, fault)
    return replace(rows, numbers=rows.numbers[:-1], weight=weight)


def _without_rows(doubts: Doubts, blank: Sequence[int]) -> Doubts:
    others = {key: rows[~np.isin(rows, blank)] for key, rows in doubts.items()}
    return {key: rows for key, rows in others.items() if len(rows)}


def answer_table(
    model: ServedModel, table: Table, options: PredictOptions, runner: Runner, aligned: bool = False
) -> tuple[Dataset, Iterator[Answer]]:
    """A piece at a time. Answers that are to be pasted beside the file must be `aligned` with it,
    so that a line which is no row has an empty one."""
    dataset = table.conform(
        model.variables.features,
        weight=model.weight_for(options),
        map=runner.map,
        aligned=aligned,
        conventions=model.variables.conventions,
        keep=options.keep,
    )
    return dataset, runner.map(lambda piece: answer(model, piece.load(), options), dataset.pieces)


def require_finite(values: Array, rows: range | Index) -> None:
    finite = np.isfinite(values)
    if not finite.all():
        row = int(rows[int(finite.argmin())])
        detail = f"Row {row} is so far outside the training range that its answer overflows."
        raise FitlineError("overflow", detail, row=row)


def reply(model: ServedModel, result: Answer, options: PredictOptions) -> dict[str, Any]:
    """`replies.Predictions`, with arrays for its lists."""
    body: dict[str, Any] = {"model": model.name, "version": model.version, **result.columns}
    if options.interval:
        body["interval_method"] = interval_method(model.predictor.noise, options)
    if options.explain:
        body |= {"baseline": model.predictor.baseline, "contributions": result.contributions}
    body["notes"] = [_note(model, *key, rows.tolist()) for key, rows in result.doubts.items()]
    return body


def gather(
    model: ServedModel,
    answers: list[Answer],
    options: PredictOptions,
    dataset: Dataset | None = None,
) -> Predictions:
    """A table's answers as one result, with the `dataset`'s notes and kept columns."""
    row_notes, whole = RowNotes(model), Answer(0, {}, {}, {})
    for each in answers:
        if each.doubts:
            row_notes.add(each.doubts, each.start + np.arange(len(each)))
    for name in answers[0].columns:
        whole.columns[name] = _listed([each.columns[name] for each in answers])
    for name in answers[0].contributions:
        whole.contributions[name] = _listed([each.contributions[name] for each in answers])
    body = reply(model, whole, options)
    body["notes"] = (dataset.notes if dataset else []) + row_notes.notes()
    if dataset and options.keep:
        body["kept"] = {name: [] for name in dataset.kept_names}
        for each in answers:
            for name, values in dataset.kept(each.start).items():
                body["kept"][name] += kept_values(values)
    # A million floats that are known to be floats would take longer to validate than to predict.
    result = Predictions(**body | {"predictions": []})
    result.predictions = body["predictions"]
    return result


def _listed(arrays: list[Array]) -> Any:
    values = arrays[0].tolist()
    for array in arrays[1:]:
        values += array.tolist()
    return values


class RowNotes:
    """Gathers the notes of a table's batches."""

    def __init__(self, model: ServedModel) -> None:
        self._model = model
        self._rows: dict[tuple[Doubt, str | None], list[int]] = defaultdict(list)
        self._counts = Counter[tuple[Doubt, str | None]]()

    def add(self, doubts: Doubts, positions: Index) -> None:
        """`positions` are the batch's rows' places in the table."""
        for key, rows in doubts.items():
            room = MAX_NOTED_ROWS - len(self._rows[key])
            self._rows[key] += positions[rows[:room]].tolist()
            self._counts[key] += len(rows)

    def notes(self) -> list[Note]:
        notes = []
        for key, rows in self._rows.items():
            note, count = _note(self._model, *key, rows), self._counts[key]
            if count > MAX_NOTED_ROWS:
                note["message"] += f" The first {MAX_NOTED_ROWS} of {count} rows are listed."
            notes.append(note)
        return notes


def codes_by_row(result: Answer) -> list[str | None]:
    """Each row's note codes, for replies that are tables."""
    cells: list[str | None] = [None] * len(result)
    for (reason, _), rows in result.doubts.items():
        code, _ = _NOTES[reason]
        for row in rows.tolist():
            cell = cells[row] or ""
            if code not in cell:
                cells[row] = f"{cell} {code}".strip()
    return cells


def _note(model: ServedModel, reason: Doubt, feature: str | None, rows: list[int]) -> Note:
    code, message = _NOTES[reason]
    if feature is None:
        return Note(code=code, message=message, rows=rows)
    seen = model.description.inputs[model.variables.names.index(feature)]
    low, high = spelled(seen.low, seen.kind), spelled(seen.high, seen.kind)
    message = message.format(name=feature, low=low, high=high)
    return Note(code=code, message=message, column=feature, rows=rows)


def _refuse_first_doubt(model: ServedModel, result: Answer) -> None:
    key = min(result.doubts, key=lambda key: result.doubts[key][0])
    note, row = _note(model, *key, []), result.start + int(result.doubts[key][0])
    detail = f"Row {row}: {note['message']} Correct the row, or leave out strict=true."
    raise FitlineError(note["code"], detail, column=note.get("column"), row=row)
