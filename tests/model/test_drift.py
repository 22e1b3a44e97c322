"""All data is synthetic."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import fitline


def draw(rows, seed, first_day=0):
    """Columns that are apt to raise false alarms: skewed, rare, gappy, many-levelled, constant."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "normal": random.normal(50, 10, rows),
            "skewed": random.lognormal(0, 1.3, rows),
            "rare": random.exponential(500, rows) * (random.random(rows) < 0.02),
            "gappy": np.where(random.random(rows) < 0.2, np.nan, random.normal(size=rows)),
            "constant": 0.1,
            "kind": random.choice(["ash", "elm", "oak"], rows, p=[0.6, 0.3, 0.1]),
            "town": [f"town{n}" for n in np.minimum(random.zipf(1.5, rows), 300)],
            "day": pd.Timestamp("2025") + pd.to_timedelta(first_day + np.arange(rows) // 10, "D"),
        }
    )
    noise = random.normal(size=rows)
    return table.assign(y=3 * table.normal + table.skewed + 5 * (table.kind == "oak") + noise)


@pytest.fixture(scope="module")
def model():
    table = draw(1500, 0)
    return fitline.fit(table, features=list(table)[:-1])


def drifted(reply):
    return [feature.name for feature in reply.features if feature.drifted]


@pytest.mark.parametrize("rows", [1, 8, 60, 400, 5000])
def test_fresh_rows_from_the_same_source_are_seldom_flagged(model, rows):
    alarms = [drifted(model.drift(draw(rows, seed, 150))) for seed in range(1, 31)]
    assert sum(map(bool, alarms)) <= 1, alarms


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("normal", lambda x: x + 5, "The mean"),
        ("normal", lambda x: 50 + 2 * (x - 50), "deviation"),
        ("normal", lambda x: x * 0 + 50, "deviation"),
        ("normal", lambda x: x.mask(x.index % 5 == 0), "Gaps"),
        ("skewed", lambda x: x * 1000, "went from"),
        ("gappy", lambda x: x * np.nan, "Gaps"),
        ("constant", lambda x: x * 2, "The mean"),
        ("kind", lambda x: x.replace("ash", "oak"), "'oak'"),
        ("kind", lambda x: x.mask(x.index % 10 == 0, "yew"), "not seen"),
        ("kind", lambda x: x.mask(x.index % 10 == 0), "Gaps"),
    ],
)
def test_a_feature_that_has_moved_comes_first_and_alone(model, name, change, words):
    table = draw(400, 1).drop(columns="y")
    reply = model.drift(table.assign(**{name: change(table[name])}))
    assert drifted(reply) == [reply.features[0].name] == [name]
    assert words in reply.features[0].change


def test_the_effects_add_up_to_the_move_in_the_mean_prediction(model):
    table = draw(400, 1)
    table["normal"] += 5
    reply = model.drift(table)
    mean = np.mean(model.predict(table).predictions)
    assert reply.baseline + sum(feature.effect for feature in reply.features) == approx(mean)
    assert reply.mean_prediction == approx(mean)
    moved = table.normal.mean() - draw(1500, 0).normal.mean()
    assert reply.features[0].effect == approx(model.coefficients["normal"] * moved)


def test_a_weighted_model_is_compared_by_weight():
    table = draw(1500, 0)[["normal", "y"]].assign(w=lambda t: np.exp(t.normal / 15))
    fresh = draw(1500, 1)[["normal"]].assign(w=lambda t: np.exp(t.normal / 15))
    assert not fitline.fit(table, weight="w").drift(fresh).drifted


def test_the_service_the_client_and_the_library_agree(server, api):
    table, fresh = draw(300, 0).drop(columns="day"), draw(100, 1).assign(normal=70)
    expected = fitline.fit(table).drift(fresh).to_pandas()
    with fitline.Client(server.url) as client:
        client.train(table, model=api.model)
        pd.testing.assert_frame_equal(client.drift(fresh, model=api.model).to_pandas(), expected)
    assert api.post("/drift", fresh[["kind"]], fails=422)["code"] == "missing_column"
