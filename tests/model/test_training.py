import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import sparse
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import OneHotEncoder

import fitline
from tests.oracles import FIVE, features, mse, scaled_terms, table
from tests.servers import codes, noted

METHODS = ["normal_equation", "gradient_descent", "ridge", "lasso"]
CITIES = {"city": [*"AABBBB"], "y": [10, 10, 40, 40, 40, 40]}


def messages(reply):
    return " ".join(note["message"] for note in reply["notes"])


@pytest.mark.parametrize(
    ("options", "slope"),
    [
        ({}, 0.6),
        ({"method": "ridge", "l2": 1}, 0.5),
        ({"method": "gradient_descent", "l2": 1}, 0.5),
        ({"method": "lasso", "l1": 0.5}, 0.6 - 0.5 / 2**0.5),
        ({"method": "gradient_descent", "l1": 0.5}, 0.6 - 0.5 / 2**0.5),
        ({"method": "ridge", "l2": 1, "scaling": "none"}, 6 / 11),
        ({"method": "ridge", "l2": 1, "scaling": "range"}, 6 / 26),
        ({"intercept": False}, 1.2),
        ({"intercept": False, "method": "ridge", "l2": 1}, 66 / 57),
    ],
)
def test_slopes_worked_by_hand(api, options, slope):
    assert api.train(FIVE, **options)["coefficients"] == {"x": approx(slope, rel=1e-8)}


def test_the_scaler_is_the_mean_and_population_deviation(api):
    assert api.train(FIVE)["scaler"] == {"x": approx({"center": 3, "scale": 2**0.5})}


def test_units_far_apart_lose_nothing(api):
    data = {"revenue": [1e6, 2e6, 3e6, 4e6, 5e6, 6e6], "rate": [0.05, 0.01, 0.04, 0.02, 0.06, 0.03]}
    model = api.train(data | {"y": [6, 3, 7, 6, 11, 9]})
    assert model["coefficients"] == approx({"revenue": 1e-6, "rate": 100}, rel=1e-13, abs=0)


@pytest.mark.parametrize(
    ("x", "y", "degree", "at", "expected"),
    [
        ([*range(2015, 2025)], [t**3 for t in range(-5, 5)], 3, 2025, 125),
        ([1.8e12 + 1000 * t for t in range(5)], [10, 12, 14, 16, 18], 1, 1.8e12 + 5000, 20),
        ([1.8e12 + t for t in range(12)], [t**5 for t in range(12)], 5, 1.8e12 + 12, 12**5),
    ],
)
def test_features_far_from_zero_predict_exactly(api, x, y, degree, at, expected):
    api.train({"x": x, "y": y}, degree=degree)
    assert api.predict({"x": at})["predictions"] == approx([expected], rel=1e-11)


def test_the_intercept_is_never_penalised(api):
    api.train(FIVE | {"y": [1000 + y for y in FIVE["y"]]}, method="ridge", l2=1e9)
    assert api.predict({"x": 5})["predictions"] == approx([1004])


def test_r2_is_centred_without_an_intercept(api):
    assert api.train(FIVE, intercept=False)["intercept"] == 0
    assert api.post("/evaluate", FIVE)["r2"] == approx(-2 / 15)


@pytest.mark.parametrize("method", METHODS)
def test_a_constant_target_has_no_r2(api, method):
    assert api.train({"x": [1, 2, 3], "y": [7, 7, 7]}, method=method)["train"]["r2"] is None
    assert api.predict({"x": 9})["predictions"] == approx([7])
    assert api.get("/summary")["r2"] is None


