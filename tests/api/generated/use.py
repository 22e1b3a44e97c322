"""Runs in .venv-generators, beside a package `service` that openapi-python-client made."""

import importlib
import json
import pkgutil
import sys
from pathlib import Path

from service.api.manage import describe_model
from service.api.train import train
from service.api.use import export, predict
from service.models import ExportFormat, Table, TableForm, TrainDegreeType1
from service.types import File

import service

for module in pkgutil.walk_packages(service.__path__, "service."):
    importlib.import_module(module.name)

url, model, houses = sys.argv[1:]
named = {"client": service.Client(url), "model": model}
line = Table(data={"x": [1, 2, 3, 5], "y": [3, 5, 7, 11]})
versions = [train.sync(body=line, degree=TrainDegreeType1.AUTO, **named).version]
with Path(houses).open("rb") as file:
    form = TableForm(file=File(file, "houses.csv"))
    versions.append(train.sync(body=form, target="price", **named).version)
with Path(houses).open("rb") as file:
    versions.append(train.sync(body=File(file), target="price", degree=2, **named).version)

house = Table(data=[{"area": 1650, "bedrooms": 3, "age": 20, "city": "Oslo"}])
answer = predict.sync(body=house, interval=0.9, **named)
exports = {form: export.sync(format_=form, **named).payload.read() for form in ExportFormat}
results = {
    "versions": versions,
    "degree": describe_model.sync(model, client=named["client"]).options.degree,
    "predictions": answer.predictions,
    "lower": answer.lower,
    "refusal": predict.sync(body=line, **named).code,
    "sql": exports["sql"].decode(),
    "intercept": json.loads(exports["json"])["intercept"],
    "onnx": len(exports["onnx"]),
}
print(json.dumps(results))
