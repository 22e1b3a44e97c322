"""The table of coefficients, with what least squares says of their uncertainty."""

from typing import Any

import numpy as np

from ..options import SummaryOptions
from ..regression.design import stable_design
from ..regression.fit import Fit
from ..regression.inference import infer, variance_inflation
from ..regression.least_squares import Solution, least_squares
from ..replies import Score, Statistics, TermRow
from ..runtime.context import Context
from .stored import Stored


def statistics(context: Context, asked: SummaryOptions) -> Statistics:
    stored = Stored.load(context, asked)
    document, served = stored.document, stored.served
    solution = least_squares(stable_design(served, stored.form))
    design, names = solution.design, [stored.terms[c] for c in solution.design.columns]
    estimates = [document["intercept"]] * design.intercept + [*document["coefficients"].values()]
    columns = {"estimate": np.array(estimates), "vif": variance_inflation(solution)}
    overall, reason = dict[str, Any](), _reason(stored, solution)
    if reason is None:
        for name, value in vars(infer(solution, columns["estimate"], asked.level)).items():
            (columns if isinstance(value, np.ndarray) else overall)[name] = value
        if not overall["degrees_of_freedom"]:
            reason = "With no more rows than terms, nothing is left to estimate the noise from."
            overall = {"degrees_of_freedom": 0}
    theta = design.parameters(stored.model.predictor.beta, design.summary.basis.family)
    theta[:1] -= design.origin
    mse = Fit(design, theta[:, None], None if reason else solution).mse[0]
    return Statistics(
        **stored.model.identity,
        **overall,
        target=document["target"],
        rows=served.rows,
        terms=[
            TermRow(
                term=name,
                aliased=term in solution.aliased,
                **{key: values[term] for key, values in columns.items()},
            )
            for term, name in enumerate(names)
        ],
        r2=Score.of(served.rows, mse, served.variances[-1]).r2,
        reason=reason,
        notes=document["notes"],
    )


def _reason(stored: Stored, solution: Solution) -> str | None:
    """Why the estimates are not least squares' own."""
    if any(stored.penalty):
        return "A penalty biases the estimates, so standard errors and the likelihood do not apply."
    if not stored.document["converged"]:
        return "The descent stopped short of the minimum, so these are not least squares estimates."
    if stored.document["descent"] and len(solution.aliased):
        return "Descent shares an effect among aliased terms. Use method=normal_equation for tests."
    return None
