"""Splits by time and by group, and the sample. Data is synthetic unless a test says otherwise."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

import fitline
from fitline.model import sample
from fitline.tables.files import handles
from tests.oracles import mse


def daily(days=150, start="2024-01-01", seed=0):
    rng = np.random.default_rng(seed)
    x, dates = rng.normal(size=days), pd.date_range(start, periods=days)
    return pd.DataFrame({"day": dates, "x": x, "y": x + rng.normal(size=days).cumsum()})


def customers(count=60, each=25, seed=0):
    rng = np.random.default_rng(seed)
    age, income, habit = rng.normal(size=(3, count)).repeat(each, axis=1)
    y = 3 * age + 5 * habit + rng.normal(size=count * each)
    ids = (1000 * seed + np.arange(count)).repeat(each)
    return pd.DataFrame({"customer_id": ids, "age": age, "income": income, "y": y})


def scores(model):
    return model.train.mse, model.test.mse, model.cross_validation.mse


@settings(max_examples=5)
@given(st.integers(0, 10**6))
def test_the_latest_rows_are_held_out_and_folds_look_forward_in_any_order(seed):
    frame = daily()
    model = fitline.fit(frame.sample(frac=1, random_state=seed))
    assert (model.split.kind, model.split.column, model.options.time) == ("time", "day", "day")
    x, y, peer = frame[["x"]], frame.y, LinearRegression()
    folds = cross_val_score(
        peer, x[:120], y[:120], cv=TimeSeriesSplit(5), scoring="neg_mean_squared_error"
    )
    assert model.cross_validation.mse == approx(-folds.mean())
    assert model.test.mse == approx(mse(peer.fit(x[:120], y[:120]).predict(x[120:]), y[120:]))
    assert model.coefficients["x"] == approx(peer.fit(x, y).coef_[0])


def test_equal_times_stay_in_one_part():
    frame = daily(23).loc[np.arange(23).repeat(7)]
    assert fitline.fit(frame).rows.test == 28


@pytest.mark.parametrize("options", [{"time": "none"}, {"seed": 0}, {"shuffle": True}])
def test_asking_for_a_random_split_gives_one(options):
    model = fitline.fit(daily(), **options)
    assert (model.split.kind, model.options.time) == ("random", "none")


def test_several_dates_are_named_and_none_is_guessed():
    frame = daily().assign(shipped=lambda f: f.day + pd.Timedelta(days=3))
    split = fitline.fit(frame).split
    assert split.kind == "random"
    assert "'day', 'shipped'" in split.reason


def test_an_update_holds_out_the_latest_rows_still():
    frame = daily(300)
    first = fitline.fit(frame[:150])
    assert first.update(frame[150:155]).rows.test == 35
    assert first.update(frame[150:]).test.mse == approx(fitline.fit(frame).test.mse)
    earlier = first.update(daily(50, "2023-01-01"))
    assert (earlier.rows.test, earlier.rows.train) == (30, 170)
    with pytest.raises(fitline.FitlineError, match="split by 'day'"):
        first.update(frame[["x", "y"]])


@pytest.mark.parametrize("options", [{}, {"ignore": "customer_id"}])
def test_the_claimed_error_is_that_for_new_customers(options):
    model = fitline.fit(customers(), degree="auto", **options)
    assert (model.split.kind, model.features, model.rows.test) == ("group", ["age", "income"], 300)
    delivered = model.evaluate(customers(600, seed=1)).mse
    assert 0.5 < model.cross_validation.mse / delivered < 2


def test_a_group_keeps_its_part_in_any_order_and_through_updates():
    frame = customers()
    model = fitline.fit(frame)
    assert scores(fitline.fit(frame[::-1])) == approx(scores(model))
    assert scores(fitline.fit(frame[::5]).update(frame[frame.index % 5 > 0])) == approx(
        scores(model)
    )
    assert fitline.fit(frame, seed=1).test.mse != approx(model.test.mse)


@pytest.mark.parametrize(
    "options", [{"time": "day", "seed": 1}, {"group": "day", "shuffle": False}], ids=str
)
def test_two_ways_of_splitting_are_refused(options):
    with pytest.raises(fitline.FitlineError, match="unused_option"):
        fitline.fit(daily(), **options)


@pytest.mark.parametrize("options", [{}, {"time": "none"}, {"group": "day"}], ids=str)
def test_neither_the_split_nor_the_sample_depends_on_the_pieces(monkeypatch, options):
    frame = daily(3000).assign(z=lambda f: f.x.mask(f.index % 7 == 0) + np.sin(f.index))
    body = frame.assign(y=np.exp(frame.y / 30)).to_csv(index=False).encode()
    monkeypatch.setattr(sample, "MAX_ROWS", 500)
    options = options | {"terms": "smooth(x)", "transform": "log"}
    whole = fitline.fit(body, **options)
    monkeypatch.setattr(handles, "PIECE_BYTES", 20_000)
    pieced = fitline.fit(body, **options)
    assert pieced.coefficients == approx(whole.coefficients)
    assert scores(pieced) == approx(scores(whole))


def test_the_public_bike_forecast_holds_out_the_latest_days(reference_data):
    bikes = pd.read_csv(reference_data / "real" / "SeoulBikeData.csv", encoding="latin-1")
    dates = pd.to_datetime(bikes.Date, dayfirst=True)
    known, july = bikes[dates < "2018-07-01"], bikes[dates.dt.month == 7]
    model = fitline.fit(known.sample(frac=1, random_state=0), target="Rented Bike Count")
    assert model.split.column == "Date"
    assert model.test.rmse > 0.8 * model.evaluate(july).rmse
