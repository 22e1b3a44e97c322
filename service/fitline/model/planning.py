"""What is settled before a row is summarised: the terms, the fills and the transform."""

from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from ..limits import Limits
from ..options import Fitting
from ..regression.fills import learn_fills, with_more_fills
from ..regression.parts import Parts
from ..regression.prior import Prior
from ..regression.transform import Kind, Transform
from ..terms.log import Log
from ..terms.term_list import TermList
from .estimator import best_candidate, candidates
from .fitted import FittedModel
from .loading import SplitTable
from .passes import Summariser, first_look
from .preparation import Preparation
from .sample import Sample
from .specification import Budget, all_terms, features_with_gaps, named_terms, with_gaps, with_pools
from .validation import held_out_predictions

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


def plan_training(table: SplitTable, options: Fitting, limits: Limits) -> Plan:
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
        preparation = replace(preparation, fills=learn_fills(tally.means, gaps, training.rows))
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
        fills = with_more_fills(fills, first_gaps, training.parts.train.linear())
    predictor, terms = model.predictor, with_gaps(training.terms, gaps)
    preparation = Preparation(
        table.variables.target.name, fills, predictor.transform, predictor.positive
    )
    plan = Plan(terms, preparation, training.spec.degree, training.spec.prior)
    if options.max_levels or options.terms or plan.prior:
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
