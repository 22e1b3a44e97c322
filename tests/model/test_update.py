from concurrent.futures import ThreadPoolExecutor

import pytest
from pytest import approx

from tests.oracles import FIVE, table


@pytest.mark.parametrize("degree", [1, 4])
@pytest.mark.parametrize("options", [{}, {"method": "ridge", "l2": 2}])
@pytest.mark.parametrize("order", ["a", "city"])
def test_ten_pieces_predict_as_the_whole(api, degree, options, order):
    """Sorted, so that later pieces bring new ranges or new levels."""
    frame = table(400, city=True).sort_values(order)
    whole = api.train(frame, degree=degree, **options)
    expected = api.predict(frame)["predictions"]
    api.train(frame[:40], degree=degree, **options)
    for start in range(40, 400, 40):
        model = api.post("/update", frame[start : start + 40])
    assert api.predict(frame)["predictions"] == approx(expected, abs=1e-9)
    assert (model["version"], model["rows"]) == (11, whole["rows"])
    assert model["scaler"]["a"] == approx(whole["scaler"]["a"])


@pytest.mark.parametrize("shuffle", [True, False])
def test_single_rows_join_the_hold_out_in_its_share(api, shuffle):
    api.train(FIVE, shuffle=shuffle)
    for x in range(10):
        model = api.post("/update", {"x": x, "y": x})
    assert model["rows"] == {"used": 15, "dropped": 0, "train": 12, "test": 3}
    assert api.get("/learning-curve")["rows"] == [3, 6, 8, 10, 12]


def test_the_penalty_is_chosen_again_but_not_the_degree(api):
    first = api.train(table(40), method="ridge", degree="auto", max_degree=3)["options"]
    second = api.post("/update", table(2000, seed=1))["options"]
    assert second["degree"] == first["degree"]
    assert second["l2"] != first["l2"]


def test_fill_values_and_pools_stay_fixed(api):
    data = {"x": [1, 2, 3, 4, 5, 3], "k": [*"aaaabc"], "y": [1, 2, 3, 4, 5, 3]}
    api.train(data, max_levels=1, test_size=0)
    model = api.post("/update", {"x": [None, 50, 60], "k": [*"azz"], "y": [10, 50, 60]})
    assert model["coefficients"] == approx({"x": 1, "x[missing]": 7, "k[other]": 0}, abs=1e-10)


def test_the_limit_on_levels_holds_when_an_update_brings_more(api):
    api.train({"k": [*"aab"], "y": [1, 1, 2]}, max_levels=2, test_size=0)
    model = api.post("/update", {"k": [*"cccde"], "y": [5] * 5})
    assert model["coefficients"] == approx({"k[b]": 1, "k[other]": 4})


def test_updates_at_once_all_count(api):
    api.train(table(50))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda seed: api.post("/update", table(10, seed)), range(12)))
    assert api.http.get(f"/models/{api.model}").json()["rows"]["used"] == 170
