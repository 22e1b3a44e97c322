"""A table opened in process reads as it does when the client posts it."""

import io
from types import MappingProxyType

import numpy as np
import pandas as pd
import polars as pl
import pytest

from fitline.client.bodies import body_of
from fitline.limits import Limits
from fitline.tables import Column, Reading, Schema, open_table, positional_names, standardise
from fitline.tables.files import handles
from tests.tables.samples import FEATURES, houses, refusal, table, truth, unbatch, values

AB = Schema([Column("x1"), Column("x2")])


def names(width):
    return positional_names(width), "y"


def opened(data, y=None):
    return open_table(data, y, names, Limits(), None)


def posted(data, y=None):
    with body_of(data, y, names) as body:
        return table(b"".join(body.chunks(None)))


@pytest.mark.parametrize("rows", [30, 4000])
@pytest.mark.parametrize(
    "holder",
    [
        dict,
        MappingProxyType,
        pd.DataFrame,
        pl.DataFrame,
        lambda columns: pd.DataFrame(columns).convert_dtypes(),
        lambda columns: pl.DataFrame(columns).to_dicts(),
        lambda columns: {name: np.array(cells) for name, cells in columns.items()},
        lambda columns: pl.DataFrame(columns).write_csv().encode(),
        lambda columns: io.StringIO(pl.DataFrame(columns).write_csv()),
    ],
)
def test_every_holder_gives_the_same_table(holder, rows, monkeypatch):
    monkeypatch.setattr(handles, "PIECE_BYTES", 50_000)
    columns = houses(0, rows)
    direct = opened(holder(columns)).table(Reading()).survey(target="y", features=FEATURES)
    sent = posted(holder(columns)).survey(target="y", features=FEATURES)
    assert values(direct) == values(sent) == truth(columns)
    assert (direct.report, direct.notes) == (sent.report, sent.notes)


@pytest.mark.parametrize("shape", [(5,), (5, 2), (30_000,), (15_000, 2)])
def test_a_matrix_counts_by_position(shape):
    x, y = np.random.default_rng(0).normal(size=shape), np.arange(shape[0])
    read = values(opened(x, y).table(Reading()).survey(target="y"))
    assert list(read.values()) == [*x.reshape(len(x), -1).T.tolist(), y.tolist()]


def test_a_path_is_read_in_place(tmp_path):
    (path := tmp_path / "t.csv").write_text("x,y\n1,2\n")
    assert opened(path).file.path == opened(str(path)).file.path == path
    assert refusal(opened, tmp_path / "absent.csv").code == "unreadable_file"
    assert refusal(opened, path, [1]).code == "invalid_table"


@pytest.mark.parametrize("rows", [1, 20_000])
def test_plain_tables_take_the_short_way_unless_they_hold_an_infinity(rows):
    x = np.full((rows, 2), [1.5, 2])
    frame = pd.DataFrame(x, columns=["x1", "x2"])
    for data in (x, x.tolist(), frame, frame[["x2", "x1"]], frame.to_dict("records")):
        batch = opened(data).plain(AB)
        assert unbatch(AB.columns, batch) == {"x1": [1.5] * rows, "x2": [2] * rows}
    x[0, 0] = np.inf
    assert opened(x).plain(AB) is None
    assert refusal(opened(x).table(Reading()).conform, AB.columns).code == "not_a_number"


def test_a_small_frame_keeps_its_dates_as_dates_and_gaps():
    frame = pd.DataFrame({"day": pd.to_datetime(["2020-01-31", None])})
    assert standardise(frame, None, None) == ({"day": ["2020-01-31", None]}, None)
