from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fitline.regression.arrays import Rows
from fitline.regression.basis import Shape
from fitline.regression.design import Form
from fitline.regression.fit import minimise
from fitline.regression.summary import merge, summarise


@given(st.integers(0, 10**6), st.integers(1, 3), st.sets(st.integers(1, 79), max_size=6))
def test_any_cut_of_the_rows_merges_to_least_squares_on_them_all(seed, degree, cuts):
    rng = np.random.default_rng(seed)
    x, y, weight = rng.normal(size=80), rng.normal(size=80), rng.uniform(0.1, 2, 80)
    codes = np.array([rng.permutation(80) % 4, rng.permutation(80) % 3])
    gaps = np.arange(80) < 5
    rows = Rows(np.where(gaps, np.nan, x)[None], codes, (tuple("abcd"), tuple("xyz")), y, weight)
    shape, order = Shape((False, True, True), degree, True), rng.permutation(80)
    pieces = [order[a:b] for a, b in pairwise([0, *sorted(cuts), 80])]
    whole = merge([summarise(rows[piece], shape, np.array([0.5])) for piece in pieces])

    x[gaps] = 0.5
    dummies = [codes[0][:, None] == [1, 2, 3], codes[1][:, None] == [1, 2]]
    matrix = np.column_stack([np.vander(x, degree + 1, increasing=True), gaps, *dummies])
    expected, (rss,), *_ = np.linalg.lstsq(matrix * weight[:, None] ** 0.5, y * weight**0.5)
    fit = minimise(whole, Form(degree))
    assert np.allclose(
        fit.raw[fit.design.columns[fit.design.columns.argsort()], 0], expected, atol=1e-11
    )
    assert np.allclose([fit.mse, fit.mse_on(whole)], rss / weight.sum(), rtol=1e-11)
