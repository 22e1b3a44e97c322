import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

import fitline
from fitline import FitlineError
from tests.oracles import table


def unequal(rows, seed):
    """`x` has no effect, and the noise grows with it."""
    rng = np.random.default_rng(seed)
    x, z = rng.lognormal(0, 0.6, rows), rng.normal(size=rows)
    return pd.DataFrame({"x": x, "z": z, "y": z + x * rng.normal(size=rows)})


def gappy(rows, seed):
    """`x` has no effect, and goes with `z`, a fifth of which is missing."""
    rng = np.random.default_rng(seed)
    x, other, noise = rng.normal(size=(3, rows))
    z = 0.7 * x + 0.51**0.5 * other
    return pd.DataFrame(
        {"x": x, "z": np.where(rng.random(rows) < 0.2, np.nan, z), "y": 3 * z + noise}
    )


def grouped(rows, seed, groups=40):
    """`x` has no effect. Each customer has an x and an error of their own."""
    rng = np.random.default_rng(seed)
    customer = np.arange(rows) % groups
    x, y = rng.normal(size=(2, groups))[:, customer] + rng.normal(size=(2, rows))
    return pd.DataFrame(
        {"customer_id": 1000 + customer, "x": x, "z": rng.normal(size=rows), "y": y}
    )


def in_time(rows, seed):
    """`x` has no effect. It and the error both change slowly, and the rows are shuffled."""
    rng = np.random.default_rng(seed)
    x, y = (np.convolve(rng.normal(size=rows + 29), 0.8 ** np.arange(30), "valid") for _ in "xy")
    days = pd.date_range("2020-01-01", periods=rows)
    return pd.DataFrame({"day": days, "x": x, "y": y}).sample(frac=1, random_state=seed)


def figures(summary, name="std_error"):
    return pd.Series({row.term: getattr(row, name) for row in summary.terms})


def design(frame, *left_out):
    x = pd.get_dummies(frame.drop(columns=["y", *left_out]), drop_first=True, prefix_sep="[")
    return x.rename(columns=lambda name: name + "]" * ("[" in name)).assign(intercept=1) * 1.0


def clustered_by_customer(frame):
    fit = sm.OLS(frame.y, design(frame, "customer_id")).fit
    return fit(cov_type="cluster", cov_kwds={"groups": frame.customer_id}, use_t=True)


def assert_agrees(summary, truth):
    expected = {"std_error": truth.bse, "p": truth.pvalues, "upper": truth.conf_int()[1]}
    for name, values in expected.items():
        assert figures(summary, name).to_dict() == approx(values.to_dict(), rel=1e-7), name
    assert (summary.f, summary.f_p) == approx((truth.fvalue, truth.f_pvalue), rel=1e-7)


@pytest.mark.parametrize("errors", ["robust", "clustered"])
@pytest.mark.parametrize("options", [{}, {"weight": "w"}, {"intercept": False}], ids=str)
def test_sandwich_errors_agree_with_statsmodels(errors, options):
    frame, rng = table(300, city=True), np.random.default_rng(0)
    if "intercept" in options:
        frame = frame.drop(columns="city")
    x = design(frame).drop(columns=["intercept"] * ("intercept" in options))
    frame = frame.assign(firm=rng.integers(30, size=300), w=rng.uniform(1, 90, 300))
    fit = sm.WLS(frame.y, x, frame.w if "weight" in options else 1.0).fit
    if errors == "robust":
        truth = fit(cov_type="HC3", use_t=True)
    else:
        truth = fit(cov_type="cluster", cov_kwds={"groups": frame.firm}, use_t=True)
    model = fitline.fit(frame, group="firm", ignore=[] if "weight" in options else ["w"], **options)
    summary = model.summary(errors=errors)
    assert summary.errors == errors
    assert_agrees(summary, truth)


def test_robust_errors_follow_powers_transforms_and_wide_categories():
    frame = table(1500)[["a", "y"]].eval("y = y + 20")
    frame["shop"] = [f"s{i % 150:03}" for i in range(1500)]
    x = design(frame).assign(**{"a^2": frame.a**2})
    truth = sm.OLS(np.log(frame.y), x).fit(cov_type="HC3", use_t=True)
    options = {"features": ["a", "shop"], "degree": 2, "transform": "log"}
    assert_agrees(fitline.fit(frame, **options).summary(errors="robust"), truth)


def test_without_a_refit_only_the_training_rows_count():
    frame = unequal(500, 0)
    truth = sm.OLS(frame.y[:400], design(frame[:400])).fit(cov_type="HC3", use_t=True)
    assert_agrees(fitline.fit(frame, shuffle=False, refit=False).summary(), truth)


@pytest.mark.parametrize(
    ("make", "rows", "options"),
    [
        (gappy, 200, {}),
        (unequal, 100, {}),
        (unequal, 500, {}),
        (grouped, 400, {}),
        (in_time, 400, {"features": ["x"]}),
    ],
)
def test_a_true_null_is_rarely_rejected(make, rows, options):
    summaries = [fitline.fit(make(rows, seed), **options).summary() for seed in range(100)]
    assert sum(figures(summary, "p")["x"] < 0.05 for summary in summaries) <= 10


