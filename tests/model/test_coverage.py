import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

import fitline
from fitline import FitlineError

LARGE_TABLES = ["ames", "bikes", "computers", "deliveries", "diamonds", "wages"]


def fanning(rows, seed=0):
    """Lopsided noise that grows with the prediction, on a target that is never negative."""
    rng = np.random.default_rng(seed)
    x, z = rng.uniform(0, 10, (2, rows))
    return pd.DataFrame({"x": x, "z": z, "y": (1 + 3 * x + z) * rng.gamma(2, 0.5, rows)})


def weighted(rows, seed=0, power=1.0):
    rng = np.random.default_rng(seed)
    x, w = rng.uniform(0, 10, rows), np.exp(rng.uniform(0, 5, rows))
    return pd.DataFrame({"x": x, "w": w, "y": 2 * x + rng.normal(size=rows) * w ** (-power / 2)})


def gappy(rows, seed=0):
    """A fifth of the rows lack the feature that matters most."""
    rng = np.random.default_rng(seed)
    x, z, noise = rng.normal(size=(3, rows))
    kind = rng.binomial(6, 0.5, rows)
    frame = pd.DataFrame({"x": x, "z": z, "kind": np.array(list("abcdefg"))[kind]})
    frame["y"] = 4 * x + z + 2 * kind + noise
    frame.loc[rng.random(rows) < 0.2, "x"] = np.nan
    frame.loc[rng.random(rows) < 0.1, "kind"] = None
    return frame


def hits(reply, frame):
    return ((reply.lower <= frame.y) & (frame.y <= reply.upper)).to_numpy()


def by_fifths(covered, order):
    return [covered[at].mean() for at in np.array_split(np.argsort(np.array(order)), 5)]


def widths(reply):
    return np.subtract(reply.upper, reply.lower)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "auto"},
        {"method": "ridge"},
        {"method": "lasso", "l1": 0.5},
        {"method": "gradient_descent", "iterations": 3},
        {"transform": "log"},
        {"transform": "sqrt"},
        {"transform": "log1p", "refit": False},
    ],
    ids=str,
)
def test_every_fifth_is_covered_under_any_method_and_transform(options):
    new = fanning(20_000, seed=1)
    reply = fitline.fit(fanning(6000), **options).predict(new, interval=0.95)
    assert reply.interval_method == "calibrated"
    assert by_fifths(hits(reply, new), reply.predictions) == approx([0.95] * 5, abs=0.02)
    lower, middle, upper = np.array([reply.lower, reply.predictions, reply.upper])
    assert ((lower >= 0) & (lower <= middle) & (middle <= upper)).all()
    assert np.mean(upper - middle) > 1.5 * np.mean(middle - lower)


@pytest.mark.parametrize("level", [0.5, 0.8, 0.93, 0.99])
def test_any_level_is_covered(level):
    new = fanning(20_000, seed=1)
    reply = fitline.fit(fanning(6000)).predict(new, interval=level)
    assert hits(reply, new).mean() == approx(level, abs=(level * (1 - level)) ** 0.5 / 25)


def test_an_impossible_prediction_gets_an_interval_of_possible_values():
    frame = fanning(3000).eval("y = y ** 2")
    reply = fitline.fit(frame).predict({"x": 0.2, "z": 0.2}, interval=0.95)
    assert reply.predictions[0] < 0 <= reply.lower[0] < reply.upper[0]


def test_auto_falls_back_where_the_residuals_are_too_few_for_the_level():
    def method(rows, level, **options):
        return (
            fitline.fit(fanning(rows), **options).predict([[1, 1]], interval=level).interval_method
        )

    assert method(500, 0.95) == method(700, 0.999) == "least_squares"
    assert method(500, 0.95, method="ridge") == "cross_validation"
    assert method(700, 0.95) == method(700, 0.99) == "calibrated"


def test_calibration_can_be_asked_for_at_any_level_that_the_residuals_resolve(api):
    api.train(fanning(100))
    row, asked = {"x": 1, "z": 1}, {"interval_method": "calibrated"}
    assert api.predict(row, interval=0.9, **asked)["interval_method"] == "calibrated"
    refusal = api.predict(row, interval=0.99, fails=422, **asked)
    assert (refusal["code"], "100 held-out" in refusal["detail"]) == ("no_interval", True)
    for options in ({}, {"interval": 0.9, "interval_kind": "confidence"}):
        assert api.predict(row, fails=422, **asked, **options)["code"] == "unused_option"


