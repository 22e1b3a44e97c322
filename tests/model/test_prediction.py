import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import statsmodels.api as sm
from pytest import approx

from tests.oracles import FIVE, features, table
from tests.servers import noted


@pytest.mark.parametrize("method", ["normal_equation", "gradient_descent"])
def test_a_row_outside_the_range_is_answered_and_noted(api, method):
    api.train({"x": [1, 2, 3], "y": [1, 2, 3]}, method=method)
    reply = api.predict({"x": [3, 10]})
    assert (reply["predictions"], noted(reply, "extrapolation")) == (approx([3, 10]), [1])
    refusal = api.predict({"x": [3, 10]}, strict=True, fails=422)
    assert (refusal["code"], refusal["column"], refusal["row"]) == ("extrapolation", "x", 1)


def test_columns_match_by_name(api):
    api.train({"a": [1, 2, 3, 4], "b": [1, 0, 1, 0], "y": [11, 2, 13, 4]})
    assert api.predict({"b": 1, "a": 5, "id": "r9"})["predictions"] == approx([15])
    assert api.predict({"b": 1}, fails=422)["column"] == "a"


def test_na_is_a_level_of_a_text_column(api):
    api.train(b"region,y\nNA,5\nNA,5\nEU,9\nEU,9\n")
    for rows in ({"region": "NA"}, b"region\nNA\n"):
        assert api.predict(rows)["predictions"] == approx([5])


def test_a_gap_in_the_only_feature_is_its_mean(api):
    api.train(FIVE)
    reply = api.predict({"x": [1, None, 3]})
    assert (reply["predictions"], noted(reply, "imputed")) == (approx([2.8, 4, 4]), [1])


def test_a_new_gap_is_filled_from_the_other_features(api):
    a = np.arange(1, 7)
    b = 10 * a + [1, -1, 0, 0, -1, 1]
    api.train(pd.DataFrame({"a": a, "b": b, "y": a + b}))
    reply = api.predict([{"a": 1, "b": None}, {"a": 1, "b": 11}], interval=0.95)
    assert reply["predictions"] == approx([11, 12])
    guessed, known = np.subtract(reply["upper"], reply["lower"])
    assert known < 1e-9 < 2 < guessed


def test_several_gaps_give_what_a_model_without_those_features_would(api):
    frame = table(city=True)
    api.train(frame, ignore=["a", "c"])
    expected = api.predict(frame)["predictions"]
    api.train(frame)
    assert api.predict(frame.assign(a=None, c=None))["predictions"] == approx(expected, abs=1e-8)


@pytest.mark.parametrize("value", ["NaN", '"NaN"', "true", "1e999", "1e200", "-Infinity", "[[1]]"])
def test_odd_numbers_are_a_gap_or_refused(api, value):
    api.train(FIVE, degree=2)
    reply = api.http.post(f"/predict?model={api.model}", content=f'{{"data": [{{"x": {value}}}]}}')
    assert reply.status_code == 422 or noted(reply.json(), "imputed") == [0]


@pytest.mark.parametrize("degree", [1, 3])
def test_a_rows_answer_does_not_depend_on_its_batch(api, degree):
    api.train(table(city=True), degree=degree)
    new = features(table(5000, seed=1, city=True))
    new.loc[::7, "city"] = "Baku"
    together = api.predict(new)
    for row in (0, 1, 255, 256, 4999):
        alone = api.predict(new.iloc[row].to_dict())
        assert alone["predictions"] == [together["predictions"][row]]
        for code in ("extrapolation", "unseen_level"):
            assert bool(noted(alone, code)) == (row in noted(together, code))


@pytest.mark.parametrize("method", ["normal_equation", "ridge", "lasso"])
def test_intervals_cover_their_share_of_new_rows(api, method):
    rng, covered = np.random.default_rng(0), []
    for _ in range(40):
        frame = pd.DataFrame(rng.normal(size=(380, 8))).add_prefix("c")
        frame["y"] = frame.c0 - 2 * frame.c1 + rng.normal(size=380)
        api.train(frame[:80], method=method)
        reply = api.predict(frame[80:], interval=0.95)
        covered.append(frame.y[80:].between(reply["lower"], reply["upper"]).mean())
    assert 0.93 <= np.mean(covered) <= 0.97
    exact = method == "normal_equation"
    assert reply["interval_method"] == ("least_squares" if exact else "cross_validation")


