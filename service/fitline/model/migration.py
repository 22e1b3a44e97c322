"""Files of older formats, rewritten as the current one. Only this module knows them.

It works on plain data alone, so it stays right however the classes change.
"""

import pickle
from typing import Any

import numpy as np
import orjson

from ..store.model_file import Document

Record = dict[str, Any]
_POOL = " other"


def migrate(document: Document) -> Document:
    if document["format"] == 1:
        document = _Format1(document).as_format_2()
    return document


class _Format1:
    """Its columns were laid out as [polynomial | was-missing flags | levels], with features known
    by their place, and all but the arrays and the coefficients was JSON, under `details`."""

    def __init__(self, document: Document) -> None:
        self._old = orjson.loads(document["details"]) | document
        columns = self._old["columns"]
        self._numeric = [c["name"] for c in columns["features"] if c["kind"] != "category"]
        self._categories = [c["name"] for c in columns["features"] if c["kind"] == "category"]
        self._kept = columns["kept"] or [None] * len(self._categories)

    def as_format_2(self) -> Document:
        old = self._old
        described = "train test cross_validation created target features rows options intercept"
        described += " coefficients scaler converged notes inputs table"
        old["options"] |= {"transform": "none", "time": "none", "group": "none"}
        served = {"variables": self._variables(), "predictor": self._predictor()}
        return {
            "format": 2,
            "description": orjson.dumps({key: old[key] for key in described.split()}),
            "served": pickle.dumps(served, protocol=4),
            "training": pickle.dumps(self._training(), protocol=4),
        }

    def _variables(self) -> Record:
        columns = self._old["columns"]
        return {
            "record": "variables",
            "features": tuple({"record": "column", **each} for each in columns["features"]),
            "target": {"record": "column", **columns["target"]},
            "weight": columns["weight"] and {"record": "column", **columns["weight"]},
            "missing": self._old["options"]["missing"],
        }

    def _predictor(self) -> Record:
        old = self._old["predictor"]
        terms = self._terms(old["basis"], _values(old["means"]))
        linear = terms | {"polynomial": terms["polynomial"] | {"degree": 1}}
        fills = tuple(
            {"record": "fill", "feature": name, "constant": constant}
            for name, constant in zip(self._numeric, _values(old["fills"]).tolist(), strict=True)
        )
        return {
            "record": "predictor",
            "terms": terms,
            **{key: _array(old[key]) for key in ("beta", "means", "spread", "dependencies")},
            "fills": {"record": "fills", "means": _array(old["fills"]), "regressions": fills},
            "gap_estimator": {
                "record": "gap_estimator",
                "terms": linear,
                "precision": _array(old["precision"]),
            },
            "leverage_bound": old["stretch"],
            "max_leverage": old["max_leverage"],
            "dependents": tuple(self._old["features"][place] for place in old["dependents"]),
            "noise": {
                "record": "noise",
                "variance": old["noise"],
                "degrees_of_freedom": old["degrees_of_freedom"],
                "mean_weight": old["mean_weight"],
                "exact": old["fit_variance"] is not None,
            },
        }

    def _training(self) -> Record:
        resolved, summaries = self._old["options"], {}
        for part, old in self._old["parts"].items():
            factor = _values(old["factor"])
            summaries[part] = {
                "record": "summary",
                "terms": self._terms(old["basis"], (factor[:, :-1] ** 2).sum(axis=0)),
                "matrix": _array(old["factor"]),
                **{key: old[key] for key in ("origin", "rows", "log_weight", "least_weight")},
            }
        bases = [old["basis"] for old in self._old["parts"].values()]
        gaps = sorted({j for basis in bases for j in basis["gaps"]})
        categories = [self._category(c) for c in range(len(self._categories))]
        return {
            "record": "training",
            "options": {"record": "options", **self._old["requested"]},
            "terms": self._term_list({"degree": 1}, gaps, categories),
            "parts": {"record": "parts", "summaries": summaries},
            "spec": {
                "record": "spec",
                **{key: resolved[key] for key in ("degree", "intercept", "scaling")},
                "one_hot": resolved["encoding"] == "one_hot",
                "shortest": resolved["method"] == "gradient_descent",
            },
            "penalty": {"record": "penalty", "l1": resolved["l1"], "l2": resolved["l2"]},
            "cost_curve": self._old["descent"],
        }

    def _terms(self, basis: Record, weights: np.ndarray) -> Record:
        """`weights` has each column's total weight, in any unit; the levels' columns come last."""
        categories, start = [], len(weights) - sum(map(len, basis["levels"]))
        for c, levels in enumerate(basis["levels"]):
            own = weights[start : start + len(levels)].tolist()
            pooled = self._old["predictor"]["pooled"][c] if _POOL in levels else ()
            learned = {"levels": levels, "weights": tuple(own), "pooled": pooled}
            categories.append(self._category(c) | learned)
            start += len(levels)
        ranges = {"low": _array(basis["low"]), "high": _array(basis["high"])}
        polynomial = {"degree": basis["shape"]["degree"], **ranges}
        return self._term_list(polynomial, basis["gaps"], categories)

    def _term_list(self, polynomial: Record, gaps: list[int], categories: list[Record]) -> Record:
        flags = [{"record": "gap", "feature": self._numeric[j]} for j in gaps]
        return {
            "record": "terms",
            "features": tuple(self._old["features"]),
            "polynomial": {
                "record": "polynomial",
                "features": tuple(self._numeric),
                "interactions": self._old["options"]["interactions"],
                **polynomial,
            },
            "others": (*flags, *categories),
        }

    def _category(self, c: int) -> Record:
        kept = None if self._kept[c] is None else tuple(self._kept[c])
        return {"record": "category", "feature": self._categories[c], "kept": kept}


def _array(old: Record) -> Record:
    return {"record": "array", "order": "F", **old}


def _values(old: Record) -> np.ndarray:
    return np.frombuffer(old["float64"], "<f8").reshape(old["shape"], order="F")
