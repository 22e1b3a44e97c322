"""A later table's dataset: read as a model's stored columns say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...errors import FitlineError, Note
from ..formats.source import Source
from ..reading import Conventions, Reading
from ..values.columns import Column
from ..values.decimal_mark import later_rule
from ..values.notation import quote
from .dataset import Dataset
from .fields import Field, Fields, Storage
from .joining import Map, assemble, describe
from .naming import by_position, check_distinct, finder_of, has_training_positions

EVERY_COLUMN = "*"


@dataclass(frozen=True)
class Stored:
    """What a model knows of its training table."""

    features: Sequence[Column]
    target: Column | None
    weight: Column | None
    time: Column | None
    group: Column | None
    conventions: Conventions


def conform(
    source: Source,
    stored: Stored,
    reading: Reading,
    keep: Sequence[str],
    storage: Storage,
    map: Map,
) -> Dataset:
    names = _names_in_file(source, stored)

    def field(column: Column | None) -> Field | None:
        if column is None or column.name not in names:
            return None
        column = _under_options(column, reading)
        rule = later_rule(column, source.marks, stored.conventions.decimal, reading.decimal)
        return Field(column, names[column.name], rule)

    wanted = (*stored.features, stored.target, stored.weight)
    columns = [column for column in wanted if column and column.name in names]
    check_distinct([names[column.name] for column in columns])
    fields = Fields(
        tuple(filter(None, (field(column) for column in columns))),
        field(stored.time),
        field(stored.group),
    )
    kept_names, notes = _kept_names(source, keep)
    dataset = assemble(source, fields, storage, map)
    describe(dataset, source, fields, {}, {})
    dataset.notes.extend(notes)
    if stored.target and stored.weight and stored.weight.name not in names:
        dataset.notes.append(_unweighted_note(stored.weight))
    # The options describe this one file; the model's columns stay as they were.
    return replace(
        dataset,
        columns=tuple(_with_levels(*pair) for pair in zip(columns, dataset.columns, strict=True)),
        time=stored.time if fields.time else None,
        group=stored.group if fields.group else None,
        conventions=stored.conventions,
        kept_names=kept_names,
    )


def _names_in_file(source: Source, stored: Stored) -> dict[str, str]:
    """The file's name for each stored column that it has. Features and a target it must have."""
    needed = [*stored.features, stored.target] if stored.target else list(stored.features)
    if source.naming != "named" and not has_training_positions(
        source, stored.conventions, len(needed)
    ):
        found = by_position(source, stored.features, stored.target)
        return {column.name: name for column, name in zip(needed, found, strict=True)}
    find = finder_of(source)
    names = {column.name: find(column.name, "missing_column") for column in stored.features}
    if stored.target:
        target = stored.target.name
        names[target] = "y" if source.y_apart else find(target, "missing_column")
    for column in (stored.weight, stored.time, stored.group):
        if column and len(matches := find.matches(column.name)) == 1:
            names[column.name] = matches[0]
    return names


def _under_options(column: Column, reading: Reading) -> Column:
    changes: dict[str, object] = {}
    if reading.decimal:
        changes["decimal"] = reading.decimal
    if reading.day_first is not None:
        changes["day_first"] = reading.day_first
    if reading.missing_values:
        changes["missing_values"] = (*column.missing_values, *reading.missing_values)
    if "strays" in reading.model_fields_set:
        changes["strays"] = reading.strays
    return column.with_options(**changes) if changes else column


def _with_levels(stored: Column, read: Column) -> Column:
    if len(read.levels) == len(stored.levels):
        return stored
    return replace(stored, levels=read.levels)


def _kept_names(source: Source, keep: Sequence[str]) -> tuple[list[str], list[Note]]:
    if not keep:
        return [], []
    find, names, notes = finder_of(source), [], []
    for typed in keep:
        every = typed.strip() == EVERY_COLUMN
        for name in source.names if every else [find(typed)]:
            if name not in source.unreadable:
                names.append(name)
                continue
            message = f"Column {quote(name)} cannot be kept: {source.unreadable[name]}"
            if not every:
                raise FitlineError("invalid_table", message, column=name)
            notes.append(Note(code="column_ignored", message=message, column=name))
    return list(dict.fromkeys(names)), notes


def _unweighted_note(weight: Column) -> Note:
    message = (
        f"The model was trained with the weights in {quote(weight.name)}. This table has no such "
        "column, so its rows count equally."
    )
    return Note(code="unweighted", message=message, column=weight.name)