def test_the_textbook_interval_can_still_be_asked_for():
    frame = fanning(1000)
    x = sm.add_constant(frame[["x", "z"]])
    truth = sm.OLS(frame.y, x).fit().get_prediction(x[:5]).summary_frame()
    reply = fitline.fit(frame).predict(frame[:5], interval=0.95, interval_method="least_squares")
    assert reply.interval_method == "least_squares"
    assert reply.lower + reply.upper == approx([*truth.obs_ci_lower, *truth.obs_ci_upper])


@pytest.mark.parametrize("rows", [400, 4000])
def test_rows_with_a_gap_are_covered_and_so_are_those_without(rows):
    new = gappy(20_000, seed=100)
    models = [fitline.fit(gappy(rows, seed)) for seed in range(4)]
    covered = np.mean([hits(model.predict(new, interval=0.95), new) for model in models], axis=0)
    for part in (new.x.isna(), new.kind.isna(), new.notna().all(axis=1)):
        assert covered[part].mean() == approx(0.95, abs=0.025)


def test_what_training_never_saw_widens_an_interval():
    rng = np.random.default_rng(0)
    frame = fanning(3000).assign(kind=rng.choice(["a", "b"], 3000))
    frame["y"] = frame.x + 3 * (frame.kind == "a") + rng.normal(size=3000)
    usual = {"x": 5, "z": 5, "kind": "a"}
    odd = [{"kind": "c"}, {"x": None}, {"x": 20}, {"z": -10}]
    reply = fitline.fit(frame).predict([usual, *(usual | each for each in odd)], interval=0.95)
    assert reply.interval_method == "calibrated"
    assert (widths(reply)[1:] > 1.5 * widths(reply)[0]).all()


@pytest.mark.parametrize("power", [1, 0.5, 0])
def test_light_and_heavy_rows_are_covered_whatever_the_weights_mean(power):
    new = weighted(20_000, 1, power)
    reply = fitline.fit(weighted(5000, 0, power), weight="w").predict(new, interval=0.95)
    assert by_fifths(hits(reply, new), new.w) == approx([0.95] * 5, abs=0.02)


@pytest.mark.parametrize("rows", [100, 1000])
def test_a_row_without_a_weight_has_the_mean_weight_in_any_unit(rows):
    frame = weighted(rows)
    model = fitline.fit(frame, weight="w")
    expected = model.predict({"x": 3, "w": frame.w.mean()}, interval=0.95).upper[0]
    shares = fitline.fit(frame.eval("w = w / w.sum()"), weight="w")
    for asked in ({"x": 3}, [[3]], {"x": 3, "w": None}, {"x": 3, "w": 0}):
        for each in (model, shares):
            assert each.predict(asked, interval=0.95).upper[0] == approx(expected)


def test_every_way_of_posting_rows_brings_their_weights(api):
    frame = weighted(100)
    api.train(frame, weight="w")
    rows = frame[["w", "x"]][:3]
    truth = sm.WLS(frame.y, sm.add_constant(frame.x), frame.w).fit()
    bands = truth.get_prediction(sm.add_constant(rows.x), weights=rows.w).summary_frame()
    expected = approx(bands.obs_ci_upper.tolist())
    shouted = rows.rename(columns={"w": "W"})
    for table in (rows, rows.to_dict("records"), rows.to_dict("list"), shouted.to_dict("records")):
        assert api.predict(table, interval=0.95)["upper"] == expected
    assert fitline.fit(frame, weight="w").predict(rows, interval=0.95).upper == expected
    inputs = [{"name": c, "shape": [3], "datatype": "FP64", "data": list(rows[c])} for c in rows]
    request = {"inputs": inputs, "parameters": {"interval": 0.95}, "outputs": [{"name": "upper"}]}
    reply = api.http.post(f"/v2/models/{api.model}/infer", json=request).json()
    assert reply["outputs"][0]["data"] == expected

    some = api.predict([{"x": 1}, *rows.to_dict("records")], interval=0.95)
    assert some["upper"][1:] == expected
    assert api.predict({"x": 1, "w": -1}, interval=0.95, fails=422)["code"] == "invalid_weight"
    assert api.predict({"x": 1, "w": -1})["predictions"]