@pytest.mark.parametrize("degree", [1, 3])
@pytest.mark.parametrize(
    ("options", "peer"),
    [
        ({}, LinearRegression()),
        ({"method": "ridge", "l2": 7}, Ridge(7)),
        ({"method": "gradient_descent", "l2": 7}, Ridge(7)),
        ({"method": "lasso", "l1": 0.1}, Lasso(0.1, tol=1e-14, max_iter=10**6)),
        ({"method": "gradient_descent", "l1": 0.1}, Lasso(0.1, tol=1e-14, max_iter=10**6)),
    ],
)
def test_fits_and_errors_equal_refitting_from_the_rows(api, degree, options, peer):
    frame, peer = table(123), scaled_terms(degree, peer)
    x, y = features(frame), frame.y
    model = api.train(frame, degree=degree, shuffle=False, **options)
    folds = -cross_val_score(peer, x[:99], y[:99], scoring="neg_mean_squared_error")
    expected = {"mse": folds.mean(), "std_error": folds.std(ddof=1) / 5**0.5, "folds": 5}
    assert model["cross_validation"] == approx(expected, rel=1e-9)
    fitted = peer.fit(x[:99], y[:99]).predict(x)
    assert model["train"]["mse"] == approx(mse(fitted[:99], y[:99]), rel=1e-7)
    assert model["test"]["mse"] == approx(mse(fitted[99:], y[99:]), rel=1e-7)
    assert api.predict(x)["predictions"] == approx(peer.fit(x, y).predict(x), abs=1e-6)


def test_the_elastic_net_agrees_with_scikit_learn_and_has_exact_zeros(api):
    frame, l1, l2 = table().assign(noise=np.sin(np.arange(120.0) ** 2)), 0.3, 24
    net = ElasticNet(alpha=l1 + l2 / 120, l1_ratio=l1 / (l1 + l2 / 120), tol=1e-14)
    peer = scaled_terms(1, net).fit(features(frame), frame.y)
    ours = api.train(frame, method="lasso", l1=l1, l2=l2)["coefficients"]
    assert [*ours.values()] == approx(net.coef_ / peer[0].scale_, rel=1e-9, abs=0)
    assert ours["noise"] == 0


@pytest.mark.parametrize("options", [{}, {"method": "ridge", "l2": 3}, {"intercept": False}])
def test_the_reported_coefficients_give_the_predictions(api, options):
    frame = table(city=True)
    model = api.train(frame, degree=2, **options)
    dummies = pd.get_dummies(frame.city, dtype=float)
    total = model["intercept"]
    for term, value in model["coefficients"].items():
        column = dummies[term[5:-1]] if "[" in term else frame.eval(term.replace("^", "**"))
        total += value * column
    assert api.predict(frame)["predictions"] == approx(total.tolist(), abs=1e-9)


def test_terms_are_ordered_by_degree_then_column(api):
    frame = table(city=True)[["a", "city", "b", "y"]]
    frame.loc[:9, "a"] = None
    first = ["a", "a[missing]", "city[Oslo]", "city[Rome]", "b"]
    assert [*api.train(frame, degree=2)["coefficients"]] == [*first, "a^2", "a*b", "b^2"]
    powers = api.train(frame, degree=2, interactions=False)
    assert [*powers["coefficients"]] == [*first, "a^2", "b^2"]


def test_term_names_stay_unique(api):
    frame = table().rename(columns={"b": "a^2", "c": "intercept"})
    assert len(api.train(frame, degree=2)["coefficients"]) == 9
    assert len({row["term"] for row in api.get("/summary")["terms"]}) == 10


def test_a_collinear_column_is_named_with_its_cause(api):
    model = api.train({"c": [0, 10, 20, 30], "f": [32, 50, 68, 86], "y": [1, 2, 3, 4]})
    (note,) = model["notes"]
    assert (note["code"], note["column"], model["coefficients"]["f"]) == ("aliased", "f", 0)
    assert "'c'" in note["message"]
    reply = api.predict([[40, 104], [20, 40], [20, 68]])
    assert reply["predictions"] == approx([5, 3, 3])
    assert noted(reply, "extrapolation") == [0, 1]


@pytest.mark.parametrize("options", [{}, {"method": "gradient_descent"}])
def test_a_constant_column_is_noted_and_not_heard(api, options):
    model = api.train({"x": [1, 2, 3], "k": [0.1] * 3, "y": [2, 4, 6]}, **options)
    assert "'k' is constant" in messages(model)
    assert api.predict([[4, 0.2]])["predictions"] == approx([8])


