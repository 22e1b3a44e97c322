"""Notes that name far cells."""

import numpy as np

from ...arrays import Array, Index
from ...errors import Note
from ...regression.split import HOLD_OUT
from ..checks import Findings
from ..checks.far_values import usual_reach
from ..checks.gap_codes import GapCode
from ..fitted import Training
from ..phrases import spelled
from ..preparation import Preparation
from ..sample import Sample
from ..validation import Validation
from ..variables import Variables

MAX_LISTED = 1000
RESIDUAL_GAP = 3.5  # residuals have lighter tails than the columns themselves
SPARE_ROWS = 20  # beyond the number of terms; fewer say little of what a usual residual is
VISIBLE = 1e-3  # of the target's standard deviation


def outliers(
    training: Training, variables: Variables, findings: Findings, validation: Validation
) -> list[Note]:
    """Each row is named once: as left out, as a code, as far in its column, or as far from what
    the model expects."""
    sample, preparation = findings.rows, validation.preparation
    notes = _left_out(sample, variables, preparation)
    notes += [_code_note(code) for code in findings.codes]
    named = {(note["column"], row) for note in notes for row in note["rows"]}
    for column, at, low, high in findings.far:
        at = at[[(column, row) not in named for row in sample.positions[at].tolist()]]
        at = at[~preparation.is_wild(sample.rows[at])]
        if len(at):
            kind = _kind(variables, column)
            usual = f"{spelled(low, kind, 7)} to {spelled(high, kind, 7)}"
            message = f"{_cell(sample, variables, column, at)}, while its other values run from "
            message += f"{usual}. {_consequence(training, sample, at)}"
            notes.append(_note(message, column, sample.positions[at]))

    at = _far_residuals(validation, [row for note in notes for row in note["rows"]])
    if len(at):
        target, sample = variables.target.name, validation.sample
        message = f"{_cell(sample, variables, target, at)}, far from what the row's other values "
        message += f"suggest. {_consequence(training, sample, at)}"
        notes.append(_note(message, target, sample.positions[at]))
    return notes


def _left_out(sample: Sample, variables: Variables, preparation: Preparation) -> list[Note]:
    notes = []
    for column, low, high in preparation.bounds:
        values = _values(sample, variables, column)
        excess = np.fmax(low - values, values - high)
        at = np.flatnonzero(excess > 0)
        if len(at):
            at = at[np.argsort(-excess[at], kind="stable")]
            rows = "That row was" if len(at) == 1 else "Those rows were"
            message = (
                f"{_cell(sample, variables, column, at)}, far from its other values. {rows} left "
                "out of the fit, but not out of the errors. If it is a mistake, correct it."
            )
            notes.append(_note(message, column, sample.positions[at]))
    return notes


def _code_note(code: GapCode) -> Note:
    message = (
        f"'{code.column}' is {code.value} in several rows, while its other values run from "
        f"{code.others[0]:g} to {code.others[1]:g}. If it stands for a missing value, set "
        f"missing_values={code.value}."
    )
    return _note(message, code.column, code.rows)


def _far_residuals(validation: Validation, named: list[int]) -> Index:
    """On the transform's scale. The farthest come first."""
    rows = validation.rows
    if len(rows) < min(validation.served.terms.size, len(rows) // 2) + SPARE_ROWS:
        return np.empty(0, np.intp)
    target = validation.preparation.transform.forward(rows.target)
    distances = abs(target - validation.served_fitted)
    distances[~validation.served_rows | (distances < 1e-9 * abs(target).max())] = 0
    visible = distances > VISIBLE * target.std()
    if rows.weight is not None:
        distances *= np.sqrt(rows.weight)
    at = np.flatnonzero(visible & (distances > usual_reach(distances, RESIDUAL_GAP)))
    if len(at):
        at = at[~np.isin(validation.sample.positions[at], named)]
    return at[np.argsort(-distances[at], kind="stable")]


def _cell(sample: Sample, variables: Variables, column: str, at: Index) -> str:
    value = spelled(_values(sample, variables, column)[at[0]], _kind(variables, column), 10)
    more = f" (the farthest of {len(at)} such rows)" if len(at) > 1 else ""
    return f"'{column}' is {value} in row {sample.positions[at[0]]}{more}"


def _consequence(training: Training, sample: Sample, at: Index) -> str:
    sways = "the fit and its errors"
    if not training.options.refit and (sample.parts[at] == HOLD_OUT).all():
        sways = "the test error"
    return f"One such value can sway {sways}. If it is a mistake, correct it or remove the row."


def _note(message: str, column: str, rows: Index) -> Note:
    listed = np.sort(rows[:MAX_LISTED]).tolist()
    return Note(code="outlier", message=message, column=column, rows=listed)


def _values(sample: Sample, variables: Variables, column: str) -> Array:
    return sample.rows.target if column == variables.target.name else sample.rows.number(column)


def _kind(variables: Variables, column: str) -> str:
    return next((each.kind for each in variables.features if each.name == column), "number")
