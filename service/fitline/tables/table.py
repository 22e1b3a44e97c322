"""A table before its columns have types: `survey` finds them, `conform` imposes them."""

import builtins
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from ..errors import FitlineError, Note
from .columns import Column
from .convert import BadCell
from .dataset import Converted, Dataset, Field, assemble, locate, read_part
from .inference import Evidence
from .naming import Finder, by_position, check_distinct
from .reading import Reading, Report
from .source import Expected, Source, fold, no_rows
from .survey import Survey, totals_notes

Map = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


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
        map: Map = builtins.map,
    ) -> Dataset:
        """Type the columns from all rows. They come out as features, then any target and weight."""
        named = [target, weight, *(features or ()), *ignore, *categorical]
        source = self.open(Expected(frozenset(fold(name) for name in named if name)))
        survey = self._plan(source, target, features, ignore, categorical, weight)
        seen, results = _scan(survey, source, map)
        late_comma = any("," in evidence.marks for evidence in seen.values())
        if late_comma and source.assumed == "." and not (source.marks or self.reading.decimal):
            survey = replace(survey, as_text=True, assumed="?")  # 1.234 may be thousands after all
            seen, results = _scan(survey, source, map)
        choice = survey.choose(seen)
        try:
            dataset = self._finish(source, choice.fields, results, map)
        except FitlineError as error:
            if error.code != "not_a_number":
                raise
            detail = f"{error.detail} A feature can also be categorical or ignored."
            raise FitlineError(error.code, detail, **error.facts) from None
        gaps = {name: evidence.rows["gap"] for name, evidence in seen.items()}
        _describe(dataset, source, choice.fields, choice.types, gaps)
        dataset.notes.extend(choice.notes + totals_notes(dataset))
        return dataset

    def conform(
        self,
        features: Sequence[Column],
        target: Column | None = None,
        weight: Column | None = None,
        map: Map = builtins.map,
        aligned: bool = False,
    ) -> Dataset:
        """Read the table as a model's stored columns say. With `aligned`, any other line among
        the data is a row of gaps, for a reply that cannot say what was skipped."""
        columns = [*features, *([target] if target else [])]
        levels = frozenset(fold(level) for column in features for level in column.levels)
        folded = frozenset(fold(column.name) for column in columns)
        source = self.open(Expected(folded, levels, True, target is None, aligned))
        if source.naming == "named":
            find = Finder(source)
            names = [find(column.name, "missing_column") for column in features]
            if target:
                names.append("y" if source.y_apart else find(target.name, "missing_column"))
            if weight and find.matches(weight.name):
                columns.append(weight)
                names.append(find(weight.name, "missing_column"))
        else:
            names = by_position(source, features, target)
        check_distinct(names)
        marks = None if self.reading.decimal else source.marks
        fields = tuple(
            Field(self._override(c, source), n, marks) for c, n in zip(columns, names, strict=True)
        )
        dataset = self._finish(source, fields, [None] * len(source.parts), map)
        _describe(dataset, source, fields, {}, {})
        # The options describe this one file; the model's columns stay as they were.
        stored = zip(columns, dataset.columns, strict=True)
        return replace(dataset, columns=tuple(replace(c, levels=new.levels) for c, new in stored))

    def _plan(
        self,
        source: Source,
        target: str | None,
        features: Sequence[str] | None,
        ignore: Sequence[str],
        categorical: Sequence[str],
        weight: str | None,
    ) -> Survey:
        find = Finder(source)
        if target is None:
            numeric = []
        elif source.y_apart and not find.matches(target):
            numeric = [("y", target.strip())]
        else:
            numeric = [(find(target), find(target))]
        numeric += [(find(weight), find(weight))] if weight else []
        roles = [name for name, _ in numeric]
        ignored, categories = {find(n) for n in ignore}, frozenset(find(n) for n in categorical)
        others = (name for name in source.names if name not in roles)
        offered = others if features is None else map(find, features)
        candidates = [name for name in dict.fromkeys(offered) if name not in ignored]
        check_distinct([*roles, *{*candidates, *categories}])
        return Survey(
            candidates,
            features is not None,
            categories,
            dict(numeric),
            self.reading,
            source.marks,
            source.assumed,
            self._keep(source),
        )

    def _keep(self, source: Source) -> Path | bool:
        return len(source.parts) == 1 or self.scratch or False

    def _override(self, column: Column, source: Source) -> Column:
        """The column under this file's options, and under the one decimal mark that it proves:
        that settles only values that would be refused alone, so no row reads two ways."""
        reading, decimal = self.reading, column.decimal
        if len(source.marks) == 1 and not column.grouped:
            (decimal,) = source.marks
        elif decimal == "." and not source.marks and source.report.get("delimiter") == ";":
            decimal = "." if column.grouped else ""  # semicolons mostly go with 1.234 for 1234
        return replace(
            column,
            decimal=reading.decimal or decimal,
            grouped=column.grouped or source.marks == {column.decimal},
            day_first=column.day_first if reading.day_first is None else reading.day_first,
            missing_values=(*column.missing_values, *reading.missing_values),
        )

    def _finish(
        self, source: Source, fields: tuple[Field, ...], early: list[Converted | None], map: Map
    ) -> Dataset:
        """Convert whichever parts are not already converted to these fields."""
        early = [result if result and result.fields == fields else None for result in early]
        stale = [part for part, result in zip(source.parts, early, strict=True) if not result]
        fresh = iter(map(partial(read_part, fields, self._keep(source)), stale) if stale else ())
        results, rows = [], 0
        for part, done in zip(source.parts, early, strict=True):
            if isinstance(result := done or next(fresh), BadCell):
                raise locate(result, part, rows)
            results.append(result)
            rows += result.rows
        next(fresh, None)  # let a map that reports progress run to its end
        if not rows:
            raise no_rows()
        report = cast(Report, {**source.report, "columns": [], "dropped": list(source.dropped)})
        notes = list(source.notes)
        if skipped := sum(result.skipped for result in results):
            report["dropped"].append(f"{skipped} blank, comment or header rows among the data")
            message = f"Skipped {report['dropped'][-1]}; they do not count as rows."
            notes.append(Note(code="rows_skipped", message=message))
        return assemble(source.parts, results, report, notes)


def _scan(
    survey: Survey, source: Source, map: Map
) -> tuple[dict[str, Evidence], list[Converted | None]]:
    seen, results = dict[str, Evidence](), []
    for evidence, result in map(survey.scan, source.parts):
        results.append(result)
        for name, more in evidence.items():
            if seen.setdefault(name, more) is not more:
                seen[name].add(more)
    return seen, results


def _describe(
    dataset: Dataset,
    source: Source,
    fields: Sequence[Field],
    types: Mapping[str, Any],
    gaps: Mapping[str, int],
) -> None:
    used = {field.name: field.column for field in fields}
    for name in source.names:
        column = used.get(name)
        dataset.report["columns"].append(
            {
                "name": column.name if column else name,
                "type": column.kind if column else types.get(name, "unread"),
                "gaps": dataset.gaps[column.name] if column else gaps.get(name),
                "used": column is not None,
            }
        )