def test_columns_after_an_aliased_one_still_count(api):
    frame = table()
    frame.insert(1, "twice", 2 * frame.a + 1)
    frame.insert(0, "zero", 0)
    ours = api.train(frame)["coefficients"]
    assert ours == approx({"zero": 0, "twice": 0} | api.train(table())["coefficients"], rel=1e-11)


def test_more_terms_than_rows_interpolate(api):
    model = api.train(table(6), degree=2)
    assert "more terms (10) than rows (6)" in messages(model)
    assert api.post("/evaluate", table(6))["mse"] < 1e-20


def test_the_dummy_variable_trap_is_named_and_harmless(api):
    assert "dummy variable trap" in messages(api.train(CITIES, encoding="one_hot"))
    assert api.predict({"city": [*"ABZ"]})["predictions"] == approx([10, 40, 30])


def test_a_penalty_treats_levels_alike(api):
    assert "aliased" not in codes(api.train(CITIES, method="ridge", l2=1))
    assert api.predict({"city": [*"AB"]})["predictions"] == approx([170 / 11, 410 / 11])


def test_several_categories_agree_with_dense_dummies(api):
    rng = np.random.default_rng(3)
    frame = table(900, city=True).assign(shop=[f"s{n}" for n in rng.integers(60, size=900)])
    frame["w"] = rng.uniform(0.1, 3, 900)
    x = pd.get_dummies(frame.drop(columns=["y", "w"]), dtype=float).assign(one=1).to_numpy()
    root = frame.w.to_numpy() ** 0.5
    expected = x @ np.linalg.lstsq(x * root[:, None], frame.y * root)[0]
    api.train(frame, weight="w")
    assert api.predict(frame)["predictions"] == approx(expected, abs=1e-9)


def test_a_level_that_occurs_once_trains_under_every_seed(api):
    data = {"x": [*range(10)], "k": [*"aaaabbbbbz"], "y": [1, 3, 2, 5, 9, 8, 11, 10, 13, 40]}
    for seed in range(15):
        assert api.train(data, seed=seed)["test"]["mse"] >= 0
        assert api.predict({"x": 9, "k": "z"})["predictions"] == approx([40])


def test_a_level_only_in_the_hold_out_is_scored_as_unseen(api):
    data = {"city": [*"AABBBBBBZZ"], "y": [10, 10, *[50] * 6, 43, 43]}
    assert api.train(data, shuffle=False, refit=False)["test"]["mse"] == approx(9)
    assert noted(api.predict({"city": "Z"}), "unseen_level") == [0]


def test_rare_levels_are_pooled(api):
    data = {"k": [*"aaabbbcd"], "y": [1, 1, 1, 2, 2, 2, 5, 7]}
    assert [*api.train(data, max_levels=2, test_size=0)["coefficients"]] == ["k[b]", "k[other]"]
    reply = api.predict({"k": [*"cdz"]})
    assert reply["predictions"] == approx([6, 6, 21 / 8])
    assert noted(reply, "unseen_level") == [2]


def test_the_three_policies_for_gaps(api):
    data = {"x": [1, 2, None, 4, 5, 6], "y": [2, 4, 100, 8, 10, None]}
    filled = api.train(data, test_size=0)
    assert filled["coefficients"] == approx({"x": 2, "x[missing]": 94})
    assert (filled["rows"]["used"], filled["rows"]["dropped"]) == (5, 1)
    assert api.train(data, missing="drop")["rows"]["dropped"] == 2
    refusal = api.train(pd.DataFrame(data), missing="error", fails=422)
    assert (refusal["column"], refusal["row"], refusal["line"]) == ("x", 2, 4)