def test_contributions_add_up_to_the_prediction(api):
    frame = table(city=True)
    frame.loc[:9, "b"] = None
    api.train(frame, degree=3, method="ridge", l2=1)
    new = frame[:20].copy()
    new.loc[3, "city"], new.loc[12, "a"] = "Baku", None
    reply = api.predict(new, explain=True)
    assert [*reply["contributions"]] == ["a", "b", "c", "city"]
    total = reply["baseline"] + np.sum([*reply["contributions"].values()], axis=0)
    assert total == approx(reply["predictions"], abs=1e-10)
    assert reply["baseline"] == approx(frame.y.mean())


def test_a_product_is_shared_equally(api):
    a, b = np.reshape(np.meshgrid([-1, 0, 1], [-2, 0, 2]), (2, -1))
    api.train(pd.DataFrame({"a": a, "b": b, "y": 3 * a + a * b}), degree=2)
    shares = api.predict({"a": 1, "b": 2}, explain=True)["contributions"]
    assert shares == {"a": approx([4]), "b": approx([1])}


def test_table_replies_hold_the_same_numbers_and_keep_text_inert(api):
    api.train({"=x": FIVE["x"], "y": FIVE["y"]})
    rows, query = {"data": {"=x": [1, 9]}}, {"model": api.model, "explain": True, "interval": 0.9}
    expected = api.http.post("/predict", json=rows, params=query).json()
    csv, arrow = (
        api.http.post("/predict", json=rows, params=query, headers={"Accept": media}).content
        for media in ("text/csv", "application/vnd.apache.arrow.stream")
    )
    sheet = pd.read_csv(io.BytesIO(csv))
    assert [*sheet] == ["prediction", "lower", "upper", "'=x contribution", "notes"]
    for frame in (sheet, pa.ipc.open_stream(arrow).read_pandas()):
        assert frame.prediction.tolist() == expected["predictions"]
        assert frame.notes.fillna("").tolist() == ["", "extrapolation"]


def test_residuals_agree_with_statsmodels_and_keep_the_worst(api):
    frame = table(200)
    api.train(frame)
    truth = sm.OLS(frame.y, sm.add_constant(features(frame))).fit()
    reply = api.post("/residuals", frame, limit=40)
    rows = reply["rows"]
    assert (reply["total"], len(set(rows))) == (200, 40)
    assert rows[:10] == truth.resid.abs().nlargest(10).index.tolist()
    assert reply["residuals"] == approx(truth.resid[rows].tolist())
    assert reply["leverage"] == approx(truth.get_influence().hat_matrix_diag[rows])
    assert api.post("/evaluate", frame)["mae"] == approx(truth.resid.abs().mean())


def test_a_table_of_many_pieces_is_trained_on_and_answered_whole(api):
    frame = table(600_000, city=True)
    frame.loc[599_999, ["city", "a"]] = "Baku", None
    body = frame.to_csv(index=False).encode()
    model = api.train(body)
    assert model["rows"] == {"used": 600_000, "dropped": 0, "train": 480_000, "test": 120_000}
    x = pd.get_dummies(features(frame).fillna(0), dtype=float).to_numpy()
    expected = x @ np.linalg.lstsq(x, frame.y)[0]
    reply = api.predict(body, explain=True)
    assert np.allclose(reply["predictions"], expected, rtol=0, atol=1e-9)
    assert (noted(reply, "imputed"), len(reply["contributions"]["city"])) == ([599_999], 600_000)
    accept = {"Accept": "application/vnd.apache.arrow.stream"}
    stream = api.http.post(f"/predict?model={api.model}", content=body, headers=accept).content
    assert pa.ipc.open_stream(stream).read_all()["prediction"].to_pylist() == reply["predictions"]
    assert api.post("/evaluate", body)["mse"] == approx(np.mean((expected - frame.y) ** 2))


def test_a_table_reply_lines_up_with_the_file(api):
    api.train({"a": [1, 2, 3, 4], "b": [1, 0, 1, 0], "y": [11, 2, 13, 4]})
    body, query = b"a,b\n1,1\n\n2,0\n,\n3,1\n\n", {"model": api.model}
    reply = api.http.post("/predict", content=body, params=query, headers={"Accept": "text/csv"})
    sheet = pd.read_csv(io.BytesIO(reply.content))
    assert sheet.prediction.tolist() == approx([11, np.nan, 2, 7.5, 13], nan_ok=True)
    assert sheet.notes.fillna("").tolist() == ["", "", "", "imputed", ""]