def test_auto_takes_the_errors_that_the_rows_call_for():
    def chosen(frame):
        summary = fitline.fit(frame).summary()
        return summary.errors, summary.clusters

    assert chosen(unequal(49, 0)) == chosen(in_time(49, 0)) == ("classical", None)
    assert chosen(unequal(200, 0)) == ("robust", None)
    assert chosen(grouped(400, 0)) == ("clustered", 40)
    assert chosen(in_time(2000, 0)) == ("clustered", 20)
    both = grouped(400, 0).assign(day=pd.date_range("2020-01-01", periods=400))
    assert chosen(both) == ("clustered", 40)
    even = [
        chosen(grouped(200, seed, groups=200).drop(columns="customer_id")) for seed in range(40)
    ]
    assert even.count(("classical", None)) >= 36


def test_past_the_sample_robust_errors_are_close_and_clustered_ones_exact():
    frame = grouped(150_000, 0).eval("y = y * (1 + abs(z))")
    model = fitline.fit(frame)
    assert_agrees(model.summary(), clustered_by_customer(frame))
    truth = sm.OLS(frame.y, design(frame, "customer_id")).fit(cov_type="HC3")
    assert figures(model.summary(errors="robust")).to_dict() == approx(dict(truth.bse), rel=0.05)


def test_very_many_groups_are_clustered_together():
    frame = grouped(100_000, 0, groups=5000)
    summary = fitline.fit(frame).summary()
    assert 500 < summary.clusters <= 1024
    assert figures(summary).to_dict() == approx(dict(clustered_by_customer(frame).bse), rel=0.07)


def test_a_term_that_lives_in_one_cluster_keeps_a_robust_error():
    frame = grouped(400, 0).assign(shop=lambda rows: "s" + rows.customer_id.astype(str))
    model = fitline.fit(frame, features=["x", "shop"], group="customer_id")
    clustered, robust = (figures(model.summary(errors=kind)) for kind in ("clustered", "robust"))
    assert (clustered.drop("x") >= robust.drop("x")).all()
    assert 0.5 < model.summary().f / model.summary(errors="classical").f < 100


def test_a_row_with_a_level_to_itself_has_a_robust_error():
    model = fitline.fit(unequal(200, 0).assign(kind=["usual"] * 100 + ["rare"] + ["other"] * 99))
    robust, classical = (figures(model.summary(errors=kind)) for kind in ("robust", "classical"))
    assert robust["kind[rare]"] == approx(classical["kind[rare]"], rel=0.1)


@pytest.mark.parametrize("step", [1500, 30])
def test_updates_carry_robust_errors_on(step):
    frame = unequal(3000, 0)
    model = fitline.fit(frame[:step])
    for start in range(step, 3000, step):
        model = model.update(frame[start : start + step])
    truth, summary = sm.OLS(frame.y, design(frame)).fit(cov_type="HC3"), model.summary()
    assert summary.errors == "robust"
    assert figures(summary).to_dict() == approx(dict(truth.bse), rel=0.1)


@pytest.mark.parametrize("same_customers", [True, False])
def test_updates_carry_clustered_errors_on(same_customers):
    frame = grouped(4000, 0, groups=100)
    if not same_customers:
        frame = frame.sort_values("customer_id")
    model = fitline.fit(frame[:1000], group="customer_id")
    for start in range(1000, 4000, 200):
        model = model.update(frame[start : start + 200])
    summary = model.summary()
    assert summary.clusters == 100
    assert figures(summary).to_dict() == approx(dict(clustered_by_customer(frame).bse), rel=0.25)


def test_errors_that_a_model_cannot_give_are_refused(api, request):
    api.train(unequal(100, 0))
    assert api.get("/summary", errors="clustered", fails=422)["code"] == "no_standard_errors"
    text = api.http.get("/summary", params={"model": api.model}, headers={"Accept": "text/plain"})
    assert "errors are robust" in text.text
    old = fitline.load(request.path.parents[1] / "store/format-1/exact/1.joblib")
    assert old.summary().errors == "classical"
    with pytest.raises(FitlineError, match="keeps nothing for errors=robust"):
        old.summary(errors="robust")


def test_a_constant_of_the_tables_own_counts_as_an_intercept(reference_data):
    path = reference_data / "untidy/own_constant.csv"
    summary = fitline.fit(path, intercept=False).summary()
    assert (summary.f, summary.f_p) == approx((1.306, 0.268), abs=5e-4)
    assert "no_constant" not in [note.code for note in summary.notes]


def test_with_no_constant_the_summary_says_which_r2_it_shows():
    frame = table()
    (note,) = [n for n in fitline.fit(frame, intercept=False).summary().notes if "R²" in n.message]
    assert note.code == "no_constant"
    assert f"{sm.OLS(frame.y, frame.drop(columns='y')).fit().rsquared:.6g}" in note.message


def test_smokers_and_firms_get_their_published_errors(reference_data):
    model = fitline.fit(reference_data / "real/insurance.csv", target="charges")
    assert figures(model.summary())["smoker[yes]"] == approx(578.079, abs=5e-4)
    assert figures(model.summary(errors="classical"))["smoker[yes]"] == approx(413.153, abs=5e-4)
    firms = sm.datasets.grunfeld.load_pandas().data
    model = fitline.fit(firms, target="invest", features=["value", "capital"], group="firm")
    assert figures(model.summary())["capital"] == approx(0.0854778, abs=5e-8)
    assert figures(model.summary(errors="classical"))["capital"] == approx(0.0242283, abs=5e-8)
