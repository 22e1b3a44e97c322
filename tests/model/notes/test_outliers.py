import numpy as np
import pandas as pd
import pytest

import fitline
from tests.oracles import table

MODELS = [{}, {"method": "lasso"}, {"degree": 2}, {"transform": "log"}, {"method": "auto"}]


def named(model):
    return [(note.column, note.rows) for note in model.notes if note.code == "outlier"]


@pytest.mark.parametrize("options", MODELS, ids=str)
@pytest.mark.parametrize("column", ["a", "y"])
def test_a_slip_of_the_hand_is_named_by_its_cell(options, column):
    frame = table(300, city=True).eval("y = y + 20")
    frame.loc[:4, "y"] = np.nan  # rows count in the posted table, used or not
    assert not named(fitline.fit(frame, **options))
    frame.loc[17, column] *= 100
    model = fitline.fit(frame, **options)
    assert named(model) == [(column, [17])]
    assert model.notes[0].code == "outlier"
    assert ("left out of the fit" in model.notes[0].message) == (options == {"method": "auto"})


def test_many_cells_in_the_wrong_unit_are_all_named():
    frame = table(400)
    frame.loc[100:119, "a"] *= 1000
    assert named(fitline.fit(frame)) == [("a", [*range(100, 120)])]


def test_a_target_in_range_is_named_if_it_is_far_from_the_fit():
    x = np.arange(100.0)
    y = x + np.random.default_rng(0).normal(size=100)
    y[10] = 90
    assert named(fitline.fit({"x": x, "y": y})) == [("y", [10])]


@pytest.mark.parametrize("seed", range(10))
def test_a_long_tail_is_no_outlier(seed):
    x, noise = np.random.default_rng(seed).normal(size=(2, 500))
    assert not named(fitline.fit({"x": np.exp(x), "y": np.exp(x / 2 + noise / 2)}))


@pytest.mark.parametrize("options", [{}, {"method": "auto"}], ids=str)
def test_cells_are_found_beyond_the_sample(options):
    x, y = np.random.default_rng(0).normal(size=(2, 400_000))
    y += x
    x[123_457], y[300_001] = 5000, -7000
    found = named(fitline.fit({"x": x, "y": y}, **options))
    assert sorted(found) == [("x", [123_457]), ("y", [300_001])]


def test_one_new_row_is_judged_beside_the_earlier_ones():
    model, row = fitline.fit(table()), table(1, seed=1)
    assert not named(model.update(row))
    assert named(model.update(row.assign(a=5000))) == [("a", [0])]


def test_a_date_is_named_as_a_date():
    days = pd.Series(pd.date_range("2024-01-01", periods=60).astype(str))
    days[9] = "1924-01-10"
    model = fitline.fit({"day": days.tolist(), "y": np.sin(np.arange(60))}, features="day")
    assert "'day' is 1924-01-10 in row 9" in model.notes[0].message


def test_a_hundredfold_charge_is_named_and_costs_the_automatic_model_little(reference_data):
    clean = pd.read_csv(reference_data / "real/insurance.csv")
    spoiled = clean.copy()
    spoiled.loc[0, "charges"] *= 100
    assert named(fitline.fit(spoiled, target="charges")) == [("charges", [0])]
    models = [fitline.fit(each, target="charges", method="auto") for each in (clean, spoiled)]
    before, after = (model.evaluate(clean[1:]).rmse for model in models)
    assert named(models[1]) == [("charges", [0])]
    assert after < 1.05 * before
