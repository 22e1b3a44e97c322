import numpy as np
import pandas as pd
import pytest

import fitline
from tests.oracles import table


def stale(model):
    return " ".join(note.message for note in model.notes if note.code == "stale")


def test_an_update_says_that_it_kept_a_degree_which_no_longer_fits():
    x = np.linspace(0, 6, 200)
    wave = pd.DataFrame({"x": x, "y": np.sin(x) + np.random.default_rng(0).normal(0, 0.2, 200)})
    first = fitline.fit(wave[:40], degree="auto")
    assert not stale(first)
    assert "the degree" in stale(first.update(wave[40:]))


@pytest.mark.parametrize(
    ("options", "rows", "words"),
    [
        ({"transform": "log"}, 100, "so the scores"),
        ({"transform": "auto"}, 100, "the transform"),
        ({"method": "auto"}, 100, "the terms"),
        ({"terms": "smooth(a)"}, 100, "knots"),
        ({"max_levels": 1}, 100, "pooled"),
        ({}, 1000, "calibrated intervals"),
    ],
)
def test_an_update_says_what_it_could_not_do_exactly(options, rows, words):
    frame = table(rows + 50, city=True).eval("y = y + 20")
    assert words in stale(fitline.fit(frame[:rows], **options).update(frame[rows:]))


def test_an_exact_update_has_no_note():
    assert not fitline.fit(table(20)).update(table(20, seed=1)).notes
