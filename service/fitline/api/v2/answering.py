"""Predictions for the Open Inference Protocol: tensors in, tensors out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import orjson

from ...errors import FitlineError
from ...limits import Limits
from ...model.fitted import ServedModel
from ...model.predict import answer, is_quick, reply
from ...options import Pinned, PredictOptions, parse
from ...runtime.context import Context
from ...tables import Batch, Payload, fold, from_columns, quote
from .tensors import Inference, Tensor, read_inference

OUTPUT = "predict"  # as MLServer calls it
QUICK_CELLS = 20_000  # that are not plain floats: each may need to be read on its own
_PARAMETERS = PredictOptions.model_fields.keys() - Pinned.model_fields.keys()
Answered = tuple[bytes, list[bytes]]  # the JSON, and the raw tensors that follow it


@dataclass(frozen=True)
class Call:
    model: ServedModel
    query: Sequence[tuple[str, str]]
    body: bytes
    json_length: str


def infer(context: Context, call: Call) -> Answered:
    request, options = _open(call, context.settings)
    batch = _batch(call.model, request.inputs, options, context.settings)
    return _respond(call.model, request, batch, options)


def infer_quickly(call: Call, limits: Limits) -> Answered | None:
    """The same answer, unless it is too much work for a serving process."""
    request, options = _open(call, limits)
    if sum(len(t.values) for t in request.inputs if type(t.values) is list) > QUICK_CELLS:
        return None
    batch = _batch(call.model, request.inputs, options, limits)
    quick = is_quick(call.model, batch, options)
    return _respond(call.model, request, batch, options) if quick else None


def _open(call: Call, limits: Limits) -> tuple[Inference, PredictOptions]:
    """Clients and gateways add parameters of their own, so those that are not ours pass."""
    request = read_inference(call.body, call.json_length, limits)
    ours = {key: value for key, value in request.parameters.items() if key in _PARAMETERS}
    return request, parse(PredictOptions, call.query, ours | call.model.identity)


def _batch(
    model: ServedModel, inputs: list[Tensor], options: PredictOptions, limits: Limits
) -> Batch:
    if options.keep:
        detail = "The inference protocol returns no inputs. Leave out 'keep', or use /predict."
        raise FitlineError("unused_option", detail, option="keep")
    first, names = inputs[0], (fold(column.name) for column in model.variables.features)
    if len(inputs) == 1 and (first.width > 1 or fold(first.name) not in names):
        payload = Payload({}, limits, None, _rows(first))
        if options.reads_plainly and (batch := payload.plain(model.schema)):
            return batch
        table = payload.table(options)
    else:
        columns = {tensor.name: tensor.values for tensor in inputs}
        if len(columns) < len(inputs) or any(tensor.width > 1 for tensor in inputs):
            detail = "Send one [rows, features] tensor, or one [rows, 1] tensor for each name."
            raise FitlineError("invalid_tensor", detail)
        table = replace(from_columns(columns, limits), reading=options)
    (piece,) = table.conform(model.variables.features).pieces
    return piece.load()


def _rows(tensor: Tensor) -> Any:
    values, width = tensor.values, tensor.width
    if isinstance(values, np.ndarray):
        return values.reshape(-1, width)
    return [values[start : start + width] for start in range(0, len(values), width)]


def _respond(
    model: ServedModel, request: Inference, batch: Batch, options: PredictOptions
) -> Answered:
    result = answer(model, batch, options)
    body = reply(model, result, options)
    tensors = {OUTPUT if k == "predictions" else k: v for k, v in result.columns.items()}
    tensors |= {f"{name} contribution": values for name, values in result.contributions.items()}
    outputs, raw = [], []
    for name, wishes in (request.outputs or {name: {} for name in tensors}).items():
        if (values := tensors.get(name)) is None:
            detail = f"There is no output {quote(name)}. Ask for {', '.join(map(quote, tensors))}."
            raise FitlineError("unknown_output", detail)
        output: dict[str, Any] = {"name": name, "shape": [len(values), 1], "datatype": "FP64"}
        if wishes.get("binary_data", request.parameters.get("binary_data_output")):
            raw.append(values.astype("<f8").tobytes())
            outputs.append(output | {"parameters": {"binary_data_size": len(raw[-1])}})
        else:
            outputs.append(output | {"data": values})
    parameters = {key: body[key] for key in body.keys() & {"interval_method", "baseline"}}
    if body["notes"]:  # as text, since the protocol allows only scalars here
        parameters["notes"] = orjson.dumps(body["notes"]).decode()
    document = {
        "model_name": model.name,
        "model_version": str(model.version),
        **({"id": request.id} if request.id else {}),
        "parameters": parameters,
        "outputs": outputs,
    }
    return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY), raw
