from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fitline.regression.design import ModelSpec
from fitline.regression.fit import minimise
from fitline.regression.summary import merge, summarise
from fitline.tables import Labels
from fitline.terms.category import Category
from fitline.terms.gap import Gap
from fitline.terms.polynomial import Polynomial
from fitline.terms.rows import Rows
from fitline.terms.term_list import TermList


@given(st.integers(0, 10**6), st.integers(1, 3), st.sets(st.integers(1, 79), max_size=6))
def test_any_cut_of_the_rows_merges_to_least_squares_on_them_all(seed, degree, cuts):
    rng = np.random.default_rng(seed)
    x, y, weight = rng.normal(size=80), rng.normal(size=80), rng.uniform(0.1, 2, 80)
    codes = np.array([rng.permutation(80) % 4, rng.permutation(80) % 3])
    gaps = np.arange(80) < 5
    x[gaps] = 0.5
    labels = {"k": Labels(codes[0], "abcd"), "m": Labels(codes[1], "xyz")}
    rows, order = Rows({"x": 0}, x[None], labels, gaps[None], y, weight), rng.permutation(80)
    others = (Gap("x"), Category("k"), Category("m"))
    terms = TermList(("x", "k", "m"), Polynomial(("x",), degree), others)
    pieces = [order[a:b] for a, b in pairwise([0, *sorted(cuts), 80])]
    whole = merge([summarise(rows[piece], terms) for piece in pieces])

    dummies = [codes[0][:, None] == [1, 2, 3], codes[1][:, None] == [1, 2]]
    matrix = np.column_stack([np.vander(x, degree + 1, increasing=True), gaps, *dummies])
    expected, (rss,), *_ = np.linalg.lstsq(matrix * weight[:, None] ** 0.5, y * weight**0.5)
    fit = minimise(whole, ModelSpec(degree))
    names = ["intercept", "x", "x^2", "x^3"][: degree + 1]
    names += ["x[missing]", "k[b]", "k[c]", "k[d]", "m[y]", "m[z]"]
    columns = [fit.terms.column_names.index(name) for name in names]
    assert np.allclose(fit.raw[columns, 0], expected, atol=1e-11)
    assert np.allclose([fit.mse, fit.mse_on(whole)], rss / weight.sum(), rtol=1e-11)
