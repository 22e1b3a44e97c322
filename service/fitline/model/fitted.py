"""A trained model."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from ..options import Fitting, PredictOptions
from ..regression.design import ModelSpec
from ..regression.parts import Parts
from ..regression.penalties import Penalty
from ..regression.predictor import Predictor
from ..regression.sandwich import VarianceRatios
from ..regression.split import KeySplit
from ..regression.summary import Summary
from ..replies import Description, Trained
from ..tables import Column, Schema
from ..terms.term_list import TermList
from .footprint import Footprint
from .scores import Errors
from .variables import Variables
from .workload import Workload


@dataclass(frozen=True, kw_only=True)
class ServedModel:
    """All that predicting and exporting need. A model that is in no store has version 0."""

    description: Description
    variables: Variables
    predictor: Predictor
    name: str = "default"
    version: int = 0

    @property
    def identity(self) -> dict[str, Any]:
        return {"model": self.name, "version": self.version}

    @property
    def on_scale(self) -> dict[str, Any]:
        """The start of a reply whose figures are on the scale of the target's transform."""
        return self.identity | {"scale": self.description.scale}

    @cached_property
    def trained(self) -> Trained:
        """The reply to its training."""
        return Trained(**self.identity, **dict(self.description))

    @cached_property
    def schema(self) -> Schema:
        return Schema(self.variables.features)

    @cached_property
    def workload(self) -> Workload:
        return Workload.of(self.predictor)

    @cached_property
    def _weighted_schema(self) -> Schema:
        return Schema(self.variables.features, self.variables.weight)

    def schema_for(self, options: PredictOptions) -> Schema:
        return self._weighted_schema if self.weight_for(options) else self.schema

    def weight_for(self, options: PredictOptions) -> Column | None:
        """The column of weights, if the answer to these options depends on it."""
        if options.interval and options.interval_kind == "prediction":
            return self.variables.weight if self.predictor.noise.dispersion else None
        return None

    def __getstate__(self) -> dict[str, Any]:
        """Only the fields go to another process, and none of what is derived from them."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True)
class Training:
    """What every curve, statistic and update follows from.

    `options` are as they were given, `auto` and all, and `terms` as they were before they learned
    from any rows. `split` is None where rows are dealt by position. Some figures are kept since the
    summaries cannot give them back: the `errors` in the target's units under a transform, a
    descent's costs, and the errors at degrees too high to keep summaries of. An automatic model
    learns from no row that has a value outside its `bounds`.
    """

    options: Fitting
    terms: TermList
    parts: Parts
    spec: ModelSpec
    penalty: Penalty
    split: KeySplit | None = None
    errors: dict[int, Errors] | None = None
    cost_curve: dict[str, Any] | None = None
    degree_curve: dict[str, Any] | None = None
    bounds: tuple[tuple[str, float, float], ...] = ()
    variance_ratios: VarianceRatios | None = None
    footprint: Footprint | None = None

    @property
    def served(self) -> Summary:
        """Of the rows that the served coefficients were fitted to."""
        return self.parts.whole if self.options.refit else self.parts.train


@dataclass(frozen=True, kw_only=True)
class FittedModel(ServedModel):
    training: Training
