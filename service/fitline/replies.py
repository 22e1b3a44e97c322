"""What the routes answer. A number that is undefined, or too large for JSON, is null."""

from importlib import import_module
from math import sqrt
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from .attributes import Note, Report
from .options import Fitting


class Reply(BaseModel):
    model_config = ConfigDict(defer_build=True)

    def to_polars(self) -> Any:
        """The result's table, such as its predictions or its coefficients, as a polars frame."""
        import polars

        from .tabular import columns_of

        return polars.DataFrame(columns_of(self), strict=False)

    def to_pandas(self) -> Any:
        """The same table as a pandas frame. It needs pandas, which fitline does not install."""
        from .tabular import columns_of

        return import_module("pandas").DataFrame(columns_of(self))


class Problem(Reply):
    """An RFC 9457 problem."""

    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="Stable: programs may test it.")
    detail: str = Field(description="The cause, and the way out.")
    option: str | None = None
    column: str | None = None
    row: int | None = Field(None, description="From 0 into the posted data rows.")
    line: int | None = Field(None, description="From 1 into a text file.")


class Identity(Reply):
    model: str
    version: int


_SCALE = "Under a transform, what the coefficients and costs are about, such as `log(price)`."


class OnScale(Identity):
    scale: str | None = Field(None, description=_SCALE)


class RowCounts(Reply):
    used: int
    dropped: int
    train: int
    test: int


class Scale(Reply):
    center: float
    scale: float


class Score(Reply):
    rows: int
    mse: float | None
    rmse: float | None
    r2: float | None = Field(description="About the mean; null for a constant target.")

    @staticmethod
    def of(rows: int, mse: float, variance: float) -> "Score":
        return Score(rows=rows, mse=mse, rmse=mse**0.5, r2=1 - mse / variance if variance else None)


class CrossValidation(Reply):
    mse: float | None
    std_error: float | None
    folds: int

    @property
    def rmse(self) -> float | None:
        if self.mse is None:
            return None
        return sqrt(self.mse)


class Input(Reply):
    """A feature as training saw it. Dates are in days since 1970-01-01."""

    name: str
    kind: Literal["number", "date", "category"]
    low: float | None = None
    high: float | None = None
    mean: float | None = None
    unit: str | None = Field(None, description="What was written beside its numbers, such as %.")
    levels: list[str] | None = Field(None, description="The commonest first.")


class SplitReport(Reply):
    """How the rows were dealt into the folds and the hold-out."""

    kind: Literal["random", "last_rows", "time", "group"]
    column: str | None = None
    reason: str


class Scores(Reply):
    """Of the fit to the training part, which never saw the test rows."""

    train: Score
    test: Score | None
    cross_validation: CrossValidation | None


class Baselines(Reply):
    """What plainer predictions score on the test rows, after learning from the training part."""

    mean: Score
    line: Score | None = Field(description="Least squares on the features as they are.")


class Description(Scores):
    baselines: Baselines | None = None
    created: str
    target: str
    features: list[str]
    rows: RowCounts
    options: Fitting = Field(description="With each `auto` replaced by the choice.")
    split: SplitReport | None = None
    scale: str | None = Field(None, description=_SCALE)
    chosen: list[str] | None = Field(None, description="What `method=auto` chose, in a few lines.")
    intercept: float
    coefficients: dict[str, float] = Field(description="By term, in the data's own units.")
    scaler: dict[str, Scale]
    converged: bool
    notes: list[Note]
    inputs: list[Input]
    table: Report = Field(description="How the table was read.")


class Comparison(Reply):
    """Why a version did or did not go live under `activate=if_not_worse`."""

    against: int | None = Field(description="The version that was live.")
    code: Literal[
        "first_version",
        "not_worse",
        "worse_options",
        "worse_table",
        "needs_columns",
        "other_target",
        "untested",
    ]
    message: str
    rmse: float | None = Field(None, description="Over the test rows and the folds together.")
    live_rmse: float | None = Field(None, description="What that was compared with.")

    @property
    def passed(self) -> bool:
        return self.code in ("first_version", "not_worse")


class Trained(Description, Identity):
    live: bool | None = Field(None, description="Under `if_not_worse`: whether it went live.")
    comparison: Comparison | None = None


class Evaluation(Scores, Identity):
    pass


class TableScore(Score, Identity):
    mae: float | None
    dropped: int
    notes: list[Note]


class Predictions(Identity):
    predictions: list[float]
    lower: list[float] | None = None
    upper: list[float] | None = None
    interval_method: Literal["least_squares", "cross_validation", "calibrated"] | None = None
    baseline: float | None = Field(None, description="The mean prediction in training.")
    contributions: dict[str, list[float]] | None = None
    kept: dict[str, list[Any]] | None = Field(None, description="The columns that `keep` names.")
    notes: list[Note]


class Curve(Reply):
    x: list[float]
    fitted: list[float | None]


class Residuals(Identity):
    """The largest residuals first."""

    total: int = Field(description="Rows scored, before thinning.")
    rows: list[int]
    actual: list[float]
    fitted: list[float]
    residuals: list[float]
    leverage: list[float | None]
    x: list[float | None] | None = Field(description="The numeric feature, if there is just one.")
    held_out: list[bool] | None = Field(None, description="With `split`: the test rows.")
    tested_fit: Curve | None = Field(
        None, description="With `split`, for one feature: the fit that never saw the test rows."
    )
    notes: list[Note] = Field(description="On how the table was read.")


