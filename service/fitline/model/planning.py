"""What is settled before a row is summarised: the terms, the fills and the transform."""

from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from .. import automatic
from ..limits import Limits
from ..options import Fitting
from ..regression.fills import learn_fills, with_more_fills
from ..regression.parts import Parts
from ..regression.prior import Prior
from ..regression.selection import PATIENCE
from ..regression.split import KeySplit
from ..regression.transform import Kind, Transform
from ..terms.log import Log
from ..terms.polynomial import Polynomial
from ..terms.term_list import TermList
from .estimator import best_candidate, candidates
from .fitted import FittedModel
from .loading import SplitTable
from .passes import Summariser, Tally, first_look
from .preparation import Preparation
from .sample import Sample
from .specification import (
    Budget,
    all_terms,
    features_with_gaps,
    most_terms,
    named_terms,
    with_gaps,
    with_pools,
)
from .validation import held_out_predictions

STEPS = (300, 900)  # columns; each step costs about ten times the one before
WORTH_A_TRANSFORM = 0.01  # the share of the error that it must save


@dataclass(frozen=True)
class Plan:
    """The `terms` are at the highest degree to summarise, and `degree` is None if it is still to
    be chosen. An automatic model has a `prior`."""

    terms: TermList
    preparation: Preparation
    degree: int | None
    prior: Prior | None = None

    @property
    def summariser(self) -> Summariser:
        return Summariser(self.preparation, self.terms, gram=self.prior is not None)

    def by_rising_degree(self) -> list["Plan"]:
        """Where the degree is open, plans that stop short of the highest, and then this one. High
        degrees cost far the most to summarise, and are seldom needed."""
        top, degrees = self.terms.polynomial.degree, set[int]()
        for columns in STEPS if self.degree is None else ():
            fitting = [d for d in range(top) if self.terms.at_degree(d).polynomial.size <= columns]
            if self.terms.polynomial.size > columns and max(fitting) > PATIENCE:
                degrees.add(max(fitting))
        return [*(replace(self, terms=self.terms.at_degree(d)) for d in sorted(degrees)), self]


def plan_training(table: SplitTable, options: Fitting, limits: Limits) -> Plan:
    if options.method == "auto":
        return _automatic_plan(table, options, limits)
    dataset, variables = table.dataset, table.variables
    named, gaps = named_terms(options, dataset, variables), features_with_gaps(variables, dataset)
    terms = with_gaps(all_terms(variables, options, named), gaps)
    positive = tuple(term.feature for term in named if isinstance(term, Log))
    preparation = Preparation(variables.target.name, positive=positive)
    if options.transform not in (None, "auto"):
        preparation = replace(preparation, transform=Transform(options.transform))
    degree = None if options.degree == "auto" else options.degree
    Budget(terms, dataset, options, limits).check(degree or 1)
    if not (named or gaps or options.max_levels or options.transform == "auto"):
        return Plan(_at_top_degree(terms, table, options, limits), preparation, degree)

    tally, sample = first_look(table, preparation)
    training = sample.training_part()
    if gaps:
        fills = learn_fills(tally.means(training.rows), gaps, training.rows, positive)
        preparation = replace(preparation, fills=fills)
    if options.max_levels:
        terms = with_pools(terms, tally.levels, options.max_levels)
    if named:
        rows = preparation.filled(training.rows)
        terms = terms.mapped(lambda term: term.placed(rows))
    plan = Plan(_at_top_degree(terms, table, options, limits), preparation, degree)
    if options.transform == "auto":
        plan = _with_best_transform(plan, training, table, options, tally.least_target)
    return _extended(plan, sample.hold_out(), len(training))


def plan_update(model: FittedModel, table: SplitTable, limits: Limits) -> Plan:
    """The choices of the first training stand, and the terms make room for what is new."""
    training, dataset = model.training, table.dataset
    options, whole = training.options, training.parts.whole
    gaps, fills = features_with_gaps(table.variables, dataset), model.predictor.fills
    first_gaps = [name for name in gaps if name not in fills.by_feature]
    if first_gaps:
        linear = training.parts.train.linear()
        fills = with_more_fills(fills, first_gaps, linear, model.predictor.positive)
    predictor, terms = model.predictor, training.terms
    if not training.spec.prior:  # which has no variance for a new term
        terms = with_gaps(terms, gaps)
    preparation = Preparation(
        table.variables.target.name, fills, predictor.transform, predictor.positive
    )
    plan = Plan(terms, preparation, training.spec.degree, training.spec.prior)
    if plan.prior:
        tally, sample = first_look(table, preparation)
        plan = replace(plan, preparation=replace(preparation, bounds=training.bounds))
        earlier = whole.rows * len(sample) // table.rows + 1
        plan = _reaching(plan, sample, earlier, tally, table, options, limits)
    elif options.max_levels or options.terms:
        tally, sample = first_look(table, preparation)
        if options.max_levels:
            terms = with_pools(terms, tally.levels, options.max_levels, whole.terms.others)
        earlier = whole.rows * len(sample) // table.rows + 1
        plan = _extended(replace(plan, terms=terms), sample, earlier)
    budget = Budget(plan.terms, dataset, options, limits)
    budget.check(max(training.spec.degree, 1))
    # New levels may leave no room for the highest degrees that `auto` once tried.
    top = max(budget.highest_degree(training.parts.degree), training.spec.degree)
    return replace(plan, terms=plan.terms.at_degree(top))


