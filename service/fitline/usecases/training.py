"""Training a model on a table, and teaching a stored one more rows."""

from functools import partial
from typing import Any

import numpy as np

from ..errors import FitlineError
from ..limits import Limits
from ..options import Fitting, TrainOptions, UpdateOptions
from ..regression.basis import Shape
from ..regression.polynomials import count_monomials
from ..regression.refinement import MAX_CELLS
from ..regression.split import Split
from ..replies import Description, Trained
from ..runtime.context import Context, Post
from ..runtime.data_root import open_table
from ..store import Superseded
from ..tables import Dataset, Table
from .intake import Intake, Share, learn_encoding, share_out, summarise_parts
from .learning import Lesson, learn
from .recipe import form_of
from .stored import Stored

MAX_FOLDS = 100
# Each fold keeps terms^2 numbers; this many folds fit in memory at the limit on terms.
FOLDS_AT_TERM_LIMIT = 10


def train(context: Context, post: Post) -> Trained:
    asked, payload = post.open(TrainOptions, context.settings)
    options = Fitting(
        **asked.model_dump(include=Fitting.model_fields.keys() & asked.model_fields_set)
    )
    context, table = open_table(context, asked, payload)
    dataset = table.survey(
        target=options.target,
        features=options.features or None,
        ignore=options.ignore,
        categorical=options.categorical,
        weight=options.weight,
        map=context.stage("reading"),
    )
    *features, target = dataset.columns[: -1 if options.weight else None]
    if not features and options.degree != 0:
        why = " ".join(note["message"] for note in dataset.notes[:5])
        detail = f"The table has no usable column beside '{target.name}'. {why}"
        raise FitlineError("no_features", detail.strip())
    intake = Intake(
        tuple(features), dataset.columns[-1] if options.weight else None, options.missing
    )
    degree = None if isinstance(options.degree, str) else options.degree
    shape = _shape(dataset, intake, options, degree, options.max_degree, context.settings)
    shares = share_out(context, dataset, intake, 0)
    split = _split(options, shares)
    fills = np.full(shape.categorical.count(False), np.nan)
    if options.max_levels or any(dataset.gaps[column.name] for column in features):
        fills, intake = learn_encoding(context, shares, intake, split, options.max_levels)
    parts = summarise_parts(context, shares, intake, split, shape, fills, {})
    dropped = dataset.rows - split.last
    lesson = Lesson(options, intake, target, fills, parts, dropped, dataset.report, dataset.notes)
    cheap = len(shares) == 1 and split.last * parts.whole.basis.size <= MAX_CELLS
    rows = partial(shares[0].learned, intake, split, options.refit) if cheap else None
    context.progress("fitting", 0)
    document = learn(lesson, degree, context.settings, rows)
    return _publish(context, asked.model, document, asked.activate)


def update(context: Context, post: Post) -> Trained:
    asked, payload = post.open(UpdateOptions, context.settings)
    context, table = open_table(context, asked, payload)
    while True:
        base = Stored.load(context, asked)
        document = _updated(context, base, table)
        # If another update got in first, start again from its result, so that both count.
        successor_of = base.id if asked.activate and not asked.version else None
        try:
            return _publish(context, asked.model, document, asked.activate, successor_of)
        except Superseded:
            continue


def _updated(context: Context, base: Stored, table: Table) -> dict[str, Any]:
    model, options, degree = base.model, base.requested, base.form.degree
    dataset = table.conform(model.features, model.target, model.weight, context.stage("reading"))
    if model.weight and dataset.columns[-1].name != model.weight.name:
        detail = f"The model is weighted, so new rows need their '{model.weight.name}' too."
        raise FitlineError("missing_column", detail, column=model.weight.name)
    features, before = dataset.columns[: len(model.features)], base.document["rows"]
    intake = Intake(features, model.weight, options.missing, base.document["columns"]["kept"])
    _shape(dataset, intake, options, degree, degree, context.settings)
    # New levels may leave no room for the highest degrees that `auto` once tried.
    top = next(iter(base.parts.summaries.values())).basis.shape.degree
    shape = _shape(dataset, intake, options, None, top, context.settings)
    earlier = {part: each.at_degree(shape.degree) for part, each in base.parts.summaries.items()}
    shares = share_out(context, dataset, intake, before["used"])
    split, fills = _split(options, shares), model.predictor.fills
    parts = summarise_parts(context, shares, intake, split, shape, fills, earlier)
    dropped = before["dropped"] + dataset.rows - (split.last - split.first)
    lesson = Lesson(
        options, intake, model.target, fills, parts, dropped, dataset.report, dataset.notes
    )
    context.progress("fitting", 0)
    return learn(lesson, degree, context.settings)


def _shape(
    dataset: Dataset, intake: Intake, options: Fitting, degree: int | None, top: int, limits: Limits
) -> Shape:
    """What to summarise: `degree`, or with None the highest up to `top` that the limit allows.
    Never under 1, since the scaler and the filling of gaps need the features themselves."""
    categorical = tuple(column.kind == "category" for column in intake.features)
    numeric, flags = categorical.count(False), {}
    kept, first = iter(intake.kept), not form_of(options, 1).one_hot
    for column in intake.features:
        flags[column.name] = int(options.missing == "impute" and dataset.gaps[column.name] > 0)
        if column.kind == "category":
            pools = options.max_levels and next(kept, ()) is not None
            most = options.max_levels + 1 if pools and options.max_levels else len(column.levels)
            flags[column.name] += min(len(column.levels), most) - first

    def terms(degree: int) -> int:
        return count_monomials(numeric, degree, options.interactions) - 1 + sum(flags.values())

    if degree is None:
        allowed = (d for d in range(1, top + 1) if numeric and terms(d) <= limits.max_terms)
        degree = max(allowed, default=1)
    if (count := terms(max(degree, 1))) > limits.max_terms:
        widest = max(flags, key=flags.__getitem__)
        way_out = "Lower the degree, set interactions=false, or use fewer features."
        if flags[widest] > count / 4:
            way_out = f"'{widest}' alone makes {flags[widest]}: set max_levels, or ignore it."
        detail = (
            f"The model would have {count} terms ({count + 1} with the intercept), and max_terms "
            f"is {limits.max_terms}. {way_out}"
        )
        raise FitlineError("too_many_terms", detail)
    most_folds = min(MAX_FOLDS, FOLDS_AT_TERM_LIMIT * limits.max_terms**2 // max(count, 1) ** 2)
    if min(options.folds, dataset.rows) > most_folds:
        detail = f"A model of this size can have at most {most_folds} folds. Ask for fewer."
        raise FitlineError("invalid_option", detail, option="folds")
    return Shape(categorical, max(degree, 1), options.interactions)


def _split(options: Fitting, shares: list[Share]) -> Split:
    folds, ends = min(options.folds, MAX_FOLDS), (shares[0].start, shares[-1].stop)
    return Split(options.test_size, folds, options.shuffle, options.seed, *ends)


def _publish(
    context: Context, name: str, document: dict[str, Any], activate: bool, after: str | None = None
) -> Trained:
    entry = {
        "created": document["created"],
        "target": document["target"],
        "method": document["options"]["method"],
        "degree": document["options"]["degree"],
        "rows": document["rows"]["used"],
        "train_mse": document["train"]["mse"],
        "test_mse": document["test"] and document["test"]["mse"],
    }
    context.progress("storing", 0)
    version = context.store.publish(name, document, entry, activate, after)
    return Trained(
        model=name, version=version, **{k: document[k] for k in Description.model_fields}
    )
