"""A stored version, written out for other systems."""

from importlib.util import find_spec

import orjson

from ..errors import missing_extra
from ..export.document import as_document
from ..export.formula import Formula
from ..export.sql import as_sql
from ..options import ExportOptions
from ..runtime.context import Context
from .model import Model

_DESCRIBED = ("created", "target", "features", "options", "intercept", "coefficients")


def export(context: Context, model: Model, asked: ExportOptions) -> bytes:
    formula = Formula.of(model.features, model.predictor)
    if asked.format == "sql":
        return as_sql(formula, asked.max_gaps).encode() + b"\n"
    if asked.format == "json":
        about = model.identity | {key: model.described[key] for key in _DESCRIBED}
        return orjson.dumps(about | {"formula": as_document(formula)}, option=orjson.OPT_INDENT_2)
    if not find_spec("onnx"):
        raise missing_extra("onnx", "ONNX export", option="format")
    from ..export.graph import as_onnx

    about = {"model": model.name, "version": str(model.version), "target": model.target.name}
    return as_onnx(formula, [column.name for column in model.features], about)
