import gzip
import io
import pickle
import random
import subprocess
import sys
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter

from fitline.limits import Limits
from fitline.tables import (
    Column,
    LocalFile,
    Reading,
    Upload,
    from_columns,
    open_files,
    unpack,
)
from fitline.tables.files import handles
from tests.tables.samples import (
    FEATURES,
    form,
    formats,
    houses,
    read,
    refusal,
    survey,
    table,
    truth,
    untidy_csv,
    values,
    workbook,
    written,
)

HOUSES = houses(0)
FORMATS = formats(HOUSES)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("piece", [300, 2**24])
@pytest.mark.parametrize("spill", [False, True])
def test_every_format_gives_the_same_values(name, piece, spill, monkeypatch, tmp_path):
    monkeypatch.setattr(handles, "PIECE_BYTES", piece)
    source = table(FORMATS[name], scratch=tmp_path if spill else None)
    dataset = source.survey(target="y", features=FEATURES)
    assert values(dataset) == truth(HOUSES)
    assert values(source.conform(dataset.columns[:-1], dataset.columns[-1])) == truth(HOUSES)
    assert dataset.gaps["change"] == HOUSES["change"].count(None) > 0
    assert (len(dataset.pieces) > 1) == (
        piece == 300 and name not in ("records", "columns", "xlsx")
    )


