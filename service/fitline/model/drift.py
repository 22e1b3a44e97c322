"""Which of a model's inputs have moved between its training rows and a new table.

Each feature is tested against what training kept of it: a number for its mean, its spread and its
share of gaps, and a category for each level's share.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import FitlineError
from ..regression.design import ModelSpec, scaler
from ..regression.summary import Summary
from ..replies import Drift, FeatureDrift
from ..tables import Batch, Dataset, Table
from ..terms.category import Category
from ..terms.factor import GAP_LEVEL, POOLED_LEVEL
from ..terms.families import Family
from ..terms.formula import Levels
from ..terms.gap import Gap
from ..terms.rows import Rows
from .fitted import FittedModel
from .runner import Runner

FALSE_ALARMS = 0.01  # the chance that a table from the same source has any feature flagged
LEAST_SHIFT = 0.1  # standard deviations: on a large table, smaller shifts are real but harmless
ROUNDING = 1e-9  # of a constant's value


class Change(NamedTuple):
    """One way in which a feature differs. Its `size` is in standard deviations, or for a share
    Cohen's h, which is on the same scale."""

    size: float
    p: float
    text: str


@dataclass
class _Sums:
    """Over the new rows. `powers` has each number's weighted sums of (x - training's mean)^k for
    k from 0 to 4, and `levels` each category's weight by column, the unseen levels last."""

    old_scaler: Family
    powers: Array
    levels: dict[str, Array]
    contributions: Array
    rows: int = 0
    weight: float = 0
    squared_weight: float = 0
    prediction: float = 0

    @property
    def effective_rows(self) -> float:
        """Kish's: unequal weights tell less than the same number of equal ones."""
        return self.weight**2 / self.squared_weight


def drift(model: FittedModel, table: Table, runner: Runner) -> Drift:
    variables, before = model.variables, model.training.served.linear()
    dataset = table.conform(
        variables.features,
        None,
        variables.weight,
        runner.map,
        conventions=variables.conventions,
        answered=False,
    )
    sums = _add_up(model, before, dataset)
    categories = _categories(before)
    threshold = FALSE_ALARMS / max(len(variables.features), 1)
    features = []
    for column, total in zip(variables.features, sums.contributions, strict=True):
        if column.name in categories:
            changes = [_level_change(categories[column.name], before, sums)]
        else:
            is_time = column.kind == "date" or column.name == model.description.options.time
            changes = list(_number_changes(column.name, is_time, before, sums))
        clear = [c for c in changes if c.p * len(changes) < threshold and c.size >= LEAST_SHIFT]
        largest = max(clear or changes)
        feature = FeatureDrift(
            name=column.name,
            drifted=bool(clear),
            shift=largest.size,
            effect=total / sums.weight,
            change=largest.text if clear else None,
        )
        features.append(feature)
    features.sort(key=lambda feature: (feature.drifted, feature.shift), reverse=True)
    return Drift(
        **model.identity,
        rows=sums.rows,
        drifted=any(feature.drifted for feature in features),
        baseline=model.predictor.baseline,
        mean_prediction=sums.prediction / sums.weight,
        features=features,
        notes=dataset.notes,
    )


def _categories(summary: Summary) -> dict[str, Category]:
    return {term.feature: term for term in summary.terms.others if isinstance(term, Category)}


def _add_up(model: FittedModel, before: Summary, dataset: Dataset) -> _Sums:
    variables, categories = model.variables, _categories(before)
    sums = _Sums(
        scaler(before, ModelSpec(1)),
        np.zeros((5, len(variables.numeric))),
        {name: np.zeros(term.size + 2) for name, term in categories.items()},
        np.zeros(len(variables.features)),
    )
    for piece in dataset.pieces:
        rows, weight = _comparable_rows(model, piece.load())
        if not len(rows):
            continue
        sums.rows += len(rows)
        sums.weight += weight.sum()
        sums.squared_weight += float(weight @ weight)
        power = ~np.isnan(rows.numbers) * 1.0
        deviations = np.nan_to_num(rows.numbers - sums.old_scaler.center[:, None])
        for k in range(len(sums.powers)):
            sums.powers[k] += power @ weight
            power *= deviations
        for name, term in categories.items():
            sums.levels[name] += np.bincount(_columns(term, rows), weight, term.size + 2)
        prediction = model.predictor.predict(rows, explain=True)
        assert prediction.contributions is not None
        sums.prediction += float(weight @ prediction.values)
        sums.contributions += weight @ prediction.contributions
    if not sums.rows:
        detail = "None of the rows can be compared: each has weight 0, or a gap under missing=drop."
        raise FitlineError("no_usable_rows", detail)
    return sums


def _comparable_rows(model: FittedModel, batch: Batch) -> tuple[Rows, Array]:
    """The rows that training would have kept, and their weights if the table has them."""
    variables = model.variables
    rows, count = variables.inputs(batch), len(variables.numeric)
    rows.numbers = batch.numbers[:count]
    weight = np.ones(len(rows))
    if len(batch.numbers) > count:
        weight = batch.numbers[count]
    kept = weight > 0
    if variables.missing == "drop":
        kept &= ~np.isnan(rows.numbers).any(axis=0)
        for labels in rows.labels.values():
            kept &= labels.codes >= 0
    return rows[kept.nonzero()[0]], weight[kept]


