"""Predictions for the Open Inference Protocol: tensors in, tensors out."""

from dataclasses import replace
from typing import Any

import numpy as np
import orjson

from ...arrays import Array
from ...errors import FitlineError
from ...limits import Limits
from ...model.fitted import ServedModel
from ...model.predict import answer, reply
from ...options import Pinned, PredictOptions, Query, parse
from ...runtime import budget
from ...runtime.context import Context, Post
from ...runtime.rendering import BINARY, JSON, Content
from ...tables import Batch, Payload, count, fold, from_columns, quote
from .tensors import Inference, Tensor, read_inference

OUTPUT = "predict"  # as MLServer calls it
JSON_LENGTH = "inference-header-content-length"
_PARAMETERS = PredictOptions.model_fields.keys() - Pinned.model_fields.keys()


def infer(context: Context, post: Post, pinned: Pinned, json_length: str) -> Content:
    """The task for a request that is too much work for the event loop."""
    model = context.model(pinned.model, pinned.version)
    with post.upload.content(context.settings, "max_json_bytes").open() as file:
        request = read_inference(file.read(), json_length, context.settings)
    options = options_for(model, request, post.query)
    batch = to_batch(model, request.inputs, options, context.settings)
    return answer_batch(model, request, batch, options)


def options_for(model: ServedModel, request: Inference, query: Query) -> PredictOptions:
    """Clients and gateways add parameters of their own, so those that are not ours pass."""
    ours = {key: value for key, value in request.parameters.items() if key in _PARAMETERS}
    return parse(PredictOptions, query, ours | model.identity)


def parsing(body: bytes, json_length: str) -> float:
    """The seconds that `read_inference` may take."""
    seconds = budget.reading(body) + count(body, b"{") * budget.SPELLING
    if json_length and b'"BYTES"' in body:  # raw texts are taken one by one, of 4 bytes or more
        seconds += len(body) / 4 * 2 * budget.CONTAINER
    return seconds


def converting(model: ServedModel, inputs: list[Tensor]) -> float:
    """The seconds that `to_batch` may take."""
    seconds = len(inputs) * budget.COLUMN
    categories = len(model.variables.categories)
    for tensor in inputs:
        is_list = isinstance(tensor.values, list)
        has_levels = categories > 0 and tensor.name not in model.variables.numeric
        if not is_list and not has_levels:
            continue
        seconds += len(tensor.values) * budget.CONTAINER + tensor.width * budget.COLUMN
        if seconds > budget.LOOP_SECONDS:
            break
        # Each distinct text is read on its own, and so is each number that names a level.
        spelled = (str, int, float) if has_levels else str
        distinct = {value for value in tensor.values if isinstance(value, spelled)}
        seconds += len(distinct) * budget.SPELLING
    return seconds


def to_batch(
    model: ServedModel, inputs: list[Tensor], options: PredictOptions, limits: Limits
) -> Batch:
    if options.keep:
        detail = "The inference protocol returns no inputs. Leave out 'keep', or use /predict."
        raise FitlineError("unused_option", detail, option="keep")
    first = inputs[0]
    names = map(fold, model.variables.names)
    if len(inputs) == 1 and (first.width > 1 or fold(first.name) not in names):
        payload = Payload({}, limits, None, _rows(first))
        batch = payload.plain(model.schema) if options.reads_plainly else None
        if batch:
            return batch
        table = payload.table(options)
    else:
        columns = {tensor.name: tensor.values for tensor in inputs}
        if len(columns) < len(inputs) or any(tensor.width > 1 for tensor in inputs):
            detail = "Send one [rows, features] tensor, or one [rows, 1] tensor for each name."
            raise FitlineError("invalid_tensor", detail)
        table = replace(from_columns(columns, limits), reading=options)
    (piece,) = table.conform(model.variables.features, weight=model.weight_for(options)).pieces
    return piece.load()


def _rows(tensor: Tensor) -> Any:
    values, width = tensor.values, tensor.width
    if isinstance(values, np.ndarray):
        return values.reshape(-1, width)
    return [values[start : start + width] for start in range(0, len(values), width)]


def answer_batch(
    model: ServedModel, request: Inference, batch: Batch, options: PredictOptions
) -> Content:
    """The reply: JSON, and after it any tensors that were asked for as raw bytes."""
    result = answer(model, batch, options)
    tensors = {OUTPUT: result.columns["predictions"]} | result.columns
    del tensors["predictions"]
    for name, values in result.contributions.items():
        tensors[f"{name} contribution"] = values
    outputs, raw = _outputs(request, tensors)
    document: dict[str, Any] = {"model_name": model.name, "model_version": str(model.version)}
    if request.id:
        document["id"] = request.id
    document["parameters"] = _parameters(reply(model, result, options))
    document["outputs"] = outputs
    text = orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)
    if raw:
        return Content([text, *raw], BINARY, {JSON_LENGTH: str(len(text))})
    return Content([text], JSON)


def _outputs(
    request: Inference, tensors: dict[str, Array]
) -> tuple[list[dict[str, Any]], list[bytes]]:
    outputs, raw = [], []
    for name in request.outputs or tensors:
        if name not in tensors:
            detail = f"There is no output {quote(name)}. Ask for {', '.join(map(quote, tensors))}."
            raise FitlineError("unknown_output", detail)
        values = tensors[name]
        output: dict[str, Any] = {"name": name, "shape": [len(values), 1], "datatype": "FP64"}
        parameters = request.outputs.get(name, {})
        if parameters.get("binary_data", request.parameters.get("binary_data_output")):
            raw.append(values.astype("<f8").tobytes())
            output["parameters"] = {"binary_data_size": len(raw[-1])}
        else:
            output["data"] = values
        outputs.append(output)
    return outputs, raw


def _parameters(body: dict[str, Any]) -> dict[str, Any]:
    """What /predict's reply has beside its lists."""
    parameters: dict[str, Any] = {
        key: body[key] for key in ("interval_method", "baseline") if key in body
    }
    if body["notes"]:  # as text, since the protocol allows only scalars here
        parameters["notes"] = orjson.dumps(body["notes"]).decode()
    return parameters
