"""fitline in process: `fit` a table or `load` a file, and use the `Model` like a service."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeVar, Unpack

import numpy as np

from . import display, keywords, options, replies
from .errors import FitlineError
from .limits import Limits
from .model import costs, curves, drift, effects, evaluate, predict, statistics, training
from .model.export import export
from .model.fitted import FittedModel
from .model.hold_out import with_hold_out
from .model.runner import Runner
from .model.serialisation import read_fitted, to_document
from .model.variables import lines_of
from .options import OptionsT
from .store import model_file
from .tables import Names, Payload, is_file, open_table, positional_names

ReplyT = TypeVar("ReplyT", bound=replies.Reply)
_RUNNER = Runner()
_LIMITS = Limits()
_FOR_A_SERVICE = ("model", "version", "activate", "source", "like")
_NO_OPTIONS = options.PredictOptions()


def fit(
    data: Any, y: Any = None, *, limits: Limits = _LIMITS, **given: Unpack[keywords.FitOptions]
) -> "Model":
    """Train a model. The table and the options are those of `Client.train`."""

    def names(width: int) -> tuple[list[str], str]:
        return positional_names(width), given.get("target") or "y"

    with _opened(data, y, names, limits) as payload:
        asked = _parse(options.FitOptions, payload.options | given)
        return Model(training.fit(payload.table(asked), asked.fitting(), limits, _RUNNER), limits)


def load(path: str | os.PathLike[str], *, limits: Limits = _LIMITS) -> "Model":
    """Open a file that `Model.save` or a service has written."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        detail = f"Cannot read {str(path)[:200]!r}: {error.strerror}."
        raise FitlineError("unreadable_file", detail) from None
    return Model(read_fitted(model_file.decode(data, f"The model {str(path)!r}")), limits)


