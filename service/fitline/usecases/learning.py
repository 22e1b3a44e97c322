"""From the summaries of the folds and the hold-out to a finished model."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np

from ..errors import FitlineError, Note
from ..limits import Limits
from ..options import Fitting
from ..regression.arrays import Array, Rows
from ..regression.basis import GAP_LEVEL, POOLED_LEVEL
from ..regression.descent import Descent
from ..regression.design import Form, scaler, stable_design
from ..regression.fit import Fit
from ..regression.least_squares import RANK_TOLERANCE, least_squares
from ..regression.refinement import refine
from ..regression.split import Parts
from ..regression.structure import Structure
from ..regression.summary import Summary
from ..replies import CrossValidation, Description, Input, RowCounts, Scale, Score, Scores
from ..tables import Column, Report
from . import findings
from .intake import Intake
from .model import freeze
from .recipe import Recipe, select

MAX_SIZE = 1e150  # of a value whose square must not overflow


@dataclass(frozen=True)
class Lesson:
    """What was taken from the tables. `fills` is NaN for a feature whose mean is still to learn."""

    options: Fitting
    intake: Intake
    target: Column
    fills: Array
    parts: Parts
    dropped: int
    report: Report
    notes: list[Note]


def learn(
    lesson: Lesson, degree: int | None, limits: Limits, rows: Callable[[], Rows] | None = None
) -> dict[str, Any]:
    """The model file's content. `rows` gives the served fit's rows, where refining is cheap."""
    options, parts, features = lesson.options, lesson.parts, lesson.intake.features
    _check_sizes(lesson)
    served = parts.whole if options.refit else parts.train
    chosen = select(parts, options, degree)
    recipe = Recipe.of(options, chosen.form, chosen.penalties[chosen.best], served, limits)
    fit, descent = recipe.serve(served)
    trained = fit if served is parts.train else recipe.score(parts.train)
    scores = _scores(parts, trained, _fold_errors(parts, recipe, chosen.errors[:, chosen.best]))
    fills = np.where(np.isnan(lesson.fills), _means(parts.train), lesson.fills)
    raw = _coefficients(fit, rows, fills)
    structure, converged = (
        Structure(fit, recipe.form, recipe.penalty),
        not descent or descent.converged,
    )
    names = [column.name for column in features]
    terms, basis = fit.design.summary.basis.names(names), served.basis
    scaling = scaler(served, recipe.form)
    description = Description(
        **dict(scores),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        target=lesson.target.name,
        features=names,
        rows=RowCounts(
            used=parts.whole.rows,
            dropped=lesson.dropped,
            train=parts.train.rows,
            test=parts.whole.rows - parts.train.rows,
        ),
        options=_resolved(lesson, recipe, descent),
        intercept=raw[0] if options.intercept else 0.0,
        coefficients={terms[column]: raw[column] for column in fit.design.columns if column},
        scaler={
            names[f]: Scale(center=center, scale=scale)
            for f, center, scale in zip(basis.numeric, scaling.center, scaling.scale, strict=True)
        },
        converged=converged,
        notes=lesson.notes + _findings(lesson, structure, served, scores),
        inputs=_inputs(features, served),
        table=lesson.report,
    )
    cv = scores.cross_validation
    held_out = None if converged and not any(recipe.penalty) else np.nan if cv is None else cv.mse
    linear = served.at_degree(1).factor[:, :-1]
    return description.model_dump() | {
        "requested": options.model_dump(exclude_defaults=True),
        "columns": {
            "features": [freeze(column) for column in features],
            "target": freeze(lesson.target),
            "weight": freeze(lesson.intake.weight),
            "kept": lesson.intake.kept,
        },
        "predictor": freeze(structure.predictor(linear, fills, _pooled(lesson.intake), held_out)),
        "parts": {part: freeze(summary) for part, summary in parts.summaries.items()},
        "descent": descent and curve(descent),
    }


def curve(descent: Descent) -> dict[str, Any]:
    return {
        "iterations": descent.shown.tolist(),
        "cost": descent.costs[descent.shown].tolist(),
        "learning_rate": descent.rate,
        "minimum": descent.minimum,
        "converged": descent.converged,
        "diverged": descent.diverged,
    }


def _check_sizes(lesson: Lesson) -> None:
    whole, features = lesson.parts.whole, lesson.intake.features
    sizes = [*np.maximum(abs(whole.basis.low), abs(whole.basis.high)), whole.weight]
    sizes.append(abs(whole.origin) + whole.variances[-1] ** 0.5)
    columns = [*(features[f] for f in whole.basis.numeric), lesson.intake.weight, lesson.target]
    for column, size in zip(columns, sizes, strict=True):
        if column and not size < MAX_SIZE:
            detail = f"'{column.name}' has values past {MAX_SIZE:g}. Correct or rescale them."
            raise FitlineError("overflow", detail, column=column.name)
    if 0 < abs(whole.factor[:, -1]).max() < 1 / MAX_SIZE:
        detail = f"'{lesson.target.name}' varies by under {1 / MAX_SIZE:g}. Rescale it."
        raise FitlineError("overflow", detail, column=lesson.target.name)


def _coefficients(fit: Fit, rows: Callable[[], Rows] | None, fills: Array) -> Array:
    """In the data's units, for each of the basis's columns."""
    raw = fit.raw[:, 0]
    if fit.solution:
        raw = refine(fit.solution, raw, rows(), fills) if rows else raw
        aliased = fit.design.columns[fit.solution.aliased]
        parts = abs(raw * fit.design.summary.basis.sizes)
        raw[aliased[parts[aliased] <= RANK_TOLERANCE * parts.max()]] = 0  # rounding
    if not np.isfinite(raw).all():
        detail = "The coefficients overflow in the data's units. Rescale it, or lower the degree."
        raise FitlineError("overflow", detail)
    return raw


def _fold_errors(parts: Parts, recipe: Recipe, at_minimum: Array) -> Array:
    if not recipe.stops_early:
        return at_minimum
    return np.array([recipe.score(rest).mse_on(fold)[0] for rest, fold in parts.rounds])


def _scores(parts: Parts, fit: Fit, errors: Array) -> Scores:
    train, test, folds = parts.train, parts.test, len(errors)
    cv = None
    if folds:
        std_error = errors.std(ddof=1) / folds**0.5
        cv = CrossValidation(mse=errors.mean(), std_error=std_error, folds=folds)
    return Scores(
        train=Score.of(train.rows, fit.mse[0], train.variances[-1]),
        test=Score.of(test.rows, fit.mse_on(test)[0], test.variances[-1]) if test else None,
        cross_validation=cv,
    )


def _resolved(lesson: Lesson, recipe: Recipe, descent: Descent | None) -> Fitting:
    choices = {
        "target": lesson.target.name,
        "features": [column.name for column in lesson.intake.features],
        "degree": recipe.form.degree,
        "encoding": "one_hot" if recipe.form.one_hot else "drop_first",
        **recipe.penalty._asdict(),
    }
    if descent and recipe.schedule:
        choices["learning_rate"], choices["tolerance"] = descent.rate, recipe.schedule.tolerance
        choices["iterations"] = len(descent.costs) - 1
    return lesson.options.model_copy(update=choices)


def _findings(lesson: Lesson, structure: Structure, served: Summary, scores: Scores) -> list[Note]:
    names, penalised = [c.name for c in lesson.intake.features], any(structure.penalty)
    # A penalty settles the trap, so it is news only to someone who chose the encoding.
    notes = findings.aliasing(structure, names, lesson.options.encoding != "auto" or not penalised)
    if not penalised and structure.form.degree and len(served.basis.low) > 1:
        linear = structure.solution
        if structure.form.degree > 1 or not structure.form.intercept:
            linear = least_squares(stable_design(served, Form(1)))
        notes += findings.collinearity(linear, names)
    notes += findings.cancellation(structure.fit)
    return notes + findings.generalisation(scores, lesson.parts.train.variances[-1])


def _means(summary: Summary) -> Array:
    return scaler(summary, Form(1)).center


def _inputs(features: tuple[Column, ...], summary: Summary) -> list[Input]:
    basis, inputs = summary.basis, {}
    for f, low, high, mean in zip(
        basis.numeric, basis.low, basis.high, _means(summary), strict=True
    ):
        inputs[f] = Input(
            name=features[f].name, kind=features[f].kind, low=low, high=high, mean=mean
        )
    for f, levels, group in zip(basis.categories, basis.levels, basis.groups, strict=True):
        ranked = (levels[i] for i in (-summary.means[group].round(12)).argsort(kind="stable"))
        real = [level for level in ranked if level not in (GAP_LEVEL, POOLED_LEVEL)]
        inputs[f] = Input(name=features[f].name, kind="category", levels=real)
    return [inputs[f] for f in range(len(features))]


def _pooled(intake: Intake) -> tuple[tuple[str, ...], ...]:
    categories = [column for column in intake.features if column.kind == "category"]
    return tuple(
        () if kept is None else tuple(sorted({*column.levels} - {*kept}))
        for column, kept in zip(categories, intake.kept or [None] * len(categories), strict=True)
    )
