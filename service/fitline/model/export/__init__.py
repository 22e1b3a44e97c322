"""A model in forms that other systems can run: JSON, SQL and ONNX."""

from importlib.util import find_spec

import orjson

from ...errors import missing_extra
from ...options import ExportOptions
from ..fitted import ServedModel
from .document import as_document
from .outline import Outline
from .sql import as_sql

_DESCRIBED = {"created", "target", "features", "options", "intercept", "coefficients"}


def export(model: ServedModel, asked: ExportOptions) -> bytes:
    outline = Outline(model)
    if asked.format == "sql":
        return as_sql(outline, asked.dialect, asked.max_gaps).encode() + b"\n"
    if asked.format == "json":
        about = model.identity | model.description.model_dump(include=_DESCRIBED)
        return orjson.dumps(about | {"formula": as_document(outline)}, option=orjson.OPT_INDENT_2)
    if not find_spec("onnx"):
        raise missing_extra("onnx", "ONNX export", option="format")
    from .onnx_graph import as_onnx

    target = model.variables.target.name
    return as_onnx(outline, {"model": model.name, "version": str(model.version), "target": target})
