"""Updating an automatic model, and everything else that the service does with one."""

import numpy as np
from pytest import approx

import fitline
from tests.automatic.synthetic import automatic, error, normal_table, part, predicted, with_target


def wave(t):
    return 10 + np.sin(t["x"]) + t["x"] / 2


def test_an_update_extends_curves_bounds_and_limits_to_rows_that_have_moved():
    table = with_target({"x": np.linspace(0, 40, 1200)}, wave, 0.1)
    model = automatic(part(table, slice(300))).update(part(table, slice(300, None)))
    assert model.rows.dropped == 0
    assert error(model, table, wave) < 0.2


def test_an_update_leaves_out_a_wild_row_and_learns_a_new_level(tmp_path):
    def truth(t):
        return t["x0"] + 4 * (t["kind"] == "b") - 3 * (t["kind"] == "c")

    table = normal_table(600, 1) | {"kind": np.array(["a", "b"] * 200 + ["c"] * 200)}
    table = with_target(table, truth, 0.2)
    table["y"][500] = 1e5
    automatic(part(table, slice(400))).save(tmp_path / "m.joblib")
    model = fitline.load(tmp_path / "m.joblib").update(part(table, slice(400, None)))
    assert model.rows.dropped == 1
    assert error(model, table, truth) < 0.1


def test_an_update_of_one_wild_row_changes_nothing():
    table = with_target({"x": np.linspace(0, 10, 200)}, wave, 0.1)
    model = automatic(table)
    updated = model.update({"x": [5.0], "y": [1e6]})
    assert predicted(updated, table) == approx(predicted(model, table))


def test_the_service_trains_explains_and_draws_one(api):
    table = with_target(normal_table(300, 3), lambda t: t["x0"] ** 2 + t["x1"] * t["x2"], 0.2)
    rows = [
        dict(zip(table, row, strict=True)) for row in np.column_stack(list(table.values())).tolist()
    ]
    trained = api.train(rows, method="auto")
    assert trained["chosen"] == automatic(table).chosen
    answer = api.predict(rows[:5], explain=True, interval=0.95)
    assert answer["predictions"] == approx(predicted(automatic(table), part(table, slice(5))))
    for route in (
        "summary",
        "effects",
        "cost-curve",
        "penalty-curve",
        "learning-curve",
        "degree-curve",
    ):
        assert api.get(route)["version"] == 1
    assert api.get("degree-curve")["test_mse"] == approx([trained["test"]["mse"]], rel=0.01)
    by_degree = api.post("/degree-curve", rows)["cv_mse"]
    assert by_degree[2] < by_degree[1] / 10


def test_a_model_of_more_columns_than_a_fold_has_rows_updates_alike_after_saving(tmp_path):
    table = with_target({"x": np.random.default_rng(0).uniform(0, 20, 90)}, wave, 0.05)
    model, more = automatic(part(table, slice(60))), part(table, slice(60, None))
    assert len(model.coefficients) > 2 * model.rows.test
    model.save(tmp_path / "m.joblib")
    expected = predicted(model.update(more), table)
    assert predicted(fitline.load(tmp_path / "m.joblib").update(more), table) == approx(expected)
