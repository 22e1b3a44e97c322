"""Terms that a user names, through the library. Data is synthetic unless a test says otherwise."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.interpolate import BSpline
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

import fitline
from fitline import FitlineError
from tests.oracles import features, table

METHODS = ["normal_equation", "gradient_descent", "ridge", "lasso"]


def refusal(call, *arguments, **options):
    with pytest.raises(FitlineError) as caught:
        call(*arguments, **options)
    return caught.value


def knots_of(model, feature):
    prefix = f"smooth({feature})["
    return [float(n[len(prefix) : -1]) for n in model.coefficients if n.startswith(prefix)]


def test_smoker_by_bmi_on_the_public_insurance_table(reference_data):
    path = reference_data / "real" / "insurance.csv"
    model = fitline.fit(path, target="charges", terms="smoker*bmi")
    assert model.coefficients["bmi*smoker[yes]"] == approx(1443.0964, abs=1e-4)
    assert model.evaluate(path).mse == approx(23_312_317, abs=1)


@pytest.mark.parametrize(
    ("terms", "formula", "ours", "theirs"),
    [
        (["city * a"], "b + c + a * city", "a*city[Rome]", "a:city[T.Rome]"),
        (["a*c"], "b + city + a * c", "a*c", "a:c"),
        (["log(c)"], "a + b + city + np.log(c)", "log(c)", "np.log(c)"),
        (["log(c)*b"], "a + city + b * np.log(c)", "b*log(c)", "b:np.log(c)"),
    ],
)
def test_estimates_errors_and_intervals_agree_with_statsmodels(terms, formula, ours, theirs):
    frame = table(city=True)
    model, truth = fitline.fit(frame, terms=terms), smf.ols(f"y ~ {formula}", frame).fit()
    assert len(model.coefficients) + 1 == len(truth.params)
    (row,) = (row for row in model.summary(errors="classical").terms if row.term == ours)
    assert (row.estimate, row.std_error) == approx((truth.params[theirs], truth.bse[theirs]))
    bands = truth.get_prediction(frame).summary_frame(alpha=0.1)
    assert model.predict(frame, interval=0.9).upper == approx(bands.obs_ci_upper.tolist())


def test_a_product_of_categories_gives_each_cell_its_mean():
    frame = table(200, city=True).assign(kind=[*"uv"] * 100)[["city", "kind", "y"]]
    cells = frame.groupby(["city", "kind"]).y.transform("mean")
    assert fitline.fit(frame, terms="city*kind").predict(frame).predictions == approx(cells)


def test_a_penalty_sees_products_and_logarithms_standardised():
    frame = table()
    x = frame[["a", "b"]].assign(log=np.log(frame.c), product=frame.a * frame.b)
    scaled = StandardScaler().fit_transform(x)
    model = fitline.fit(frame, terms=["log(c)", "a*b"], method="ridge", l2=5)
    assert model.predict(frame).predictions == approx(Ridge(5).fit(scaled, frame.y).predict(scaled))


def test_a_smooth_is_least_squares_on_linear_splines():
    frame = table(500)[["a", "b"]].round(3).eval("y = sin(a / 5) + b")
    model = fitline.fit(frame, terms="smooth(a)", encoding="one_hot", test_size=0)
    knots = knots_of(model, "a")
    splines = BSpline.design_matrix(frame.a, [knots[0], *knots, knots[-1]], 1).toarray()
    x = np.column_stack([splines, frame.b])
    assert "a" not in model.coefficients
    assert model.predict(frame).predictions == approx(x @ np.linalg.lstsq(x, frame.y)[0])


def test_a_smooth_levels_off_beyond_its_knots():
    x = np.linspace(0, 10, 200)
    model = fitline.fit({"x": x, "y": 2 * x}, terms="smooth(x)")
    assert model.predict({"x": x}).predictions == approx(2 * x)
    far = model.predict({"x": [1e3, 1e6]})
    assert far.predictions[0] == far.predictions[1] < 25
    assert far.notes[0].code == "extrapolation"


def test_the_served_curve_reaches_the_latest_rows_and_the_scored_one_does_not():
    frame = pd.DataFrame({"t": np.arange(1000.0)}).eval("y = t")
    model = fitline.fit(frame, terms="smooth(t)", time="t")
    assert model.predict({"t": 990}).predictions == approx([990])
    assert model.test.rmse > 50
    assert model.update(frame + 1000).predict({"t": 1990}).predictions == approx([1990])


@pytest.mark.parametrize("method", METHODS)
def test_every_method_takes_terms_and_explains_them(method):
    frame = table(400, city=True)
    model = fitline.fit(frame, terms=["smooth(c)", "a*b"], method=method)
    assert model.test.mse < 0.8 * fitline.fit(frame, method=method).test.mse
    answer = model.predict(features(frame), explain=True)
    total = answer.baseline + np.sum([*answer.contributions.values()], axis=0)
    assert total == approx(answer.predictions)


def test_a_replaced_feature_stays_out_of_the_polynomial():
    names = fitline.fit(table(), terms="log(c)", degree=2).coefficients
    assert [*names] == ["a", "b", "log(c)", "a^2", "a*b", "b^2"]


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(60, 240))
def test_an_update_gives_the_model_of_all_the_rows(seed, cut):
    frame = table(300, seed, city=True).sort_values("city")
    terms = ["a*city", "log(c)*b"]
    whole = fitline.fit(frame, terms=terms).predict(frame).predictions
    updated = fitline.fit(frame[:cut], terms=terms).update(frame[cut:])
    assert updated.predict(frame).predictions == approx(whole, abs=1e-8)


def test_a_rows_answer_does_not_depend_on_its_batch():
    frame = table(3000, city=True)
    model = fitline.fit(
        frame, terms=["smooth(a)*smooth(b)", "smooth(c)*city"], method="ridge", l2=1
    )
    together = model.predict(frame).predictions
    for row in (0, 1, 2999):
        assert model.predict(frame.iloc[row].to_dict()).predictions == [together[row]]


def test_calendar_terms_use_each_values_own_clock_and_add_no_trend():
    hours = pd.date_range("2024-01-01", periods=24 * 21, freq="h")
    y = 10 * (hours.day_of_week == 5) + 3 * (hours.hour == 23)
    frame = pd.DataFrame({"at": hours.strftime("%Y-%m-%dT%H:%M:%S+05:30"), "y": y})
    model = fitline.fit(frame, terms=["weekday(at)", "hour(at)"])
    effects = {name: value for name, value in model.coefficients.items() if abs(value) > 1e-9}
    assert effects == approx({"weekday(at)[Sat]": 10, "hour(at)[23]": 3})
    assert "at" not in model.coefficients
    assert model.predict({"at": "2025-03-01T23:00:00-08:00"}, strict=True).predictions == approx(
        [13]
    )


def test_every_day_of_four_centuries_has_its_month():
    days = pd.date_range("1800-01-01", "2200-01-01", freq="D")
    model = fitline.fit(pd.DataFrame({"day": days, "y": days.month}), terms="month(day)")
    assert model.train.mse < 1e-20


def test_a_month_that_training_never_saw_is_an_unseen_level():
    days = pd.date_range("2024-01-01", "2024-02-29")
    model = fitline.fit(pd.DataFrame({"day": days, "y": days.month}), terms="month(day)")
    answer = model.predict({"day": "2024-07-01"})
    assert answer.predictions == approx([(31 + 2 * 29) / 60])
    assert "unseen_level" in [note.code for note in answer.notes]


def test_a_missing_date_gets_the_average_day_and_not_that_of_an_estimate():
    days = pd.date_range("2024-01-01", periods=70)
    frame = pd.DataFrame({"day": days, "y": days.day_of_week**2})
    answer = fitline.fit(frame, terms="weekday(day)").predict({"day": [None]}, interval=0.9)
    assert answer.predictions == approx([frame.y.mean()])
    assert answer.lower[0] < 0 < 25 < answer.upper[0]
    assert [note.code for note in answer.notes] == ["imputed"]


def test_missing_dates_in_training_are_not_dealt_out_to_weekdays():
    days = pd.date_range("2024-01-01", periods=140)
    frame = pd.DataFrame({"day": days, "x": np.arange(140.0), "y": days.day_of_week**2})
    frame.loc[::5, ["day", "y"]] = None, 100
    model = fitline.fit(frame, terms=["weekday(day)", "month(day)"])
    assert model.predict(frame).predictions == approx(frame.y.tolist(), abs=1e-8)
    assert not any(term.aliased for term in model.summary().terms)


@pytest.mark.parametrize("first_gap_in_update", [False, True])
def test_a_fill_never_takes_a_logarithm_out_of_its_domain(first_gap_in_update):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"b": random.normal(size=400)})
    frame["a"] = 2 + 0.05 * frame.b + random.normal(0, 0.1, 400)
    frame.loc[:1, "a"] = 0.1, 4
    frame["y"] = np.log(frame.a)
    frame.loc[399, ["a", "b"]] = np.nan, -500
    if first_gap_in_update:
        model = fitline.fit(frame[:390], terms="log(a)").update(frame[390:])
    else:
        model = fitline.fit(frame, terms="log(a)", shuffle=False)
    assert model.coefficients["log(a)"] == approx(1)


def test_backticks_quote_an_awkward_name():
    frame = table().rename(columns={"a": "size (m*m)", "c": "it`s"})
    model = fitline.fit(frame, terms=["log(`it``s`)", "`size (m*m)`*b"])
    assert {"log(it`s)", "size (m*m)*b"} <= model.coefficients.keys()


@pytest.mark.parametrize(
    "term",
    [
        *("", "a", "a*", "a*b*c", "a*a", "smooth(a", "smooth()", "smooth(a), log(c)", "exp(a)"),
        *("log(city)", "weekday(a)", "log(log(c))", "a*empty", "__import__('os').system('true')"),
    ],
)
def test_a_bad_term_is_refused_with_the_right_form(term):
    error = refusal(fitline.fit, table(city=True).assign(empty=None), terms=[term])
    assert (error.code, error.facts["option"]) == ("invalid_option", "terms")
    assert "smooth(age)" in error.detail


def test_a_logarithm_refuses_the_row_that_has_none():
    frame = table()
    model = fitline.fit(frame, terms="log(c)")
    frame.loc[7, "c"] = 0
    for call in (lambda rows: fitline.fit(rows, terms="log(c)"), model.predict, model.update):
        error = refusal(call, frame)
        assert (error.code, error.facts["column"], error.facts["row"]) == ("outside_domain", "c", 7)


def test_a_product_counts_towards_the_limit_on_terms():
    frame = pd.DataFrame({"k": [f"k{n % 60}" for n in range(600)], "y": 1})
    frame["m"] = [f"m{n // 10}" for n in range(600)]
    assert refusal(fitline.fit, frame, terms="k*m").code == "too_many_terms"
