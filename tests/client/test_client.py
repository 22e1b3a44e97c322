import io
import subprocess
import sys
import threading
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from fitline import Client, FitlineError, replies
from tests.servers import free_port, running

HOUSES = Path(__file__).parents[2] / "examples" / "houses.csv"


@pytest.fixture(scope="module")
def client(server):
    with Client(server.url) as client:
        yield client


@pytest.fixture
def model(api):
    return api.model


def refusal(call, *arguments, **options):
    with pytest.raises(FitlineError) as caught:
        call(*arguments, **options)
    return caught.value


def plane(rows):
    x = np.random.default_rng(0).normal(size=(rows, 3))
    return x, 5 + x @ [1, -2, 3]


@pytest.mark.parametrize(
    "table",
    [
        str(HOUSES),
        HOUSES.read_bytes(),
        io.BytesIO(HOUSES.read_bytes()),
        io.StringIO(HOUSES.read_text()),
        pd.read_csv(HOUSES),
        pd.read_csv(HOUSES).to_dict("records"),
        dict(pd.read_csv(HOUSES).items()),
        pl.read_csv(HOUSES),
    ],
    ids=lambda table: type(table).__name__,
)
def test_every_kind_of_table_trains_the_same_model(client, api, model, table):
    expected = api.train(HOUSES, target="price", ignore=["age", "bedrooms"], shuffle=False)
    found = client.train(
        table, model=model, target="price", ignore={"age", "bedrooms"}, shuffle=False
    )
    assert found.coefficients == pytest.approx(expected["coefficients"], rel=1e-12)
    assert found.test.mse == pytest.approx(expected["test"]["mse"], rel=1e-12)


@pytest.mark.parametrize(("rows", "format"), [(20, "json"), (20_000, "arrow")])
def test_arrays_count_by_position_whatever_their_size(client, model, rows, format):
    x, y = plane(rows)
    trained = client.train(x, y, model=model)
    assert trained.table["format"] == format
    assert trained.coefficients == pytest.approx({"x1": 1, "x2": -2, "x3": 3})
    client.train(pd.DataFrame(x, columns=[*"cab"]), y[:, None], model=model, target="t")
    np.testing.assert_allclose(client.predict(x, model=model).predictions, y, atol=1e-9)
    assert client.evaluate(x, y + 2, model=model).mse == pytest.approx(4)
    assert client.update(x, list(y), model=model).rows.used == 2 * rows
    assert "3 values" in refusal(client.predict, x[:, :2], model=model).detail
    assert refusal(client.train, x, y[1:], model=model).code == "invalid_table"
    hidden = np.ma.masked_equal(x, x[1, 2])
    notes = client.predict(hidden, model=model).notes
    assert [(note["column"], note["rows"]) for note in notes] == [("b", [1])]
    x[0, 0] = np.inf
    assert refusal(client.predict, x, model=model).facts["status"] == 422


@pytest.mark.parametrize("rows", [60, 6000])
@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_frames_keep_their_dates_categories_and_gaps(client, api, model, rows, convert):
    n = np.arange(rows)
    frame = pd.DataFrame(
        {
            "when": pd.Timestamp("2024-01-01") + pd.to_timedelta(n**2 % 97, "h"),
            "zoned": pd.Timestamp("2024-01-01", tz="Asia/Tokyo") + pd.to_timedelta(n % 53, "D"),
            "count": pd.array(n % 11, "Int64"),
            "kind": pd.Categorical.from_codes(n % 3, ["a", "b", "c"]),
            "word": np.where(n % 5, "up", "down"),
            "flag": n % 2 == 0,
            "size": np.cos(n),
        }
    )
    frame.loc[::7, ["when", "zoned", "count", "kind", "word", "size"]] = None
    options = {"features": list(frame), "method": "ridge", "l2": 1}
    frame["y"] = np.sin(n) + n % 11
    expected = api.train(frame, **options)
    found = client.train(convert(frame), model=model, **options)
    assert found.coefficients == pytest.approx(expected["coefficients"], rel=1e-9)
    assert found.intercept == pytest.approx(expected["intercept"], rel=1e-9)


def test_records_may_hold_dates_and_numpy_values(client, model):
    records = [{"day": date(2025, 1, d), "y": np.int64(2 * d)} for d in range(1, 6)]
    client.train(records, model=model)
    rows = [{"day": np.datetime64("2025-01-04")}, {"day": pd.NaT}]
    assert client.predict(rows, model=model).predictions == pytest.approx([8, 6])


