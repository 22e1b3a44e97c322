"""Fitting a model to a table, and teaching one more rows."""

from dataclasses import replace

from ..errors import FitlineError
from ..limits import Limits
from ..options import Fitting
from ..regression.imputation import Fills
from ..regression.refinement import MAX_CELLS
from ..regression.split import Split
from ..tables import Dataset, Table
from ..terms.gap import Gap
from ..terms.term_list import TermList
from .fitted import FittedModel
from .passes import Loader, NumberedPiece, number_rows, summarise_parts, tally
from .runner import Runner
from .solving import Summarised, solve
from .specification import MAX_FOLDS, Budget, plain_terms, with_gaps, with_pools
from .variables import Variables


def fit(table: Table, options: Fitting, limits: Limits, runner: Runner) -> FittedModel:
    dataset, variables = _survey(table, options, runner)
    terms = with_gaps(plain_terms(variables, options), dataset, options)
    degree = None if options.degree == "auto" else options.degree
    budget = Budget(terms, dataset, options, limits)
    # Never under 1, since the scaler and the filling of gaps need the features themselves.
    top = budget.highest_degree(options.max_degree) if degree is None else max(degree, 1)
    budget.check(top)

    pieces = number_rows(runner, dataset, variables, 0)
    loader, fills = Loader(variables, _split(options, pieces)), None
    if options.max_levels or _has_gaps(terms):
        counted = tally(runner, loader, pieces)
        fills = Fills(counted.means)
        if options.max_levels:
            terms = with_pools(terms, counted.levels, options.max_levels)
    parts = summarise_parts(runner, loader, pieces, terms.at_degree(top), fills)

    rows = None
    if len(pieces) == 1 and parts.whole.rows * parts.whole.terms.size <= MAX_CELLS:
        rows = loader.by_part(pieces[0])[0] if options.refit else loader.training_part(pieces[0])
        rows = fills.apply(rows) if fills else rows
    runner.progress("fitting", 0)
    dropped = dataset.rows - parts.whole.rows
    summarised = Summarised(options, variables, terms, fills, parts, dataset, dropped, rows)
    return solve(summarised, degree, limits)


def update(model: FittedModel, table: Table, limits: Limits, runner: Runner) -> FittedModel:
    training, before = model.training, model.description.rows
    options, degree = training.options, training.spec.degree
    dataset, variables = _conform(table, model.variables, runner)
    terms = with_gaps(training.terms, dataset, options)
    budget = Budget(terms, dataset, options, limits)
    budget.check(max(degree, 1))
    # New levels may leave no room for the highest degrees that `auto` once tried.
    top = max(budget.highest_degree(training.parts.degree), degree)

    pieces = number_rows(runner, dataset, variables, before.used)
    loader, fills = Loader(variables, _split(options, pieces)), model.predictor.fills
    if options.max_levels:
        levels, seen = tally(runner, loader, pieces).levels, training.parts.whole.terms.others
        terms = with_pools(terms, levels, options.max_levels, seen)
    earlier = training.parts.at_degree(top)
    parts = summarise_parts(runner, loader, pieces, terms.at_degree(top), fills, earlier)

    runner.progress("fitting", 0)
    dropped = before.dropped + dataset.rows - (parts.whole.rows - before.used)
    summarised = Summarised(options, variables, terms, fills, parts, dataset, dropped)
    return solve(summarised, degree, limits)


def _survey(table: Table, options: Fitting, runner: Runner) -> tuple[Dataset, Variables]:
    dataset = table.survey(
        target=options.target,
        features=options.features or None,
        ignore=options.ignore,
        categorical=options.categorical,
        weight=options.weight,
        map=runner.stage("reading"),
    )
    columns = list(dataset.columns)
    weight = columns.pop() if options.weight else None
    target = columns.pop()
    if not columns and options.degree != 0:
        why = " ".join(note["message"] for note in dataset.notes[:5])
        detail = f"The table has no usable column beside '{target.name}'. {why}"
        raise FitlineError("no_features", detail.strip())
    return dataset, Variables(tuple(columns), target, weight, options.missing, dataset.conventions)


def _conform(table: Table, known: Variables, runner: Runner) -> tuple[Dataset, Variables]:
    dataset = table.conform(
        known.features,
        known.target,
        known.weight,
        runner.stage("reading"),
        conventions=known.conventions,
    )
    if known.weight and dataset.columns[-1].name != known.weight.name:
        detail = f"The model is weighted, so new rows need their '{known.weight.name}' too."
        raise FitlineError("missing_column", detail, column=known.weight.name)
    return dataset, replace(known, features=dataset.columns[: len(known.features)])


def _has_gaps(terms: TermList) -> bool:
    return any(isinstance(term, Gap) for term in terms.others)


def _split(options: Fitting, pieces: list[NumberedPiece]) -> Split:
    folds, first, last = min(options.folds, MAX_FOLDS), pieces[0].start, pieces[-1].stop
    return Split(options.test_size, folds, options.shuffle, options.seed, first, last)
