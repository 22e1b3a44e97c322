import numpy as np
import pandas as pd

import fitline
from tests.oracles import table


def test_notes_of_a_kind_are_merged_and_the_gravest_come_first():
    frame = table(100).assign(**{f"empty{i}": None for i in range(5)})
    frame = frame.assign(**{f"twice{i}": frame.a * i for i in range(2, 8)})
    frame.loc[5, "c"] = 1e4
    outlier, aliased, ignored = fitline.fit(frame).notes
    assert (outlier.code, aliased.code, ignored.code) == ("outlier", "aliased", "column_ignored")
    assert aliased.columns == [f"twice{i}" for i in range(2, 8)]
    assert ignored.columns == [f"empty{i}" for i in range(5)]
    assert ignored.message.count("is left out") == 1


def test_merged_outliers_keep_every_cell():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 7)), columns=[*"abcdefy"])
    for row, name in enumerate("abcdef"):
        frame.loc[row, name] = 500
    note = fitline.fit(frame).notes[0]
    assert (note.columns, note.rows) == ([*"abcdef"], [*range(6)])


def test_a_wide_real_table_has_few_notes(reference_data):
    notes = fitline.fit(reference_data / "real/AmesHousing.txt", target="SalePrice").notes
    assert len(notes) <= 5
    assert notes[0].code == "overfit"
