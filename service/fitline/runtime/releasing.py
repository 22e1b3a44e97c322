"""Storing a model as a new version, and deciding whether it goes live."""

from typing import Any

from .. import replies
from ..model.comparison import Refit, compare
from ..model.fitted import FittedModel
from ..model.serialisation import read_fitted, to_document
from ..options import TrainOptions, UpdateOptions
from .context import Context


def load_with_entry(
    context: Context, name: str, version: int | None
) -> tuple[FittedModel, dict[str, Any]]:
    """A stored version, and its entry in the index."""
    index = context.store.index(name)
    version = index.resolve(version)
    model = read_fitted(context.store.load(name, version), name, version)
    return model, index.versions[version]


def publish(
    context: Context,
    asked: TrainOptions | UpdateOptions,
    model: FittedModel,
    reading: dict[str, Any],
    successor_of: str | None = None,
    refit: Refit | None = None,
) -> replies.Trained:
    """Raises `Superseded` if the version that it follows or was compared with is not live."""
    activate, outcome = asked.activate is True, {}
    if asked.activate == "if_not_worse":
        comparison, live_id = _compare_with_live(context, asked.model, model, refit)
        activate, successor_of = comparison.passed, successor_of or live_id
        outcome = {"live": activate, "comparison": comparison}
    description, document = model.description, to_document(model)
    entry = _entry(description) | {"reading": reading}
    context.progress("storing", 0)
    version = context.store.publish(asked.model, document, entry, activate, successor_of)
    return replies.Trained(model=asked.model, version=version, **dict(description), **outcome)


def _compare_with_live(
    context: Context, name: str, model: FittedModel, refit: Refit | None
) -> tuple[replies.Comparison, str | None]:
    if context.store.index(name).live is None:
        message = "No version was live."
        return replies.Comparison(against=None, code="first_version", message=message), None
    live, entry = load_with_entry(context, name, None)
    return compare(model, live, refit), entry["id"]


def _entry(description: replies.Description) -> dict[str, Any]:
    return {
        "created": description.created,
        "target": description.target,
        "method": description.options.method,
        "degree": description.options.degree,
        "rows": description.rows.used,
        "train_mse": description.train.mse,
        "test_mse": description.test.mse if description.test else None,
    }
