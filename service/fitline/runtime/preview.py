"""How a table would be read, before anything is learned from it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ..errors import FitlineError
from ..options import PreviewOptions
from ..replies import ColumnPreview, Preview
from ..tables import TRUTHS, Column, Dataset, Expected, Labels, Source, Table

FIRST_ROWS = 5


def preview(table: Table, asked: PreviewOptions) -> Preview:
    dataset = table.survey(
        target=None, ignore=asked.ignore, categorical=asked.categorical, time="auto", group="auto"
    )
    used = list(_columns(dataset))
    return Preview(
        rows=dataset.rows,
        table=dataset.report,
        first={column.name: column.first for column in used},
        columns=[*used, *_left_out(table, dataset)],
        time=dataset.time and dataset.time.name,
        group=dataset.group and dataset.group.name,
        notes=dataset.notes,
    )


def _columns(dataset: Dataset) -> Iterator[ColumnPreview]:
    start = dataset.pieces[0].load()
    lows, highs = [], []
    for piece in dataset.pieces:
        numbers = piece.load().numbers
        lows.append(np.fmin.reduce(numbers, axis=1))
        highs.append(np.fmax.reduce(numbers, axis=1))
    ranges = zip(np.fmin.reduce(lows), np.fmax.reduce(highs), strict=True)
    values, labels = iter(start.numbers), iter(start.labels)
    for column in dataset.columns:
        if column.kind == "category":
            yield _category(column, next(labels))
        else:
            first, (low, high) = next(values)[:FIRST_ROWS].tolist(), next(ranges)
            yield ColumnPreview(name=column.name, first=first, low=low, high=high, unit=column.unit)


def _category(column: Column, labels: Labels) -> ColumnPreview:
    names = [*labels.names, None]  # a gap's code is -1
    return ColumnPreview(
        name=column.name,
        first=[names[code] for code in labels.codes[:FIRST_ROWS]],
        levels=len(column.levels),
        boolean=all(level.lower() in TRUTHS for level in column.levels),
    )


def _left_out(table: Table, dataset: Dataset) -> list[ColumnPreview]:
    """The dates, names and identifiers, which training does not convert. They are read from the
    table's first part alone, so only a table of one part gives their ranges."""
    unused = [column for column in dataset.report["columns"] if not column["used"]]
    texts = [each["name"] for each in unused if each["type"] in ("text", "identifier")]
    dates = [each["name"] for each in unused if each["type"] == "date"]
    if not texts and not dates:
        return []

    def first_part(expected: Expected) -> Source:
        source = table.open(expected)
        return replace(source, parts=source.parts[:1])

    survey = partial(replace(table, open=first_part).survey, target=None, features=texts + dates)
    try:
        start = survey(categorical=texts)
    except FitlineError:  # a date that cannot be read matters only once training uses it
        start = survey(categorical=texts + dates)
    columns = list(_columns(start))
    if start.rows == dataset.rows:
        return columns
    return [ColumnPreview(name=column.name, first=column.first) for column in columns]
