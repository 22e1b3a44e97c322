"""What a training says of the model that it made."""

from datetime import UTC, datetime

from ..arrays import Array
from ..automatic import overview
from ..errors import Note
from ..options import TOLERANCE, Fitting
from ..regression.descent import Descent
from ..regression.design import ModelSpec, scaler
from ..regression.fit import Fit
from ..regression.split import KeySplit
from ..regression.summary import Summary
from ..regression.transform import Transform
from ..replies import Baselines, Description, Input, RowCounts, Scale, Scores, SplitReport
from ..tables import Report
from ..terms.category import Category
from .fitted import Training
from .loading import SplitTable
from .variables import Variables


def describe(
    training: Training,
    variables: Variables,
    fit: Fit,
    coefficients: Array,
    scores: Scores,
    *,
    baselines: Baselines | None,
    options: Fitting,
    split: SplitReport,
    converged: bool,
    dropped: int,
    notes: list[Note],
    table: Report,
) -> Description:
    used, train = training.parts.whole.rows, training.parts.train.rows
    names, values = fit.terms.column_names, coefficients.tolist()
    scaling = scaler(training.served, training.spec)
    scales = zip(variables.numeric, scaling.center, scaling.scale, strict=True)
    target, scale, chosen = variables.target.name, None, None
    if options.transform != "none":
        scale = f"{options.transform}({target})"
    if training.spec.prior:
        chosen = overview(fit.terms, training.spec.prior, coefficients, scale or target)
    return Description(
        **dict(scores),
        baselines=baselines,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        target=target,
        features=list(variables.names),
        rows=RowCounts(used=used, dropped=dropped, train=train, test=used - train),
        options=options,
        split=split,
        scale=scale,
        chosen=chosen,
        intercept=values[0] if options.intercept else 0.0,
        coefficients={names[c]: values[c] for c in fit.design.columns.tolist() if c},
        scaler={name: Scale(center=center, scale=scale) for name, center, scale in scales},
        converged=converged,
        notes=notes,
        inputs=_inputs(variables, training.served),
        table=table,
    )


def resolved_options(
    training: Training, variables: Variables, transform: Transform, descent: Descent | None
) -> Fitting:
    """The options with each `auto` replaced by its choice."""
    choices = {
        "target": variables.target.name,
        "features": list(variables.names),
        "degree": training.spec.degree,
        "encoding": "one_hot" if training.spec.one_hot else "drop_first",
        "transform": transform.kind,
        "time": variables.time.name if variables.time else "none",
        "group": variables.group.name if variables.group else "none",
        **training.penalty._asdict(),
    }
    if training.spec.prior:  # each term has its own penalty
        choices |= {"l1": None, "l2": None}
    if descent:
        choices["learning_rate"] = descent.rate
        choices["tolerance"] = training.options.tolerance or TOLERANCE
        choices["iterations"] = len(descent.costs) - 1
    return training.options.model_copy(update=choices)


def split_report(table: SplitTable, options: Fitting) -> SplitReport:
    """How the rows were split, and why."""
    time, group, several = (
        table.variables.time,
        table.variables.group,
        table.dataset.time_candidates,
    )
    if time:
        reason = (
            f"'{time.name}' orders the rows in time, so the latest are held out, and each fold is "
            "predicted from earlier rows only. Set time=none to split at random."
        )
        return SplitReport(kind="time", column=time.name, reason=reason)
    if group and isinstance(table.split, KeySplit):
        reason = (
            f"Rows that share a '{group.name}' stay together, so the errors are those for a new "
            "one. Set group=none to split at random."
        )
        return SplitReport(kind="group", column=group.name, reason=reason)
    if not options.shuffle:
        return SplitReport(
            kind="last_rows", reason="With shuffle=false the last rows are held out."
        )
    reason = "Rows are held out at random, since no time or group was used."
    if several:
        names = ", ".join(f"'{name}'" for name in several)
        reason = f"Rows are held out at random, since any of {names} could be their time. "
        reason += "To hold out the latest, name one with the option time."
    return SplitReport(kind="random", reason=reason)


def _inputs(variables: Variables, summary: Summary) -> list[Input]:
    polynomial, means = summary.terms.polynomial, scaler(summary, ModelSpec(1)).center
    categories = {t.feature: t for t in summary.terms.others if isinstance(t, Category)}
    inputs = []
    for column in variables.features:
        seen = Input(name=column.name, kind=column.kind, unit=column.unit or None)
        if column.name in variables.numeric:
            j = variables.numeric[column.name]
            seen.low, seen.high = float(polynomial.low[j]), float(polynomial.high[j])
            seen.mean = float(means[j])
        elif column.name in categories:
            seen.levels = categories[column.name].commonest_levels()
        else:
            seen.levels = list(column.levels)
        inputs.append(seen)
    return inputs
