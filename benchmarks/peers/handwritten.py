"""A careful hand-written FastAPI service: async routes, typed replies, models loaded once."""

from pathlib import Path

import joblib
import numpy as np
import onnxruntime
import pandas as pd
import sklearn
from fastapi import FastAPI
from onnx import TensorProto, helper, numpy_helper
from pydantic import BaseModel

sklearn.set_config(assume_finite=True)
MODELS = {file.stem: joblib.load(file) for file in Path().glob("*.joblib")}


def as_onnx(model) -> onnxruntime.InferenceSession:
    weights = numpy_helper.from_array(model.coef_[:, None], "w")
    intercept = numpy_helper.from_array(np.array([model.intercept_]), "b")
    x, y = (helper.make_tensor_value_info(name, TensorProto.DOUBLE, None) for name in "xy")
    node = helper.make_node("Gemm", ["x", "w", "b"], ["y"])
    graph = helper.make_graph([node], "linear", [x], [y], [weights, intercept])
    proto = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(
        proto.SerializeToString(), options, ["CPUExecutionProvider"]
    )


SESSION = as_onnx(MODELS["linear"])
NAMES = [f"x{j + 1}" for j in range(MODELS["linear"].n_features_in_)]
app = FastAPI()


class Matrix(BaseModel):
    X: list[list[float]]


class Record(BaseModel):
    data: dict[str, float]


class Records(BaseModel):
    data: list[dict[str, float | str]]


class Reply(BaseModel):
    predictions: list[float]


@app.post("/onnx/matrix")
async def onnx_matrix(body: Matrix) -> Reply:
    return Reply(predictions=SESSION.run(None, {"x": np.array(body.X)})[0].ravel().tolist())


@app.post("/onnx/record")
async def onnx_record(body: Record) -> Reply:
    x = np.array([[body.data[name] for name in NAMES]])
    return Reply(predictions=SESSION.run(None, {"x": x})[0].ravel().tolist())


@app.post("/matrix/{model}")
async def matrix(model: str, body: Matrix) -> Reply:
    return Reply(predictions=MODELS[model].predict(np.array(body.X)).ravel().tolist())


@app.post("/records/{model}")
async def records(model: str, body: Records) -> Reply:
    return Reply(predictions=MODELS[model].predict(pd.DataFrame(body.data)).tolist())