def _columns(term: Category, rows: Rows) -> np.ndarray:
    """Each row's column. Past the term's own come a gap that it has none for, and unseen levels."""
    (axis,) = term.formula()
    assert isinstance(axis, Levels)
    columns = rows.level(axis)
    is_unseen = (columns == term.size) & (rows.labels[term.feature].codes >= 0)
    return np.where(is_unseen, term.size + 1, columns)


def _level_change(term: Category, before: Summary, sums: _Sums) -> Change:
    """The level whose share has changed most clearly."""
    # The levels that training saw once tell how often a new one is to be expected (Good-Turing).
    seen_once = term.shares[term.shares * before.rows < 1.5].sum()
    old = np.array([*term.shares, 0, seen_once])
    new = sums.levels[term.feature] / sums.weight
    new[-1] = max(new[-1], seen_once)  # fewer new levels than expected is no drift
    sizes, p = _compare_shares(old, before.rows, new, sums.effective_rows)
    at = np.lexsort((-sizes, p))[0]
    own_names = {GAP_LEVEL: "Gaps", POOLED_LEVEL: "The pooled levels"}
    names = [own_names.get(level, f"Rows of '{level}'") for level in term.levels]
    name = [*names, "Gaps", "Levels not seen in training"][at]
    was = 0 if at == len(old) - 1 else old[at]
    text = f"{name} went from {was:.1%} to {new[at]:.1%}."
    return Change(float(sizes[at]), float(p[at] * len(p)), text)


def _compare_shares(
    old: Array, old_rows: float, new: Array, new_rows: float
) -> tuple[Array, Array]:
    """Cohen's h, and the exact test that the two counts divide as the two tables' rows do."""
    from scipy.special import bdtr

    sizes = 2 * abs(np.arcsin(np.sqrt(new.clip(0, 1))) - np.arcsin(np.sqrt(old.clip(0, 1))))
    earlier, later = np.rint(old * old_rows).astype(int), np.rint(new * new_rows).astype(int)
    share = new_rows / (old_rows + new_rows)
    fewer, more = bdtr(later, earlier + later, share), bdtr(earlier, earlier + later, 1 - share)
    return sizes, 2 * np.minimum(fewer, more)


def _number_changes(name: str, is_time: bool, before: Summary, sums: _Sums) -> Iterator[Change]:
    from scipy.special import stdtr

    j = before.terms.polynomial.features.index(name)
    old_gaps = 0.0
    for term, columns in before.terms:
        if isinstance(term, Gap) and term.feature == name:
            old_gaps = float(before.means[columns][0])
    present = sums.powers[0, j]
    new_gaps = max(1 - present / sums.weight, 0)
    shares = np.array([old_gaps]), before.rows, np.array([new_gaps]), sums.effective_rows
    (size,), (p,) = _compare_shares(*shares)
    yield Change(size, p, f"Gaps went from {old_gaps:.1%} to {new_gaps:.1%}.")
    if is_time or not present or old_gaps >= 1:  # that time passes is no drift
        return

    old_rows, new_rows = before.rows * (1 - old_gaps), sums.effective_rows * (1 - new_gaps)
    low, high = before.terms.polynomial.low[j], before.terms.polynomial.high[j]
    mean, (moved, second, third, fourth) = sums.old_scaler.center[j], sums.powers[1:, j] / present
    old = 0.0
    if high > low:  # gaps were filled near the mean, where they added no variance
        old = sums.old_scaler.scale[j] ** 2 / (1 - old_gaps)
    new = max(second - moved**2, 0)
    floor = (ROUNDING * mean) ** 2 + np.finfo(float).tiny
    freedom = max(min(old_rows, new_rows) - 1, 1)

    # The larger variance, since a few rows of a skewed column often show too little of it.
    error = np.sqrt(old / old_rows + max(old, new) / new_rows + floor)
    text = f"The mean went from {mean:.4g} to {mean + moved:.4g}."
    yield Change(abs(moved) / np.sqrt(old + floor), 2 * stdtr(freedom, -abs(moved) / error), text)

    # A variance's error depends on the fourth moment. Training's is at most this, by its range.
    old_fourth = old * max(high - mean, mean - low) ** 2
    new_fourth = fourth - 4 * moved * third + 6 * moved**2 * second - 3 * moved**4
    error = np.sqrt(old_fourth / old_rows + max(old_fourth, new_fourth) / new_rows + floor**2)
    size = abs(np.sqrt(new) - np.sqrt(old)) / np.sqrt(old + floor)
    text = f"The standard deviation went from {np.sqrt(old):.4g} to {np.sqrt(new):.4g}."
    yield Change(size, 2 * stdtr(freedom, -abs(new - old) / (error or 1)), text)
