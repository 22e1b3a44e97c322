"""Tables for replies."""

import io
import json
from collections.abc import Collection, Mapping
from typing import Any

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"  # a spreadsheet runs these, unless an apostrophe comes first
_PLAIN_NUMBER = r"^ *[-+]?[.,]?[0-9][0-9.,]*([eE][-+]?[0-9]+)?%? *$"
_KEPT_SUFFIX = "_input"


def write_csv(columns: Mapping[str, Any], header: bool = True) -> bytes:
    import polars as pl

    def inert(text: pl.Series) -> pl.Series:
        """Empty text becomes a gap, which is written with no quotes."""
        escaped = text.str.replace(_FORMULA, "'${1}")
        return text.zip_with(text.str.contains(_PLAIN_NUMBER), escaped).replace("", None)

    frame = pl.DataFrame(dict(columns), nan_to_null=True, strict=False)
    frame = pl.DataFrame(
        [inert(series) if series.dtype == pl.String else series for series in frame]
    )
    output = io.BytesIO()
    if header:
        names = [[name] for name in inert(pl.Series(list(columns), dtype=pl.String))]
        pl.DataFrame(names, orient="col").write_csv(output, include_header=False)
    frame.write_csv(output, include_header=False)
    return output.getvalue()


def write_arrow(columns: Mapping[str, Any]) -> bytes:
    """An Arrow IPC stream."""
    import polars as pl

    output = io.BytesIO()
    frame = pl.DataFrame(dict(columns), nan_to_null=True, strict=False)
    frame = frame.cast({pl.Null: pl.String})  # as another piece of the same column may be
    frame.write_ipc_stream(output, compat_level=pl.CompatLevel.oldest())
    return output.getvalue()


def kept_first(
    kept: Mapping[str, Any], answers: Mapping[str, Any], as_text: bool
) -> dict[str, Any]:
    """One table of the `kept` columns of `Dataset.kept` and then the `answers`. With `as_text`
    a column that came with no type is text, so that every piece of a reply has the same types."""
    columns = {}
    for name, values in kept.items():
        columns[free_name(name, answers, kept)] = _as_series(values, as_text)
    return columns | dict(answers)


def free_name(name: str, answers: Collection[str], kept: Collection[str]) -> str:
    """A kept column's name in a table that also has the answers' columns."""
    if name in answers:
        while name in answers or name in kept:
            name += _KEPT_SUFFIX
    return name


def _as_series(values: Any, as_text: bool) -> Any:
    import polars as pl

    if isinstance(values, pl.Series):
        if values.dtype == pl.Duration:
            return values.dt.total_microseconds() / 1e6
        return values.cast(pl.String) if values.dtype in (pl.Categorical, pl.Enum) else values
    types = set(map(type, values)) - {type(None)}
    if as_text or not types or not (types <= {int, float} or types == {bool}):
        return pl.Series(list(map(_as_text, values)), dtype=pl.String)
    return pl.Series(values, strict=False)


def _as_text(value: Any) -> str | None:
    if value is None or value != value:
        return None
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    return str(value)


def kept_values(values: Any) -> list[Any]:
    """A column of `Dataset.kept` in the types that JSON has."""
    if not isinstance(values, list):
        import polars as pl

        values = _as_series(values, as_text=False)
        if values.dtype == pl.Float32:
            values = values.cast(pl.String).cast(pl.Float64)  # so that 0.3 stays 0.3
        values = values.to_list()
    plain = (str, int, float, list, dict, type(None))
    return [value if isinstance(value, plain) else _iso(value) for value in values]


def _iso(value: Any) -> str:
    """A date or a time in ISO 8601, and a decimal with all its digits."""
    return str(value.isoformat() if hasattr(value, "isoformat") else value)