def _automatic_plan(table: SplitTable, options: Fitting, limits: Limits) -> Plan:
    dataset, variables = table.dataset, table.variables
    named, gaps = named_terms(options, dataset, variables), features_with_gaps(variables, dataset)
    positive = tuple(term.feature for term in named if isinstance(term, Log))
    kind = None if options.transform == "auto" else options.transform
    preparation = Preparation(variables.target.name, None, Transform(kind or "none"), positive)
    tally, sample = first_look(table, preparation)
    training = sample.training_part()
    if gaps:
        fills = learn_fills(tally.means(training.rows), gaps, training.rows, positive)
        preparation = replace(preparation, fills=fills)
    rows = preparation.filled(training.rows)
    numeric = tuple(variables.numeric)
    terms = TermList(variables.names, Polynomial(numeric, 1, True, tuple(sorted(numeric))))
    asked = replace(terms, others=tuple(term.placed(rows) for term in named))
    if options.max_levels:
        asked = with_pools(asked, tally.levels, options.max_levels)
    Budget(asked, dataset, options, limits).check(1)
    problem = automatic.Problem(
        target=variables.target.name,
        rows=table.rows,
        levels={c.name: len(c.levels) + (dataset.gaps[c.name] > 0) for c in variables.features},
        least_target=tally.least_target,
        max_terms=most_terms(options, table.rows, limits),
        dates=tuple(column.name for column in variables.features if column.kind == "date"),
        gaps=tuple(gaps),
        named=asked.others,
        transform=kind,
        dependent=isinstance(table.split, KeySplit) or not options.shuffle,
        interactions=options.interactions,
        max_levels=options.max_levels,
    )
    choice = automatic.choose(rows, training.parts.astype(np.intp), problem)
    preparation = replace(preparation, transform=choice.transform, bounds=choice.bounds)
    plan = Plan(replace(terms, others=choice.terms), preparation, 1, choice.prior)
    return _reaching(plan, sample.hold_out(), len(training), tally, table, options, limits)


def _reaching(
    plan: Plan,
    later: Sample,
    earlier: int,
    tally: Tally,
    table: SplitTable,
    options: Fitting,
    limits: Limits,
) -> Plan:
    """An automatic plan whose bounds, limits and, if there is room, curves suit `later` rows."""
    before = plan.preparation
    bounds = automatic.widened_bounds(before.bounds, later.rows, before.target)
    usual = later.where(~replace(before, bounds=bounds).is_wild(later.rows))
    rows = before.filled(usual.rows)
    transform = automatic.widened_limits(before.transform, rows, tally.least_target)
    terms = plan.terms.mapped(lambda term: automatic.extended(term, rows, earlier))
    if Budget(terms, table.dataset, options, limits).count(1) > most_terms(
        options, table.rows, limits
    ):
        terms = plan.terms
    return replace(
        plan, terms=terms, preparation=replace(before, bounds=bounds, transform=transform)
    )


def _at_top_degree(
    terms: TermList, table: SplitTable, options: Fitting, limits: Limits
) -> TermList:
    """Never under 1, since the scaler and the estimating of gaps need the features themselves."""
    budget = Budget(terms, table.dataset, options, limits)
    if options.degree == "auto":
        top = budget.highest_degree(options.max_degree)
    else:
        top = max(options.degree, 1)
    budget.check(top)
    return terms.at_degree(top)


def _extended(plan: Plan, later: Sample, earlier: int) -> Plan:
    """With curves that reach the `later` rows too. Each summary keeps only the knots that its own
    rows need, so the training part's fit owes nothing to the hold-out's."""
    rows = plan.preparation.apply(later.rows)
    return replace(plan, terms=plan.terms.mapped(lambda term: term.extended(rows, earlier)))


def _with_best_transform(
    plan: Plan, training: Sample, table: SplitTable, options: Fitting, least_target: float
) -> Plan:
    """By cross-validation on the sample, in the target's own units."""
    training = training.in_order_of_parts()
    best, least_error = plan, np.inf
    for kind in get_args(Kind):
        transform = Transform(kind)
        if transform.outside_domain(np.array(least_target)) or (
            kind == "log1p" and least_target > 0
        ):
            continue
        trial = replace(plan, preparation=replace(plan.preparation, transform=transform))
        parts = Parts(trial.summariser.of_sorted(training), table.is_ordered)
        if not parts.rounds:
            break
        search = best_candidate(candidates(parts, options, plan.degree), parts)
        rows = plan.preparation.filled(training.rows)
        fitted = held_out_predictions(rows, training.parts, search.fold_fits)
        scored = np.flatnonzero(~np.isnan(fitted))
        rows, fitted = rows[scored], fitted[scored]
        predictions = transform.scaled_to(fitted, rows.target, rows.weight).mean(fitted)
        error = np.average((rows.target - predictions) ** 2, weights=rows.weight)
        if error < least_error * (1 - WORTH_A_TRANSFORM):
            best, least_error = trial, error
    return best
