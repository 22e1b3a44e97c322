"""The table of coefficients, with what least squares says of their uncertainty."""

from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import FitlineError, Note
from ..options import SummaryOptions
from ..regression.design import stable_design
from ..regression.fit import Fit
from ..regression.inference import constant_direction, infer, variance_inflation
from ..regression.least_squares import Solution, least_squares
from ..replies import Score, Statistics, TermRow
from .fitted import FittedModel

FEWEST_ROWS = 50  # below this, sandwich errors are too noisy to be the default
PENALISED = "A penalty biases the estimates, so standard errors and the likelihood do not apply."


def statistics(model: FittedModel, asked: SummaryOptions) -> Statistics:
    description, served = model.description, model.training.served
    if model.training.spec.prior:
        return _of_automatic(model)
    solution = least_squares(stable_design(served, model.training.spec))
    design = solution.design
    estimates = list(description.coefficients.values())
    if design.intercept:
        estimates.insert(0, description.intercept)
    by_term = {"estimate": np.array(estimates), "vif": variance_inflation(solution)}
    overall: dict[str, Any] = {}
    reason = _why_not_least_squares(model, solution)
    if reason is None:
        errors, ratios, clusters = _errors(model, asked)
        overall = {"errors": errors, "clusters": clusters}
        inference = infer(solution, by_term["estimate"], asked.level, ratios, clusters)
        for name, value in vars(inference).items():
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
    notes: list[Any] = list(description.notes)
    if constant_direction(solution) is None:
        notes.append(_without_constant(1 - mse * served.rows / (design.target @ design.target)))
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
        notes=notes,
    )


def _of_automatic(model: FittedModel) -> Statistics:
    """Its columns overlap by design, and the prior tells them apart, so none is called aliased."""
    description, served = model.description, model.training.served
    residual = np.append(model.predictor.beta, -1)
    residual[0] -= served.origin
    (mse,) = served.mean_squares(residual[:, None])
    estimates = [("intercept", description.intercept), *description.coefficients.items()]
    return Statistics(
        **model.on_scale,
        target=description.target,
        rows=served.rows,
        terms=[TermRow(term=name, estimate=x, vif=None, aliased=False) for name, x in estimates],
        r2=Score.of(served.rows, mse, served.target_variance).r2,
        reason=PENALISED,
        notes=description.notes,
    )


def _errors(model: FittedModel, asked: SummaryOptions) -> tuple[str, Array | None, int | None]:
    """The kind of standard errors, their variances over the classical ones, and any clusters."""
    ratios, kind = model.training.variance_ratios, asked.errors
    is_small = model.training.served.rows < FEWEST_ROWS
    if kind == "classical" or (kind == "auto" and (ratios is None or is_small)):
        return "classical", None, None
    if ratios is None:
        detail = f"This model keeps nothing for errors={kind}. Train it again, or leave out errors."
        raise FitlineError("no_standard_errors", detail, option="errors")
    if kind != "robust" and ratios.clustered is not None:
        return "clustered", ratios.clustered, ratios.clusters
    if kind == "clustered":
        detail = (
            "Clustered errors need several groups or times, and some error to measure. Train with "
            "the option group or time, or ask for errors=robust."
        )
        raise FitlineError("no_standard_errors", detail, option="errors")
    if kind == "robust" or ratios.unequal:
        return "robust", ratios.robust, None
    return "classical", None, None


def _without_constant(uncentred_r2: float) -> Note:
    message = (
        "The model has no constant term. R² is centred: it compares the model with the mean, "
        "while F compares it with zero."
    )
    if np.isfinite(uncentred_r2):
        message += f" The uncentred R², about zero, is {uncentred_r2:.6g}."
    return Note(code="no_constant", message=message)


def _why_not_least_squares(model: FittedModel, solution: Solution) -> str | None:
    if model.training.penalty.applies:
        return PENALISED
    if not model.description.converged:
        return "The descent stopped short of the minimum, so these are not least squares estimates."
    if model.training.cost_curve and len(solution.aliased):
        return "Descent shares an effect among aliased terms. Use method=normal_equation for tests."
    return None
