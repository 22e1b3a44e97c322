import pytest
from pytest import approx
from sklearn.linear_model import LinearRegression

from tests.oracles import FIVE, assert_like_statsmodels, table
from tests.servers import codes


def test_five_points_worked_by_hand(api):
    api.train(FIVE)
    summary = api.get("/summary")
    intercept, slope = summary["terms"]
    assert (intercept["estimate"], slope["estimate"]) == approx((2.2, 0.6))
    assert (slope["std_error"], slope["p"]) == approx((0.282843, 0.124027), abs=1e-6)
    assert (summary["log_likelihood"], summary["aic"]) == approx((-5.259770, 14.519539), abs=1e-6)
    reply = api.predict({"x": 6}, interval=0.95)
    assert reply["lower"] + reply["upper"] == approx([1.675078, 9.924922], abs=1e-6)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("intercept", [True, False])
def test_statistics_agree_with_statsmodels(api, weighted, intercept):
    assert_like_statsmodels(api, table(city=True), weighted, intercept)


def test_inflation_is_each_terms_regression_on_the_others(api):
    frame = table()[["a", "b", "y"]]
    api.train(frame, degree=2, interactions=False)
    terms = frame[["a", "b"]].assign(**{"a^2": frame.a**2, "b^2": frame.b**2})
    terms = terms / terms.std()
    for row in api.get("/summary")["terms"][1:]:
        others, own = terms.drop(columns=row["term"]), terms[row["term"]]
        assert row["vif"] == approx(
            1 / (1 - LinearRegression().fit(others, own).score(others, own))
        )


def test_only_strong_collinearity_is_noted(api):
    assert not api.train(table(), degree=2)["notes"]
    assert "collinearity" in codes(api.train(table().eval("near = a + sin(1000 * c) / 10")))


def test_an_aliased_term_has_no_standard_error(api):
    api.train(FIVE | {"z": [2, 4, 6, 8, 10]})
    _, x, z = api.get("/summary")["terms"]
    assert (z["aliased"], z["estimate"], z["std_error"]) == (True, 0, None)
    assert x["std_error"] == approx(0.282843, abs=1e-6)


def test_a_penalty_voids_the_tests_with_a_reason(api):
    api.train(FIVE, method="ridge", l2=1)
    summary = api.get("/summary")
    assert (summary["aic"], summary["terms"][1]["p"]) == (None, None)
    assert "penalty" in summary["reason"]
    assert summary["r2"] == approx(api.post("/evaluate", FIVE)["r2"])


def test_the_text_form_cannot_drive_a_terminal(api):
    api.train({"x\x1b[2J": FIVE["x"], "y": FIVE["y"]})
    reply = api.http.get("/summary", params={"model": api.model}, headers={"Accept": "text/plain"})
    assert "0.282843" in reply.text
    assert "\x1b" not in reply.text


def test_an_automatic_models_summary_calls_no_term_aliased(api):
    frame = table(300, city=True)
    api.train(frame, method="auto", transform="none")
    summary = api.get("/summary")
    assert {(row["aliased"], row["vif"], row["p"]) for row in summary["terms"]} == {
        (False, None, None)
    }
    assert summary["r2"] == approx(api.post("/evaluate", frame)["r2"])
