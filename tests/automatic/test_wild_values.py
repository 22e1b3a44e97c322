"""Wild cells do not sway an automatic model, and it never swings."""

import numpy as np
import polars as pl
import pytest

from tests.automatic.synthetic import automatic, error, normal_table, predicted, with_target


def truth(t):
    return 20 + 3 * t["x0"] + np.abs(t["x1"])


@pytest.mark.parametrize("column", ["x0", "x1", "y"])
def test_a_few_wild_cells_cost_little(column):
    table, fresh = with_target(normal_table(500, 2), truth, 1), normal_table(1000, 2, seed=9)
    clean = error(automatic(table), fresh, truth)
    table[column][[3, 50, 200, 411]] = 9999, 2500, -7000, 1e7
    model = automatic(table)
    assert model.rows.dropped == 4
    assert np.hypot(error(model, fresh, truth), 1) < 1.05 * np.hypot(clean, 1)


@pytest.mark.parametrize("row", [0, 1, 7, 100, 543])
def test_one_charge_times_100_costs_under_five_percent(reference_data, row):
    table = pl.read_csv(reference_data / "real" / "insurance.csv")
    train, test = table[:1000], table[1000:]
    clean = automatic(train, target="charges").evaluate(test).rmse
    train[row, "charges"] *= 100
    assert automatic(train, target="charges").evaluate(test).rmse < 1.05 * clean


def test_a_dozen_targets_that_are_far_out_are_all_left_out():
    table = with_target(normal_table(400, 2), truth, 1)
    table["y"][::34] = np.geomspace(3e5, 4e6, 12)
    assert error(automatic(table), table, truth) < 0.4


def test_an_honest_long_tail_is_learned_from():
    rng = np.random.default_rng(0)
    x = rng.lognormal(sigma=1.5, size=2000)
    model = automatic({"x": x, "y": 2 * x + rng.normal(size=2000)})
    assert model.rows.dropped == 0
    assert error(model, {"x": x}, lambda t: 2 * t["x"]) < 0.5


def test_far_outside_the_range_it_is_flat_and_never_below_zero():
    x = np.linspace(0, 10, 300)
    noise = np.random.default_rng(0).normal(size=300)
    model = automatic({"x": x, "y": np.abs((10 - x) ** 2 + noise)})
    far_left, left, right, far_right = predicted(model, {"x": [-1e9, -100, 100, 1e9]})
    assert (far_left, far_right) == (left, right)
    assert 90 < left < 140
    assert 0 <= right < 5
