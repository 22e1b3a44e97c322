"""Any valid Arrow or Parquet file is read, without the columns that have no use."""

import io
from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest

from fitline.tables import kept_values
from fitline.tables.files import handles
from fitline.tables.formats import series
from tests.tables.samples import again, codes, read, refusal, survey, values, written

ODD = {
    "interval": pa.array([(1, 2, 3)] * 2, pa.month_day_nano_interval()),
    "decimal256": pa.array([Decimal("1.5")] * 2, pa.decimal256(50, 2)),
    "negative scale": pa.array([Decimal(100)] * 2, pa.decimal128(12, -2)),
    "sparse union": pa.UnionArray.from_sparse(pa.array([0, 1], "int8"), [pa.array([1, 2])] * 2),
    "dense union": pa.UnionArray.from_dense(
        pa.array([0, 1], "int8"), pa.array([0, 0], "int32"), [pa.array([1]), pa.array(["a"])]
    ),
    "run ends": pa.RunEndEncodedArray.from_arrays([2], ["a"]),
    "list view": pa.array([[1], [2]], pa.list_view(pa.int32())),
    "list of views": pa.array([["a" * 20], ["b"]], pa.list_(pa.string_view())),
    "list of levels": pa.array([["a"], ["b"]], pa.list_(pa.dictionary("int8", "string"))),
    "zoned struct": pa.array([{"a": 0}] * 2, pa.struct([("a", pa.timestamp("ms", "+05:30"))])),
    "map": pa.array([[("a", 1)]] * 2, pa.map_(pa.string(), pa.int8())),
}
IN_PARQUET = ["decimal256", "list view", "list of levels", "zoned struct", "map"]
EXPECTED = {"x": [1, 2], "c": ["a" * 20, "b"], "k": ["u", "v"], "y": [3, 5]}


def around(odd):
    views, levels = pa.array(EXPECTED["c"], pa.string_view()), pa.array(["u", "v"])
    return pa.table(
        {"x": [1, 2], "odd": odd, "c": views, "k": levels.dictionary_encode(), "y": [3, 5]}
    )


def as_arrow(data, writer=pa.ipc.new_stream, compression=None):
    options = pa.ipc.IpcWriteOptions(compression=compression)
    with writer(output := io.BytesIO(), data.schema, options=options) as out:
        out.write_table(data)
    return output.getvalue()


def as_parquet(data):
    return written(lambda file: pa.parquet.write_table(data, file))


@pytest.mark.parametrize("name", ODD)
def test_a_column_of_an_odd_type_is_left_out(name):
    data = around(ODD[name])
    bodies = [as_arrow(data), as_arrow(data, pa.ipc.new_file, "zstd")]
    if name in IN_PARQUET:
        bodies.append(as_parquet(data))
    for body in bodies:
        dataset = survey(body)
        assert (values(dataset), codes(dataset)) == (EXPECTED, ["column_ignored"])
        assert "not read" in refusal(survey, body, target="odd").detail


@pytest.mark.parametrize("odd", ["interval 1 day", "1::variant", "'POINT(1 2)'::geometry"])
def test_duckdbs_own_types_are_left_out(odd, tmp_path):
    duckdb.sql(f"copy (select 1 x, {odd} odd, 2 y) to '{tmp_path / 't.parquet'}'")
    assert read(tmp_path / "t.parquet") == {"x": [1], "y": [2]}


@pytest.mark.parametrize("write", [as_arrow, as_parquet])
@pytest.mark.parametrize(
    ("zone", "hours"), [("+05:30", 5.5), ("-03:00", -3), ("Asia/Kolkata", 5.5)]
)
def test_any_offset_is_read(write, zone, hours):
    body = write(pa.table({"t": pa.array([86_400_000], pa.timestamp("ms", zone)), "y": [1]}))
    assert read(body)["t"] == [1]
    assert read(body, local=True)["t"] == [pytest.approx(1 + hours / 24)]


@pytest.mark.parametrize("compression", [None, "zstd", "lz4"])
def test_one_huge_batch_is_read_in_pieces_whatever_it_holds(compression, monkeypatch, tmp_path):
    monkeypatch.setattr(handles, "PIECE_BYTES", 4000)
    x, words = np.arange(3001.0), [f"w{i % 7}" for i in range(3001)]
    odd = pa.RunEndEncodedArray.from_arrays([3001], ["a"])
    data = pa.table(
        {"odd": odd, "x": x, "c": words, "k": pa.array(words).dictionary_encode(), "y": -x}
    )
    dataset = survey(as_arrow(data, compression=compression), scratch=tmp_path)
    assert values(dataset) == {"x": x.tolist(), "c": words, "k": words, "y": (-x).tolist()}
    assert max(piece.rows for piece in dataset.pieces) < 200


def test_our_own_exception_is_not_blamed_on_the_file(monkeypatch):
    monkeypatch.setattr(series, "from_series", lambda *_: {}["oops"])
    with pytest.raises(KeyError):
        survey(as_parquet(pa.table(EXPECTED)))


def test_short_string_views_are_read_from_a_compressed_file():
    frame = pa.table({"x": pa.array(["a", "b"], pa.string_view()), "y": [1, 2]})
    file = io.BytesIO()
    pyarrow.feather.write_feather(frame, file, compression="lz4")
    assert read(file.getvalue()) == {"x": ["a", "b"], "y": [1, 2]}


@pytest.mark.parametrize("kind", ["date", "timestamp"])
def test_an_infinite_date_is_a_gap(kind, tmp_path):
    path = tmp_path / "table.parquet"
    rows = f"values ('1970-01-03'::{kind}, 1), ('infinity'::{kind}, 2)"
    duckdb.sql(f"copy (from ({rows}) t(x, y)) to '{path}'")
    dataset = survey(path.read_bytes())
    assert values(dataset)["x"] == [2, None]
    assert kept_values(again(dataset, path.read_bytes(), keep=["x"]).kept(0)["x"])[1] is None


def test_a_kept_time_has_its_own_offset():
    times = pa.array([0, 1], pa.timestamp("s", "+05:30"))
    file = io.BytesIO()
    pyarrow.feather.write_feather(pa.table({"at": times, "x": [1, 2], "y": [1, 2]}), file)
    later = again(survey(file.getvalue()), file.getvalue(), keep=["at"])
    assert later.kept(0)["at"][0] == "1970-01-01T05:30:00+05:30"
