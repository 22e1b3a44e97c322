import numpy as np
import pandas as pd
import pytest
from pytest import approx

import fitline


def table():
    random = np.random.default_rng(0)
    x = random.uniform(0, 5, 60)
    rows = pd.DataFrame({"x": x, "team": np.arange(60) % 20, "y": x**2 + random.normal(size=60)})
    rows.loc[[3, 40], "y"] = np.nan
    return rows


@pytest.mark.parametrize("split", [{}, {"shuffle": False}, {"time": "x"}, {"group": "team"}])
def test_the_rows_that_are_marked_give_the_test_error(split):
    rows = table()
    model = fitline.fit(rows, features="x", degree=2, **split)
    reply = model.residuals(rows, split=True)
    x, y, held = map(np.array, (reply.x, reply.actual, reply.held_out))
    tested = np.polyfit(x[~held], y[~held], 2)
    assert np.mean((np.polyval(tested, x[held]) - y[held]) ** 2) == approx(model.test.mse)
    assert reply.tested_fit.fitted == approx(np.polyval(tested, reply.tested_fit.x))


def test_another_table_has_no_split(api):
    api.train(table())
    assert sum(api.post("/residuals", table(), split=True)["held_out"]) == 11
    assert api.post("/residuals", table()[:30], split=True, fails=422)["option"] == "split"
