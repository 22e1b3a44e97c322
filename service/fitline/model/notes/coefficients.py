"""Notes on coefficients that cannot be read at face value."""

import numpy as np

from ...errors import Note
from ...regression.aliasing import Alias
from ...regression.collinearity import NearDependency
from ...regression.fit import Fit
from ...regression.least_squares import Solution
from ..fitted import Training
from ..phrases import listed
from .ranking import MOST_OF_A_KIND

VISIBLE = 1e-4  # of the target's standard deviation


def more_terms_than_rows(training: Training, plain: Solution) -> list[Note]:
    terms, rows = len(plain.design.columns), plain.design.summary.rows
    if terms <= rows or training.penalty.applies:
        return []
    lower = ", a lower degree" if training.spec.degree > 1 else ""
    message = (
        f"There are more terms ({terms}) than rows ({rows}), so the rows cannot tell them all "
        f"apart. Add rows, or use fewer features{lower} or a penalty."
    )
    return [Note(code="aliased", message=message)]


def aliasing(training: Training, fit: Fit, aliases: list[Alias]) -> list[Note]:
    # A penalty settles the trap, so it is news only to someone who chose the encoding.
    if training.penalty.applies and training.options.encoding == "auto":
        aliases = [alias for alias in aliases if not alias.trap]
    names = fit.terms.column_names
    columns = [fit.terms.column_features[alias.column][-1] for alias in aliases]
    if len(aliases) >= MOST_OF_A_KIND:
        effect = (
            "Their coefficients are 0." if fit.solution else "They have no effect of their own."
        )
        message = (
            f"{len(aliases)} terms follow from other terms: "
            f"{listed([names[alias.column] for alias in aliases])}. For example, "
            f"{_cause(aliases[0], names)}. {effect}"
        )
        return [Note(code="aliased", message=message, columns=list(dict.fromkeys(columns)))]
    effect = "Its coefficient is 0." if fit.solution else "It has no effect of its own."
    return [
        Note(code="aliased", message=f"{_cause(alias, names)}. {effect}", column=column)
        for alias, column in zip(aliases, columns, strict=True)
    ]


def _cause(alias: Alias, names: list[str]) -> str:
    name, on = names[alias.column], listed([names[column] for column in alias.on])
    if alias.on in ([], [0]):
        return f"'{name}' is constant"
    if alias.trap:
        return (
            f"'{name}' follows from {on}: a category's terms add up to 1, the dummy variable trap"
        )
    return f"'{name}' is, to ten digits, a linear combination of {on}"


def collinearity(training: Training, near: list[NearDependency]) -> list[Note]:
    if not near:
        return []
    names = [each.feature for each in near]
    ridge = "l2=auto" if training.options.method == "gradient_descent" else "method=ridge"
    message = (
        f"Other features nearly determine {listed(names)} (variance inflation up to "
        f"{near[0].inflation:.0f}). Such coefficients are unstable, and so is the prediction for a "
        f"row that breaks the pattern. Leave out one of the features, or use {ridge}."
    )
    return [Note(code="collinearity", message=message, column=names[0], columns=names)]


def cancellation(fit: Fit) -> list[Note]:
    rounding = np.finfo(float).eps * (abs(fit.raw[1:, 0]) @ fit.terms.raw_sizes[1:])
    if not rounding > VISIBLE * fit.design.summary.target_variance**0.5 > 0:
        return []
    message = (
        "In the data's units the terms are huge and cancel, so these coefficients cannot give the "
        "predictions back. /predict and /export use a stable form, and are not affected."
    )
    return [Note(code="coefficients_cancel", message=message)]
