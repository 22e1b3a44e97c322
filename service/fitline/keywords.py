"""The routes' options as keyword arguments, for type checkers and editors.

`make keywords` writes this file from options.py, which describes each option.
"""

from collections.abc import Iterable
from typing import Literal, TypedDict

Several = str | float | Iterable[str | float]


class Remembered(TypedDict, total=False):
    strays: Literal["error", "gap", "number"] | None
    section: int | Literal["all"] | None


class Reading(Remembered, total=False):
    delimiter: str | None
    decimal: Literal[".", ","] | None
    header: bool | None
    day_first: bool | None
    missing_values: Several | None
    sheet: str | int | None
    charset: str | None


class Named(TypedDict, total=False):
    model: str | None


class Pinned(Named, total=False):
    version: int | None


class Fitting(Remembered, total=False):
    like: int | Literal["live"] | None
    target: str | None
    features: Several | None
    ignore: Several | None
    categorical: Several | None
    weight: str | None
    method: Literal["normal_equation", "gradient_descent", "ridge", "lasso", "auto"] | None
    terms: Several | None
    transform: Literal["none", "log", "log1p", "sqrt", "auto"] | None
    degree: int | Literal["auto"] | None
    max_degree: int | None
    interactions: bool | None
    l2: float | Literal["auto"] | None
    l1: float | Literal["auto"] | None
    learning_rate: float | Literal["auto"] | None
    iterations: int | None
    tolerance: float | None
    scaling: Literal["standard", "range", "none"] | None
    intercept: bool | None
    encoding: Literal["auto", "drop_first", "one_hot"] | None
    max_levels: int | None
    missing: Literal["impute", "drop", "error"] | None
    gap_codes: Literal["refuse", "keep"] | None
    test_size: float | None
    time: str | None
    group: str | None
    shuffle: bool | None
    seed: int | None
    folds: int | None
    refit: bool | None


class Publishing(TypedDict, total=False):
    activate: bool | Literal["if_not_worse"] | None


class Likeness(Named, total=False):
    like: int | Literal["live"] | None


class Posting(Reading, total=False):
    pass


class Sourcing(Posting, total=False):
    source: str | None


class FitOptions(Posting, Fitting, total=False):
    pass


class TrainOptions(Sourcing, Publishing, FitOptions, Named, total=False):
    pass


class Updating(Posting, total=False):
    gap_codes: Literal["refuse", "keep"] | None


class UpdateOptions(Updating, Sourcing, Publishing, Pinned, total=False):
    pass


class EvaluateOptions(Posting, Pinned, total=False):
    pass


class PredictOptions(Posting, Pinned, total=False):
    interval: float | None
    interval_kind: Literal["prediction", "confidence"] | None
    interval_method: Literal["auto", "least_squares", "calibrated"] | None
    explain: bool | None
    strict: bool | None
    keep: Several | None


class ResidualOptions(Posting, Pinned, total=False):
    limit: int | None
    split: bool | None


class SummaryOptions(Pinned, total=False):
    level: float | None
    errors: Literal["auto", "classical", "robust", "clustered"] | None


class EffectOptions(Pinned, total=False):
    limit: int | None


class CurveOptions(Pinned, total=False):
    learning_rate: float | Literal["auto"] | None
    iterations: int | None


class SurfaceOptions(CurveOptions, total=False):
    x: str | None
    y: str | None
    points: int | None
    theta: Several | None


class ExportOptions(Pinned, total=False):
    dialect: Literal["sqlite", "duckdb", "postgres"] | None
    max_gaps: int | None


class PreviewOptions(Posting, total=False):
    ignore: Several | None
    categorical: Several | None


class Page(TypedDict, total=False):
    limit: int | None
    offset: int | None


class Deletion(TypedDict, total=False):
    version: int | None


class Lookup(TypedDict, total=False):
    version: int | None


class Promotion(TypedDict, total=False):
    version: int | None
