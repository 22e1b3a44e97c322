from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from fitline.regression.design import ModelSpec
from fitline.regression.fit import minimise
from fitline.regression.penalties import Penalty
from fitline.regression.prior import Prior
from fitline.regression.summary import merge, summarise
from fitline.tables import Labels
from fitline.terms.category import Category
from fitline.terms.encoding import design_matrix
from fitline.terms.polynomial import Polynomial
from fitline.terms.product import Product
from fitline.terms.rows import Rows
from fitline.terms.smooth import Smooth
from fitline.terms.term_list import TermList

CURVE = Smooth("x", np.linspace(-2, 2, 7))
OTHERS = (CURVE, Category("wide"), Category("k"), Product(CURVE, Category("k")))
TERMS = TermList(("x", "wide", "k"), Polynomial(("x",), replaced=("x",)), OTHERS)


def random_rows(rng, n=300):
    wide = Labels(rng.integers(-1, 50, n), [f"level {i}" for i in range(50)])
    labels = {"wide": wide, "k": Labels(rng.integers(3, size=n), "abc")}
    x = np.sort(rng.normal(size=n))
    return Rows({"x": 0}, x[None], labels, None, 50 + x + rng.normal(size=n), rng.uniform(1, 3, n))


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sets(st.integers(1, 299), max_size=4), st.booleans())
def test_any_cut_of_the_rows_merges_to_the_posterior_mean(seed, cuts, gram):
    rows = random_rows(np.random.default_rng(seed))
    edges = pairwise([0, *sorted(cuts), 300])
    whole = merge([summarise(rows[start:stop], TERMS, gram) for start, stop in edges])
    prior = Prior({term.key: (0.5,) for term in OTHERS})
    fit = minimise(whole, ModelSpec(1, one_hot=True, scaling="none", prior=prior), Penalty(0, 1))

    z = design_matrix(whole.terms, rows).T
    mixed = [z[:, columns] @ prior.root(term) for term, columns in whole.terms]
    x, w = np.column_stack([z[:, 0], *mixed]), rows.weight / rows.weight.mean()
    ridge = np.diag(np.arange(x.shape[1]) > 0)
    expected = x @ np.linalg.solve(x.T * w @ x + ridge, x.T * w @ rows.target)
    assert z @ fit.beta[:, 0] == approx(expected, abs=1e-9)
    assert fit.mse_on(whole)[0] == approx(np.average((rows.target - expected) ** 2, weights=w))
