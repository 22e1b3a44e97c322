"""Every route's options, declared once for the API, the client and the command line."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self, TypeVar, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from .errors import FitlineError
from .tables import Reading, Remembered

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
MAX_DEGREE = 10
TOLERANCE = 1e-9
_NO_COLUMN = ("auto", "none")


def _plain_number(value: Any) -> Any:
    if isinstance(value, bool) or (isinstance(value, str) and "_" in value):
        raise ValueError("Input should be a number")
    return value


Auto = Literal["auto"]
Name = Annotated[str, Field(pattern=NAME_PATTERN)]
Version = Annotated[int, Field(ge=1, lt=2**31), BeforeValidator(_plain_number)]
Degree = Annotated[int, Field(ge=0, le=30), BeforeValidator(_plain_number)]
Count = Annotated[int, Field(ge=0, lt=2**63), BeforeValidator(_plain_number)]
Real = Annotated[float, Field(ge=-1e100, le=1e100), BeforeValidator(_plain_number)]
Weight = Annotated[float, Field(ge=0, le=1e100), BeforeValidator(_plain_number)]
Positive = Annotated[float, Field(gt=0, le=1e100), BeforeValidator(_plain_number)]
Level = Annotated[float, Field(gt=0, lt=1), BeforeValidator(_plain_number)]
GapCodes = Literal["refuse", "keep"]
_GAP_CODES = (
    "Whether to `refuse` a table in which a number such as -999 seems to stand for a gap, or to "
    "`keep` it as real. A model remembers it."
)
Like = Annotated[
    Version | Literal["live"] | None,
    Field(description="Start from the options that this version, or `live`, was asked for."),
]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, coerce_numbers_to_str=True)

    def check(self) -> Self:
        """Refuse options that make no sense together."""
        return self


class Named(Options):
    model: Name = Field(
        "default", description="The model's name: up to 64 letters, digits, `_`, `.` and `-`."
    )


class Pinned(Named):
    version: Version | None = Field(None, description="The version; by default the live one.")


class Fitting(Remembered, Options):
    """What to learn from a table, and how."""

    like: Like = None
    target: str = Field("y", description="The column to predict.")
    features: list[str] = Field([], description="The columns to use; by default all usable ones.")
    ignore: list[str] = Field([], description="Columns to leave out.")
    categorical: list[str] = Field([], description="Columns of numbers that are really labels.")
    weight: str | None = Field(None, description="A column of precision weights.")
    method: Literal["normal_equation", "gradient_descent", "ridge", "lasso", "auto"] = Field(
        "normal_equation",
        description="How to fit. `auto` chooses curves, products, a transform and penalties.",
    )
    terms: list[str] = Field(
        [],
        description="More terms: `smooth(age)`, `log(area)`, `weekday(date)`, `month(date)`, "
        "`hour(date)`, or a product such as `smoker*bmi`. Backticks quote an awkward name.",
    )
    transform: Literal["none", "log", "log1p", "sqrt", "auto"] | None = Field(
        None, description="Of the target; predictions and errors stay in its own units."
    )
    degree: Degree | Auto = Field(
        1, description="Polynomial degree of the numeric features, 0 to 30, or `auto`."
    )
    max_degree: Degree = Field(MAX_DEGREE, description="The highest degree that `auto` tries.")
    interactions: bool = Field(True, description="Include products of different features.")
    l2: Weight | Auto | None = Field(
        None, description="Ridge penalty, or `auto`. By default `auto` for `ridge`, else 0."
    )
    l1: Weight | Auto | None = Field(
        None, description="Lasso penalty, or `auto`. By default `auto` for `lasso`, else 0."
    )
    learning_rate: Positive | Auto | None = Field(
        None, description="Gradient descent's step. By default `auto`: a safe one, with momentum."
    )
    iterations: Count | None = Field(
        None, description="Steps of gradient descent; by default as many as it takes to converge."
    )
    tolerance: Positive | None = Field(
        None,
        description="How near the minimum's fitted values counts as converged, in standard "
        f"deviations of the target; by default {TOLERANCE}.",
    )
    scaling: Literal["standard", "range", "none"] = Field(
        "standard", description="How terms are scaled for penalties and gradient descent."
    )
    intercept: bool = Field(True, description="Fit an intercept. Without one nothing is centred.")
    encoding: Literal["auto", "drop_first", "one_hot"] = Field(
        "auto",
        description="A category's 0/1 terms. `auto` is `one_hot` under a penalty or with no "
        "intercept, else `drop_first`.",
    )
    max_levels: Annotated[Count, Field(ge=1)] | None = Field(
        None, description="Keep this many of each category's commonest levels and pool the rest."
    )
    missing: Literal["impute", "drop", "error"] = Field(
        "impute", description="What to do with a row that has a gap in a feature."
    )
    gap_codes: GapCodes = Field("refuse", description=_GAP_CODES)
    test_size: Annotated[Weight, Field(lt=1)] = Field(
        0.2, description="The share of rows held out for the test error."
    )
    time: str = Field(
        "auto",
        description="A date or number that orders the rows, so that the latest are held out; or "
        "`none`. `auto` takes the table's one date column.",
    )
    group: str = Field(
        "auto",
        description="A column whose equal values stay in one part; or `none`. `auto` takes an "
        "identifier that repeats.",
    )
    shuffle: bool = Field(True, description="Hold out rows at random; otherwise the last ones.")
    seed: Count = Field(0, description="Seeds the shuffle.")
    folds: Annotated[Count, Field(ge=2)] = Field(
        5, description="Cross-validation folds inside the training part."
    )
    refit: bool = Field(True, description="After scoring, fit the served model to all rows.")

    @property
    def names_a_split(self) -> bool:
        """Whether the rows are to be split in some other way than by time."""
        by_position = not self.model_fields_set.isdisjoint(("shuffle", "seed"))
        return by_position or self.group not in _NO_COLUMN

    def check(self) -> Self:
        for option in ("shuffle", "seed"):
            if self.time not in _NO_COLUMN and option in self.model_fields_set:
                raise _unused(option, "A split by time", "time=none")
        if self.group not in _NO_COLUMN and not self.shuffle:
            raise _unused("shuffle", "A split by group", "group=none")
        descent = ["gradient_descent"]
        users = {
            "l2": ["ridge", "lasso", *descent],
            "l1": ["lasso", *descent],
            **dict.fromkeys(("learning_rate", "iterations", "tolerance"), descent),
        }
        for option, methods in users.items():
            value = getattr(self, option)
            given = value if option in ("l1", "l2") else value is not None
            if given and self.method not in methods:
                way_out = " or ".join(f"method={method}" for method in methods)
                raise _unused(option, f"method={self.method}", way_out)
        if self.degree != "auto" and self.max_degree != MAX_DEGREE:
            raise _unused("max_degree", f"degree={self.degree}", "degree=auto")
        if self.method == "auto":
            chosen_for_it = {
                "degree": self.degree != 1,
                "scaling": self.scaling != "standard",
                "intercept": not self.intercept,
                "encoding": self.encoding == "drop_first",
            }
            for option, given in chosen_for_it.items():
                if given:
                    raise _unused(option, "method=auto", "method=ridge")
        return self


class Publishing(Options):
    activate: bool | Literal["if_not_worse"] = Field(
        True, description="Make the new version the live one: always, never, or `if_not_worse`."
    )


class Likeness(Named):
    like: Like = None


class Posting(Reading, Options):
    """A request that brings a table."""


class Sourcing(Posting):
    source: str | None = Field(
        None, description="In place of a body: files under the data root, like `sales/*.parquet`."
    )


class FitOptions(Posting, Fitting):
    """How to read a table, and what to learn from it."""

    def fitting(self) -> Fitting:
        given = Fitting.model_fields.keys() & self.model_fields_set
        return Fitting(**self.model_dump(include=given))

    def check(self) -> Self:
        if "features" in self.model_fields_set and not self.features and self.degree != 0:
            detail = "The option 'features' is empty. Name some, or leave it out to use them all."
            raise FitlineError("invalid_option", detail, option="features")
        return super().check()


class TrainOptions(Sourcing, Publishing, FitOptions, Named):
    pass


class Updating(Posting):
    gap_codes: GapCodes | None = Field(None, description=_GAP_CODES)


class UpdateOptions(Updating, Sourcing, Publishing, Pinned):
    pass


class EvaluateOptions(Posting, Pinned):
    pass


class PredictOptions(Posting, Pinned):
    interval: Level | None = Field(None, description="Add an interval at this level, like 0.95.")
    interval_kind: Literal["prediction", "confidence"] = Field(
        "prediction", description="For a new row's value, or for the mean of such rows."
    )
    interval_method: Literal["auto", "least_squares", "calibrated"] = Field(
        "auto",
        description="The textbook's interval, or one `calibrated` on held-out residuals, as "
        "`auto` is where there are enough of them.",
    )
    explain: bool = Field(False, description="Add each feature's contribution.")
    strict: bool = Field(False, description="Refuse the request if any row would get a note.")
    keep: list[str] = Field(
        [], description="Columns of the table to return beside the answers, or `*` for all."
    )

    @property
    def reads_plainly(self) -> bool:
        """Whether `Payload.plain` will do in place of the general reader."""
        return not self.keep and self.model_fields_set.isdisjoint(Reading.model_fields)

    def check(self) -> Self:
        if self.interval is None and self.interval_kind != "prediction":
            raise _unused("interval_kind", "A request with no interval", "interval=0.95")
        if self.interval is None and self.interval_method != "auto":
            raise _unused("interval_method", "A request with no interval", "interval=0.95")
        if self.interval_kind == "confidence" and self.interval_method == "calibrated":
            raise _unused("interval_method", "A confidence interval", "interval_kind=prediction")
        return self

    @property
    def detailed(self) -> bool:
        """Whether more is asked for than the predictions."""
        return bool(self.interval or self.explain)


class ResidualOptions(Posting, Pinned):
    limit: Annotated[Count, Field(ge=4, le=100_000)] = Field(
        2000, description="The most rows to return: the worst quarter, and a sample of the rest."
    )
    split: bool = Field(False, description="For the training table: say which rows were held out.")


class SummaryOptions(Pinned):
    level: Level = Field(0.95, description="The confidence limits' level.")
    errors: Literal["auto", "classical", "robust", "clustered"] = Field(
        "auto",
        description="The standard errors: `classical`, `robust` to unequal spread (HC3), or "
        "`clustered` by group or by stretches of time. `auto` takes what the rows call for.",
    )


class EffectOptions(Pinned):
    limit: Annotated[Count, Field(ge=1, le=2000)] = Field(
        200, description="The most effects to return."
    )


class CurveOptions(Pinned):
    learning_rate: Positive | Auto | None = Field(None, description="Replay with this step.")
    iterations: Count | None = Field(None, description="Replay this many steps.")


class SurfaceOptions(CurveOptions):
    x: str | None = Field(None, description="The term along x; by default the first.")
    y: str | None = Field(None, description="The term along y; by default the second.")
    points: Annotated[Count, Field(ge=2, le=201)] = Field(41, description="Points along each axis.")
    theta: list[Real] = Field(
        [], description="Give just the cost of these coefficients, the intercept first."
    )

    @field_validator("theta", mode="before")
    @classmethod
    def _with_commas(cls, values: list[Any]) -> list[Any]:
        return [part for value in values for part in str(value).split(",")]


class ExportOptions(Pinned):
    format: Literal["json", "sql", "onnx"] = Field("json", description="The form to write.")
    dialect: Literal["sqlite", "duckdb", "postgres"] | None = Field(
        None,
        description="For `sql`: the engine to write for, which gives far shorter text for a large "
        "model. By default, text that both SQLite and DuckDB run.",
    )
    max_gaps: Count | None = Field(
        None,
        description="For `sql`: how many gaps in one row to estimate from its other features. "
        "By default as many as keep the text short; 0 gives the shortest.",
    )

    def check(self) -> Self:
        for option in ("dialect", "max_gaps"):
            if getattr(self, option) is not None and self.format != "sql":
                raise _unused(option, f"format={self.format}", "format=sql")
        return self


class PreviewOptions(Posting):
    ignore: list[str] = Field([], description=Fitting.model_fields["ignore"].description)
    categorical: list[str] = Field([], description=Fitting.model_fields["categorical"].description)


class Page(Options):
    limit: Annotated[Count, Field(ge=1, le=1000)] = Field(100, description="Models on a page.")
    offset: Count = Field(0, description="Models to skip.")


class Deletion(Options):
    version: Version | None = Field(None, description="Delete this version alone.")


class Lookup(Options):
    version: Version | None = Field(None, description="The version; by default the live one.")


class Promotion(Options):
    version: Version = Field(description="The version to make live.", examples=[1])


OptionsT = TypeVar("OptionsT", bound=Options)
Query = Iterable[tuple[str, str]]

# What other tools call our options.
SYNONYMS = {
    "alpha": ["l2", "l1", "learning_rate"],
    "lambda": ["l2", "l1", "learning_rate"],
    "lr": ["learning_rate"],
    "epochs": ["iterations"],
    "max_iter": ["iterations"],
    "fit_intercept": ["intercept"],
    "random_state": ["seed"],
    "sep": ["delimiter"],
    "name": ["model"],
}


def parse(schema: type[OptionsT], query: Query, body: Mapping[str, Any] = {}) -> OptionsT:
    """The options of a query and a body together."""
    fields = schema.model_fields
    given: dict[str, list[Any]] = defaultdict(list)
    for key, value in query:
        given[key].append(value)
    check_names(schema, (*given, *body))
    lists = {key for key in (*given, *body) if get_origin(fields[key].annotation) is list}
    for key in lists & given.keys():
        given[key] = [given[key]]
    for key, value in body.items():
        if value is not None:
            given[key].append([value] if key in lists and not isinstance(value, list) else value)
    first = {key: values[0] for key, values in given.items()}
    options = _validate(schema, first)
    for key, values in given.items():
        for value in values[1:]:
            if value != values[0] and _validate(schema, first | {key: value}) != options:
                detail = f"The option '{key}' is given twice, with different values. Keep one."
                raise FitlineError("conflicting_option", detail, option=key)
    return options.check()


def plain(value: Any) -> Any:
    """An option as a Python caller gave it, with any array, set or tuple as a list."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else value


