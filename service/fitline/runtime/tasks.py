"""The work that a server hands to its worker processes, as in `pool.run(tasks.train, post)`.

A task is any module-level function that takes a `Context` first. Each of these opens the request,
finds the model, and makes the same call into `model/` as the library does.
"""

from .. import options, replies
from ..model import costs, curves, training
from ..model import evaluate as evaluation
from ..model.export import export as export_model
from ..model.fitted import FittedModel, ServedModel
from ..model.serialisation import read_fitted, to_document
from ..model.statistics import statistics as statistics_of
from ..store import Superseded
from .context import Context, Post
from .data_root import open_table
from .preview import preview as preview_table


def train(context: Context, post: Post) -> replies.Trained:
    asked, payload = post.open(options.TrainOptions, context.settings)
    runner, table = open_table(context, asked, payload)
    model = training.fit(table, asked.fitting(), context.settings, runner)
    return _publish(context, asked.model, model, asked.activate)


def update(context: Context, post: Post) -> replies.Trained:
    asked, payload = post.open(options.UpdateOptions, context.settings)
    runner, table = open_table(context, asked, payload)
    while True:
        base, base_id = _load_with_id(context, asked)
        model = training.update(base, table, context.settings, runner)
        # If another update got in first, start again from its result, so that both count.
        successor_of = base_id if asked.activate and not asked.version else None
        try:
            return _publish(context, asked.model, model, asked.activate, successor_of)
        except Superseded:
            continue


def preview(context: Context, post: Post) -> replies.Preview:
    asked, payload = post.open(options.PreviewOptions, context.settings)
    return preview_table(payload.table(asked), asked)


def evaluate(context: Context, post: Post) -> replies.TableScore:
    asked, payload = post.open(options.EvaluateOptions, context.settings)
    model = context.model(asked.model, asked.version)
    return evaluation.evaluate(model, payload.table(asked), context.runner)


def residuals(context: Context, post: Post) -> replies.Residuals:
    asked, payload = post.open(options.ResidualOptions, context.settings)
    model = context.model(asked.model, asked.version)
    return evaluation.residuals(model, payload.table(asked), asked.limit, context.runner)


def statistics(context: Context, asked: options.SummaryOptions) -> replies.Statistics:
    return statistics_of(_load(context, asked), asked)


def cost_curve(context: Context, asked: options.CurveOptions) -> replies.CostCurve:
    return costs.cost_curve(_load(context, asked), asked, context.settings)


def cost_surface(
    context: Context, asked: options.SurfaceOptions
) -> replies.CostSurface | replies.Cost:
    return costs.cost_surface(_load(context, asked), asked, context.settings)


def degree_curve(context: Context, asked: options.Pinned) -> replies.DegreeCurve:
    return curves.degree_curve(_load(context, asked))


def penalty_curve(context: Context, asked: options.Pinned) -> replies.PenaltyCurve:
    return curves.penalty_curve(_load(context, asked))


def learning_curve(context: Context, asked: options.Pinned) -> replies.LearningCurve:
    return curves.learning_curve(_load(context, asked), context.settings)


def export(context: Context, model: ServedModel, asked: options.ExportOptions) -> bytes:
    return export_model(model, asked)


def _load(context: Context, asked: options.Pinned) -> FittedModel:
    """From the store, since the server's cache holds no summaries."""
    model, _ = _load_with_id(context, asked)
    return model


def _load_with_id(context: Context, asked: options.Pinned) -> tuple[FittedModel, str]:
    index = context.store.index(asked.model)
    version = index.resolve(asked.version)
    model = read_fitted(context.store.load(asked.model, version), asked.model, version)
    return model, index.versions[version]["id"]


def _publish(
    context: Context, name: str, model: FittedModel, activate: bool, successor_of: str | None = None
) -> replies.Trained:
    description = model.description
    entry = {
        "created": description.created,
        "target": description.target,
        "method": description.options.method,
        "degree": description.options.degree,
        "rows": description.rows.used,
        "train_mse": description.train.mse,
        "test_mse": description.test.mse if description.test else None,
    }
    document = to_document(model)
    context.progress("storing", 0)
    version = context.store.publish(name, document, entry, activate, successor_of)
    return replies.Trained(model=name, version=version, **dict(description))
