import numpy as np
import pandas as pd
import pytest

import fitline
from tests.oracles import table

CHOICES = [{"method": "ridge"}, {"method": "lasso"}, {"degree": "auto", "max_degree": 4}]


def linear(rows, seed):
    a, b, noise = np.random.default_rng(seed).uniform(0, 10, (3, rows))
    return pd.DataFrame({"a": a, "b": b, "y": 2 * a + b + noise / 5})


@pytest.mark.parametrize("options", CHOICES, ids=str)
@pytest.mark.parametrize(("row", "value"), [(0, 9999), (1, -500), (2, 60), (3, 1e7)])
def test_one_far_cell_does_not_decide(options, row, value):
    clean = linear(150, row)
    spoiled = clean.copy()
    spoiled.loc[row, "b"] = value
    plain, chosen = (fitline.fit(spoiled, **each) for each in ({}, options))
    assert chosen.evaluate(clean.drop(row)).r2 > plain.evaluate(clean.drop(row)).r2 - 0.01


@pytest.mark.parametrize("options", CHOICES, ids=str)
def test_a_typing_error_in_a_real_table_does_not_decide(reference_data, options):
    clean = pd.read_csv(reference_data / "real/Advertising.csv", index_col=0)
    spoiled = clean.assign(Radio=[9999, *clean.Radio[1:]])
    model = fitline.fit(spoiled, target="Sales", **options)
    assert model.evaluate(clean[1:]).r2 > 0.64
    assert (model.notes[0].column, model.notes[0].rows) == ("Radio", [0])


def test_a_far_cell_does_not_decide_in_a_later_update_either(tmp_path):
    spoiled, clean = linear(100, 0), linear(100, 1)
    spoiled.loc[0, "b"] = 9999
    fitline.fit(spoiled, method="ridge", shuffle=False).save(tmp_path / "m")
    assert fitline.load(tmp_path / "m").update(clean).evaluate(clean).r2 > 0.7


@pytest.mark.parametrize("options", CHOICES, ids=str)
def test_a_far_cell_in_the_test_rows_changes_no_choice(options):
    frame = table(200)
    before = fitline.fit(frame, shuffle=False, **options).options
    frame.loc[199, ["c", "y"]] = 1e5, -1e6
    assert fitline.fit(frame, shuffle=False, **options).options == before


def test_a_curve_is_not_chosen_where_it_would_turn_back_in_a_long_tail():
    rng = np.random.default_rng(0)
    x = np.exp(0.7 * rng.normal(size=(2, 8000)))
    frame = pd.DataFrame({"a": x[0], "b": x[1], "y": np.log(x).sum(0) + rng.normal(0, 0.6, 8000)})
    for start in range(0, 3000, 300):
        model = fitline.fit(frame[start : start + 300], degree="auto", max_degree=4)
        assert model.evaluate(frame[3000:]).r2 > 0.3


def test_a_true_curve_in_a_long_tail_is_still_found():
    rng = np.random.default_rng(0)
    x = np.exp(rng.normal(size=300))
    model = fitline.fit({"x": x, "y": x**2 - 8 * x + rng.normal(size=300)}, degree="auto")
    assert model.options.degree == 2


def test_samples_of_real_houses_predict_the_other_houses(reference_data):
    columns = ["Gr Liv Area", "Lot Area", "Year Built", "SalePrice"]
    houses = pd.read_csv(reference_data / "real/AmesHousing.txt", sep="\t")[columns]
    for seed in range(20):
        sample = houses.sample(500, random_state=seed)
        model = fitline.fit(sample, target="SalePrice", degree="auto")
        assert model.evaluate(houses.drop(sample.index)).r2 > 0.4


@pytest.mark.parametrize("method", ["normal_equation", "lasso"])
def test_the_search_stops_soon_after_the_last_gain(method):
    x = np.random.default_rng(0).normal(size=(2000, 6))
    model = fitline.fit(x[:, :5], x[:, 0] * x[:, 1] + x[:, 5], degree="auto", method=method)
    assert (model.options.degree, model.degree_curve().degrees) == (2, [0, 1, 2, 3, 4])


def test_the_search_goes_on_while_it_gains():
    x = np.random.default_rng(0).uniform(-1, 1, (1000, 5))
    model = fitline.fit(x, x[:, 0] ** 6 + x[:, 1] ** 5, degree="auto", max_degree=6)
    assert model.options.degree == 6
