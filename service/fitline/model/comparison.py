"""Whether a new version may take the live one's place.

The live version has usually learned from the new one's held-out rows, so its own error on them
would flatter it. Two other comparisons are fair. Its options, fitted again to the new table with
the new split, show whether the new options are worse. The error that its own training measured
shows whether the new table is.
"""

from collections.abc import Callable
from math import hypot, log, sqrt
from statistics import fmean
from typing import NamedTuple

from ..errors import FitlineError
from ..options import Fitting
from ..replies import Comparison, Score
from .fitted import FittedModel

# The options that say which rows are scored, and how much each counts.
SPLITTING = {"test_size", "shuffle", "seed", "folds", "time", "group", "weight"}
# How much higher a mean squared error must be, at least, on the same rows and on other rows.
SAME_ROWS_MARGIN = 0.1
OTHER_ROWS_MARGIN = 0.2
STANDARD_ERRORS = 3
# On n rows, an excess error of this / n of the noise is two standard errors of the difference.
CHANCE_EXCESS = 16
SKILL_KEPT = 0.25  # with less of the live version's R squared than this, next to nothing is learned
# An error and a target's variance that have both grown this much mean another unit, such as cents.
OTHER_UNIT = 9
EXACT = 1e-12  # an error under this share of the target's variance is rounding

Refit = Callable[[Fitting], FittedModel]


class HeldOut(NamedTuple):
    """A model's error over the test rows and the folds together. `uncertainty` is its standard
    error as a share of it, and `unexplained` its share of the target's variance. `unfitted` is the
    training error's share."""

    mse: float
    rows: int
    uncertainty: float
    unexplained: float
    unfitted: float

    @property
    def variance(self) -> float:
        return self.mse / self.unexplained


def compare(new: FittedModel, live: FittedModel, refit: Refit | None) -> Comparison:
    """`refit` fits other options to the new version's table, where that is at hand."""

    def verdict(code: str, message: str, *errors: HeldOut) -> Comparison:
        rmse = dict(zip(("rmse", "live_rmse"), (sqrt(e.mse) for e in errors), strict=False))
        return Comparison(against=live.version, code=code, message=message, **rmse)

    target, live_target = new.description.target, live.description.target
    if target != live_target:
        return verdict("other_target", f"It predicts '{target}', and not '{live_target}'.")
    extra = [name for name in new.description.features if name not in live.description.features]
    if extra:
        names = ", ".join(f"'{name}'" for name in extra[:10])
        return verdict("needs_columns", f"It needs {names}, which the live version does not.")
    ours, recorded = _held_out(new), _held_out(live)
    if ours is None:
        return verdict("untested", "It has too few rows to measure its error.")

    asked, live_asked = _asked(new), _asked(live)
    on_our_split = {k: v for k, v in live_asked.items() if k not in SPLITTING}
    on_our_split |= {k: v for k, v in asked.items() if k in SPLITTING}
    rival = None
    if on_our_split != asked:
        rival = _refitted(refit, on_our_split)
    if rival and _is_worse_on_the_same_rows(ours, rival):
        message = f"{_versus(ours, rival)} with the live version's options, on the same rows."
        return verdict("worse_options", message, ours, rival)

    if recorded is None:
        return verdict("not_worse", "The live version has no measured error to fall short of.")
    message = f"{_versus(ours, recorded)} when the live version was trained."
    if _is_worse_than_before(ours, recorded):
        # A sterner split, such as by time, raises the error of a table that is as good as ever.
        as_before = None
        if on_our_split != live_asked:
            as_before = _refitted(refit, live_asked)
        if as_before is None or _is_worse_than_before(as_before, recorded):
            before, after = (max(1 - each.unfitted, 0) for each in (recorded, ours))
            message += f" R squared in training went from {before:.0%} to {after:.0%}."
            return verdict("worse_table", message, ours, recorded)
    return verdict("not_worse", f"{message} That is not clearly worse.", ours, recorded)


def _asked(model: FittedModel) -> dict[str, object]:
    return model.training.options.model_dump(exclude_unset=True, exclude={"like"})


def _refitted(refit: Refit | None, options: dict[str, object]) -> HeldOut | None:
    if refit is None:
        return None
    try:
        return _held_out(refit(Fitting.model_validate(options)))
    except FitlineError as error:
        if error.code == "cancelled" or error.code.endswith("_unavailable"):
            raise
        return None  # they do not suit this table, as when they name a column that it lacks


def _held_out(model: FittedModel) -> HeldOut | None:
    train, test = model.description.train, model.description.test
    folds = model.description.cross_validation
    if folds is None or folds.mse is None:
        return None
    errors, variances, rows = [folds.mse], [_target_variance(model, train)], [train.rows]
    if test and test.mse is not None:
        errors.append(test.mse)
        variances.append(_target_variance(model, test))
        rows.append(test.rows)
    variance = fmean(variances, rows)
    mse = max(fmean(errors, rows), EXACT * variance)
    uncertainty = max(sqrt(2 / sum(rows)), (folds.std_error or 0) / max(mse, folds.mse))
    unfitted = max((train.mse or 0) / variances[0], EXACT)
    return HeldOut(mse, sum(rows), uncertainty, mse / variance, unfitted)


def _target_variance(model: FittedModel, score: Score) -> float:
    """On the scored rows, in the target's own units. A constant target counts as varying by 1."""
    if score.mse and score.r2 is not None and 1 - score.r2 > EXACT**0.5:
        return score.mse / (1 - score.r2)
    return model.training.parts.train.target_variance or 1.0


def _is_worse_on_the_same_rows(ours: HeldOut, rival: HeldOut) -> bool:
    return ours.mse > rival.mse * (1 + max(SAME_ROWS_MARGIN, CHANCE_EXCESS / ours.rows))


def _is_worse_than_before(ours: HeldOut, before: HeldOut) -> bool:
    """The error must have risen against the target's variance too, or every rise in prices would
    count. Only the live version's uncertainty widens the margin: an erratic error is no excuse."""
    rises = [ours.mse / before.mse, ours.unexplained / before.unexplained]
    # In training, since a wandering series can leave even a sound model with no held-out R squared.
    skill = 1 - before.unfitted
    lost_skill = skill > CHANCE_EXCESS / before.rows and 1 - ours.unexplained < SKILL_KEPT * skill
    # One far-out row can multiply a held-out error just by falling into another fold. A table that
    # is really worse is also harder to fit, unless it is much shorter.
    if 2 * ours.rows > before.rows:
        rises.append(ours.unfitted / before.unfitted)
        lost_skill &= 1 - ours.unfitted < 2 * SKILL_KEPT * skill
    chance = STANDARD_ERRORS * hypot(before.uncertainty, before.uncertainty)
    new_unit = min(rises[0], ours.variance / before.variance) > OTHER_UNIT
    return lost_skill or new_unit or log(min(rises)) > max(log(1 + OTHER_ROWS_MARGIN), chance)


def _versus(ours: HeldOut, theirs: HeldOut) -> str:
    return f"Its held-out RMSE is {sqrt(ours.mse):.4g}, against {sqrt(theirs.mse):.4g}"