@pytest.mark.parametrize(
    ("first", "step", "steps"), [(100, 3000, 2), (1000, 4000, 1), (3000, 5, 150)]
)
def test_updates_keep_the_intervals_calibrated(first, step, steps):
    model, new = fitline.fit(fanning(first)), fanning(20_000, seed=1)
    for seed in range(steps):
        model = model.update(fanning(step, 2 + seed))
    reply = model.predict(new, interval=0.95)
    assert reply.interval_method == "calibrated"
    assert by_fifths(hits(reply, new), reply.predictions) == approx([0.95] * 5, abs=0.025)


def test_an_update_with_negative_targets_lifts_the_floor():
    model = fitline.fit(fanning(1000)).update(fanning(1000, 1).eval("y = y - 20"))
    assert model.predict([[0, 0]], interval=0.95).lower[0] < -10


def test_a_model_in_format_1_cannot_be_calibrated(request):
    model = fitline.load(next((request.path.parents[1] / "store/format-1").rglob("1.joblib")))
    with pytest.raises(FitlineError, match="keeps no held-out residuals"):
        model.predict(dict.fromkeys(model.features), interval=0.9, interval_method="calibrated")


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_rents_weighted_by_people_get_the_textbook_interval(reference_data, unit):
    frame = pd.read_csv(reference_data / "untidy/weighted_interval.csv")
    model = fitline.fit(frame.assign(people=frame.people * unit), target="rent", weight="people")
    reply = model.predict({"income": 30, "people": 50_000 * unit}, interval=0.95)
    assert reply.lower + reply.upper == approx([8.477978, 9.441368], abs=1e-6)


def test_cars_of_unknown_weight_are_covered(reference_data):
    cars = pd.read_csv(reference_data / "real/Auto.csv").rename(columns={"mpg": "y"})
    cars, covered = cars[["weight", "displacement", "year", "y"]], []
    for first in range(10):
        blank = cars.index % 10 == first
        blanked = cars.assign(weight=cars.weight.mask(blank))
        reply = fitline.fit(blanked).predict(blanked[blank], interval=0.95)
        covered += list(hits(reply, cars[blank]))
    assert np.mean(covered) == approx(0.95, abs=0.03)


@pytest.mark.parametrize(
    ("name", "method"),
    [(name, "normal_equation") for name in LARGE_TABLES]
    + [("deliveries", "auto"), ("wages", "auto")],
)
def test_real_tables_are_covered_in_every_fifth(reference_data, name, method):
    frame = pd.read_csv(reference_data / f"suite/{name}.csv", keep_default_na=False, na_values="")
    folds = np.random.default_rng(0).permutation(len(frame)) % 5
    predictions, covered = np.zeros((2, len(frame)))
    for fold in range(5):
        new = frame[folds == fold]
        reply = fitline.fit(frame[folds != fold], method=method).predict(new, interval=0.95)
        predictions[new.index], covered[new.index] = reply.predictions, hits(reply, new)
        assert min(reply.lower) >= 0
    assert by_fifths(covered, predictions) == approx([0.95] * 5, abs=0.03)


@pytest.mark.parametrize(
    "options", [{}, {"degree": 0}, {"weight": "w"}, {"transform": "sqrt"}], ids=str
)
@pytest.mark.parametrize("target", ["0 * x", "0 * x + 7", "2 * x", "1e140 * z", "1.0 * (z > 9.9)"])
def test_a_degenerate_target_has_finite_intervals_and_a_summary(target, options):
    frame = fanning(700).eval(f"y = {target}").assign(w=np.arange(1, 701), shop=np.arange(700) % 30)
    frame.loc[::9, "z"] = np.nan
    model = fitline.fit(frame, group="shop", **options)
    for each in (model, model.update(frame[:1]), model.update(frame)):
        reply = each.predict(frame, interval=0.95)
        assert ((widths(reply) >= 0) & (widths(reply) < np.inf)).all()
        assert each.summary(errors="robust").terms[0].std_error >= 0


def test_a_split_by_time_leaves_no_fifth_short(reference_data):
    frame = pd.read_csv(reference_data / "real/SeoulBikeData.csv", encoding="latin-1")
    frame = frame.rename(columns={"Rented Bike Count": "y"})
    held = np.random.default_rng(0).random(len(frame)) < 0.3
    model = fitline.fit(frame[~held])
    reply = model.predict(frame[held], interval=0.95)
    assert (model.split.kind, min(reply.lower)) == ("time", 0)
    assert min(by_fifths(hits(reply, frame[held]), reply.predictions)) > 0.92
