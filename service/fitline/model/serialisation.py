"""A model as the plain data that its file holds.

`SCHEMA` is the format: each kind of record, and its fields. A record is a dict that names its
kind. To add a field, give it a default and list it here; records without it then get that default.
Any other change needs a new format number and a step in `migration.py`.
"""

import pickle
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from ..arrays import Array
from ..options import Fitting
from ..regression.calibration import Calibration
from ..regression.design import ModelSpec
from ..regression.dispersion import Dispersion
from ..regression.fills import Fill, Fills
from ..regression.gap_estimator import GapEstimator
from ..regression.intervals import Noise
from ..regression.parts import Parts
from ..regression.penalties import Penalty
from ..regression.predictor import Predictor
from ..regression.prior import Prior
from ..regression.sandwich import VarianceRatios
from ..regression.split import KeySplit
from ..regression.summary import Summary
from ..regression.transform import Transform
from ..replies import Description
from ..store.model_file import FORMAT, Document, load_plain
from ..tables import Column, Conventions
from ..terms.calendar import Calendar
from ..terms.category import Category
from ..terms.gap import Gap
from ..terms.linear import Linear
from ..terms.log import Log
from ..terms.polynomial import Polynomial
from ..terms.product import Product
from ..terms.smooth import Smooth
from ..terms.term_list import TermList
from .fitted import FittedModel, ServedModel, Training
from .footprint import Footprint
from .migration import migrate
from .scores import Errors
from .variables import Variables

SCHEMA: dict[str, tuple[type, str]] = {
    "variables": (Variables, "features target weight missing conventions time group"),
    "conventions": (
        Conventions,
        "names positional header delimiter charset sheet section decimal skipped",
    ),
    "column": (
        Column,
        "name kind levels decimal grouped unit boolean day_first missing_values local strays "
        "magnitudes",
    ),
    "predictor": (
        Predictor,
        "terms beta means fills gap_estimator spread leverage_bound max_leverage dependencies "
        "dependents noise transform floor",
    ),
    "fills": (Fills, "means regressions"),
    "fill": (Fill, "feature constant slopes effects low high"),
    "transform": (Transform, "kind scale low high"),
    "gap_estimator": (GapEstimator, "terms precision"),
    "noise": (Noise, "variance degrees_of_freedom mean_weight exact dispersion calibration floor"),
    "dispersion": (Dispersion, "power gaps mean rows"),
    "calibration": (Calibration, "knots rows quantiles count"),
    "training": (
        Training,
        "options terms parts spec penalty split errors cost_curve degree_curve bounds "
        "variance_ratios footprint",
    ),
    "footprint": (Footprint, "low high tables rows"),
    "variance_ratios": (VarianceRatios, "terms robust unequal clustered clusters groups"),
    "key_split": (KeySplit, "by edges latest"),
    "errors": (Errors, "weight mse mean variance"),
    "parts": (Parts, "summaries ordered wild"),
    "summary": (Summary, "terms matrix origin rows log_weight least_weight is_gram"),
    "spec": (ModelSpec, "degree intercept one_hot scaling shortest prior"),
    "prior": (Prior, "variances"),
    "penalty": (Penalty, "l1 l2"),
    "terms": (TermList, "features polynomial others"),
    "polynomial": (Polynomial, "features degree interactions replaced low high"),
    "gap": (Gap, "feature"),
    "category": (Category, "feature levels weights kept pooled"),
    "smooth": (Smooth, "feature knots settled"),
    "linear": (Linear, "feature low high"),
    "log": (Log, "feature low high"),
    "calendar": (Calendar, "feature part levels weights"),
    "product": (Product, "first second"),
}
_KINDS = {cls: (kind, fields.split()) for kind, (cls, fields) in SCHEMA.items()}
_FOR_BARE_JOBLIB = {"target", "features", "intercept", "coefficients", "scaler"}
_SCALARS = (str, int, bool, float, type(None))


def to_document(model: FittedModel) -> Document:
    """The records are pickled here, since joblib takes longer over their many small values than
    a small training takes. A server that only predicts never unpickles `training`."""
    served = {"variables": model.variables, "predictor": model.predictor}
    return {
        "format": FORMAT,
        **model.description.model_dump(include=_FOR_BARE_JOBLIB),
        "description": model.description.model_dump_json(),
        "served": pickle.dumps(_write(served), protocol=4),
        "training": pickle.dumps(_write(model.training), protocol=4),
    }


def read_served(document: Document, name: str, version: int) -> ServedModel:
    return ServedModel(name=name, version=version, **_served_fields(migrate(document)))


def read_fitted(document: Document, name: str = "default", version: int = 0) -> FittedModel:
    document = migrate(document)
    training = _read(load_plain(document["training"]))
    return FittedModel(name=name, version=version, training=training, **_served_fields(document))


def _served_fields(document: Document) -> dict[str, Any]:
    description = Description.model_validate_json(document["description"])
    return {"description": description, **_read(load_plain(document["served"]))}


def _write(value: Any) -> Any:
    if type(value) in _SCALARS:
        return value
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Summary) and value.is_gram:
        if 2 * value.rows < len(value.matrix):  # its factor has no more rows than it had
            return _record(replace(value, matrix=value.factor))
        upper = value.matrix[np.tri(len(value.matrix), dtype=bool).T]
        return _record(replace(value, matrix=upper))
    if isinstance(value, np.ndarray):
        # The layout is kept, since the last digit of a matrix product depends on it.
        order: Literal["C", "F"] = "C" if value.flags.c_contiguous else "F"
        data = value.astype("<f8", copy=False).tobytes(order)
        return {"record": "array", "shape": value.shape, "order": order, "float64": data}
    if isinstance(value, Fitting):
        return {"record": "options", **value.model_dump(exclude_unset=True)}
    if isinstance(value, dict):
        return {key: _write(item) for key, item in value.items()}
    if type(value) in (tuple, list):
        return value if _is_flat(value) else type(value)(map(_write, value))
    return _record(value)


def _record(value: Any) -> dict[str, Any]:
    kind, fields = _KINDS[type(value)]
    return {"record": kind, **{name: _write(getattr(value, name)) for name in fields}}


def _read(data: Any) -> Any:
    if type(data) in (tuple, list):
        return data if _is_flat(data) else type(data)(map(_read, data))
    if not isinstance(data, dict):
        return data
    kind = data.get("record")
    if kind == "array":
        return np.frombuffer(data["float64"], "<f8").reshape(data["shape"], order=data["order"])
    fields = {name: _read(value) for name, value in data.items() if name != "record"}
    if kind is None:
        return fields
    if kind == "options":
        return Fitting(**fields)
    if fields.get("is_gram"):
        fields["matrix"] = _symmetric(fields["matrix"], fields["terms"].size + 1)
    cls, _ = SCHEMA[kind]
    return cls(**fields)


def _symmetric(stored: Array, size: int) -> Array:
    """A Gram matrix is stored as its upper triangle, row by row, or as a short factor."""
    if stored.ndim == 2:
        return stored.T @ stored
    matrix, is_upper = np.empty((size, size)), np.tri(size, dtype=bool).T
    matrix[is_upper] = matrix.T[is_upper] = stored
    return matrix


def _is_flat(items: Any) -> bool:
    """Long lists of levels need no visit one by one."""
    return set(map(type, items)).issubset(_SCALARS)