class FeatureDrift(Reply):
    name: str
    drifted: bool
    shift: float | None = Field(description="Its largest change, in standard deviations.")
    effect: float | None = Field(description="How far it moves the mean prediction.")
    change: str | None = Field(description="What changed, if it has drifted.")


class Drift(Identity):
    rows: int
    drifted: bool = Field(description="Whether any feature has.")
    baseline: float = Field(description="The mean prediction in training.")
    mean_prediction: float | None = Field(description="The baseline plus every feature's effect.")
    features: list[FeatureDrift] = Field(description="The most shifted first.")
    notes: list[Note]


class CostCurve(OnScale):
    iterations: list[int]
    cost: list[float | None]
    learning_rate: float
    minimum: float
    converged: bool
    diverged: bool
    source: Literal["training", "replay"]


class Axis(Reply):
    """The weight of one scaled term."""

    term: str
    values: list[float]
    fit: float
    path: list[float | None] = Field(description="Its value along the descent.")


class CostSurface(OnScale):
    x: Axis
    y: Axis
    cost: list[list[float | None]] = Field(description="`cost[i][j]` is at y's i and x's j.")
    learning_rate: float
    diverged: bool


class Cost(OnScale):
    cost: float | None


class ErrorCurve(OnScale):
    train_mse: list[float | None]
    cv_mse: list[float | None]
    test_mse: list[float | None]


class DegreeCurve(ErrorCurve):
    degrees: list[int]
    chosen: int


class PenaltyCurve(ErrorCurve):
    penalty: Literal["l1", "l2"]
    penalties: list[float]
    coefficients: dict[str, list[float | None]]
    chosen: float


class LearningCurve(ErrorCurve):
    rows: list[int]


class Effect(Reply):
    """How one feature, or a pair, moves the prediction from the baseline, in the target's units."""

    features: list[str] = Field(description="One name, or two.")
    axes: list[str] = Field(description="What x and y are: a feature, or as in `weekday(date)`.")
    importance: float = Field(description="The effect's standard deviation over the training rows.")
    x: list[float] | list[str] = Field(description="Numbers, days since 1970-01-01, or levels.")
    y: list[float] | list[str] | None = None
    effect: list[float] | list[list[float]] = Field(
        description="At each x. For a pair, `effect[i][j]` is at y's i and x's j."
    )
    lower: list[float] | None = Field(None, description="Of a 95% band, where one is known.")
    upper: list[float] | None = None
    missing: float | None = Field(None, description="What a gap adds, beside its filled value.")


class Effects(Identity):
    baseline: float = Field(description="The prediction for the mean row of training.")
    effects: list[Effect] = Field(description="The most important first.")
    total: int = Field(description="How many there are, before `limit`.")


class TermRow(Reply):
    term: str
    estimate: float
    std_error: float | None = None
    t: float | None = None
    p: float | None = None
    lower: float | None = None
    upper: float | None = None
    vif: float | None
    aliased: bool


class Statistics(OnScale):
    target: str
    rows: int
    terms: list[TermRow]
    errors: Literal["classical", "robust", "clustered"] | None = None
    clusters: int | None = Field(None, description="Clustered tests use t on one fewer than this.")
    degrees_of_freedom: int | None = None
    sigma: float | None = None
    r2: float | None
    adjusted_r2: float | None = None
    f: float | None = None
    f_p: float | None = None
    log_likelihood: float | None = None
    aic: float | None = None
    bic: float | None = None
    reason: str | None = Field(description="Why statistics are null, where they are.")
    notes: list[Note]


class Entry(Reply):
    """A version in brief."""

    version: int
    live: bool
    created: str
    target: str
    method: str
    degree: int
    rows: int
    train_mse: float | None
    test_mse: float | None


class History(Reply):
    model: str
    version: int | None = Field(description="The live one.")
    versions: list[Entry]


class Listed(Reply):
    model: str
    version: int | None = Field(description="The live one.")
    versions: int


class Listing(Reply):
    models: list[Listed]
    total: int
    next: int | None = Field(description="The next page's `offset`.")


class ColumnPreview(Reply):
    """A column's values, as they were read. Dates are in days since 1970-01-01."""

    name: str
    first: list[float | str | None]
    low: float | None = None
    high: float | None = None
    unit: str = ""
    levels: int | None = None
    boolean: bool = Field(False, description="Its levels are yes and no, so it can be the target.")


class Preview(Reply):
    rows: int
    table: Report
    first: dict[str, list[float | str | None]] = Field(
        description="The usable columns' first values, as they were read."
    )
    columns: list[ColumnPreview] = Field(description="Those that were left out come last.")
    time: str | None = Field(description="The column that `time=auto` would take.")
    group: str | None = Field(description="The column that `group=auto` would take.")
    notes: list[Note]


class Job(Reply):
    """A training that was sent with `Prefer: respond-async`."""

    id: str
    state: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    stage: str | None = Field(None, description="What it is doing now.")
    progress: float = Field(0, description="From 0 to 1; it never falls.")
    result: Trained | None = None
    error: Problem | None = None


class Health(Reply):
    status: Literal["ok"] = "ok"
