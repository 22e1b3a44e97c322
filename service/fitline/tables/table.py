"""A table before its columns have types: `survey` finds them, `conform` imposes them."""

import builtins
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from ..errors import FitlineError, Note
from .formats.source import Expected, Source, no_rows
from .reading import Reading, Report
from .schema.dataset import Converted, Dataset, Field, Fields, assemble, locate, read_part
from .schema.evidence import Evidence, names_entity
from .schema.naming import Finder, by_position, check_distinct
from .schema.survey import Survey, totals_notes
from .schema.time_and_group import AUTO, NONE
from .values.columns import Column
from .values.convert import BadCell
from .values.spelling import fold, quote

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
        named = [target, weight, *(features or ()), *ignore, *categorical, *also]
        named += [name for name in (time, group) if name not in (AUTO, NONE)]
        source = self.open(Expected(frozenset(fold(name) for name in named if name)))
        find = _finder(source)
        numeric = _numeric_roles(source, find, target, weight)
        ignored = {find(name) for name in ignore}
        categories = frozenset(find(name) for name in categorical)
        in_terms = [find(name) for name in also]
        if features is None:
            offered = [name for name in source.names if name not in numeric]
        else:
            offered = [find(name) for name in features]
        kept = [name for name in offered if name not in ignored or name in in_terms]
        candidates = list(dict.fromkeys(kept + in_terms))
        check_distinct([*numeric, *{*candidates, *categories}])
        if isinstance(local, bool):
            local = source.names if local else []
        time_column, group_column = _choice(find, time), _choice(find, group)
        taken = {*numeric, *candidates}
        survey = Survey(
            candidates=candidates,
            asked=frozenset(in_terms if features is None else candidates),
            categorical=categories,
            numeric=numeric,
            spare=_spare(source, taken, time_column, group_column),
            dates=frozenset(candidates if dates else ()),
            local=frozenset(find(name) for name in local),
            time=time_column,
            group=group_column,
            reading=self.reading,
            marks=source.marks,
            assumed=source.assumed,
            keep=self._keep(source),
        )
        return self._survey(source, survey, map)

    def _survey(self, source: Source, survey: Survey, map: Map) -> Dataset:
        seen, results = _scan(survey, source, map)
        late_comma = any("," in evidence.marks for evidence in seen.values())
        if late_comma and source.assumed == "." and not (source.marks or self.reading.decimal):
            survey = replace(survey, as_text=True, assumed="?")  # 1.234 may be thousands after all
            seen, results = _scan(survey, source, map)
        unreadable: dict[str, Note] = {}
        while True:
            choice = survey.choose(seen)
            try:
                dataset = self._finish(source, choice.fields, results, map)
                break
            except FitlineError as error:
                name = error.facts.get("column", "")
                unasked = name in survey.dates and name not in survey.asked
                if unasked and choice.types[name] == "date":
                    survey = replace(survey, dates=survey.dates - {name})
                    message = f"Column {quote(name)} is left out: {error.detail}"
                    unreadable[name] = Note(code="column_ignored", message=message, column=name)
                elif error.code == "not_a_number":
                    detail = f"{error.detail} A feature can also be categorical or ignored."
                    raise FitlineError(error.code, detail, **error.facts) from None
                else:
                    raise
        gaps = {name: evidence.rows["gap"] for name, evidence in seen.items()}
        _describe(dataset, source, choice.fields.columns, choice.types, gaps)
        notes = [note for note in choice.notes if note.get("column") not in unreadable]
        dataset.notes.extend([*notes, *unreadable.values(), *totals_notes(dataset)])
        return replace(dataset, time_candidates=choice.time_candidates)

    def conform(
        self,
        features: Sequence[Column],
        target: Column | None = None,
        weight: Column | None = None,
        map: Map = builtins.map,
        aligned: bool = False,
        time: Column | None = None,
        group: Column | None = None,
    ) -> Dataset:
        """Read the table as a model's stored columns say. With `aligned`, any other line among
        the data is a row of gaps, for a reply that cannot say what was skipped."""
        columns = [*features, *([target] if target else [])]
        levels = frozenset(fold(level) for column in features for level in column.levels)
        folded = frozenset(fold(column.name) for column in columns)
        source = self.open(Expected(folded, levels, True, target is None, aligned))
        if source.naming == "named":
            find = _finder(source)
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
        extras = [self._if_present(column, source, fields) for column in (time, group)]
        dataset = self._finish(source, Fields(fields, *extras), [None] * len(source.parts), map)
        dataset = replace(dataset, time=dataset.time and time, group=dataset.group and group)
        _describe(dataset, source, fields, {}, {})
        # The options describe this one file; the model's columns stay as they were.
        stored = zip(columns, dataset.columns, strict=True)
        return replace(dataset, columns=tuple(replace(c, levels=new.levels) for c, new in stored))

    def _keep(self, source: Source) -> Path | bool:
        return len(source.parts) == 1 or source.in_memory or self.scratch or False

    def _if_present(
        self, column: Column | None, source: Source, read: Sequence[Field]
    ) -> Field | None:
        """The field of a time or a group, which a file need not have."""
        if column is None:
            return None
        names = [field.name for field in read if field.column.name == column.name]
        if not names and source.naming == "named":
            names = _finder(source).matches(column.name)
        if len(names) != 1:
            return None
        marks = None if self.reading.decimal else source.marks
        return Field(self._override(column, source), names[0], marks)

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
        self, source: Source, fields: Fields, early: list[Converted | None], map: Map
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


def _finder(source: Source) -> Finder:
    return Finder(source.names, guessed=source.report.get("header_line") is not None)


def _numeric_roles(
    source: Source, find: Finder, target: str | None, weight: str | None
) -> dict[str, str]:
    """The target and the weight: the file's name for each, and the model's."""
    roles = []
    if target is not None:
        if source.y_apart and not find.matches(target):
            roles.append(("y", target.strip()))
        else:
            roles.append((find(target), find(target)))
    if weight:
        roles.append((find(weight), find(weight)))
    check_distinct([name for name, _ in roles])
    return dict(roles)


def _choice(find: Finder, option: str) -> str | bool:
    """The column that `time` or `group` names, or else whether to look for one."""
    if option in (AUTO, NONE):
        return option == AUTO
    return find(option)


def _spare(source: Source, taken: set[str], time: str | bool, group: str | bool) -> list[str]:
    """The columns that must be read only because they are, or may be, the time or the group."""
    return [
        name
        for name in source.names
        if name not in taken
        and (
            name in (time, group)
            or (group is True and names_entity(name))
            or (time is True and source.may_hold_dates(name))
        )
    ]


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
