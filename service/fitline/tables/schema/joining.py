"""From a source's parts to a dataset: converting each, and joining what they found."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any, cast

import numpy as np

from ...errors import FitlineError, Note
from ..formats.footer import is_total
from ..formats.source import Part, Source, no_rows
from ..reading import Report
from ..values.columns import Column
from ..values.convert import BadCell, StrayCells
from ..values.levels import variants
from ..values.notation import quote
from .dataset import Dataset, Piece
from .fields import Converted, Fields, Storage, read_part

Map = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
_ROWS_TO_SUM = 6  # among fewer, one row may be the sum of the others by chance
_ROUNDING = 1e-4  # a total is often shown to fewer digits than it was summed in


def assemble(
    source: Source,
    fields: Fields,
    storage: Storage,
    map: Map,
    early: Sequence[Converted | None] = (),
) -> Dataset:
    """`early` has the parts that a survey converted already, perhaps to other fields."""
    for field in fields:
        if field.name in source.unreadable:
            detail = f"Column {quote(field.name)} cannot be read: {source.unreadable[field.name]}"
            raise FitlineError("invalid_table", detail, column=field.name)
    results = _convert_all(source.parts, fields, storage, map, early)
    *starts, rows = accumulate((result.rows for result in results), initial=0)
    if not rows:
        raise no_rows()
    report = cast(Report, {**source.report, "columns": [], "dropped": list(source.dropped)})
    notes = list(source.notes)
    if skipped := sum(result.skipped for result in results):
        report["dropped"].append(f"{skipped} blank, comment or header rows among the data")
        message = f"Skipped {report['dropped'][-1]}; they do not count as rows."
        notes.append(Note(code="rows_skipped", message=message))
    columns, respell = _with_levels(fields, results, notes)
    pieces, parts = [], []
    for part, result, start in zip(source.parts, results, starts, strict=True):
        if result.rows:
            content = result.batch or (fields, part)
            pieces.append(Piece(start, result.rows, content, respell, result.blank, result.totals))
            parts.append(part)
    gaps = {
        column.name: sum(result.gaps[place] for result in results)
        for place, column in enumerate(columns)
    }
    time = fields.time.column if fields.time else None
    group = fields.group.column if fields.group else None
    for column in columns:
        found = {
            start: result.strays[column.name]
            for start, result in zip(starts, results, strict=True)
            if column.name in result.strays
        }
        if found:
            notes.append(_stray_note(column, found))
    return Dataset(tuple(columns), rows, gaps, pieces, notes, report, parts, time, group)


def _convert_all(
    parts: Sequence[Part],
    fields: Fields,
    storage: Storage,
    map: Map,
    early: Sequence[Converted | None],
) -> list[Converted]:
    done = {index: each for index, each in enumerate(early) if each and each.fields == fields}
    others = [part for index, part in enumerate(parts) if index not in done]
    fresh = iter(map(partial(read_part, fields, storage), others) if others else ())
    results, rows = [], 0
    for index, part in enumerate(parts):
        result = done.get(index) or next(fresh)
        if isinstance(result, BadCell):
            raise _located(result, part, rows)
        results.append(result)
        rows += result.rows
    next(fresh, None)  # let a map that reports progress run to its end
    return results


def _located(bad: BadCell, part: Part, start: int) -> FitlineError:
    row, line = start + bad.row, part.line(bad.row)
    place = f"row {row}" if line is None else f"line {line}"
    if file := getattr(getattr(part, "file", None), "name", ""):
        place += f" of {file}"
    detail = f"{bad.value} in column {quote(bad.column)}, {place}, {bad.why}"
    return FitlineError(bad.code, detail, column=bad.column, row=row, line=line)


def _with_levels(
    fields: Fields, results: Sequence[Converted], notes: list[Note]
) -> tuple[list[Column], list[dict[str, str]]]:
    """The columns, each category with the levels of all the parts; and for each category, the
    level that each of its other spellings means."""
    columns, respell = [], list[dict[str, str]]()
    for field in fields.columns:
        column = field.column
        if column.kind == "category":
            counts = Counter[str]()
            for result in results:
                counts.update(result.spellings[len(respell)])
            known = column.lookup.codes
            groups = variants(Counter({text: n for text, n in counts.items() if text not in known}))
            merged = [group for group in groups if len(group) > 1]
            respell.append({other: level for level, *others in merged for other in others})
            if merged:
                notes.append(_merged_note(column, merged[0]))
            if groups:
                column = replace(column, levels=column.levels + tuple(group[0] for group in groups))
        columns.append(column)
    return columns, respell


def _merged_note(column: Column, spellings: list[str]) -> Note:
    message = (
        f"In {quote(column.name)}, spellings that differ only in case, spaces, letter width or a "
        f"full stop are one level, such as {quote(spellings[0])} and {quote(spellings[1])}."
    )
    return Note(code="levels_merged", message=message, column=column.name)


def _stray_note(column: Column, found: Mapping[int, StrayCells]) -> Note:
    """`found` is by each part's first row."""
    count = sum(each.cells for each in found.values())
    start, first = next(iter(found.items()))
    cells = "1 cell is" if count == 1 else f"{count} cells are"
    fate = "a gap"
    if column.strays == "number" and column.kind == "number":
        fate = "the number in it, or else as a gap"
    message = (
        f"In {quote(column.name)}, {cells} not a {column.kind}, first {first.example} in row "
        f"{start + first.first_row}. Each is read as {fate}."
    )
    return Note(code="strays", message=message, column=column.name)


def totals_notes(dataset: Dataset) -> list[Note]:
    """Subtotals among the data, or a last row that sums the others with no label."""
    if any(note["code"] == "totals_row" for note in dataset.notes):
        return []
    for column in dataset.columns:
        if label := next(filter(is_total, column.levels), None):
            message = f"{quote(label)} is read as a level. If it marks totals, remove those rows."
            return [Note(code="totals_row", message=message, column=column.name)]
    if len(dataset.pieces) > 1 or dataset.rows < _ROWS_TO_SUM or not dataset.columns:
        return []
    numbers = dataset.pieces[0].load().numbers
    with np.errstate(all="ignore"):
        last, sums = numbers[:, -1], np.nansum(numbers[:, :-1], axis=1)
        matches = abs(last - sums) < _ROUNDING * abs(sums)
    if 2 * matches.sum() < len(matches) or matches.sum() < min(2, len(matches)):
        return []
    message = "The last row is the sum of the others. If it is a totals row, remove it."
    return [Note(code="totals_row", message=message, rows=[dataset.rows - 1])]


def describe(
    dataset: Dataset,
    source: Source,
    fields: Fields,
    types: Mapping[str, Any],
    gaps: Mapping[str, int],
) -> None:
    """List every column in the report. `types` and `gaps` tell of those that are not used."""
    used = {field.name: field.column for field in fields.columns}
    listed = dataset.report["columns"]
    for name in source.names:
        if column := used.get(name):
            count = dataset.gaps[column.name]
            listed.append({"name": column.name, "type": column.kind, "gaps": count, "used": True})
        else:
            type_ = types.get(name, "unread")
            listed.append({"name": name, "type": type_, "gaps": gaps.get(name), "used": False})
