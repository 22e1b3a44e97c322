"""The table of coefficients, with what least squares says of their uncertainty."""

from typing import Any

import numpy as np

from ..options import SummaryOptions
from ..regression.design import stable_design
from ..regression.fit import Fit
from ..regression.inference import infer, variance_inflation
from ..regression.least_squares import Solution, least_squares
from ..replies import Score, Statistics, TermRow
from .fitted import FittedModel


def statistics(model: FittedModel, asked: SummaryOptions) -> Statistics:
    description, served = model.description, model.training.served
    solution = least_squares(stable_design(served, model.training.spec))
    design = solution.design
    estimates = list(description.coefficients.values())
    if design.intercept:
        estimates.insert(0, description.intercept)
    by_term = {"estimate": np.array(estimates), "vif": variance_inflation(solution)}
    overall: dict[str, Any] = {}
    reason = _why_not_least_squares(model, solution)
    if reason is None:
        for name, value in vars(infer(solution, by_term["estimate"], asked.level)).items():
            if isinstance(value, np.ndarray):
                by_term[name] = value
            else:
                overall[name] = value
        if not overall["degrees_of_freedom"]:
            reason = "With no more rows than terms, nothing is left to estimate the noise from."
            overall = {"degrees_of_freedom": 0}

    theta = design.parameters(model.predictor.beta, design.polynomial.family)
    theta[:1] -= design.origin
    mse = Fit(design, theta[:, None], None if reason else solution).mse[0]
    rows, aliased = [], set(solution.aliased.tolist())
    for place, column in enumerate(design.columns):
        name = model.predictor.terms.column_names[column]
        figures = {key: values[place] for key, values in by_term.items()}
        rows.append(TermRow(term=name, aliased=place in aliased, **figures))
    return Statistics(
        **model.on_scale,
        **overall,
        target=description.target,
        rows=served.rows,
        terms=rows,
        r2=Score.of(served.rows, mse, served.target_variance).r2,
        reason=reason,
        notes=description.notes,
    )


def _why_not_least_squares(model: FittedModel, solution: Solution) -> str | None:
    if model.training.penalty.applies:
        return "A penalty biases the estimates, so standard errors and the likelihood do not apply."
    if not model.description.converged:
        return "The descent stopped short of the minimum, so these are not least squares estimates."
    if model.training.cost_curve and len(solution.aliased):
        return "Descent shares an effect among aliased terms. Use method=normal_equation for tests."
    return None
