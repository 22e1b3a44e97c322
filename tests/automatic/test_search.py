"""What `method=auto` chooses, on synthetic tables whose truth is known."""

import numpy as np
import pytest
from pytest import approx

from fitline import FitlineError
from fitline.limits import Limits
from tests.automatic.synthetic import (
    automatic,
    error,
    line,
    normal_table,
    part,
    predicted,
    with_target,
)


def bent(t):
    return np.sin(2 * t["x0"]) + t["x1"] + t["x2"] * t["x3"]


def straight(t):
    return 50 + 2 * t["x0"] - t["x1"] + 0.5 * t["x2"]


def test_curves_lines_and_pairs_are_told_apart():
    model = automatic(with_target(normal_table(1500, 5), bent, 0.3))
    assert "x0" in line(model, "Curves")
    assert "x1" in line(model, "Straight lines")
    assert line(model, "Interactions") == {"x2 * x3"}
    assert error(model, normal_table(1000, 5, seed=2), bent) < 0.2
    assert "Interactions: x2 * x3" in repr(model)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("rows", [60, 600])
def test_a_straight_line_stays_one(rows, seed):
    model = automatic(with_target(normal_table(rows, 4, seed), straight, 1, seed + 100))
    assert model.options.transform == "none"
    assert not line(model, "Curves") | line(model, "Interactions")


@pytest.mark.parametrize("rows", [4, 5, 12, 300])
def test_an_exact_line_is_found_exactly(rows):
    x = np.arange(float(rows))
    model = automatic({"x": x, "y": 2 * x + 1})
    assert predicted(model, {"x": x}) == approx(2 * x + 1, abs=1e-3)
    assert line(model, "Slopes") == {"x +2"}


def test_three_features_that_act_together_are_found():
    def truth(t):
        return t["x0"] * t["x1"] * (1 + 2 * (t["x2"] > 0))

    table = normal_table(2000, 3)
    table["x2"] = np.sign(table["x2"])
    assert "x0 * x1 * x2" in line(automatic(with_target(table, truth, 0.3)), "Interactions")


def test_a_multiplied_target_is_logged_and_its_mean_is_kept():
    table = with_target(normal_table(1000, 4), lambda t: sum(t.values()) / 2, 0.1)
    table["y"] = np.exp(table["y"])
    model = automatic(table)
    assert model.options.transform == "log"
    assert predicted(model, table).mean() == approx(table["y"].mean(), rel=0.02)


def test_a_transform_that_is_asked_for_is_used():
    table = with_target(normal_table(200, 3), straight, 1)
    assert automatic(table, transform="sqrt").scale == "sqrt(y)"


def test_named_terms_are_kept_though_they_are_useless():
    table = with_target(normal_table(300, 6), straight, 1)
    table["x5"] = np.exp(table["x5"])
    model = automatic(table, terms=["x3*x4", "smooth(x0)", "log(x5)"])
    assert {"x3*x4", "log(x5)"} <= model.coefficients.keys()
    assert "x0" in line(model, "Curves")


def test_a_named_product_is_fitted():
    def truth(t):
        return t["x0"] * np.where(t["kind"] == "a", 3, -1)

    table = normal_table(400, 1) | {"kind": np.tile(["a", "b"], 200)}
    table["x0"] += 30
    model = automatic(with_target(table, truth, 0.3), terms=["kind*x0"], interactions=False)
    assert line(model, "Interactions") == {"x0 * kind"}
    assert error(model, table, truth) < 0.15


def test_the_hold_out_has_no_say_in_the_choice():
    table = with_target(normal_table(500, 4), bent, 0.3)
    other = table | {"y": np.concatenate([table["y"][:400], table["y"][:399:-1]])}
    first, second = (automatic(each, shuffle=False, refit=False) for each in (table, other))
    assert first.chosen == second.chosen
    assert first.cross_validation.mse == approx(second.cross_validation.mse)


def test_a_date_gives_a_trend_and_a_weekday():
    days = np.arange(500)
    dates = (np.datetime64("2024-01-01") + days).astype(str)

    def truth(t):
        elapsed = (t["date"].astype("datetime64[D]") - np.datetime64("2024-01-01")).astype(int)
        return 20 + 0.05 * elapsed + 5 * (elapsed % 7 >= 5)

    model = automatic(with_target({"date": dates[:480]}, truth, 0.5))
    assert "weekday(date)" in line(model, "Calendar")
    assert error(model, {"date": dates[380:]}, truth) < 0.3


def test_a_groups_own_quirk_is_not_taken_for_a_curve():
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(60), 25)
    table = {f"x{j}": rng.normal(size=60)[group] for j in range(3)}
    quirks = rng.normal(size=60)[group]
    table |= {"customer": group, "y": straight(table) + quirks + 0.1 * rng.normal(size=1500)}
    assert error(automatic(table, group="customer"), normal_table(500, 3), straight) < 0.6


def test_copies_of_rows_are_not_taken_for_an_exact_fit():
    table, fresh = with_target(normal_table(100, 3), straight, 1), normal_table(500, 3, seed=5)
    copied = automatic(part(table, np.tile(np.arange(100), 6)))
    assert error(copied, fresh, straight) < 1.2 * error(automatic(table), fresh, straight)


def test_weights_are_precisions():
    table = normal_table(600, 4)
    noise = np.tile([0.1, 5], 300)
    weighted = automatic(with_target(table, bent, noise) | {"w": 1000 / noise**2}, weight="w")
    assert error(weighted, table, bent) < 0.2


def test_units_change_no_prediction():
    table = with_target(normal_table(400, 4), bent, 0.3)
    scaled = table | {"x0": table["x0"] * 1e9 + 1e12, "x1": table["x1"] * 1e-9}
    scaled["y"] = table["y"] * 1e6
    expected = predicted(automatic(table), table)
    assert predicted(automatic(scaled), scaled) / 1e6 == approx(expected, abs=0.01)


@pytest.mark.parametrize("max_terms", [1, 5, 40, 150])
def test_it_keeps_within_the_limit_on_terms(max_terms):
    table = with_target(normal_table(400, 10), bent, 0.1)
    table["kind"] = (np.arange(400) % 70).astype(str).astype(object) + "k"
    model = automatic(table, limits=Limits(max_terms=max_terms))
    assert len(model.coefficients) <= max_terms


@pytest.mark.parametrize(
    ("option", "value"),
    [("degree", 2), ("l2", 1), ("intercept", False), ("scaling", "none"), ("iterations", 5)],
)
def test_options_that_it_has_no_use_for_are_refused_by_name(option, value):
    with pytest.raises(FitlineError, match=option):
        automatic({"x": [1, 2, 3], "y": [1, 2, 3]}, **{option: value})


@pytest.mark.parametrize(("rows", "periods"), [(60, 3), (1000, 10)])
def test_a_quick_wave_is_followed(rows, periods):
    def truth(t):
        return np.sin(2 * np.pi * periods * t["x"])

    table = {"x": np.random.default_rng(0).random(rows)}
    assert error(automatic(with_target(table, truth, 0.1)), table, truth) < 0.15