class Model:
    """A trained model. Its attributes are the fields of the reply to `/train`, such as
    `coefficients`, `test` and `notes`, and its methods give what those of `Client` do."""

    def __init__(self, fitted: FittedModel, limits: Limits) -> None:
        self._fitted, self._limits = fitted, limits

    def __getattr__(self, name: str) -> Any:
        if name not in replies.Description.model_fields:
            raise AttributeError(f"a Model has no attribute {name!r}")
        return getattr(self._fitted.description, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *replies.Description.model_fields]

    def __repr__(self) -> str:
        return display.as_text(self.describe(), brief=True)

    def _repr_html_(self) -> str:
        return display.as_html(self.describe())

    def describe(self) -> replies.Trained:
        return self._fitted.trained

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the same file as a service's store holds. A failure leaves any older one whole."""
        data, path = model_file.encode(to_document(self._fitted)), Path(path)
        try:
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                draft = Path(folder, path.name)
                draft.write_bytes(data)
                draft.replace(path)
        except OSError as error:  # which would name the draft
            raise OSError(error.errno, error.strerror, str(path)) from None

    def update(self, data: Any, y: Any = None, **given: Unpack[keywords.Updating]) -> "Model":
        """A new model that has also learned from these rows."""
        with _opened(data, y, self._names, self._limits) as payload:
            asked = _parse(options.UpdateOptions, payload.options | given)
            newer = training.update(
                self._fitted, payload.table(asked), asked, self._limits, _RUNNER
            )
            return Model(newer, self._limits)

    def predict(self, data: Any, **given: Unpack[keywords.PredictOptions]) -> replies.Predictions:
        model = self._fitted
        with _opened(data, None, self._names, self._limits) as payload:
            asked, chosen = _NO_OPTIONS, payload.options | given
            if chosen:
                asked = _parse(options.PredictOptions, chosen)
            batch = None
            if not chosen or asked.reads_plainly:
                batch = payload.plain(model.schema_for(asked))
            if batch:
                return predict.gather(model, [predict.answer(model, batch, asked)], asked)
            dataset, answers = predict.answer_table(model, payload.table(asked), asked, _RUNNER)
            with lines_of(dataset):
                return predict.gather(model, list(answers), asked, dataset)

    def evaluate(
        self, data: Any = None, y: Any = None, **given: Unpack[keywords.Posting]
    ) -> replies.Evaluation | replies.TableScore:
        """The errors measured in training or, given a labelled table, the errors on that."""
        if data is None:
            _parse(options.Pinned, given)
            return evaluate.training_errors(self._fitted)
        with _opened(data, y, self._names, self._limits) as payload:
            table = payload.table(_parse(options.EvaluateOptions, payload.options | given))
            return _as_sent(evaluate.evaluate(self._fitted, table, _RUNNER))

    def residuals(
        self, data: Any, y: Any = None, **given: Unpack[keywords.ResidualOptions]
    ) -> replies.Residuals:
        with _opened(data, y, self._names, self._limits) as payload:
            asked = _parse(options.ResidualOptions, payload.options | given)
            table = payload.table(asked)
            found = evaluate.residuals(self._fitted, table, asked.limit, _RUNNER)
            if asked.split:
                found = with_hold_out(found, self._fitted, table, self._limits, _RUNNER)
            return _as_sent(found)

    def drift(self, data: Any, **given: Unpack[keywords.Posting]) -> replies.Drift:
        """Which inputs have moved since training."""
        with _opened(data, None, self._names, self._limits) as payload:
            table = payload.table(_parse(options.EvaluateOptions, payload.options | given))
            return _as_sent(drift.drift(self._fitted, table, _RUNNER))

    @np.errstate(all="ignore")
    def summary(self, **given: Unpack[keywords.SummaryOptions]) -> replies.Statistics:
        return _as_sent(statistics.statistics(self._fitted, _parse(options.SummaryOptions, given)))

    @np.errstate(all="ignore")
    def effects(self, **given: Unpack[keywords.EffectOptions]) -> replies.Effects:
        """What drives the prediction, the most important first."""
        return effects.effects(self._fitted, _parse(options.EffectOptions, given))

    @np.errstate(all="ignore")
    def cost_curve(self, **given: Unpack[keywords.CurveOptions]) -> replies.CostCurve:
        asked = _parse(options.CurveOptions, given)
        return _as_sent(costs.cost_curve(self._fitted, asked, self._limits))

    @np.errstate(all="ignore")
    def cost_surface(
        self, **given: Unpack[keywords.SurfaceOptions]
    ) -> replies.CostSurface | replies.Cost:
        asked = _parse(options.SurfaceOptions, given)
        return _as_sent(costs.cost_surface(self._fitted, asked, self._limits))

    def cost(self, theta: Any) -> replies.Cost:
        """The cost of these coefficients, the intercept first."""
        cost = self.cost_surface(theta=theta)
        assert isinstance(cost, replies.Cost)
        return cost

    @np.errstate(all="ignore")
    def degree_curve(self) -> replies.DegreeCurve:
        return _as_sent(curves.degree_curve(self._fitted))

    @np.errstate(all="ignore")
    def penalty_curve(self) -> replies.PenaltyCurve:
        return _as_sent(curves.penalty_curve(self._fitted))

    @np.errstate(all="ignore")
    def learning_curve(self) -> replies.LearningCurve:
        return _as_sent(curves.learning_curve(self._fitted, self._limits))

    def export(self, format: Literal["json", "sql", "onnx"] = "json", **given: Any) -> bytes:
        return export(self._fitted, _parse(options.ExportOptions, given | {"format": format}))

    def _names(self, _: int) -> tuple[list[str], str]:
        return self._fitted.description.features, self._fitted.description.target


@contextmanager
def _opened(data: Any, y: Any, names: Names, limits: Limits) -> Iterator[Payload]:
    """A file's parsed pieces wait in a temporary folder. numpy is kept quiet meanwhile, since
    results are checked for overflow instead."""
    with np.errstate(all="ignore"):
        if not is_file(data):
            yield open_table(data, y, names, limits, None)
            return
        with tempfile.TemporaryDirectory(prefix="fitline-") as scratch:
            yield open_table(data, y, names, limits, Path(scratch))


def _parse(schema: type[OptionsT], given: Mapping[str, Any]) -> OptionsT:
    for name in _FOR_A_SERVICE:
        if given.get(name) is not None:
            detail = f"The option '{name}' is for a service's store. In process, leave it out."
            raise FitlineError("unused_option", detail, option=name)
    return options.parse(schema, (), {key: options.plain(value) for key, value in given.items()})


def _as_sent(reply: ReplyT) -> ReplyT:
    """With None for each number that is undefined, as a client gets it."""
    return type(reply).model_validate_json(reply.model_dump_json())
