"""The library beside a real service. All data is synthetic."""

import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import fitline
from fitline import Client, FitlineError
from tests.oracles import FIVE, features, table

HOUSES = Path(__file__).parents[1] / "examples" / "houses.csv"
KINDS = [
    {},
    {"method": "ridge", "degree": 2, "max_levels": 2},
    {"method": "lasso", "degree": "auto", "max_degree": 3},
    {"method": "gradient_descent", "iterations": 40, "intercept": False},
]


@pytest.fixture
def client(server):
    with Client(server.url) as client:
        yield client


def untidy(rows, seed=0):
    frame = table(rows, seed, city=True)
    frame.loc[::9, "a"] = None
    return frame


def fields(reply):
    return reply.model_dump(exclude={"model", "version", "created"})


@pytest.mark.parametrize("options", KINDS, ids=str)
def test_the_library_answers_exactly_as_the_service_does(client, api, options):
    old, new, name = untidy(150), untidy(40, seed=1), {"model": api.model}
    new.loc[3, "city"], new.loc[4, "b"] = "Baku", None
    model = fitline.fit(old, **options)
    assert fields(model.describe()) == fields(client.train(old, **options, **name))
    calls = [
        ("predict", [features(new)], {"interval": 0.9, "explain": True}),
        ("evaluate", [], {}),
        ("evaluate", [new], {}),
        ("residuals", [new], {"limit": 8}),
        ("summary", [], {"level": 0.8}),
        ("cost_curve", [], {"iterations": 5}),
        ("cost_surface", [], {"points": 3, "iterations": 5}),
        *((curve, [], {}) for curve in ("degree_curve", "penalty_curve", "learning_curve")),
    ]
    for method, data, asked in calls:
        ours = getattr(model, method)(*data, **asked)
        theirs = getattr(client, method)(*data, **asked, **name)
        assert (type(ours), fields(ours)) == (type(theirs), fields(theirs)), method
    assert model.export("sql") == client.export("sql", **name)
    assert fields(model.update(new).describe()) == fields(client.update(new, **name))


def test_each_opens_the_others_files(server, client, api, tmp_path):
    frame, name = untidy(80), {"model": api.model}
    client.train(frame, **name)
    path = server.store / api.model / "1.joblib"
    assert fields(fitline.load(path).predict(frame)) == fields(client.predict(frame, **name))

    ours = fitline.fit(frame, degree=2)
    client.train(frame, activate=False, **name)
    ours.save(path.with_name("2.joblib"))
    assert fields(client.summary(version=2, **name)) == fields(ours.summary())
    assert joblib.load(path.with_name("2.joblib"))["coefficients"] == ours.coefficients


def test_every_kind_of_table_gives_the_same_model():
    frame = pd.read_csv(HOUSES)
    expected = fitline.fit(HOUSES, target="price").coefficients
    with HOUSES.open("rb") as file:
        tables = [str(HOUSES), HOUSES.read_bytes(), file, frame, pl.read_csv(HOUSES)]
        for data in [*tables, frame.to_dict("records"), frame.to_dict("list")]:
            assert fitline.fit(data, target="price").coefficients == approx(expected, rel=1e-12)


@pytest.mark.parametrize("rows", [50, 30_000])
def test_a_matrix_and_its_target(rows):
    x = np.random.default_rng(0).normal(size=(rows, 2))
    model = fitline.fit(x, 5 + x @ [2, -1])
    assert model.coefficients == approx({"x1": 2, "x2": -1})
    assert model.predict(x).predictions == approx(5 + x @ [2, -1])


def test_an_update_leaves_the_first_model_as_it_was():
    first = fitline.fit(FIVE)
    second = first.update({"x": [6, 7], "y": [20, 30]})
    assert (first.rows.used, second.rows.used) == (5, 7)
    assert first.predict({"x": 6}).predictions == approx([5.8])


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"alpha": 1}, "unknown_option"),
        ({"l2": 1}, "unused_option"),
        ({"model": "houses"}, "unused_option"),
        ({"degree": -1}, "invalid_option"),
        ({"features": []}, "invalid_option"),
    ],
)
def test_options_are_refused_by_name(options, code):
    with pytest.raises(FitlineError) as refusal:
        fitline.fit(FIVE, **options)
    assert (refusal.value.code, refusal.value.facts["option"]) == (code, *options)


def test_a_file_that_is_no_model_is_refused(tmp_path):
    for path, code in ((HOUSES, "model_damaged"), (tmp_path / "absent", "unreadable_file")):
        with pytest.raises(FitlineError, match=code):
            fitline.load(path)


def test_a_model_shows_itself_and_keeps_names_as_text():
    model = fitline.fit({"<b>\x1b[2J": FIVE["x"], "y": FIVE["y"]})
    assert "y from 5 rows" in repr(model)
    assert "0.6" in repr(model)
    assert "\x1b" not in repr(model)
    assert "<td>&lt;b&gt;" in model._repr_html_()


def test_it_loads_no_server_code_and_warns_of_nothing():
    script = f"""
import sys, fitline
model = fitline.fit({str(HOUSES)!r}, target="price", degree="auto")
model.predict({str(HOUSES)!r}, interval=0.9), model.summary(), model.export("sql")
print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-W", "error", "-c", script], text=True)
    server = {"fastapi", "starlette", "uvicorn", "httpx", "fitline.api", "fitline.runtime"}
    assert not server & set(loaded.split())


def test_a_model_shows_the_scale_of_its_coefficients():
    rows = {"x": [1, 2, 3, 4], "y": [2, 4, 9, 15]}
    assert "coefficients are those of log(y)" in repr(fitline.fit(rows, transform="log"))
    assert "coefficients are those of" not in repr(fitline.fit(rows))


def test_a_failed_save_names_the_callers_path(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent/model\.joblib"):
        fitline.fit(FIVE).save(tmp_path / "absent" / "model.joblib")
