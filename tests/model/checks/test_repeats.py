import numpy as np
import pandas as pd
import pytest

import fitline
from tests.oracles import table


def repeats(model):
    return [note for note in model.notes if note.code == "duplicate_rows"]


def coarse(rows, seed=0):
    """So few values that most rows are equal to another by chance."""
    a, b, noise = np.random.default_rng(seed).integers(0, 4, (3, rows))
    return pd.DataFrame({"a": a, "b": b, "y": a + b + noise})


@pytest.mark.parametrize("frame", [table(100, city=True), coarse(100)])
def test_a_table_given_three_times_is_noted(frame):
    assert not repeats(fitline.fit(frame))
    (note,) = repeats(fitline.fit(pd.concat([frame] * 3)))
    assert note.rows == np.flatnonzero(pd.concat([frame] * 3).duplicated()).tolist()


def test_a_rounded_target_beside_one_category_makes_no_copies():
    rng = np.random.default_rng(0)
    tall = rng.random(600) < 0.8
    height = (rng.normal(170, 10, 600) + 12 * tall).round(0) + rng.choice([0, 0.5], 600)
    assert not repeats(fitline.fit({"kind": np.where(tall, "a", "b").tolist(), "y": height}))


def test_copies_are_noted_from_a_tenth_of_the_rows():
    frame = table(200)
    assert not repeats(fitline.fit(pd.concat([frame, frame[:5]])))
    assert repeats(fitline.fit(pd.concat([frame, frame[:40]])))[0].rows == [*range(200, 240)]


def test_copies_are_seen_in_the_sample_of_a_large_table():
    assert repeats(fitline.fit(pd.concat([table(100_000)] * 2)))


@pytest.mark.parametrize("again", [slice(None), slice(None, None, -1), slice(500, 900)], ids=str)
def test_rows_that_are_sent_again_are_noted(tmp_path, again):
    frame = table(1000, city=True)
    frame.loc[::7, "a"] = np.nan
    fitline.fit(frame[:800]).save(tmp_path / "m")
    model = fitline.load(tmp_path / "m")
    frame[again].to_csv(tmp_path / "again.csv", index=False)
    assert repeats(model.update(tmp_path / "again.csv"))
    assert not repeats(model.update(frame[800:]))


def test_a_small_update_that_is_sent_twice_is_noted():
    model = fitline.fit(table(5000)).update(table(2, seed=1))
    assert not repeats(model)
    assert repeats(model.update(table(3, seed=2)).update(table(2, seed=1)))


@pytest.mark.parametrize("seed", range(5))
def test_new_rows_that_are_equal_by_chance_are_not_noted(seed):
    assert not repeats(fitline.fit(coarse(500, seed)).update(coarse(300, seed + 9)))
