import numpy as np
import pytest

import fitline
from tests.oracles import table

FRAME = table(200, city=True).eval("y = y + 20")


def leaks(frame, **options):
    notes = fitline.fit(frame, **options).notes
    return [note.column or note.columns for note in notes if note.code == "possible_leak"]


@pytest.mark.parametrize("options", [{}, {"transform": "log"}, {"method": "auto"}], ids=str)
@pytest.mark.parametrize(
    "copy",
    [FRAME.y, 5 - 3 * FRAME.y, FRAME.y.round(1), np.log(FRAME.y), FRAME.y.where(FRAME.a > 45)],
)
def test_a_feature_that_is_made_from_the_target_is_named(copy, options):
    assert leaks(FRAME.assign(twin=copy), **options) == ["twin"]


def test_a_category_that_gives_the_answer_is_named():
    frame = FRAME.assign(y=FRAME.y > 25, verdict=np.where(FRAME.y > 25, "pass", "fail"))
    assert leaks(frame) == ["verdict"]


def test_the_parts_of_a_total_are_named():
    assert leaks(FRAME.eval("y = a + c")) == [["a", "c"]]


def test_a_close_fit_is_no_leak():
    assert not leaks(FRAME)
    assert not leaks(FRAME.eval("y = 2 * a + 900 * b + c"))
    assert not leaks({"x": np.arange(50), "y": 2 * np.arange(50) + 1})


def test_one_giant_row_makes_no_leak():
    frame = FRAME.copy()
    frame.loc[0, ["c", "y"]] = 1e6
    assert not leaks(frame)