def test_a_row_of_weight_zero_does_not_exist(api):
    api.train(FIVE)
    plain = api.get("/summary")
    api.train({"x": [*FIVE["x"], 100], "y": [*FIVE["y"], -500], "w": [1] * 5 + [0]}, weight="w")
    assert api.get("/summary")["terms"] == [approx(row) for row in plain["terms"]]
    assert noted(api.predict({"x": 50}), "extrapolation") == [0]
    assert api.train(FIVE | {"w": [1, 1, -1, 1, 1]}, weight="w", fails=422)["row"] == 2


def test_weights_are_rescaled_for_penalties(api):
    frame, counts = table(40), np.arange(40) % 3 + 1
    repeated = api.train(frame.loc[frame.index.repeat(counts)], method="ridge", l2=counts.mean())
    weighted = api.train(frame.assign(w=counts * 1e6), weight="w", method="ridge", l2=1)
    assert weighted["coefficients"] == approx(repeated["coefficients"], rel=1e-10)


@pytest.mark.parametrize("method", METHODS)
def test_test_rows_never_touch_the_scored_fit(api, method):
    frame = table(100, city=True)
    frame.loc[:5, "a"] = None
    options = {"method": method, "degree": "auto", "max_degree": 3, "max_levels": 2}
    before = api.train(frame, shuffle=False, refit=False, **options)
    frame.loc[80:, ["a", "y"]] *= 1e6
    frame.loc[80:, "city"] = "Lima"
    after = api.train(frame, shuffle=False, refit=False, **options)
    for key in ("options", "coefficients", "scaler", "train", "cross_validation"):
        assert after[key] == before[key]


def test_tiny_tables_train(api):
    one = api.train({"x": [1], "y": [5]})
    assert (one["intercept"], one["test"], one["cross_validation"]) == (5, None, None)
    assert api.predict({"x": 1}, interval=0.9, fails=422)["code"] == "no_interval"
    assert (
        api.train({"x": [1, 2], "y": [5, 7]}, method="ridge", fails=422)["code"] == "too_few_rows"
    )
    assert api.train(FIVE, folds=1000)["cross_validation"]["folds"] == 4


def test_too_many_terms_are_refused_with_the_count(api):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(5, 40))).add_prefix("c").assign(y=1)
    detail = api.train(frame, degree=5, fails=422)["detail"]
    assert "1221758" in detail
    assert "2000" in detail
    assert api.get("/evaluate", fails=404)["code"] == "model_not_found"


@pytest.mark.parametrize("column", ["x", "y"])
def test_values_whose_squares_overflow_are_refused(api, column):
    assert api.train(FIVE | {column: [1, 2, 3, 4, 1e200]}, fails=422)["column"] == column


@pytest.mark.parametrize("k", [[0.3, 0.1 + 0.2] * 50, [0.1, 0.1, 0.1, None] * 25])
def test_a_constant_with_rounding_or_gaps_is_still_constant(api, k):
    model = api.train(table(100).assign(k=k), method="ridge", l2=1)
    assert model["coefficients"]["k"] == 0


def test_two_wide_categories_agree_with_sparse_least_squares(tmp_path):
    rng, rows = np.random.default_rng(0), 50_000
    shop, item, x = (
        rng.integers(300, size=rows),
        rng.integers(220, size=rows),
        rng.normal(size=rows),
    )
    y = 1000 + x + shop % 7 + item % 5 + rng.normal(size=rows)
    frame = pd.DataFrame(
        {"year": 2000 + x, "shop": shop, "item": item, "chain": shop // 50, "y": y}
    )
    model = fitline.fit(frame[:-9], categorical=["shop", "item", "chain"], group="none")
    model.save(tmp_path / "model.joblib")
    model = fitline.load(tmp_path / "model.joblib").update(frame[-9:])
    design = sparse.hstack([x[:, None], OneHotEncoder().fit_transform(frame[["shop", "item"]])])
    expected = design @ sparse.linalg.lsqr(design, y, atol=1e-15, btol=1e-15)[0]
    assert model.predict(frame).predictions == approx(expected, abs=1e-8)
    assert [value for name, value in model.coefficients.items() if "chain" in name] == [0] * 5
