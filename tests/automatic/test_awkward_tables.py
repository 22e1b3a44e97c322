"""`method=auto` needs no option on any table that can be read."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import fitline
from fitline.limits import Limits
from tests.automatic.synthetic import automatic, error, normal_table, part, predicted, with_target


def first_three(t):
    return 3 * t["x0"] - 2 * t["x1"] + t["x2"] ** 2


@pytest.mark.parametrize("rows", [1, 2, 3, 7])
def test_a_tiny_table_is_fitted(rows):
    table = with_target(normal_table(rows, 3), first_three, 1)
    assert predicted(automatic(table), table).mean() == approx(table["y"].mean())


def test_a_constant_target_is_predicted():
    table = normal_table(50, 2) | {"y": np.full(50, 7.0)}
    assert predicted(automatic(table), table) == approx(7)


def test_a_table_wider_than_tall_yields_its_few_real_features():
    model = automatic(with_target(normal_table(100, 300), first_three, 0.5))
    assert error(model, normal_table(300, 300, seed=3), first_three) < 1.8


def test_a_wide_table_of_many_small_effects_does_as_well_as_ridge():
    def truth(t):
        return sum(t[f"x{j}"] for j in range(100)) / 10

    table, fresh = with_target(normal_table(120, 100), truth, 0.5), normal_table(500, 100, seed=3)
    ridge = error(fitline.fit(table, method="ridge"), fresh, truth)
    assert error(automatic(table), fresh, truth) < 1.2 * ridge


def test_gaps_in_every_feature_are_borne():
    table = with_target(normal_table(1000, 4), first_three, 0.5)
    rng = np.random.default_rng(4)
    gappy = {name: np.where(rng.random(1000) < 0.3, np.nan, x) for name, x in table.items()}
    model = automatic(gappy | {"y": table["y"]})
    assert error(model, normal_table(500, 4, seed=3), first_three) < 0.6


def test_thousands_of_levels_are_pooled_and_the_common_ones_learned():
    rng = np.random.default_rng(0)
    codes = np.concatenate([rng.integers(20, size=3000), 20 + np.arange(3000) // 2])
    effects = rng.normal(size=codes.max() + 1)
    table = {
        "shop": np.char.add("s", codes.astype(str)),
        "y": effects[codes] + rng.normal(size=6000),
    }
    model = automatic(table, categorical=["shop"], limits=Limits(max_terms=200))
    assert len(model.coefficients) <= 200
    assert predicted(model, part(table, slice(100))) == approx(effects[codes[:100]], abs=0.3)


cells = st.none() | st.sampled_from([0.0, 1.0, 2.0]) | st.floats(-1e6, 1e6, width=32)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(
            cells, cells, st.sampled_from(["a", "b", "c", None]), st.floats(0, 1e3, width=32)
        ),
        min_size=1,
        max_size=40,
    ),
    st.integers(1, 3),
)
def test_any_small_table_gives_finite_predictions_of_the_right_sign(rows, repeats):
    rows = [(0.5, 0.5, "a", 1.0), *rows * repeats]
    table = dict(zip(["u", "v", "kind", "y"], map(list, zip(*rows, strict=True)), strict=True))
    predictions = predicted(automatic(table), table)
    assert np.isfinite(predictions).all()
    assert (predictions >= 0).all()


def test_a_named_curve_of_a_constant_is_borne():
    table = with_target(normal_table(200, 3), first_three, 0.5) | {"flat": np.ones(200)}
    model = automatic(table, terms=["smooth(flat)", "smooth(flat)*x0"])
    assert error(model, table, first_three) < 0.3
