"""Tables for replies."""

import io
from collections.abc import Mapping
from typing import Any

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"  # a spreadsheet runs these, unless an apostrophe comes first


def write_csv(columns: Mapping[str, Any], header: bool = True) -> bytes:
    import polars as pl

    def inert(text: pl.Series) -> pl.Series:
        return text.str.replace(_FORMULA, "'${1}")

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
    frame.write_ipc_stream(output, compat_level=pl.CompatLevel.oldest())
    return output.getvalue()
