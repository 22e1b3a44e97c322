"""A table before its columns have types: `survey` finds them, `conform` imposes them."""

import builtins
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any, cast

from fitline.errors import FitlineError, Note

from .columns import Column
from .convert import BadCell
from .dataset import Converted, Dataset, Field, assemble, locate, read_part
from .inference import Evidence
from .reading import Reading, Report
from .source import Expected, Source, fold, no_rows, positional_names
from .spelling import quote
from .survey import Survey, totals_notes

Map = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
_LISTED = 30  # column names in one message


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
        dataset = self._finish(source, choice.fields, results, map)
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
        """Read the table as a model's stored columns say. With `aligned`, even an empty line among
        the data is a row of gaps, for a reply that cannot say what was skipped."""
        columns = [*features, *([target] if target else [])]
        levels = frozenset(fold(level) for column in features for level in column.levels)
        folded = frozenset(fold(column.name) for column in columns)
        source = self.open(Expected(folded, levels, True, target is None, aligned))
        if source.naming == "named":
            find = _Finder(source)
            names = [find(column.name, "missing_column") for column in features]
            if target:
                names.append("y" if source.y_apart else find(target.name, "missing_column"))
            if weight and find.matches(weight.name):
                columns.append(weight)
                names.append(find(weight.name, "missing_column"))
        else:
            names = _by_position(source, features, target)
        _check_distinct(names)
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
        find = _Finder(source)
        if target is None:
            numeric = []
        elif source.y_apart and not find.matches(target):
            numeric = [("y", target.strip())]
        else:
            numeric = [(find(target), find(target))]
        numeric += [(find(weight), find(weight))] if weight else []
        roles = [name for name, _ in numeric]
        ignored, categories = {find(n) for n in ignore}, frozenset(find(n) for n in categorical)
        if features is None:
            candidates = [
                name for name in source.names if name not in ignored and name not in roles
            ]
        else:
            candidates = [
                name for name in dict.fromkeys(find(n) for n in features) if name not in ignored
            ]
        _check_distinct([*roles, *{*candidates, *categories}])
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


class _Finder:
    """Finds a column by its exact name, or else whatever its case and spaces."""

    def __init__(self, source: Source) -> None:
        self.names, self.folded = source.names, defaultdict(list)
        self.guessed = source.report.get("header_line") is not None
        for name in self.names:
            self.folded[fold(name)].append(name)

    def matches(self, name: str) -> list[str]:
        similar = self.folded.get(fold(name), [])
        return [name.strip()] if name.strip() in similar else similar

    def __call__(self, name: str, code: str = "unknown_column") -> str:
        if len(matches := self.matches(name)) == 1:
            return matches[0]
        near = matches or get_close_matches(name[:100], [each[:100] for each in self.names], 1)
        hint = f" Did you mean {' or '.join(map(quote, near[:3]))}?" if near else ""
        detail = (
            f"The table has no column {quote(name)}.{hint} Its columns are {_listed(self.names)}."
        )
        if self.guessed and not near:
            detail += " If its first row is data, set header=false."
        raise FitlineError(code, detail, column=name)


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(map(quote, names[:_LISTED])) + more


def _by_position(source: Source, features: Sequence[Column], target: Column | None) -> list[str]:
    names, needed = source.names, [column.name for column in features]
    if source.y_apart:
        names = names[:-1]
    elif target:
        needed.append(target.name)
    elif source.naming == "headerless" and _as_in_training(features, len(names)):
        message = "The file has no header and one column too many; the last is taken as the target."
        source.notes.append(Note(code="column_ignored", message=message, column=names[-1]))
        names = names[:-1]
    if len(names) != len(needed) and needed:
        detail = (
            f"Each row needs {len(needed)} values ({_listed(needed)}) but has {len(names)}. "
            "Give them in that order, as a list of rows, or name the columns."
        )
        if len(names) < len(needed):
            raise FitlineError("missing_column", detail, column=needed[len(names)])
        raise FitlineError("invalid_table", detail)
    return names[: len(needed)] + (["y"] if target and source.y_apart else [])


def _as_in_training(features: Sequence[Column], width: int) -> bool:
    """Only a model trained with no header tells which column is the extra one; and under a
    decimal comma, 1,5 is no pair."""
    positional = [column.name for column in features] == positional_names(width - 1)
    return positional and [column.decimal for column in features] != [","]


def _check_distinct(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        name = next(name for name in names if names.count(name) > 1)
        detail = f"Column {quote(name)} can be only one of target, weight and feature or category."
        raise FitlineError("invalid_table", detail, column=name)