def test_each_route_has_a_method_with_a_typed_result(client, model):
    houses = {"model": model, "target": "price"}
    client.train(HOUSES, **houses, method="ridge", degree=2)
    assert client.train(HOUSES, **houses, activate=False).version == 2
    assert client.preview(HOUSES).table.columns[3].type == "category"
    assert client.evaluate(model=model).test.rows == 40
    assert client.evaluate(HOUSES, model=model).rows == 200
    assert client.residuals(HOUSES, model=model, limit=8).total == 200
    assert client.degree_curve(model=model).degrees == [0, 1, 2]
    assert client.penalty_curve(model=model).penalty == "l2"
    assert client.learning_curve(model=model).rows[-1] == 160
    assert client.promote(model, 2) == replies.Identity(model=model, version=2)
    assert client.cost_curve(model=model, iterations=3).iterations == [0, 1, 2, 3]
    assert len(client.cost_surface(model=model, points=5).cost) == 5
    estimates = np.array([term.estimate for term in client.summary(model=model).terms])
    mse = client.evaluate(HOUSES, model=model).mse
    assert client.cost(estimates, model=model).cost == pytest.approx(mse / 2)
    assert client.export("sql", model=model).startswith(b"CASE")
    assert b"".join(client.predict_csv(HOUSES, model=model)).count(b"\n") == 201
    assert model in [each.model for each in client.models(limit=1000).models]
    client.delete(model, version=1)
    assert [each.version for each in client.versions(model).versions] == [2]
    client.delete(model)
    assert refusal(client.describe, model).code == "model_not_found"
    assert client.health() == client.ready() == replies.Health()
    assert "fitline_requests" in client.metrics()


def test_a_refusal_carries_the_servers_code_status_and_facts(client, model):
    error = refusal(client.train, b"x,y\n1,2\n2,3\n", model=model, target="z")
    assert (error.code, error.facts) == ("unknown_column", {"status": 422, "column": "z"})
    assert "l2" in refusal(client.train, HOUSES, alpha=1).detail
    assert refusal(client.train, "absent.csv").code == "unreadable_file"
    assert refusal(client.train, HOUSES, [1, 2]).code == "invalid_table"
    assert refusal(client.train, pd.DataFrame([[1, 2]], columns=["a", "a"])).code == "invalid_table"


def test_a_name_cannot_reach_another_route(client, model):
    client.train(*plane(9), model=model)
    for name in f"other/../{model}", f"{model}?", "..":
        assert refusal(client.delete, name).facts["status"] in (404, 422)
    assert client.describe(model).version == 1


def test_no_service_and_the_wrong_service_are_fitline_errors():
    with Client(f"127.0.0.1:{free_port()}") as client:
        assert refusal(client.models).code == "unreachable"
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as other:
        threading.Thread(target=other.handle_request).start()
        with Client(f"http://127.0.0.1:{other.server_port}") as client:
            error = refusal(client.models)
        assert (error.code, error.facts) == ("unexpected_reply", {"status": 501})
        with Client(f"http://127.0.0.1:{other.server_port}", timeout=0.05) as client:
            assert refusal(client.models).code == "timeout"


def test_a_large_training_is_a_job_with_progress_and_a_small_one_is_not(client, model):
    stages = []
    client.train(*plane(20), model=model, progress=lambda *news: stages.append(news))
    assert not stages
    trained = client.train(*plane(200_000), model=model, progress=lambda *news: stages.append(news))
    assert (trained.version, trained.rows.used) == (2, 200_000)
    assert ("uploading", 1) in stages
    assert stages[-1][0] != "uploading"
    error = refusal(client.train, *plane(200_000), model=model, weight="w")
    assert (error.code, error.facts) == ("unknown_column", {"status": 422, "column": "w"})


def test_a_job_can_be_submitted_and_awaited(client, model):
    job = client.submit(*plane(20), model=model)
    assert client.wait(job.id) == client.job(job.id).result == client.describe(model)
    assert client.cancel(job.id).state == "succeeded"


def test_the_environment_gives_url_and_key_and_a_source_needs_no_table(tmp_path, monkeypatch):
    flags = {"api_key": "secret", "data_root": HOUSES.parent, "max_upload_bytes": 1000}
    with running(tmp_path, **flags) as server:
        monkeypatch.setenv("FITLINE_URL", server.url)
        with Client() as client:
            assert refusal(client.models).code == "unauthorized"
        monkeypatch.setenv("FITLINE_API_KEY", "secret")
        with Client() as client:
            assert client.train(source="houses.csv", target="price").rows.used == 200
            assert refusal(client.train, bytes(30_000_000)).code == "too_large"


@pytest.mark.parametrize(
    ("statement", "absent"),
    [
        ("import fitline", "httpx numpy pydantic"),
        ("from fitline import Client", "fastapi starlette uvicorn polars scipy fitline.runtime"),
    ],
)
def test_importing_stays_light(statement, absent):
    script = f"{statement}\nimport sys\nprint(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "fitline" in loaded
    assert not set(absent.split()) & set(loaded)


def test_an_empty_list_of_features_is_refused(client, model):
    error = refusal(client.train, HOUSES, model=model, target="price", features=[])
    assert (error.code, error.facts) == ("invalid_option", {"option": "features"})
