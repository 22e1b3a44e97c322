"""The work that a server hands to its worker processes, as in `pool.run(tasks.train, post)`.

A task is any module-level function that takes a `Context` first. Each of these opens the request,
finds the model, and makes the same call into `model/` as the library does.
"""

from contextlib import suppress
from functools import partial

from .. import options, replies
from ..display import as_text
from ..model import costs, curves, training
from ..model import evaluate as evaluation
from ..model.drift import drift as drift_of
from ..model.effects import effects as effects_of
from ..model.export import export as export_model
from ..model.fitted import FittedModel
from ..model.hold_out import with_hold_out
from ..model.statistics import statistics as statistics_of
from ..store import Superseded
from ..tables import unpack
from .context import Context, Post
from .data_root import open_table
from .preview import preview as preview_table
from .releasing import load_with_entry, publish
from .rendering import BINARY, JSON, TEXT, Content
from .retraining import reading_of, training_options

_EXPORT_MEDIA = {"json": JSON, "sql": TEXT, "onnx": BINARY}


def train(context: Context, post: Post) -> replies.Trained:
    payload = unpack(post.upload, context.settings)
    asked = training_options(context.store, post.query, payload.options)
    runner, table = open_table(context, asked, payload)
    fit = partial(training.fit, table, limits=context.settings, runner=runner)
    model = fit(asked.fitting())
    while True:
        with suppress(Superseded):  # another version went live meanwhile: compare with that one
            return publish(context, asked, model, reading_of(asked), refit=fit)


def update(context: Context, post: Post) -> replies.Trained:
    asked, payload = post.open(options.UpdateOptions, context.settings)
    runner, table = open_table(context, asked, payload)
    while True:
        base, entry = load_with_entry(context, asked.model, asked.version)
        model = training.update(base, table, asked, context.settings, runner)
        # If another update got in first, start again from its result, so that both count.
        successor_of = entry["id"] if asked.activate and not asked.version else None
        with suppress(Superseded):
            return publish(context, asked, model, entry.get("reading", {}), successor_of)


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
    table, runner = payload.table(asked), context.runner
    found = evaluation.residuals(model, table, asked.limit, runner)
    if not asked.split:
        return found
    fitted, _ = load_with_entry(context, model.name, model.version)
    return with_hold_out(found, fitted, table, context.settings, runner)


def drift(context: Context, post: Post) -> replies.Drift:
    asked, payload = post.open(options.EvaluateOptions, context.settings)
    return drift_of(_load(context, asked), payload.table(asked), context.runner)


def statistics(context: Context, asked: options.SummaryOptions, media: str) -> Content:
    result = statistics_of(_load(context, asked), asked)
    text = as_text(result) + "\n" if media == TEXT else result.model_dump_json()
    return Content([text.encode()], media, {"Vary": "Accept", "X-Content-Type-Options": "nosniff"})


def effects(context: Context, asked: options.EffectOptions) -> replies.Effects:
    return effects_of(_load(context, asked), asked)


def cost_curve(context: Context, asked: options.CurveOptions) -> replies.CostCurve:
    return costs.cost_curve(_load(context, asked), asked, context.settings)


def cost_surface(
    context: Context, asked: options.SurfaceOptions
) -> replies.CostSurface | replies.Cost:
    return costs.cost_surface(_load(context, asked), asked, context.settings)


def degree_curve(context: Context, asked: options.Pinned) -> replies.DegreeCurve:
    return curves.degree_curve(_load(context, asked))


def higher_degrees(context: Context, post: Post) -> replies.DegreeCurve:
    asked, payload = post.open(options.EvaluateOptions, context.settings)
    model, table = _load(context, asked), payload.table(asked)
    tried = training.fit(table, curves.degree_search(model), context.settings, context.runner)
    update = model.identity | {"chosen": model.training.spec.degree}
    return curves.degree_curve(tried).model_copy(update=update)


def penalty_curve(context: Context, asked: options.Pinned) -> replies.PenaltyCurve:
    return curves.penalty_curve(_load(context, asked))


def learning_curve(context: Context, asked: options.Pinned) -> replies.LearningCurve:
    return curves.learning_curve(_load(context, asked), context.settings)


def export(context: Context, asked: options.ExportOptions) -> Content:
    model = context.model(asked.model, asked.version)
    filename = f"{model.name}-{model.version}.{asked.format}"
    headers = {
        "Content-Disposition": f'attachment; filename="{filename}"',
        "X-Content-Type-Options": "nosniff",
        "X-Model": model.name,
        "X-Model-Version": str(model.version),
    }
    return Content([export_model(model, asked)], _EXPORT_MEDIA[asked.format], headers)


def _load(context: Context, asked: options.Pinned) -> FittedModel:
    """From the store, since the server's cache holds no summaries."""
    model, _ = load_with_entry(context, asked.model, asked.version)
    return model