def check_names(schema: type[Options], names: Iterable[str]) -> None:
    for name in names:
        if name not in schema.model_fields:
            raise _unknown(name, list(schema.model_fields))


def _validate(schema: type[OptionsT], values: dict[str, Any]) -> OptionsT:
    try:
        return schema.model_validate(values)
    except ValidationError as failure:
        errors = failure.errors(include_input=False)
    key = str(errors[0]["loc"][0])
    reasons = (e["msg"].removeprefix("Value error, ") for e in errors if e["loc"][0] == key)
    detail = f"The option '{key}' is not valid: {'; or: '.join(dict.fromkeys(reasons))}. "
    raise FitlineError(
        "invalid_option", detail + (schema.model_fields[key].description or ""), option=key
    )


def _unknown(key: str, known: list[str]) -> FitlineError:
    key = key[:64]
    near = [name for name in SYNONYMS.get(key.lower(), []) if name in known]
    near = near or get_close_matches(key.lower(), known, n=1)
    hint = (
        f"Did you mean {' or '.join(near)}?" if near else f"It takes: {', '.join(known) or 'none'}."
    )
    if not near and "header" in known:
        hint = 'In JSON, columns go inside "data". ' + hint
    return FitlineError("unknown_option", f"This route has no option '{key}'. {hint}", option=key)


def _unused(option: str, because: str, way_out: str) -> FitlineError:
    detail = f"{because} would ignore the option '{option}'. Leave it out, or set {way_out}."
    return FitlineError("unused_option", detail, option=option)
