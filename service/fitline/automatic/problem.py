"""What the search is told, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..regression.prior import Prior
from ..regression.transform import Kind, Transform
from ..terms.protocol import Term
from .wild_values import Bounds

MILLION_ROW_COLUMNS = 360
SPARE = 0.1  # of max_terms, for the knots that the refit adds and the levels that updates bring


@dataclass(frozen=True)
class Problem:
    """The `rows`, each category's number of `levels` and the `least_target` are the whole table's.
    `dates` are numeric features, in days, and `gaps` those with gaps. The `named` terms are kept,
    and a `transform` of None is to be chosen. Rows are `dependent` if their folds are groups or
    stretches of time."""

    target: str
    rows: int
    levels: Mapping[str, int]
    least_target: float
    max_terms: int
    dates: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()
    named: tuple[Term, ...] = ()
    transform: Kind | None = None
    dependent: bool = False
    interactions: bool = True
    max_levels: int | None = None

    @property
    def most_columns(self) -> int:
        return self.max_terms - int(SPARE * self.max_terms)

    @property
    def affordable_columns(self) -> int:
        """For curves and products. Summarising the table costs rows times columns squared."""
        columns = MILLION_ROW_COLUMNS * max(1e6 / self.rows, 1) ** 0.5
        return min(int(columns), self.most_columns)


@dataclass(frozen=True)
class Choice:
    """A row with a value outside the `bounds` is not to be learned from."""

    terms: tuple[Term, ...]
    prior: Prior
    transform: Transform
    bounds: Bounds
