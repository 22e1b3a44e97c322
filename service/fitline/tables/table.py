"""A table before its columns have types: `survey` finds them, `conform` imposes them."""

import builtins
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .formats.source import Expected, Source
from .reading import Conventions, Reading
from .schema.conformance import Stored, conform
from .schema.dataset import Dataset
from .schema.discovery import Roles, discover
from .schema.fields import Storage
from .schema.joining import Map
from .schema.time_and_group import NONE
from .values.columns import Column
from .values.notation import fold


@dataclass(frozen=True)
class Table:
    open: Callable[[Expected], Source]
    reading: Reading
    scratch: Path | None = None

    def survey(
        self,
        *,
        target: str | None,
        features: Sequence[str] | None = None,
        ignore: Sequence[str] = (),
        categorical: Sequence[str] = (),
        weight: str | None = None,
        also: Sequence[str] = (),
        dates: bool = False,
        local: Sequence[str] | bool = False,
        time: str = NONE,
        group: str = NONE,
        map: Map = builtins.map,
    ) -> Dataset:
        """Type the columns from all rows. They come out as features, then any target and weight.

        `also` names columns that are features whatever else is said. With `dates`, so is every
        readable date column, unless `features` is given. The `local` date columns (True for all)
        are read as wall-clock time. `time` and `group` are each a column, "auto" or "none".
        """
        roles = Roles(
            target, features, ignore, categorical, weight, also, dates, local, time, group
        )
        source = self.open(Expected(_folded(roles.names()), _folded(self.reading.missing_values)))
        return discover(source, roles, self.reading, self._storage(source), map)

    def conform(
        self,
        features: Sequence[Column],
        target: Column | None = None,
        weight: Column | None = None,
        map: Map = builtins.map,
        aligned: bool = False,
        time: Column | None = None,
        group: Column | None = None,
        conventions: Conventions | None = None,
        keep: Sequence[str] = (),
        answered: bool = True,
    ) -> Dataset:
        """Read the table as a model's stored columns and `conventions` say.

        With no target the rows are to be `answered`, so none is dropped, not even totals. With
        `aligned`, a line that is no row keeps its place too. `keep` is for `Dataset.kept`.
        """
        conventions = conventions or Conventions()
        columns = [*features, target] if target else features
        missing = {text for column in columns for text in column.missing_values}
        expected = Expected(
            names=_folded([column.name for column in columns]),
            missing_values=_folded([*missing, *self.reading.missing_values]),
            stored=True,
            categories=[column for column in features if column.levels],
            conventions=conventions,
            predicting=answered and target is None,
            aligned=aligned,
        )
        source = self.open(expected)
        stored = Stored(features, target, weight, time, group, conventions)
        return conform(source, stored, self.reading, keep, self._storage(source), map)

    def _storage(self, source: Source) -> Storage:
        if len(source.parts) == 1 or source.in_memory:
            return True
        return self.scratch or False


def _folded(texts: Sequence[str]) -> frozenset[str]:
    return frozenset(map(fold, texts))
