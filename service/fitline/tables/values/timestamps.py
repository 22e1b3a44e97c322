"""Many timestamps at once. A log has a new one in every row, and Python would take seconds."""

import re
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from .columns import Column, Floats
from .dates import parse_date

_SAMPLE = 20  # cells on which a format must agree with `parse_date`
_DAYS = (-25567, 84006)  # 1900 to 2200; beyond these, polars may have taken 25 for the year 25
_TIMES = ["", " %H:%M", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S %p", "T%H:%M", "T%H:%M:%S%.f"]
_ZONE = r" ?(Z|UTC|[-+]\d\d:?\d\d)$"


def parse_timestamps(values: Any, column: Column) -> Floats:
    """Days since 1970 for the texts that follow the commonest format, and NaN for the others."""
    texts = pl.Series(values, dtype=pl.String, strict=False)
    sample = texts.gather_every(len(texts) // _SAMPLE + 1).drop_nulls().to_list()
    dates = {text: date for text in sample if (date := parse_date(text, column.local))}
    expected = np.array([date[not column.day_first] for date in dates.values()], np.float64)
    if dates:
        for format in _formats(next(iter(dates)), column.day_first):
            found = _parse(pl.Series(list(dates)), format, column.local)
            read = ~np.isnan(found)
            if 2 * read.sum() > len(read) and (found == expected)[read].all():
                return _parse(texts, format, column.local)
    return np.full(len(texts), np.nan)


def _formats(example: str, day_first: bool | None) -> list[str]:
    days = ["%Y-%m-%d", "%Y/%m/%d"]
    if day_first is not None:
        order = ["%d", "%m", "%Y"] if day_first else ["%m", "%d", "%Y"]
        days += [mark.join(order) for mark in "/.-" if mark in example]
    zone = "%#z" if ":" in example and re.search(_ZONE, example) else ""
    return [day + time + zone for day, time in product(days, _TIMES) if time or not zone]


def _parse(texts: pl.Series, format: str, local: bool) -> Floats:
    if format.endswith("z") and local:
        texts, format = texts.str.replace(_ZONE, ""), format.removesuffix("%#z")
    elif format.endswith("z"):
        texts = texts.str.replace(" ?UTC$", "Z")
    moments = texts.str.to_datetime(format, time_unit="us", strict=False, cache=False)
    days = moments.to_physical().cast(pl.Float64).to_numpy() / 86_400e6
    return np.where((days >= _DAYS[0]) & (days <= _DAYS[1]), days, np.nan)
