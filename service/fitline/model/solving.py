"""From the summaries of the folds and the hold-out to a finished model."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, row_squares
from ..errors import FitlineError
from ..limits import Limits
from ..options import Fitting
from ..regression.aliasing import Alias, find_aliases
from ..regression.design import ModelSpec, scaler, stable_design
from ..regression.fit import Fit, penalised_design
from ..regression.imputation import Fills, GapEstimator
from ..regression.intervals import Noise
from ..regression.least_squares import RANK_TOLERANCE, Solution, least_squares
from ..regression.predictor import BROKEN, Predictor
from ..regression.refinement import refine
from ..regression.selection import QUICK_COLUMNS, Search, choose_degree
from ..regression.split import Parts
from ..regression.summary import Summary
from ..regression.triangular import largest_eigenvalue
from ..replies import CrossValidation, Score, Scores
from ..tables import Dataset
from ..terms.category import Category
from ..terms.rows import Rows
from ..terms.term_list import TermList
from . import notes
from .costs import cost_figures
from .curves import degree_figures
from .description import describe, resolved_options
from .estimator import Estimator, candidates, is_empty
from .fitted import FittedModel, Training
from .variables import Variables

MAX_SIZE = 1e150  # of a value whose square must not overflow


@dataclass(frozen=True)
class Summarised:
    """What the passes took from the tables. There are no `fills` yet if no gap was met. `rows` are
    the served fit's own, where they are so few that refining it is cheap."""

    options: Fitting
    variables: Variables
    terms: TermList
    fills: Fills | None
    parts: Parts
    dataset: Dataset
    dropped: int
    rows: Rows | None = None


def solve(data: Summarised, degree: int | None, limits: Limits) -> FittedModel:
    """Choose what is still open, fit, and score. With no `degree`, that is chosen too."""
    options, parts = data.options, data.parts
    _check_sizes(parts.whole, data.variables)
    searches = candidates(parts, options, degree)
    chosen = searches[0]
    if degree is None:
        fitting = [each for each in searches if not is_empty(parts.train, each.spec)]
        chosen = choose_degree(fitting, parts.train)
    training = Training(options, data.terms, parts, chosen.spec, chosen.best_penalty)
    served = training.served
    estimator = Estimator.of(options, training.spec, training.penalty, served, limits)
    fit, descent = estimator.fit_to_serve(served)
    scored = fit if served is parts.train else estimator.fit_to_score(parts.train)
    scores = _scores(parts, scored, _fold_errors(parts, estimator, chosen))
    converged = descent is None or descent.converged

    plain = fit.solution or least_squares(stable_design(served, training.spec))
    aliases = find_aliases(plain, training.penalty.applies)
    if converged and not training.penalty.applies:
        noise = _least_squares_noise(plain)
    else:
        noise = _cross_validated_noise(served, scores.cross_validation)
    fills = data.fills or Fills(scaler(parts.train, ModelSpec(1)).center)
    predictor = _predictor(fit, training, plain, aliases, fills, noise)

    variables = _without_forgotten_levels(data.variables, fit.terms)
    description = describe(
        training,
        variables,
        fit,
        _coefficients(fit, data.rows),
        scores,
        options=resolved_options(training, variables, descent),
        converged=converged,
        dropped=data.dropped,
        notes=data.dataset.notes + notes.on_fit(training, fit, plain, aliases, scores),
        table=data.dataset.report,
    )
    if descent:
        training = replace(training, cost_curve=cost_figures(descent))
    if degree is None:
        training = _without_high_degrees(training, searches)
    return FittedModel(
        description=description, variables=variables, predictor=predictor, training=training
    )


def _check_sizes(whole: Summary, variables: Variables) -> None:
    polynomial = whole.terms.polynomial
    largest = np.maximum(abs(polynomial.low), abs(polynomial.high)).tolist()
    sizes = dict(zip(polynomial.features, largest, strict=True))
    if variables.weight:
        sizes[variables.weight.name] = whole.weight
    target = variables.target.name
    sizes[target] = abs(whole.origin) + whole.target_variance**0.5
    for name, size in sizes.items():
        if not size < MAX_SIZE:
            detail = f"'{name}' has values past {MAX_SIZE:g}. Correct or rescale them."
            raise FitlineError("overflow", detail, column=name)
    if 0 < abs(whole.factor[:, -1]).max() < 1 / MAX_SIZE:
        detail = f"'{target}' varies by under {1 / MAX_SIZE:g}. Rescale it."
        raise FitlineError("overflow", detail, column=target)


