import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from fitline.regression.split import HOLD_OUT, Split


@settings(max_examples=40)
@given(st.integers(2, 200_000), st.integers(0, 99), st.integers(2, 12), st.booleans(), st.data())
def test_shares_are_exact_and_do_not_depend_on_batches(rows, percent, folds, shuffle, data):
    split, cut = (
        Split(percent / 100, folds, shuffle, 7, 0, rows),
        data.draw(st.integers(1, rows - 1)),
    )
    parts = split.parts(0, rows)
    assert np.array_equal(parts, np.r_[split.parts(0, cut), split.parts(cut, rows)])
    held, *sizes = np.bincount(parts, minlength=folds + 1)
    assert held == rows * percent // 100
    assert max(sizes) - min(sizes) <= 1


def test_the_seed_picks_the_rows():
    first, second = (Split(0.2, 5, True, seed, 0, 100).parts(0, 100) == HOLD_OUT for seed in (0, 1))
    assert first[:50].any()
    assert (first != second).any()
