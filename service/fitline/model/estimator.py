"""From training options to the fit that they ask for."""

from dataclasses import dataclass

from ..errors import FitlineError
from ..limits import Limits
from ..options import TOLERANCE, Fitting
from ..regression.descent import Descent, Objective, Schedule
from ..regression.design import ModelSpec
from ..regression.fit import Fit, minimise
from ..regression.parts import Parts
from ..regression.penalties import Penalty
from ..regression.prior import Prior
from ..regression.selection import (
    Search,
    choose_degree,
    cross_validate,
    search,
    search_degrees,
    while_gaining,
)
from ..regression.summary import Summary

SMALL_STEP = 100  # a step on fewer columns than this takes no less time


def penalties_of(options: Fitting) -> tuple[float | None, float | None]:
    """l1 and l2, with None for one that is to be chosen."""

    def resolve(value: float | str | None, method: str) -> float | None:
        if value is None:
            return None if options.method == method else 0.0
        return None if isinstance(value, str) else value

    return resolve(options.l1, "lasso"), resolve(options.l2, "ridge")


def spec_of(options: Fitting, degree: int) -> ModelSpec:
    one_hot = options.encoding == "one_hot"
    if options.encoding == "auto":
        one_hot = penalties_of(options) != (0, 0) or not options.intercept
        one_hot |= options.method == "auto"
    shortest = options.method == "gradient_descent"
    return ModelSpec(degree, options.intercept, one_hot, options.scaling, shortest)


def schedule_of(options: Fitting, columns: int, limits: Limits) -> Schedule:
    limit = limits.max_descent_work // max(columns, SMALL_STEP) ** 2
    if options.iterations and options.iterations > limit:
        detail = (
            f"{options.iterations} iterations pass the limit on one descent: max_descent_work is "
            f"{limits.max_descent_work}, which allows this model {limit}. Ask for fewer."
        )
        raise FitlineError("too_much_work", detail, option="iterations")
    rate = None if options.learning_rate == "auto" else options.learning_rate
    return Schedule(rate, options.iterations, options.tolerance or TOLERANCE, limit)


def candidates(
    parts: Parts, options: Fitting, degree: int | None, prior: Prior | None = None
) -> list[Search]:
    """Cross-validate at `degree`, or with None at each degree that is worth trying."""
    if prior:  # which holds each term's own penalty, relative to a ridge of 1
        return [search(parts, ModelSpec(1, one_hot=True, scaling="none", prior=prior), 0, 1)]
    l1, l2 = penalties_of(options)
    for name, value in (("degree", degree), ("l1", l1), ("l2", l2)):
        if value is None and not parts.rounds:
            detail = (
                f"Choosing {name} takes at least 3 training rows. Give it a number, or add rows."
            )
            raise FitlineError("too_few_rows", detail, option=name)
    spec = spec_of(options, min(options.max_degree, parts.degree) if degree is None else degree)
    if is_empty(parts.train, spec):
        raise FitlineError("no_features", "With no intercept and degree 0 nothing is left to fit.")
    if degree is not None:
        return [search(parts, spec, l1, l2)]
    return while_gaining(search_degrees(parts, spec, l1, l2), parts.train)


def best_candidate(searches: list[Search], parts: Parts) -> Search:
    if len(searches) == 1:
        return searches[0]
    possible = [each for each in searches if not is_empty(parts.train, each.spec)]
    return choose_degree(possible, parts.train)


def is_empty(summary: Summary, spec: ModelSpec) -> bool:
    if spec.intercept:
        return False
    return not len(summary.terms.at_degree(spec.degree).fitted_columns(False, spec.one_hot))


@dataclass(frozen=True)
class Estimator:
    """Options with every choice made, to be applied to any summary."""

    spec: ModelSpec
    penalty: Penalty
    schedule: Schedule | None

    @classmethod
    def of(
        cls, options: Fitting, spec: ModelSpec, penalty: Penalty, summary: Summary, limits: Limits
    ) -> "Estimator":
        if options.method != "gradient_descent":
            return cls(spec, penalty, None)
        columns = summary.terms.at_degree(spec.degree).size
        return cls(spec, penalty, schedule_of(options, columns, limits))

    @property
    def stops_early(self) -> bool:
        if self.schedule is None:
            return False
        return self.schedule.steps is not None or self.schedule.tolerance > TOLERANCE

    def cross_validated(self, parts: Parts, at_minimum: Search) -> Search:
        """The folds are fitted again if a descent stops short of the minimum."""
        if not self.stops_early:
            return at_minimum
        return cross_validate(parts, self.spec, [self.penalty], self.fit_to_score)

    def fit_to_serve(self, summary: Summary) -> tuple[Fit, Descent | None]:
        """The fit to keep, unless its descent fails."""
        if self.schedule is None:
            return self.fit_to_score(summary), None
        descent = Objective(summary, self.spec, self.penalty).descend(self.schedule)
        if descent.diverged or not (descent.converged or self.schedule.steps is not None):
            raise _failure(descent, self.spec)
        return descent.fit, descent

    def fit_to_score(self, summary: Summary) -> Fit:
        """A fit to measure: the exact minimum, or wherever a descent that stops early gets to."""
        if self.schedule and self.stops_early:
            return Objective(summary, self.spec, self.penalty).descend(self.schedule).fit
        return minimise(summary, self.spec, self.penalty)


def _failure(descent: Descent, spec: ModelSpec) -> FitlineError:
    safe = float(f"{descent.safe_rate:.2g}")
    scale = "" if spec.scaling == "standard" else ", or scaling=standard"
    if descent.diverged:
        detail = (
            f"Gradient descent diverges: the learning rate is too large for this table. Use "
            f"learning_rate={safe:g}, or learning_rate=auto{scale}."
        )
        return FitlineError("diverged", detail, option="learning_rate", learning_rate=safe)
    detail = (
        f"Gradient descent had not reached the minimum after {len(descent.costs) - 1} steps, the "
        "most that max_descent_work allows. Set iterations to accept where it gets to, or use "
        f"method=normal_equation, or learning_rate=auto{scale}."
    )
    return FitlineError("not_converged", detail)
