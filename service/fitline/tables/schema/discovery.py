"""A training table's dataset: from the names in a request, through a survey of all its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...errors import FitlineError
from ..formats.source import Source
from ..reading import Conventions, Reading
from .dataset import Dataset
from .evidence import Evidence
from .fields import Converted, Storage
from .identifiers import names_entity
from .interpretation import ignored_note
from .joining import Map, assemble, describe, totals_notes
from .naming import Finder, check_distinct, finder_of
from .survey import Choice, Survey
from .time_and_group import AUTO, NONE


@dataclass(frozen=True)
class Roles:
    """The columns that a request names, as they were typed. See `Table.survey`."""

    target: str | None
    features: Sequence[str] | None
    ignore: Sequence[str]
    categorical: Sequence[str]
    weight: str | None
    also: Sequence[str]
    dates: bool
    local: Sequence[str] | bool
    time: str
    group: str

    def names(self) -> list[str]:
        single = [self.target, self.weight]
        single += [name for name in (self.time, self.group) if name not in (AUTO, NONE)]
        lists = [*(self.features or ()), *self.ignore, *self.categorical, *self.also]
        return [name for name in (*single, *lists) if name]


def discover(source: Source, roles: Roles, reading: Reading, storage: Storage, map: Map) -> Dataset:
    survey = _plan(source, roles, reading, storage)
    seen, early, choice = _scan(survey, source, map)
    if survey.doubts_floats(seen):
        survey = replace(survey, as_text=True)
        seen, early, choice = _scan(survey, source, map)
    notes = {}
    while True:
        choice = choice or survey.choose(seen)
        try:
            dataset = assemble(source, choice.fields, storage, map, early)
            break
        except FitlineError as error:
            name = error.facts.get("column", "")
            if name not in survey.dates - survey.asked or choice.types[name] != "date":
                raise _with_advice(error, survey, seen) from None
            survey, choice = replace(survey, dates=survey.dates - {name}), None
            notes[name] = ignored_note(name, error.detail)
    gaps = {name: evidence.rows["gap"] for name, evidence in seen.items()}
    describe(dataset, source, choice.fields, choice.types, gaps)
    dataset.notes.extend(note for note in choice.notes if note.get("column") not in notes)
    dataset.notes.extend([*notes.values(), *totals_notes(dataset)])
    conventions = _conventions(source, reading)
    return replace(dataset, time_candidates=choice.time_candidates, conventions=conventions)


def _plan(source: Source, roles: Roles, reading: Reading, storage: Storage) -> Survey:
    find = finder_of(source)
    numeric = _target_and_weight(source, find, roles)
    ignored = {find(name) for name in roles.ignore}
    categorical = frozenset(find(name) for name in roles.categorical)
    in_terms = [find(name) for name in roles.also]
    if roles.features is None:
        offered = [name for name in source.names if name not in numeric]
    else:
        offered = [find(name) for name in roles.features]
    kept = [name for name in offered if name not in ignored or name in in_terms]
    candidates = list(dict.fromkeys(kept + in_terms))
    check_distinct([*numeric, *{*candidates, *categorical}])
    if isinstance(roles.local, bool):
        local = source.names if roles.local else []
    else:
        local = [find(name) for name in roles.local]
    time, group = _column_or_search(find, roles.time), _column_or_search(find, roles.group)
    return Survey(
        candidates=candidates,
        asked=frozenset(in_terms if roles.features is None else candidates),
        categorical=categorical,
        numeric=numeric,
        spare=_spare(source, {*numeric, *candidates}, time, group),
        dates=frozenset(candidates if roles.dates else ()),
        local=frozenset(local),
        time=time,
        group=group,
        left_out=source.unreadable,
        reading=reading,
        marks=source.marks,
        storage=storage,
    )


def _target_and_weight(source: Source, find: Finder, roles: Roles) -> dict[str, str]:
    """The file's name for each, and the model's."""
    pairs = []
    if roles.target is not None:
        if source.y_apart and not find.matches(roles.target):
            pairs.append(("y", roles.target.strip()))
        else:
            pairs.append((find(roles.target), find(roles.target)))
    if roles.weight:
        pairs.append((find(roles.weight), find(roles.weight)))
    check_distinct([name for name, _ in pairs])
    return dict(pairs)


def _column_or_search(find: Finder, option: str) -> str | bool:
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
) -> tuple[dict[str, Evidence], list[Converted | None], Choice | None]:
    """The evidence of all the parts, their conversions, and the choice of a table's only part."""
    scans = iter(map(survey.scan, source.parts))
    first = next(scans)
    seen, results = first.seen, [first.converted]
    for scanned in scans:
        results.append(scanned.converted)
        for name, more in scanned.seen.items():
            seen[name].add(more)
    return seen, results, first.choice if len(results) == 1 else None


def _with_advice(error: FitlineError, survey: Survey, seen: dict[str, Evidence]) -> FitlineError:
    """The error, with the ways out that only training has."""
    if error.code != "not_a_number":
        return error
    roles = {title: name for name, title in survey.numeric.items()}
    name = roles.get(error.facts.get("column", ""))
    if name is None:
        detail = f"{error.detail} A feature can also be categorical or ignored."
    elif seen[name].rows["number"]:
        return error
    else:
        cause = error.detail.partition(" Correct it")[0]
        detail = f"{cause} The column has none, and a target or a weight needs them. Name another."
    return FitlineError(error.code, detail, **error.facts)


def _conventions(source: Source, reading: Reading) -> Conventions:
    return Conventions(
        names=tuple(source.names),
        positional=source.naming != "named",
        header=reading.header,
        delimiter=reading.delimiter,
        charset=source.report.get("charset"),
        sheet=source.report.get("sheet"),
        section=reading.section,
        decimal=source.marks.verdict,
        skipped=tuple(source.skipped),
    )
