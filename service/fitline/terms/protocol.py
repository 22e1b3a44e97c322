"""What every kind of term provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

from ..arrays import Array
from .formula import Formula
from .rows import Rows


class Term(ABC):
    """A block of the design matrix's columns, made from a few features.

    A term is a frozen dataclass. Training starts from one that knows only its features and
    settings; each summary holds what that term has `learned` from the summary's own rows.
    """

    is_scaled = False
    """Whether penalties and descent divide its columns by their spread, as they do a number's."""

    sums_to_one = False
    """Whether its columns add up to 1 in every row, and so to the intercept's."""

    replaces_feature = False
    """Whether a user who names it wants it in place of the feature's plain term."""

    @property
    def parts(self) -> tuple["Term", ...]:
        """The terms that it is a product of."""
        return (self,)

    @property
    @abstractmethod
    def features(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def name(self) -> str:
        """As a user would write it."""

    @property
    def key(self) -> str:
        """The same for the terms that different summaries have learned from one original."""
        return f"{type(self).__name__} {self.name}"

    @abstractmethod
    def column_names(self) -> list[str]: ...

    @abstractmethod
    def formula(self) -> Formula: ...

    @property
    def size(self) -> int:
        """The number of its columns."""
        return 1

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest value that its columns have on the rows."""
        return 0.0, 1.0

    @property
    def reference_columns(self) -> list[int]:
        """The columns that `encoding=drop_first` leaves out, since other terms imply them."""
        return [0] if self.sums_to_one else []

    def placed(self, training: Rows) -> Self:
        """With whatever must be fixed before any row is summarised, from a sample."""
        return self

    def extended(self, later: Rows, earlier: int) -> Self:
        """Made to reach a sample of `later` rows too, after so many `earlier` ones."""
        return self

    def learned(self, rows: Rows) -> Self | None:
        """With the range or the levels of these rows; None if they give it no column."""
        return self

    def merged(self, others: Sequence[Self]) -> Self:
        """What it would have learned from its own rows and the others' together."""
        return self

    def written_in(self, other: Self) -> Array | None:
        """Our columns as combinations of the other's, (other.size, self.size), true of the rows
        that the other has learned from. None if the columns are the same."""
        return None
