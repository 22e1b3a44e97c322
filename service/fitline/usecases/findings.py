"""What is worth telling the person who trained a model."""

import numpy as np

from ..errors import Note
from ..regression.fit import Fit
from ..regression.inference import variance_inflation
from ..regression.least_squares import Solution
from ..regression.structure import Alias, Structure
from ..replies import Scores

MAX_ALIAS_NOTES = 50
MAX_NAMED = 12
STRONG_INFLATION = 30  # a standard error over five times what independent features would give
VISIBLE = 1e-4  # of the target's standard deviation
EXACT = 1e-12  # an error under this share of the target's variance is rounding


def aliasing(structure: Structure, features: list[str], say_trap: bool) -> list[Note]:
    summary = structure.fit.design.summary
    names, notes = summary.basis.names(features), list[Note]()
    aliases = [alias for alias in structure.aliases if say_trap or not alias.trap]
    penalised = any(structure.penalty)
    effect = "Its coefficient is 0." if structure.fit.solution else "It has no effect of its own."
    for alias in aliases[:MAX_ALIAS_NOTES]:
        message = f"'{names[alias.column]}' {_cause(alias, names)}. {effect}"
        column = features[summary.basis.owners[alias.column][-1]]
        notes.append({"code": "aliased", "message": message, "column": column})
    if rest := [names[alias.column] for alias in aliases[MAX_ALIAS_NOTES:]]:
        notes.append({"code": "aliased", "message": f"Also aliased: {_listed(rest)}."})
    if (terms := len(structure.solution.design.columns)) > summary.rows and not penalised:
        message = (
            f"There are more terms ({terms}) than rows ({summary.rows}), so the rows cannot tell "
            "them all apart. Add rows, or use fewer features, a lower degree or a penalty."
        )
        notes.insert(0, {"code": "aliased", "message": message})
    return notes


def _cause(alias: Alias, names: list[str]) -> str:
    on = _listed([names[column] for column in alias.on])
    if alias.on in ([], [0]):
        return "is constant"
    if alias.trap:
        return f"follows from {on}: a category's terms add up to 1, the dummy variable trap"
    return f"is, to ten digits, a linear combination of {on}"


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return ", ".join(f"'{name}'" for name in names[:MAX_NAMED]) + more


def collinearity(linear: Solution, features: list[str]) -> list[Note]:
    """Among the numeric features themselves: powers and levels are collinear by nature."""
    basis, columns = linear.design.summary.basis, linear.design.columns
    inflation = variance_inflation(linear)
    strong = (inflation > STRONG_INFLATION) & (columns < basis.powers)
    if not strong.any():
        return []
    names = [features[basis.owners[column][0]] for column in columns[strong]]
    message = (
        f"Strong collinearity: other features nearly determine {_listed(names)} (variance "
        f"inflation up to {inflation[strong].max():.0f}). Predictions are unharmed, but these "
        "coefficients are unstable. Drop one of the features, or use method=ridge."
    )
    return [{"code": "collinearity", "message": message}]


def cancellation(fit: Fit) -> list[Note]:
    summary = fit.design.summary
    rounding = np.finfo(float).eps * (abs(fit.raw[1:, 0]) @ summary.basis.sizes[1:])
    if not rounding > VISIBLE * summary.variances[-1] ** 0.5 > 0:
        return []
    message = (
        "In the data's units the terms are huge and cancel, so these coefficients cannot give the "
        "predictions back. /predict and /export use a stable form, and are not affected."
    )
    return [{"code": "coefficients_cancel", "message": message}]


def generalisation(scores: Scores, variance: float) -> list[Note]:
    """Compare the error on rows that a fit had not seen with its training error and the mean's."""
    held = [(scores.test.mse, scores.test.rows)] if scores.test else []
    held += [(scores.cross_validation.mse, scores.train.rows)] if scores.cross_validation else []
    errors, rows = np.array(held, float).reshape(-1, 2).T
    if not held or not variance or (error := np.average(errors, weights=rows)) <= EXACT * variance:
        return []
    train, notes = scores.train.mse or 0.0, list[Note]()
    far = 2 + 30 / scores.train.rows  # few rows make a wide gap by chance
    if error > 5 * far * train or (error > far * train and error - train > 0.02 * variance):
        message = (
            f"The mean squared error is {error:.3g} on held-out rows but {train:.3g} in training: "
            "the model has learned noise. Try a lower degree, method=ridge, or more rows."
        )
        notes.append({"code": "overfit", "message": message})
    if error >= variance:
        message = "On held-out rows the model does no better than always predicting the mean."
        notes.append({"code": "no_better_than_mean", "message": message})
    return notes
