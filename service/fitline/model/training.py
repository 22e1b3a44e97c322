"""Fitting a model to a table, and teaching one more rows."""

from dataclasses import replace

from ..errors import FitlineError
from ..limits import Limits
from ..options import Fitting, Updating
from ..regression.selection import PATIENCE
from ..regression.split import KeySplit
from ..tables import Dataset, Table
from ..terms.calendar import LEVELS
from ..terms.syntax import parse_term
from .fitted import FittedModel
from .loading import split_table
from .passes import summarise_parts
from .planning import plan_training, plan_update
from .runner import Runner
from .solving import Summarised, solve
from .variables import Variables


def fit(table: Table, options: Fitting, limits: Limits, runner: Runner) -> FittedModel:
    dataset, variables = _survey(table, options, runner)
    rows = split_table(dataset, variables, options, runner)
    plan = plan_training(rows, options, limits)
    for step in plan.by_rising_degree():
        parts, sample = summarise_parts(rows, step.summariser)
        runner.progress("fitting", 0)
        model = solve(Summarised(options, rows, step, parts, sample), limits)
        if model.training.spec.degree + PATIENCE <= step.terms.polynomial.degree:
            break
    return model


def update(
    model: FittedModel, table: Table, asked: Updating, limits: Limits, runner: Runner
) -> FittedModel:
    training = model.training
    if asked.gap_codes:
        options = training.options.model_copy(update={"gap_codes": asked.gap_codes})
        training = replace(training, options=options)
    dataset, variables = conform(table, model, runner)
    first = model.description.rows.used
    rows = split_table(dataset, variables, training.options, runner, first, training.split)
    plan = plan_update(model, rows, limits)
    earlier = training.parts.at_degree(plan.terms.polynomial.degree)
    if isinstance(rows.split, KeySplit) and rows.split.replaces_hold_out(training.split):
        earlier = earlier.with_hold_out_in(rows.split.last_fold)
    parts, sample = summarise_parts(rows, plan.summariser, earlier)
    runner.progress("fitting", 0)
    return solve(Summarised(training.options, rows, plan, parts, sample, model), limits)


def _survey(table: Table, options: Fitting, runner: Runner) -> tuple[Dataset, Variables]:
    in_terms = [part for text in options.terms for part in parse_term(text)]
    automatic = options.method == "auto"
    dataset = table.survey(
        target=options.target,
        features=options.features or None,
        ignore=options.ignore,
        categorical=options.categorical,
        weight=options.weight,
        also=[part.column for part in in_terms],
        dates=automatic,
        local=automatic or [part.column for part in in_terms if part.function in LEVELS],
        time="none" if options.time == "auto" and options.names_a_split else options.time,
        group=options.group,
        map=runner.stage("reading"),
    )
    columns = list(dataset.columns)
    weight = columns.pop() if options.weight else None
    target = columns.pop()
    if not columns and options.degree != 0:
        why = " ".join(note["message"] for note in dataset.notes[:5])
        detail = f"The table has no usable column beside '{target.name}'. {why}"
        raise FitlineError("no_features", detail.strip())
    variables = Variables(
        tuple(columns),
        target,
        weight,
        options.missing,
        dataset.conventions,
        dataset.time,
        dataset.group,
    )
    return dataset, variables


def conform(table: Table, model: FittedModel, runner: Runner) -> tuple[Dataset, Variables]:
    known, split = model.variables, model.training.split
    dataset = table.conform(
        known.features,
        known.target,
        known.weight,
        runner.stage("reading"),
        conventions=known.conventions,
        time=known.time,
        group=known.group,
    )
    if known.weight and dataset.columns[-1].name != known.weight.name:
        detail = f"The model is weighted, so new rows need their '{known.weight.name}' too."
        raise FitlineError("missing_column", detail, column=known.weight.name)
    if split and getattr(dataset, split.by) is None:
        name = getattr(known, split.by).name
        detail = f"The model's rows are split by '{name}', so new rows need that column too."
        raise FitlineError("missing_column", detail, column=name)
    return dataset, replace(known, features=dataset.columns[: len(known.features)])
