"""From the summaries of the folds and the hold-out to a finished model."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..errors import FitlineError
from ..limits import Limits
from ..options import Fitting
from ..regression.aliasing import find_aliases
from ..regression.collinearity import near_dependencies
from ..regression.design import ModelSpec, scaler, stable_design
from ..regression.fills import Fills
from ..regression.fit import Fit
from ..regression.least_squares import RANK_TOLERANCE, least_squares
from ..regression.parts import Parts
from ..regression.refinement import MAX_CELLS, refine
from ..regression.selection import QUICK_COLUMNS, Search, steadiest
from ..regression.split import HOLD_OUT, KeySplit
from ..regression.summary import Summary
from ..regression.tails import Probes
from ..regression.transform import Transform
from ..terms.category import Category
from ..terms.rows import Rows
from ..terms.term_list import TermList
from . import notes, scores
from .assembly import cross_validated_noise, least_squares_noise, predictor_of
from .baselines import baselines
from .checks import examine
from .costs import cost_figures
from .coverage import calibrated
from .curves import degree_figures
from .description import describe, resolved_options, split_report
from .estimator import Estimator, best_candidate, candidates
from .fitted import FittedModel, Training
from .loading import SplitTable
from .planning import Plan
from .sample import Sample
from .standard_errors import variance_ratios
from .validation import Validation
from .variables import Variables
from .watching import watchful

MAX_SIZE = 1e150  # of a value whose square must not overflow


@dataclass(frozen=True)
class Summarised:
    """What the passes took from a table. In an update, the `parts` include the `earlier` model's
    rows, and the `table` and its `sample` have only the new ones."""

    options: Fitting
    table: SplitTable
    plan: Plan
    parts: Parts
    sample: Sample
    earlier: FittedModel | None = None

    @property
    def dropped(self) -> int:
        """All the rows that were ever read and not learned from."""
        read = self.table.dataset.rows
        if self.earlier:
            read += self.earlier.description.rows.used + self.earlier.description.rows.dropped
        return read - self.parts.whole.rows


def solve(data: Summarised, limits: Limits) -> FittedModel:
    """Choose what is still open, fit, and score."""
    options, parts, plan = data.options, data.parts, data.plan
    _check_sizes(parts.whole, data.table.variables)
    findings = examine(data.table, options, plan.preparation, parts, data.sample, data.earlier)
    parts = parts.with_wild(findings.wild_parts)
    searches = candidates(parts, options, plan.degree, plan.prior)
    chosen = best_candidate(searches, parts)
    if plan.degree is None and chosen.spec.degree > 1:
        rows = plan.preparation.apply(data.sample.training_part().rows)
        chosen = steadiest(searches, chosen, parts.train, Probes(rows, plan.terms.polynomial))
    split = data.table.split if isinstance(data.table.split, KeySplit) else None
    training = Training(options, plan.terms, parts, chosen.spec, chosen.best_penalty, split)
    training = replace(training, bounds=plan.preparation.bounds, footprint=findings.footprint)
    served = training.served
    estimator = Estimator.of(options, training.spec, training.penalty, served, limits)
    fit, descent = estimator.fit_to_serve(served)
    scored = fit if served is parts.train else estimator.fit_to_score(parts.train)
    folds = estimator.cross_validated(parts, chosen)
    validation = Validation(
        data.sample,
        plan.preparation,
        fit.coefficients(),
        scored.coefficients(),
        folds.fold_fits,
        options.refit,
    )
    if plan.preparation.transform.is_identity:
        errors = scores.from_summaries(parts, scored, folds.best_errors)
    else:
        by_part = scores.sampled_errors(validation, data.table.rows, _earlier_errors(data))
        training, errors = replace(training, errors=by_part), scores.from_sample(parts, by_part)

    plain, aliases = fit.solution, []
    if not plan.prior:
        plain = plain or least_squares(stable_design(served, training.spec))
        aliases = find_aliases(plain, training.penalty.applies)
    converged = descent is None or descent.converged
    if plain and converged and not training.penalty.applies:
        noise = least_squares_noise(plain)
        earlier_ratios = data.earlier.training.variance_ratios if data.earlier else None
        ratios = variance_ratios(plain, validation, data.table, earlier_ratios)
        training = replace(training, variance_ratios=ratios)
    else:
        noise = cross_validated_noise(served, folds.best_errors)
    earlier_noise = data.earlier.predictor.noise if data.earlier else None
    noise = calibrated(noise, validation, data.table, earlier_noise)
    fills = plan.preparation.fills or Fills(scaler(parts.train, ModelSpec(1)).center)
    transform = _served_transform(data, validation)
    predictor = predictor_of(fit, training, plain, aliases, fills, noise, transform)
    near = near_dependencies(plain, served) if plain and not training.penalty.applies else []
    predictor = watchful(predictor, training, near, validation)

    noted = [
        *data.table.dataset.notes,
        *notes.on_rows(training, data.table, findings, validation, fit, errors, folds.best_errors),
        *notes.on_coefficients(training, fit, plain, aliases, near),
    ]
    if data.earlier:
        noted += notes.staleness(training, data.earlier)
    variables = _without_forgotten_levels(data.table.variables, fit.terms)
    description = describe(
        training,
        variables,
        fit,
        _coefficients(fit, _rows_for_refining(data, fit)),
        errors,
        baselines=baselines(training, errors.test, validation, data.earlier is not None),
        options=resolved_options(training, variables, transform, descent),
        split=split_report(data.table, options),
        converged=converged,
        dropped=data.dropped,
        notes=notes.ranked(noted),
        table=data.table.dataset.report,
    )
    if descent:
        training = replace(training, cost_curve=cost_figures(descent))
    if plan.degree is None:
        training = _without_high_degrees(training, searches)
    return FittedModel(
        description=description, variables=variables, predictor=predictor, training=training
    )


def _earlier_errors(data: Summarised) -> dict[int, scores.Errors]:
    if not data.earlier:
        return {}
    errors, split = dict(data.earlier.training.errors or {}), data.table.split
    if isinstance(split, KeySplit) and split.replaces_hold_out(data.earlier.training.split):
        errors.pop(HOLD_OUT, None)
    return errors


def _served_transform(data: Summarised, validation: Validation) -> Transform:
    """An update averages the earlier scale with that of its own rows."""
    transform = validation.served_transform
    if not data.earlier:
        return transform
    scales = [data.earlier.predictor.transform.scale, transform.scale]
    rows = [data.earlier.description.rows.used, data.table.rows]
    return replace(transform, scale=float(np.average(scales, weights=rows)))


def _rows_for_refining(data: Summarised, fit: Fit) -> Rows | None:
    """The served fit's rows, where they are all at hand and so few that refining is cheap."""
    rows = data.parts.whole.rows
    if not fit.solution or len(data.sample) < rows or rows * fit.terms.size > MAX_CELLS:
        return None
    sample = data.sample if data.options.refit else data.sample.training_part()
    return data.plan.preparation.apply(sample.rows)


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
