"""What a training says of the model that it made."""

from datetime import UTC, datetime

from ..arrays import Array
from ..errors import Note
from ..options import TOLERANCE, Fitting
from ..regression.descent import Descent
from ..regression.design import ModelSpec, scaler
from ..regression.fit import Fit
from ..regression.summary import Summary
from ..replies import Description, Input, RowCounts, Scale, Scores
from ..tables import Report
from ..terms.category import Category
from .fitted import Training
from .variables import Variables


def describe(
    training: Training,
    variables: Variables,
    fit: Fit,
    coefficients: Array,
    scores: Scores,
    *,
    options: Fitting,
    converged: bool,
    dropped: int,
    notes: list[Note],
    table: Report,
) -> Description:
    used, train = training.parts.whole.rows, training.parts.train.rows
    names, values = fit.terms.column_names, coefficients.tolist()
    scaling = scaler(training.served, training.spec)
    scales = zip(variables.numeric, scaling.center, scaling.scale, strict=True)
    return Description(
        **dict(scores),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        target=variables.target.name,
        features=list(variables.names),
        rows=RowCounts(used=used, dropped=dropped, train=train, test=used - train),
        options=options,
        intercept=values[0] if options.intercept else 0.0,
        coefficients={names[c]: values[c] for c in fit.design.columns.tolist() if c},
        scaler={name: Scale(center=center, scale=scale) for name, center, scale in scales},
        converged=converged,
        notes=notes,
        inputs=_inputs(variables, training.served),
        table=table,
    )


def resolved_options(training: Training, variables: Variables, descent: Descent | None) -> Fitting:
    """The options with each `auto` replaced by its choice."""
    choices = {
        "target": variables.target.name,
        "features": list(variables.names),
        "degree": training.spec.degree,
        "encoding": "one_hot" if training.spec.one_hot else "drop_first",
        **training.penalty._asdict(),
    }
    if descent:
        choices["learning_rate"] = descent.rate
        choices["tolerance"] = training.options.tolerance or TOLERANCE
        choices["iterations"] = len(descent.costs) - 1
    return training.options.model_copy(update=choices)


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
        else:
            seen.levels = categories[column.name].commonest_levels()
        inputs.append(seen)
    return inputs
