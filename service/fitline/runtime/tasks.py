"""The work that a server hands to its worker processes, as in `pool.run(tasks.train, post)`.

A task is any module-level function that takes a `Context` first. The serving process imports
this module only to name a task, so each one imports the heavy libraries itself, when it runs.
"""

from pathlib import Path

from .. import options, replies
from ..usecases.model import Model
from .context import Context, Post


def train(context: Context, post: Post) -> replies.Trained:
    from ..usecases import training

    return training.train(context, post)


def update(context: Context, post: Post) -> replies.Trained:
    from ..usecases import training

    return training.update(context, post)


def preview(context: Context, post: Post) -> replies.Preview:
    from .preview import preview

    asked, payload = post.open(options.PreviewOptions, context.settings)
    return preview(payload.table(asked), asked)


def predict(context: Context, post: Post, form: str) -> tuple[dict[str, str], bytes | Path]:
    from ..usecases import predicting

    return predicting.predict(context, post, form)


def evaluate(context: Context, post: Post) -> replies.TableScore:
    from ..usecases import scoring

    return scoring.evaluate(context, post)


def residuals(context: Context, post: Post) -> replies.Residuals:
    from ..usecases import scoring

    return scoring.residuals(context, post)


def statistics(context: Context, asked: options.SummaryOptions) -> replies.Statistics:
    from ..usecases import statistics

    return statistics.statistics(context, asked)


def cost_curve(context: Context, asked: options.CurveOptions) -> replies.CostCurve:
    from ..usecases import costs

    return costs.cost_curve(context, asked)


def cost_surface(
    context: Context, asked: options.SurfaceOptions
) -> replies.CostSurface | replies.Cost:
    from ..usecases import costs

    return costs.cost_surface(context, asked)


def degree_curve(context: Context, asked: options.Pinned) -> replies.DegreeCurve:
    from ..usecases import curves

    return curves.degree_curve(context, asked)


def penalty_curve(context: Context, asked: options.Pinned) -> replies.PenaltyCurve:
    from ..usecases import curves

    return curves.penalty_curve(context, asked)


def learning_curve(context: Context, asked: options.Pinned) -> replies.LearningCurve:
    from ..usecases import curves

    return curves.learning_curve(context, asked)


def export(context: Context, model: Model, asked: options.ExportOptions) -> bytes:
    from ..usecases import exporting

    return exporting.export(context, model, asked)
