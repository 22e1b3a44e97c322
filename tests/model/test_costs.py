import numpy as np
import pytest
from pytest import approx

from tests.oracles import FIVE, descend_on_rows, features, scaled_terms, table

AREAS = {"area": [800, 1200, 1600, 2000], "y": [41000, 61000, 81000, 101000]}
DESCENT = {"method": "gradient_descent"}


@pytest.mark.parametrize("penalty", [{}, {"l2": 5}, {"l1": 0.2, "l2": 5}])
def test_descent_follows_the_textbook_step_by_step(api, penalty):
    frame = table()
    x = scaled_terms(2).fit_transform(features(frame))
    theta, costs = descend_on_rows(x, frame.y.to_numpy(), 0.05, 60, **penalty)
    model = api.train(frame, **DESCENT, degree=2, learning_rate=0.05, iterations=60, **penalty)
    curve = api.get("/cost-curve")
    assert (curve["source"], curve["iterations"]) == ("training", [*range(61)])
    assert curve["cost"] == approx(costs, rel=1e-12)
    assert api.predict(frame)["predictions"] == approx(theta[0] + x @ theta[1:], abs=1e-11)
    assert not model["converged"]
    assert api.get("/summary")["sigma"] is None


@pytest.mark.parametrize("scaling", ["standard", "range", "none"])
def test_the_automatic_rate_reaches_the_minimum_and_never_rises(api, scaling):
    model = api.train(AREAS, **DESCENT, scaling=scaling)
    assert model["converged"]
    assert model["coefficients"]["area"] == approx(50, rel=1e-8)
    curve = api.get("/cost-curve")
    assert (np.diff(curve["cost"]) <= 0).all()
    assert len(curve["cost"]) <= 2000
    assert [curve["iterations"][end] for end in (0, -1)] == [0, model["options"]["iterations"]]


def test_divergence_names_a_rate_that_works_and_stores_nothing(api):
    refusal = api.train(AREAS, **DESCENT, scaling="none", learning_rate=0.01, fails=422)
    assert refusal["code"] == "diverged"
    assert f"{refusal['learning_rate']:g}" in refusal["detail"]
    api.get("/evaluate", fails=404)
    api.train(
        AREAS, **DESCENT, scaling="none", learning_rate=refusal["learning_rate"], iterations=9
    )
    cost = api.get("/cost-curve")["cost"]
    assert cost[-1] < cost[0] / 1000


def test_a_descent_that_cannot_arrive_says_so(api):
    wide = table(300)
    refusal = api.train(wide, **DESCENT, degree=12, learning_rate=1e-9, fails=422)
    assert refusal["code"] == "not_converged"
    assert api.train(FIVE, **DESCENT, iterations=10**9, fails=422)["code"] == "too_much_work"


def test_any_model_replays_a_descent(api):
    api.train({"x": [1, 2, 3], "y": [1, 2, 3]})
    curve = api.get("/cost-curve")
    assert (curve["source"], curve["converged"], curve["diverged"]) == ("replay", True, False)
    assert (curve["cost"][0], curve["minimum"]) == approx((14 / 6, 0))
    wild = api.get("/cost-curve", learning_rate=3)
    assert wild["diverged"]
    assert wild["cost"][-1] > 1e6


def test_the_cost_at_a_point_is_in_the_datas_units(api):
    api.train(FIVE, method="ridge", l2=3, degree=2)
    x, y = np.array(FIVE["x"]), np.array(FIVE["y"])
    # 1 + 2x - x^2/2 = 2.5 - (x - 3) - (x - 3)^2 / 2, and w is each part's spread.
    w = np.array([np.std(x - 3), np.std((x - 3) ** 2) / 2])
    expected = (((1 + 2 * x - x**2 / 2 - y) ** 2).sum() + 3 * w @ w) / 10
    assert api.get("/cost-surface", theta="1,2,-0.5")["cost"] == approx(expected)
    assert api.get("/cost-surface", theta=[1, 2], fails=422)["option"] == "theta"


def test_the_surface_holds_the_cost_and_the_path(api):
    api.train(FIVE, **DESCENT, scaling="none", l1=0.1)
    surface = api.get("/cost-surface", points=5)
    x, y = surface["x"], surface["y"]
    assert (x["term"], y["term"], x["path"][0], y["path"][0]) == ("intercept", "x", 0, 0)
    assert (x["path"][-1], y["path"][-1]) == approx((x["fit"], y["fit"]))
    corner = api.get("/cost-surface", theta=[x["values"][4], y["values"][0]])["cost"]
    assert surface["cost"][0][4] == approx(corner)
    assert np.min(surface["cost"]) == approx(api.get("/cost-curve")["minimum"])
