"""Each export, run by its own engine."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import onnx
import onnxruntime
import pandas as pd
from numpy.polynomial.chebyshev import Chebyshev

from tests.model.export import postgres

EPOCH = pd.Timestamp("1970-01-01")


def export(api, format, **options):
    reply = api.http.get("/export", params={"model": api.model, "format": format} | options)
    assert reply.is_success, reply.text
    return reply


def in_sqlite(api, rows, **options):
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql("t", database)
        found = database.execute(f"SELECT {export(api, 'sql', **options).text} FROM t").fetchall()
    return np.array(found, float).ravel()


def in_duckdb(api, rows, **options):
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("t", rows)
        found = database.execute(f"SELECT {export(api, 'sql', **options).text} FROM t").fetchall()
    return np.array(found, float).ravel()


def in_sqlite_dialect(api, rows, **options):
    return in_sqlite(api, rows, dialect="sqlite", **options)


def in_duckdb_dialect(api, rows, **options):
    return in_duckdb(api, rows, dialect="duckdb", **options)


def in_postgres(api, rows, **options):
    types = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP"}
    names = ['"' + name.replace('"', '""') + '"' for name in rows]
    columns = [f"{n} {types.get(t.kind, 'TEXT')}" for n, t in zip(names, rows.dtypes, strict=True)]
    found = postgres.query(
        f"CREATE TEMPORARY TABLE t ({', '.join(columns)});\n"
        "COPY t FROM STDIN (FORMAT csv, NULL 'NA');\n"
        f"{rows.to_csv(index=False, header=False, na_rep='NA')}\\.\n"
        f"SELECT {export(api, 'sql', dialect='postgres', **options).text} FROM t"
    )
    return np.array(found, float).ravel()


def in_onnxruntime(api, rows):
    content = export(api, "onnx").content
    onnx.checker.check_model(content, full_check=True)
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    feed = {
        each.name: np.array(["" if pd.isna(v) else str(v) for v in rows[each.name]], object)
        if each.type == "tensor(string)"
        else rows[each.name].to_numpy(float)
        for each in session.get_inputs()
    }
    return session.run(None, feed)[0]


def from_document(api, rows):
    """Follows the document's own `method`."""
    formula = export(api, "json").json()["formula"]

    def predict(row):
        entries, t, absent = [formula["constant"]], {}, []
        for category in formula["categories"]:
            value = row[category["name"]]
            level = category["levels"].get(str(value).strip(), category["unseen"])
            entries.append(category["gap"] if pd.isna(value) else level)
        for number in formula["numbers"]:
            x = row[number["name"]]
            if np.isnan(x) and "gap" in number:
                x = fill(number["gap"], row)
                entries.append(number["gap"])
            t[number["name"]] = np.nan_to_num((x - number["center"]) / number["scale"])
            absent += [number] * bool(np.isnan(x))
        if absent and absent[0]["distance"]:
            distance = sum(np.array(entry["distance"]) for entry in entries)
            distance += sum(t[n["name"]] * np.array(n["distance"]) for n in formula["numbers"])
            best = np.linalg.lstsq(np.array([n["distance"] for n in absent]).T, -distance)[0]
            t |= {number["name"]: value for number, value in zip(absent, best, strict=True)}
        total = sum(entry["weight"] for entry in entries)
        total += sum(t[number["name"]] * number["weight"] for number in formula["numbers"])
        for term in formula["terms"]:
            factors = [Chebyshev.basis(k)(t[name]) for name, k in term["degrees"].items()]
            total += term["weight"] * np.prod(factors)
        filled = {n["name"]: n["center"] + n["scale"] * t[n["name"]] for n in formula["numbers"]}
        filled |= {name: row[name] for name in filled if not np.isnan(row[name])}
        for grid in formula["grids"]:
            weights = np.array(grid["weights"])
            for axis in grid["axes"]:
                weights = np.tensordot(columns(axis, len(weights), row, filled), weights, 1)
            total += weights
        return evaluate(formula["transform"] or ["total"], row, filled, total)

    def fill(gap, row):
        if "regression" not in gap:
            return gap["fill"]
        regression, means = gap["regression"], {n["name"]: n["mean"] for n in formula["numbers"]}
        x = regression["constant"]
        for name, slope in regression["slopes"].items():
            x += slope * (means[name] if np.isnan(row[name]) else row[name])
        for each in regression["effects"]:
            level = None if pd.isna(row[each["name"]]) else str(row[each["name"]]).strip()
            x += each["effect"] * (level == each["level"])
        return np.clip(x, regression["low"], regression["high"])

    def columns(axis, count, row, filled):
        if "knots" in axis:
            return [np.interp(filled[axis["name"]], axis["knots"], hat) for hat in np.eye(count)]
        if "levels" in axis:
            level = row[axis["name"]]
            known = axis["levels"].get(str(level).strip(), axis["unseen"])
            return np.eye(count)[axis["gap"] if pd.isna(level) else known]
        x = evaluate(axis["value"], row, filled)
        return np.eye(count)[axis["cases"][int(x)]] if "cases" in axis else [x]

    def evaluate(node, row, filled, total=None):
        match node:
            case ["total"]:
                return total
            case ["number", name]:
                return filled[name]
            case ["is_gap", name]:
                return float(np.isnan(row[name]))
            case [function, *arguments]:
                return getattr(np, function)(*(evaluate(a, row, filled, total) for a in arguments))
        return node

    return np.array([predict(row) for row in rows.to_dict("records")])


SHARED_SQL = [in_sqlite, in_duckdb]
DIALECTS = [in_sqlite_dialect, in_duckdb_dialect, in_postgres]
SQL = [*SHARED_SQL, *DIALECTS]
RUNTIMES = [*SQL, in_onnxruntime]
ENGINES = [*RUNTIMES, from_document]


def served(api, rows):
    records = rows.astype(object).where(rows.notna(), None).to_dict("records")
    return np.array(api.predict(records)["predictions"])


def assert_agree(api, rows, engines=ENGINES, expected=None):
    expected = served(api, rows) if expected is None else expected
    for engine in engines:
        found = engine(api, rows)
        np.testing.assert_allclose(found, expected, 1e-9, 1e-9, err_msg=engine.__name__)
