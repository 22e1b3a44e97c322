"""Batch gradient descent. On a summary a step costs terms^2, whatever the number of rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt

import numpy as np

from ..arrays import Array, Index
from .design import Design, ModelSpec, scaled_design
from .fit import Fit, minimise
from .penalties import Penalty
from .summary import Summary
from .triangular import largest_eigenvalue

CURVE_POINTS = 2000
BLOWN_UP = 1e12  # a diverging curve ends when the cost has grown this much
ROUNDING = 1e-13  # fitted values come no closer than this share of the target's size


@dataclass(frozen=True)
class Schedule:
    """No `rate` means a safe one with momentum; no `steps` means until converged or `limit`."""

    rate: float | None
    steps: int | None
    tolerance: float
    limit: int


@dataclass(frozen=True)
class Descent:
    """Where a descent ended, the cost at each step, and the `path` of the watched weights."""

    fit: Fit
    costs: Array
    path: Array
    rate: float
    safe_rate: float
    minimum: float
    converged: bool
    diverged: bool

    @property
    def shown(self) -> Index:
        """Evenly spaced steps, the first and last among them."""
        count = len(self.costs)
        return np.linspace(0, count - 1, min(count, CURVE_POINTS)).round().astype(np.intp)


@dataclass(frozen=True)
class Objective:
    """J = |a theta - b|^2 / 2 + l1 |w|_1 in the scaled terms; a's last rows are the ridge."""

    summary: Summary
    spec: ModelSpec
    penalty: Penalty

    @cached_property
    def design(self) -> Design:
        return scaled_design(self.summary, self.spec)

    @cached_property
    def penalised(self) -> Array:
        return (self.design.columns > 0).astype(float)

    @cached_property
    def a(self) -> Array:
        a = np.ascontiguousarray(self.design.matrix)
        if self.penalty.l2:
            a = np.vstack([a, np.diag(sqrt(self.penalty.l2) * self.penalised)])
        return a / sqrt(self.summary.rows)

    @cached_property
    def b(self) -> Array:
        target = self.design.target + self.design.origin * self.design.ones
        return np.pad(target, (0, len(self.a) - len(target))) / sqrt(self.summary.rows)

    @cached_property
    def safe_rate(self) -> float:
        """1 / the largest curvature. Any rate under twice this converges, and no other does."""
        return 1 / (largest_eigenvalue(self.a) or 1.0)

    @cached_property
    def best(self) -> Fit:
        return minimise(self.summary, replace(self.spec, shortest=False), self.penalty)

    @cached_property
    def _best_residual(self) -> Array:
        residual = self.best.residuals[:, 0]
        if self.penalty.l2:
            ridge = sqrt(self.penalty.l2) * self.penalised * self.best.theta[:, 0]
            residual = np.concatenate([residual, ridge])
        return residual / sqrt(self.summary.rows)

    def cost(self, theta: Array) -> float:
        return self._cost(theta, self.a @ theta - self.b)

    def surface(self, theta: Array, axes: list[int], steps: Array) -> Array:
        """J with two terms moved from `theta`, by each of their `steps`: [second, first]."""
        moves, a = np.stack(np.meshgrid(*steps), axis=-1), self.a[:, axes]
        smooth = moves @ ((self.a @ theta - self.b) @ a) + np.vecdot(moves @ (a.T @ a), moves) / 2
        lasso = (abs(theta[axes] + moves) - abs(theta[axes])) @ self.penalised[axes]
        return np.asarray(self.cost(theta) + smooth + self.penalty.l1 * lasso)

    def _cost(self, theta: Array, residual: Array) -> float:
        cost = residual.dot(residual) / 2
        if self.penalty.l1:
            cost += self.penalty.l1 * abs(theta).dot(self.penalised)
        return float(cost)

    def descend(self, schedule: Schedule, watch: Index | None = None) -> Descent:
        """Start from zero. Converged means that the fitted values are within `tolerance`, in
        standard deviations of the target, of the minimum's. `path` follows the terms `watch`."""
        rate = schedule.rate or self.safe_rate
        diverged = rate >= 2 * self.safe_rate
        goal = schedule.tolerance * self.summary.target_variance**0.5
        goal += ROUNDING * np.linalg.norm(self.b)
        last = schedule.limit if schedule.steps is None else schedule.steps
        costs, path = [], []
        for step, (theta, residual) in enumerate(self._iterates(rate, schedule.rate is None)):
            costs.append(self._cost(theta, residual))
            if watch is not None:
                path.append(theta[watch])
            if step == last or schedule.steps is None:
                miss = residual - self._best_residual
                converged = bool(miss.dot(miss) <= goal * goal)
                if converged or step == last:
                    break
            if diverged and not costs[-1] <= BLOWN_UP * costs[0]:
                converged = False
                break
        theta[:1] -= self.design.origin
        # At a rate that converges the cost cannot rise; its last digit can.
        curve = np.array(costs) if diverged else np.minimum.accumulate(costs)
        return Descent(
            fit=Fit(self.design, theta[:, None]),
            costs=curve,
            path=np.array(path),
            rate=rate,
            safe_rate=self.safe_rate,
            minimum=self._cost(self.best.theta[:, 0], self._best_residual),
            converged=converged,
            diverged=diverged and not converged,
        )

    def _iterates(self, rate: float, momentum: bool) -> Iterator[tuple[Array, Array]]:
        """Each step's weights and residual, without end."""
        a, b, to_step = self.a, self.b, rate * self.a.T
        shrink = rate * self.penalty.l1 * self.penalised if self.penalty.l1 else None

        def step(theta: Array, residual: Array) -> Array:
            moved: Array = theta - to_step.dot(residual)
            return moved if shrink is None else moved - moved.clip(-shrink, shrink)

        theta = previous = np.zeros(a.shape[1])
        run = 0  # steps since the momentum last started
        while True:
            residual = a.dot(theta) - b
            yield theta, residual
            if run:  # Nesterov's step, taken only where the descent lemma says that J falls
                ahead = theta + run / (run + 3) * (theta - previous)
                trial = step(ahead, a.dot(ahead) - b)
                if (ahead - trial).dot(ahead + trial - 2 * theta) > 0:
                    run = 0
            if not run:
                trial = step(theta, residual)
            previous, theta = theta, trial
            if momentum:
                run += 1
