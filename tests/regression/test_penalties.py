import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fitline.regression.design import ModelSpec
from fitline.regression.fit import minimise
from fitline.regression.penalties import Penalty
from fitline.regression.summary import summarise
from fitline.terms.polynomial import Polynomial
from fitline.terms.rows import Rows
from fitline.terms.term_list import TermList


@given(
    st.integers(0, 10**6),
    st.integers(3, 40),
    st.sampled_from([0, 1e-6, 1]),
    st.sampled_from([0, 2]),
)
def test_the_lasso_is_optimal_however_collinear_or_wide(seed, n, independence, l2):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(12, 4)) @ rng.normal(size=(4, n)) + independence * rng.normal(size=(12, n))
    y, l1s = x[0] + rng.normal(size=n), np.geomspace(3, 1e-4, 10)
    names = tuple("abcdefghijkl")
    rows = Rows({name: j for j, name in enumerate(names)}, x, {}, target=y)
    summary = summarise(rows, TermList(names, Polynomial(names)))
    raw = minimise(summary, ModelSpec(1), *(Penalty(l1, l2) for l1 in l1s)).raw

    z = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
    for l1, (intercept, *slopes) in zip(l1s, raw.T, strict=True):
        w = slopes * x.std(axis=1)
        pull = (z @ (y - intercept - slopes @ x) - l2 * w) / n
        assert np.allclose(pull[w != 0], l1 * np.sign(w[w != 0]), rtol=0, atol=1e-9)
        assert (abs(pull) <= l1 + 1e-9).all()
