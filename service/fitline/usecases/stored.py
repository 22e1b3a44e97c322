"""A stored version with its summaries, from which every curve and statistic follows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..options import Fitting, Pinned
from ..regression.descent import Objective
from ..regression.design import Form
from ..regression.penalties import Penalty
from ..regression.split import Parts
from ..regression.summary import Summary
from ..runtime.context import Context
from .model import Model, thaw
from .recipe import form_of


@dataclass(frozen=True)
class Stored:
    model: Model
    id: str
    document: dict[str, Any]

    @classmethod
    def load(cls, context: Context, asked: Pinned) -> "Stored":
        index = context.store.index(asked.model)
        version = index.resolve(asked.version)
        document = context.store.load(asked.model, version)
        model = Model.restore(asked.model, version, document)
        return cls(model, index.versions[version]["id"], document)

    @cached_property
    def requested(self) -> Fitting:
        """The options as they were given, `auto` and all."""
        return Fitting(**self.document["requested"])

    @cached_property
    def parts(self) -> Parts:
        return Parts({part: thaw(Summary, data) for part, data in self.document["parts"].items()})

    @property
    def served(self) -> Summary:
        return self.parts.whole if self.requested.refit else self.parts.train

    @property
    def form(self) -> Form:
        return form_of(self.requested, self.document["options"]["degree"])

    @property
    def penalty(self) -> Penalty:
        return Penalty(self.document["options"]["l1"], self.document["options"]["l2"])

    @cached_property
    def objective(self) -> Objective:
        return Objective(self.served, self.form, self.penalty)

    @cached_property
    def terms(self) -> list[str]:
        """The name of each of the basis's columns."""
        return self.model.predictor.basis.names(self.document["features"])