def _coefficients(fit: Fit, rows: Rows | None) -> Array:
    """In the data's units, for each of the terms' columns."""
    raw = fit.raw[:, 0]
    if fit.solution:
        if rows is not None:
            raw = refine(fit.solution, raw, rows)
        aliased = fit.design.columns[fit.solution.aliased]
        effects = abs(raw * fit.terms.raw_sizes)
        raw[aliased[effects[aliased] <= RANK_TOLERANCE * effects.max()]] = 0  # rounding
    if not np.isfinite(raw).all():
        detail = "The coefficients overflow in the data's units. Rescale it, or lower the degree."
        raise FitlineError("overflow", detail)
    return raw


def _fold_errors(parts: Parts, estimator: Estimator, chosen: Search) -> Array:
    if not estimator.stops_early:
        return chosen.best_errors
    return np.array([estimator.fit_to_score(rest).mse_on(fold)[0] for rest, fold in parts.rounds])


def _scores(parts: Parts, fit: Fit, fold_errors: Array) -> Scores:
    train, test, folds = parts.train, parts.test, len(fold_errors)
    on_test, cross_validation = None, None
    if test:
        on_test = Score.of(test.rows, fit.mse_on(test)[0], test.target_variance)
    if folds:
        std_error = fold_errors.std(ddof=1) / folds**0.5
        cross_validation = CrossValidation(mse=fold_errors.mean(), std_error=std_error, folds=folds)
    on_train = Score.of(train.rows, fit.mse[0], train.target_variance)
    return Scores(train=on_train, test=on_test, cross_validation=cross_validation)


def _least_squares_noise(solution: Solution) -> Noise:
    summary = solution.design.summary
    free = summary.rows - len(solution.kept)
    variance = solution.rss / free if free else np.nan
    return Noise(variance, free, summary.weight / summary.rows, exact=True)


def _cross_validated_noise(summary: Summary, errors: CrossValidation | None) -> Noise:
    variance = np.nan if errors is None or errors.mse is None else errors.mse
    return Noise(variance, summary.rows - 1, summary.weight / summary.rows, exact=False)


def _predictor(
    fit: Fit, training: Training, plain: Solution, aliases: list[Alias], fills: Fills, noise: Noise
) -> Predictor:
    summary, terms = fit.design.summary, fit.terms
    spread = _spread(fit, training, plain)
    watched = [alias for alias in aliases if not alias.trap]
    dependencies = np.array([alias.dependency for alias in watched]).reshape(-1, terms.size).T
    slack = row_squares((summary.factor[:, :-1] @ dependencies).T)
    held = np.flatnonzero(slack <= BROKEN**2 * summary.least_weight)  # by every training row
    return Predictor(
        terms=terms,
        beta=fit.beta[:, 0],
        means=summary.means[:-1],
        fills=fills,
        gap_estimator=GapEstimator.of(training.served.linear()),
        spread=spread,
        leverage_bound=largest_eigenvalue(spread) if terms.polynomial.degree > 1 else np.inf,
        max_leverage=summary.weight / summary.rows / summary.least_weight,
        dependencies=dependencies[:, held],
        dependents=tuple(terms.column_features[watched[i].column][-1] for i in held),
        noise=noise,
    )


def _spread(fit: Fit, training: Training, plain: Solution) -> Array:
    """For leverage under the model's own ridge, among the columns that its lasso kept."""
    solution, (l1, l2) = plain, training.penalty
    if l1 or l2:
        design = penalised_design(fit.design.summary, training.spec) if l2 else plain.design
        if l1:
            design = design.only(np.flatnonzero((fit.theta[:, 0] != 0) | (design.columns == 0)))
        solution = least_squares(design, l2)
    return solution.design.express(solution.inverse, fit.terms.polynomial.family)


def _without_forgotten_levels(variables: Variables, terms: TermList) -> Variables:
    """Where a pool is too large to list, reading needs only the levels that have a column."""
    kept = {t.feature: t.kept for t in terms.others if isinstance(t, Category) and t.pooled is None}
    features = []
    for column in variables.features:
        features.append(replace(column, levels=kept.get(column.name) or column.levels))
    return replace(variables, features=tuple(features))


def _without_high_degrees(training: Training, searches: list[Search]) -> Training:
    """Summaries of the degrees that were not chosen are kept only while they are small."""
    parts, degree = training.parts, training.parts.degree
    needed = max(training.spec.degree, 1)
    while degree > needed and parts.whole.terms.at_degree(degree).size > QUICK_COLUMNS:
        degree -= 1
    if degree == parts.degree:
        return training
    curve = degree_figures(training, searches)
    return replace(training, parts=parts.at_degree(degree), degree_curve=curve)
