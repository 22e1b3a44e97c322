import numpy as np
import pytest
from pytest import approx

from fitline.regression.triangular import triangular

ROWS = 20_000


def nearly_dependent(kind, noise):
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=(ROWS, 6))
    if kind == "correlated":
        x = x[:, :1] + noise * x
    if kind == "powers":
        x = np.vander(rng.uniform(5, 6, ROWS), 7, increasing=True)[:, 1:]
    target = x.sum(axis=1) + noise * rng.normal(size=ROWS)
    return np.asfortranarray(np.column_stack([np.ones(ROWS), np.zeros(ROWS), x, target]))


@pytest.mark.parametrize("kind", ["well fitted", "correlated", "powers"])
@pytest.mark.parametrize("noise", [1e-2, 1e-6, 1e-10, 0])
def test_each_column_keeps_what_is_its_own_as_under_householder_qr(kind, noise):
    matrix = nearly_dependent(kind, noise)
    factor, sizes = triangular(matrix), np.linalg.norm(matrix, axis=0)
    assert not factor[:, 1].any()
    assert factor.T @ factor == approx(matrix.T @ matrix, rel=1e-11)
    ours, theirs = (np.linalg.qr(np.delete(m, 1, axis=1)).R.diagonal() for m in (factor, matrix))
    assert (abs(abs(ours) - abs(theirs)) <= 1e-12 * np.delete(sizes, 1)).all()
