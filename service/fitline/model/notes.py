"""What is worth telling the person who trained a model."""

import numpy as np

from ..errors import Note
from ..regression.aliasing import Alias
from ..regression.design import ModelSpec, stable_design
from ..regression.fit import Fit
from ..regression.inference import variance_inflation
from ..regression.least_squares import Solution, least_squares
from ..replies import Scores
from .fitted import Training
from .scores import TRAIN

MAX_ALIAS_NOTES = 50
MAX_NAMED = 12
STRONG_INFLATION = 30  # a standard error over five times what independent features would give
VISIBLE = 1e-4  # of the target's standard deviation
EXACT = 1e-12  # an error under this share of the target's variance is rounding


def on_fit(
    training: Training, fit: Fit, plain: Solution | None, aliases: list[Alias], scores: Scores
) -> list[Note]:
    """`plain` is least squares on the served rows; an automatic model has none."""
    variance = (
        training.errors[TRAIN].variance if training.errors else training.parts.train.target_variance
    )
    if plain is None:
        return _generalisation(scores, variance)
    return [
        *_more_terms_than_rows(training, plain),
        *_aliasing(training, fit, aliases),
        *_collinearity(training, plain),
        *_cancellation(fit),
        *_generalisation(scores, variance),
    ]


def _more_terms_than_rows(training: Training, plain: Solution) -> list[Note]:
    terms, rows = len(plain.design.columns), plain.design.summary.rows
    if terms <= rows or training.penalty.applies:
        return []
    message = (
        f"There are more terms ({terms}) than rows ({rows}), so the rows cannot tell them all "
        "apart. Add rows, or use fewer features, a lower degree or a penalty."
    )
    return [Note(code="aliased", message=message)]


def _aliasing(training: Training, fit: Fit, aliases: list[Alias]) -> list[Note]:
    # A penalty settles the trap, so it is news only to someone who chose the encoding.
    if training.penalty.applies and training.options.encoding == "auto":
        aliases = [alias for alias in aliases if not alias.trap]
    names, notes = fit.terms.column_names, []
    effect = "Its coefficient is 0." if fit.solution else "It has no effect of its own."
    for alias in aliases[:MAX_ALIAS_NOTES]:
        message = f"'{names[alias.column]}' {_cause(alias, names)}. {effect}"
        column = fit.terms.column_features[alias.column][-1]
        notes.append(Note(code="aliased", message=message, column=column))
    rest = [names[alias.column] for alias in aliases[MAX_ALIAS_NOTES:]]
    if rest:
        notes.append(Note(code="aliased", message=f"Also aliased: {_listed(rest)}."))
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


def _collinearity(training: Training, plain: Solution) -> list[Note]:
    """Among the numeric features themselves: powers and levels are collinear by nature."""
    spec, features = training.spec, plain.design.polynomial.features
    if training.penalty.applies or not spec.degree or len(features) < 2:
        return []
    linear = plain
    if spec.degree > 1 or not spec.intercept:
        linear = least_squares(stable_design(training.served, ModelSpec(1)))
    inflation, columns = variance_inflation(linear), linear.design.columns
    strong = (inflation > STRONG_INFLATION) & (columns < linear.design.polynomial.size)
    if not strong.any():
        return []
    names = [features[column - 1] for column in columns[strong]]
    message = (
        f"Strong collinearity: other features nearly determine {_listed(names)} (variance "
        f"inflation up to {inflation[strong].max():.0f}). Predictions are unharmed, but these "
        "coefficients are unstable. Drop one of the features, or use method=ridge."
    )
    return [Note(code="collinearity", message=message)]


def _cancellation(fit: Fit) -> list[Note]:
    rounding = np.finfo(float).eps * (abs(fit.raw[1:, 0]) @ fit.terms.raw_sizes[1:])
    if not rounding > VISIBLE * fit.design.summary.target_variance**0.5 > 0:
        return []
    message = (
        "In the data's units the terms are huge and cancel, so these coefficients cannot give the "
        "predictions back. /predict and /export use a stable form, and are not affected."
    )
    return [Note(code="coefficients_cancel", message=message)]


def _generalisation(scores: Scores, variance: float) -> list[Note]:
    """Compare the error on rows that a fit had not seen with its training error and the mean's."""
    errors, rows = [], []
    if scores.test:
        errors.append(scores.test.mse)
        rows.append(scores.test.rows)
    if scores.cross_validation:
        errors.append(scores.cross_validation.mse)
        rows.append(scores.train.rows)
    if not errors or not variance:
        return []
    error = np.average(np.array(errors, float), weights=rows)
    if error <= EXACT * variance:
        return []
    train, notes = scores.train.mse or 0.0, []
    far = 2 + 30 / scores.train.rows  # few rows make a wide gap by chance
    if error > 5 * far * train or (error > far * train and error - train > 0.02 * variance):
        message = (
            f"The mean squared error is {error:.3g} on held-out rows but {train:.3g} in training: "
            "the model has learned noise. Try a lower degree, method=ridge, or more rows."
        )
        notes.append(Note(code="overfit", message=message))
    if error >= variance:
        message = "On held-out rows the model does no better than always predicting the mean."
        notes.append(Note(code="no_better_than_mean", message=message))
    return notes
