"""Features that seem to hold the answer."""

import numpy as np

from ...arrays import Array, row_squares
from ...errors import Note
from ...regression.fit import Fit
from ...terms.rows import Rows
from ..phrases import listed

FEWEST_ROWS = 20
GLANCE, LOOK = 128, 2000  # rows, to find suspects and then to test them
SUSPECTS = 3
DETERMINED = 0.999  # the share of the target's variance that one feature alone explains
IN_ORDER = 0.9  # the same for ranks; one giant row can make any two columns correlate
ROWS_A_LEVEL = 5
EXACT = 1e-12
_ADVICE = "will not be known when you predict, the errors here are far too low: name it in ignore."


def leaks(rows: Rows, target: str, fit: Fit) -> list[Note]:
    """`rows` still have their gaps."""
    if len(rows) < FEWEST_ROWS:
        return []
    rows = rows[:: max(len(rows) // LOOK, 1)]
    names = list(rows.numeric)
    is_alone = len(names) + len(rows.labels) == 1
    found = [names[j] for j in _suspects(rows) if _follows(rows.numbers[j], rows.target, is_alone)]
    if not is_alone:
        some = rows[:: max(len(rows) // GLANCE, 1)]
        found += [name for name in rows.labels if _sorts(some, name) and _sorts(rows, name)]
    notes = []
    for name in found:
        message = f"'{name}' alone gives '{target}' almost exactly. If it {_ADVICE}"
        notes.append(Note(code="possible_leak", message=message, column=name))
    addends = [] if notes else _addends(fit)
    if addends:
        message = f"'{target}' is exactly a sum or difference of {listed(addends)}. If one of them "
        notes.append(Note(code="possible_leak", message=message + _ADVICE, columns=addends))
    return notes


def _suspects(rows: Rows) -> list[int]:
    """The few numeric features that go most closely with the target, or with its ranks."""
    step = max(len(rows) // GLANCE, 1)
    x, y = rows.numbers[:, ::step], rows.target[::step]
    known = ~np.isnan(x)
    best = np.fmax(_explained(x, y, known), _explained(x, _ranks(y), known))
    order = np.argsort(-best)[:SUSPECTS]
    return [j for j in order.tolist() if best[j] > 0.8]


def _explained(x: Array, y: Array, known: np.ndarray) -> Array:
    """Each feature's squared correlation with y, over the rows where it is `known`."""
    count, pair = known.sum(axis=1, keepdims=True), []
    for values in (x, y):
        own = np.where(known, values, 0)
        pair.append((own - own.sum(axis=1, keepdims=True) / count) * known)
    shares: Array = np.vecdot(*pair) ** 2 / (row_squares(pair[0]) * row_squares(pair[1]))
    return shares


def _follows(x: Array, y: Array, is_alone: bool) -> bool:
    """Whether x is y rescaled, rounded or, like its logarithm, in the same order. A model's only
    feature may well fit exactly, as in a calibration, so that must be a plain copy."""
    known = ~np.isnan(x)
    x, y = x[known], y[known]
    if len(x) < FEWEST_ROWS:
        return False
    if is_alone:
        return bool((x == y).all())
    in_order = np.corrcoef(_ranks(x), _ranks(y))[0, 1] ** 2
    in_line = np.corrcoef(x, y)[0, 1] ** 2
    return bool(in_order > 1 - EXACT or (in_line > DETERMINED and in_order > IN_ORDER))


def _ranks(values: Array) -> Array:
    """Equal values share one."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / 2


def _sorts(rows: Rows, category: str) -> bool:
    """Whether the target has one value in each level, where the levels are not mere row names."""
    codes, y = rows.labels[category].codes + 1, rows.target
    last = np.full(codes.max() + 1, np.nan)
    last[codes] = y
    levels = np.count_nonzero(~np.isnan(last))
    return bool((last[codes] == y).all() and levels * ROWS_A_LEVEL <= len(y) and np.ptp(y))


def _addends(fit: Fit) -> list[str]:
    """The features of which the target is a plain sum, while the others have no part in it."""
    summary = fit.design.summary
    if not fit.mse[0] < EXACT * summary.target_variance or summary.rows < 2 * fit.terms.size:
        return []
    raw, linear = fit.raw[:, 0], fit.terms.polynomial.linear_columns
    is_one = abs(abs(raw[linear]) - 1) < 1e-6
    others = abs(raw * fit.terms.raw_sizes)
    others[linear][is_one] = 0
    is_all = is_one.sum() == len(fit.terms.features)
    if is_one.sum() < 2 or is_all or others.max() > 1e-6 * summary.target_variance**0.5:
        return []
    return [fit.terms.polynomial.features[j] for j in np.flatnonzero(is_one)]
