"""How a summary's terms depend on one another, and the predictor that watches for it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Array
from .design import Form, stable_design
from .factor import invert, largest_eigenvalue, row_squares, triangular
from .fit import Fit, penalised_design
from .least_squares import Solution, least_squares
from .penalties import Penalty
from .predictor import BROKEN, Predictor

INVOLVED = 1e-7  # a smaller share of a dependency is rounding
# Keeps the precision matrix finite where features depend on each other exactly, and biases a
# filled gap by about its square.
JITTER = 1e-6


@dataclass(frozen=True)
class Alias:
    """`column` is a combination of the columns `on`. A `trap` holds for every possible row."""

    column: int
    on: list[int]
    trap: bool


@dataclass(frozen=True)
class Structure:
    fit: Fit
    form: Form
    penalty: Penalty

    @cached_property
    def solution(self) -> Solution:
        """Plain least squares, whatever the fit's own method."""
        return self.fit.solution or least_squares(stable_design(self.fit.design.summary, self.form))

    @cached_property
    def _dependencies(self) -> Array:
        design = self.solution.design
        vectors = design.express(self.solution.dependencies, design.summary.basis.family)
        vectors /= np.maximum(abs(vectors).sum(axis=0), np.finfo(float).tiny)
        return vectors

    @cached_property
    def aliases(self) -> list[Alias]:
        design, aliases = self.solution.design, []
        basis = design.summary.basis
        # Past as many terms as rows, all are aliased; dealing with that is what a penalty is for.
        kept = self.solution.kept
        surplus = kept[-1] if any(self.penalty) and len(kept) == design.summary.rows else np.inf
        vectors = zip(self.solution.dependencies.T, self._dependencies.T, strict=True)
        for term, (terms, columns) in zip(self.solution.aliased, vectors, strict=True):
            if term > surplus:
                break
            column = int(design.columns[term])
            involved = design.columns[abs(terms) > INVOLVED * abs(terms).max()]
            if design.family.chebyshev:  # each of which holds lower powers too
                involved = np.union1d(involved, basis.monomials.divisors(involved))
            uneven = [np.ptp(columns[group]) for group in basis.groups]
            numeric = abs(columns[1 : basis.powers + len(basis.gaps)]).max(initial=0)
            trap = bool(uneven) and max(numeric, *uneven) < INVOLVED * abs(columns).max()
            aliases.append(Alias(column, involved[involved != column].tolist(), trap))
        return aliases

    def predictor(
        self,
        linear: Array,
        fills: Array,
        pooled: tuple[tuple[str, ...], ...],
        held_out_mse: float | None,
    ) -> Predictor:
        """`linear` is the factor of the first-degree columns. Intervals are least squares' own,
        or come from `held_out_mse` where that is given."""
        summary = self.fit.design.summary
        basis, slack = summary.basis, summary.factor[:, :-1] @ self._dependencies
        held = row_squares(slack.T) <= BROKEN**2 * summary.least_weight  # by every training row
        watched = [i for i, alias in enumerate(self.aliases) if held[i] and not alias.trap]
        free = summary.rows - len(self.solution.kept)
        variance = self.solution.rss / free if free else np.nan
        jitter, spread = JITTER * np.eye(linear.shape[1]), self._spread()
        return Predictor(
            basis=basis,
            beta=self.fit.beta[:, 0],
            means=summary.means[:-1],
            fills=fills,
            pooled=pooled,
            spread=spread,
            stretch=largest_eigenvalue(spread) if basis.shape.degree > 1 else np.inf,
            max_leverage=summary.weight / summary.rows / summary.least_weight,
            dependencies=self._dependencies[:, watched],
            dependents=tuple(basis.owners[self.aliases[i].column][-1] for i in watched),
            precision=invert(triangular(np.vstack([linear / summary.weight**0.5, jitter]))),
            noise=variance if held_out_mse is None else held_out_mse,
            mean_weight=summary.weight / summary.rows,
            degrees_of_freedom=free if held_out_mse is None else summary.rows - 1,
            fit_variance=variance if held_out_mse is None else None,
        )

    def _spread(self) -> Array:
        """Leverage under the model's own ridge, among the terms that its lasso kept."""
        summary, (l1, l2), solution = self.fit.design.summary, self.penalty, self.solution
        active = (self.fit.theta[:, 0] != 0) | (self.fit.design.columns == 0) | (not l1)
        if l1 or l2:
            design = penalised_design(summary, self.form) if l2 else solution.design
            solution = least_squares(design.only(active.nonzero()[0]), l2)
        return solution.design.express(solution.inverse, summary.basis.family)