@pytest.mark.parametrize("seed", range(150))
def test_any_mix_of_conventions_gives_the_same_values(seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(handles, "PIECE_BYTES", chance.choice([700, 2**24]))
    columns = houses(seed)
    source = table(untidy_csv(columns, chance))
    dataset = source.survey(target="y", features=FEATURES)
    assert values(dataset) == truth(columns)
    assert values(source.conform(dataset.columns[:-1], dataset.columns[-1])) == truth(columns)


@pytest.mark.parametrize("name", ["csv.gz", "parquet", "records"])
def test_a_form_carries_a_file_and_options(name, tmp_path):
    body, content_type = form(
        FORMATS[name], ("features", "a"), ("features", "b"), ("l2", ""), ("target", "y")
    )
    (tmp_path / "body").write_bytes(body)
    payload = unpack(Upload(tmp_path / "body", content_type, tmp_path), Limits())
    assert payload.options == {"features": ["a", "b"], "target": "y"}
    assert values(payload.table(Reading()).survey(target="y", features=FEATURES)) == truth(HOUSES)


def test_a_form_that_is_cut_short_is_refused():
    body, content_type = form(FORMATS["csv"])
    assert refusal(table, body[:-200], content_type).code == "invalid_table"


@pytest.mark.parametrize("name", ["parquet", "arrow", "csv.gz", "xlsx", "records"])
def test_a_file_that_is_cut_short_is_refused(name):
    assert refusal(survey, FORMATS[name][:-30]).code in ("invalid_table", "invalid_json")


@pytest.mark.parametrize("charset", ["cp1252", "utf-16", "utf-16-le", "utf-8-sig"])
def test_the_charset_is_found_and_reported(charset):
    text = "Température (°C),ville,y\n1,Besançon,2\n3,Orléans,4\n5,Nîmes,7\n"
    dataset = survey(text.encode(charset))
    assert values(dataset)["ville"] == ["Besançon", "Orléans", "Nîmes"]
    assert dataset.report["charset"] == charset.removesuffix("-sig")
    assert [note["code"] for note in dataset.notes] == ["charset_guessed"] * (charset == "cp1252")


@pytest.mark.parametrize("money", ["£{}", "{} €"])
@pytest.mark.parametrize("rows", [1, 5, 200])
def test_money_is_read_from_a_windows_file_with_no_words_to_show_its_charset(money, rows):
    text = "x,y\r\n" + "".join(f"{i % 9},{money.format(7 * i)}\r\n" for i in range(rows))
    assert read(text.encode("cp1252"))["y"] == [7 * i for i in range(rows)]


def test_a_json_file_among_others_is_read_as_a_body_is():
    sources = [Remote("a.json", b'{"X": [1], "y": [2]}'), Remote("b.csv", b"x1,y\n3,4\n")]
    dataset = open_files(sources, Reading(), Limits()).survey(target="y")
    assert values(dataset) == {"x1": [1, 3], "y": [2, 4]}


def test_a_charset_that_is_given_is_obeyed():
    body = "x,y\nщи,1\nяд,2\n".encode("koi8-r")
    assert read(body, charset="koi8-r")["x"] == ["щи", "яд"]
    assert "charset" in refusal(survey, body, charset="utf-8").detail


def test_the_sheet_is_the_one_asked_for_or_the_one_with_the_target():
    body = workbook(About=[["Notes", "here"]], Old=[["x", "y"], [1, 2]], New=[["x", "y"], [3, 4]])
    dataset = survey(body)
    assert (dataset.report["sheet"], dataset.report["header_line"], dataset.line(0)) == (
        "Old",
        3,
        4,
    )
    assert [note["code"] for note in dataset.notes] == ["sheet_chosen"]
    assert read(body, sheet="new") == read(body, sheet=3) == {"x": [3], "y": [4]}
    assert "'About'" in refusal(survey, body, sheet="Other").detail


def test_a_merged_cell_holds_for_each_of_its_rows():
    with xlsxwriter.Workbook(output := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column("C2", ["y", 1, 2, 3])
        sheet.write("B2", "city")
        sheet.merge_range("B3:B4", "Oslo")
    assert read(output.getvalue())["city"] == ["Oslo", "Oslo", None]


def test_typed_timestamps_are_days_in_utc():
    noon = datetime(1970, 1, 3, 14, tzinfo=timezone(timedelta(hours=2)))
    frame = pl.DataFrame({"t": [noon, None], "y": [1, 2]})
    frame = frame.with_columns(pl.col("t").dt.convert_time_zone("Asia/Tokyo"))
    assert read(written(frame.write_parquet))["t"] == [2.5, None]


def test_typed_codes_keep_their_digits_and_nested_columns_are_left_out():
    frame = pl.DataFrame({"c": [2**60, 2**60 + 1], "list": [[1], [2]], "y": [1.0, 2.0]})
    assert read(written(frame.write_parquet), categorical=["c"]) == {
        "c": [str(2**60), str(2**60 + 1)],
        "y": [1, 2],
    }


def test_tensors_are_read_by_name_or_by_position():
    tensors = {"a": np.array([1, 2], np.int32), "c": np.array([b"u", b"v"], object), "y": [3, None]}
    dataset = from_columns(tensors, Limits()).survey(target="y")
    assert values(dataset) == {"a": [1, 2], "c": ["u", "v"], "y": [3, None]}
    unnamed = from_columns({"0": np.array([5.0]), "1": ["v"]}, Limits(), named=False)
    assert values(unnamed.conform(dataset.columns[:2])) == {"a": [5], "c": ["v"]}


@dataclass
class Remote:
    name: str
    content: bytes

    @property
    def size(self):
        return len(self.content)

    def open(self):
        return io.BytesIO(self.content)


def pickling_map(function, items):
    for item in items:
        yield pickle.loads(
            pickle.dumps(pickle.loads(pickle.dumps(function))(pickle.loads(pickle.dumps(item))))
        )


def test_several_files_are_one_table_whose_work_can_be_sent_elsewhere(tmp_path, monkeypatch):
    monkeypatch.setattr(handles, "PIECE_BYTES", 500)
    pl.DataFrame(HOUSES).select(reversed(HOUSES)).write_csv(tmp_path / "a.csv")
    names = ["parquet groups", "feather", "csv.gz", "jsonl"]
    sources = [LocalFile(tmp_path / "a.csv"), *(Remote(name, FORMATS[name]) for name in names)]
    dataset = open_files(sources, Reading(), Limits(), None).survey(
        target="y", features=FEATURES, map=pickling_map
    )
    assert values(pickle.loads(pickle.dumps(dataset))) == {
        k: v * 5 for k, v in truth(HOUSES).items()
    }


def test_a_fault_in_one_of_several_files_names_it():
    def fault(second):
        sources = [Remote("a.csv", b"x,y\n1,2\n3,4\n"), Remote("b.csv", second)]
        return refusal(
            open_files(sources, Reading(), Limits(), None).survey, target="y", map=pickling_map
        )

    assert "b.csv" in fault(b"z,y\n1,2\n").detail
    assert "line 3 of b.csv" in fault(b"x,y\n1,2\nten,2\n").detail


def test_a_large_gzip_leaves_no_file_behind(monkeypatch, tmp_path):
    monkeypatch.setattr(handles, "PIECE_BYTES", 1000)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    dataset = survey(gzip.compress(b"x,y\n" + b"1,2\n" * 2000))
    assert not list(tmp_path.iterdir())
    assert values(dataset) == {"x": [1] * 2000, "y": [2] * 2000}


def test_json_needs_no_heavy_library():
    script = """
import sys
from fitline.limits import Limits
from fitline.tables import *
payload = unpack(Upload(b'{"data": {"a": 1}}'), Limits())
assert payload.plain(Schema([Column("a")])) and payload.table(Reading()).conform([Column("a")])
assert not {"polars", "python_calamine", "chardet"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("writer", [pa.ipc.new_file, pa.ipc.new_stream])
@pytest.mark.parametrize("text", [pa.string(), pa.large_string(), pa.dictionary("int8", "string")])
def test_one_huge_arrow_batch_is_read_in_slices(writer, text, monkeypatch):
    monkeypatch.setattr(handles, "PIECE_BYTES", 2000)
    columns = houses(1, rows=1003)
    columns["city"][700] = None
    data = pa.table(columns | {"city": pa.array(columns["city"], text)})
    with writer(output := io.BytesIO(), data.schema) as out:
        out.write_table(data.slice(0, 2))
        out.write_table(data.slice(2))
    dataset = survey(output.getvalue(), features=FEATURES)
    assert values(dataset) == truth(columns)
    assert max(piece.rows for piece in dataset.pieces) < 200


def test_a_column_of_an_extension_type_is_left_out():
    ids = pa.array([bytes(16)] * 2, pa.uuid())
    data = pa.table({"ref": ids, "x": [1, 2], "y": [3, 5]})
    assert read(written(lambda file: pa.parquet.write_table(data, file))) == {
        "x": [1, 2],
        "y": [3, 5],
    }


def test_an_empty_row_of_a_sheet_is_an_empty_line():
    sheet = table(workbook(Only=[["x", "z"], [1, 2], [], [3, 4]]))
    assert values(sheet.conform([Column("x")])) == {"x": [1, 3]}
    assert values(sheet.conform([Column("x")], aligned=True)) == {"x": [1, None, 3]}


def test_a_repeated_header_in_a_sheet_keeps_aligned_answers_in_place():
    sheet = table(workbook(Only=[["x", "z"], [1, 2], ["x", "z"], [3, 4]]))
    assert values(sheet.conform([Column("x")], aligned=True)) == {"x": [1, None, 3]}
