"""From training options to the fit that they ask for."""

from dataclasses import dataclass

from ..errors import FitlineError
from ..limits import Limits
from ..options import TOLERANCE, Fitting
from ..regression.descent import Descent, Objective, Schedule
from ..regression.design import Form, stable_design
from ..regression.fit import Fit, minimise
from ..regression.penalties import Penalty
from ..regression.selection import Search, choose_degree, search, search_degrees
from ..regression.split import Parts
from ..regression.summary import Summary

SMALL_STEP = 100  # a step on fewer terms than this takes no less time


def penalties(options: Fitting) -> tuple[float | None, float | None]:
    """l1 and l2, with None for one that is to be chosen."""

    def resolve(value: float | str | None, method: str) -> float | None:
        if value is None:
            return None if options.method == method else 0.0
        return None if isinstance(value, str) else value

    return resolve(options.l1, "lasso"), resolve(options.l2, "ridge")


def form_of(options: Fitting, degree: int) -> Form:
    one_hot = options.encoding == "one_hot"
    if options.encoding == "auto":
        one_hot = penalties(options) != (0, 0) or not options.intercept
    return Form(
        degree, options.intercept, one_hot, options.scaling, options.method == "gradient_descent"
    )


def schedule(
    rate: float | str | None, steps: int | None, tolerance: float | None, terms: int, limits: Limits
) -> Schedule:
    limit = limits.max_descent_work // max(terms, SMALL_STEP) ** 2
    if steps and steps > limit:
        detail = (
            f"{steps} iterations pass the limit on one descent: max_descent_work is "
            f"{limits.max_descent_work}, which allows this model {limit}. Ask for fewer."
        )
        raise FitlineError("too_much_work", detail, option="iterations")
    return Schedule(None if isinstance(rate, str) else rate, steps, tolerance or TOLERANCE, limit)


def select(parts: Parts, options: Fitting, degree: int | None) -> Search:
    """Cross-validate at `degree`, or with None at each that was summarised, and take the best."""
    l1, l2 = penalties(options)
    if None in (l1, l2, degree) and not parts.rounds:
        name = "degree" if degree is None else "l1" if l1 is None else "l2"
        detail = f"Choosing {name} takes at least 3 training rows. Give it a number, or add rows."
        raise FitlineError("too_few_rows", detail, option=name)
    form = form_of(options, top_degree(parts, options) if degree is None else degree)
    if _is_empty(parts, form):
        raise FitlineError("no_features", "With no intercept and degree 0 nothing is left to fit.")
    if degree is not None:
        return search(parts, form, l1, l2)
    searches = (s for s in search_degrees(parts, form, l1, l2) if not _is_empty(parts, s.form))
    return choose_degree(searches, parts.train)


def top_degree(parts: Parts, options: Fitting) -> int:
    """The highest that `auto` tries."""
    return min(options.max_degree, parts.train.basis.shape.degree)


def _is_empty(parts: Parts, form: Form) -> bool:
    return not form.intercept and not len(stable_design(parts.train, form).columns)


@dataclass(frozen=True)
class Recipe:
    """Options with every choice made, to be applied to any summary."""

    form: Form
    penalty: Penalty
    schedule: Schedule | None

    @classmethod
    def of(
        cls, options: Fitting, form: Form, penalty: Penalty, summary: Summary, limits: Limits
    ) -> "Recipe":
        if options.method != "gradient_descent":
            return cls(form, penalty, None)
        size = summary.basis.at_degree(form.degree).size
        pace = (options.learning_rate, options.iterations, options.tolerance)
        return cls(form, penalty, schedule(*pace, size, limits))

    @property
    def stops_early(self) -> bool:
        pace = self.schedule
        return pace is not None and (pace.steps is not None or pace.tolerance > TOLERANCE)

    def serve(self, summary: Summary) -> tuple[Fit, Descent | None]:
        """The fit to keep, unless its descent fails."""
        if self.schedule is None:
            return self.score(summary), None
        descent = Objective(summary, self.form, self.penalty).descend(self.schedule)
        if descent.diverged or not (descent.converged or self.schedule.steps is not None):
            raise _failure(descent, self.form)
        return descent.fit, descent

    def score(self, summary: Summary) -> Fit:
        """A fit to measure: the exact minimum, or wherever a descent that stops early gets to."""
        if self.schedule and self.stops_early:
            return Objective(summary, self.form, self.penalty).descend(self.schedule).fit
        return minimise(summary, self.form, self.penalty)


def _failure(descent: Descent, form: Form) -> FitlineError:
    safe = float(f"{descent.safe_rate:.2g}")
    scale = "" if form.scaling == "standard" else ", or scaling=standard"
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
