import numpy as np
import pytest

from fitline.tables import Column
from fitline.tables.files import handles
from tests.tables.samples import read, refusal, survey, table, values

MIXED = ",customer_id,remark,day,blank,size,kind,w,y\n" + "".join(
    f"{i},{900 - i},remark {i},2020-01-{i + 1:02},,{i * i},k{i % 2},1,{i % 7}\n" for i in range(30)
)
AB = [Column("a"), Column("b")]


def names(dataset):
    return [column.name for column in dataset.columns]


@pytest.mark.parametrize("piece", [200, 2**24])
def test_identifiers_free_text_dates_and_empty_columns_are_left_out(piece, monkeypatch):
    monkeypatch.setattr(handles, "PIECE_BYTES", piece)
    dataset = survey(MIXED, weight="W")
    assert names(dataset) == ["size", "kind", "y", "w"]
    left_out = [
        (c["name"], c["type"], c["gaps"]) for c in dataset.report["columns"] if not c["used"]
    ]
    assert left_out == [
        ("unnamed_1", "identifier", 0),
        ("customer_id", "identifier", 0),
        ("remark", "text", 0),
        ("day", "date", 0),
        ("blank", "empty", 30),
    ]
    assert [note["column"] for note in dataset.notes] == [name for name, _, _ in left_out]


def test_named_features_are_used_in_their_order():
    dataset = survey(MIXED, features=[" DAY", "remark", "customer_id"], target="Y")
    assert [(c.name, c.kind) for c in dataset.columns] == [
        ("day", "date"),
        ("remark", "category"),
        ("customer_id", "number"),
        ("y", "number"),
    ]


def test_free_text_is_told_from_a_wide_category_in_a_large_table():
    rows = "".join(f"user {i},zip {i % 5000},{i % 3}\n" for i in range(30_000))
    dataset = survey("who,where,y\n" + rows)
    assert (names(dataset), len(dataset.columns[0].levels)) == (["where", "y"], 5000)


def test_an_id_that_repeats_is_kept_and_a_target_is_never_left_out():
    assert read("store_id,id\n1,1\n1,2\n2,3\n", target="id") == {
        "store_id": [1, 1, 2],
        "id": [1, 2, 3],
    }


def test_a_target_is_numeric_or_boolean():
    assert read([{"y": True}, {"y": False}, {"y": None}]) == {"y": [1, 0, None]}
    assert refusal(survey, "x,y\n1,cat\n2,dog\n").code == "not_a_number"


def test_an_unknown_column_is_refused_with_the_real_ones():
    error = refusal(survey, "area,price\n1,2\n", target="prize")
    assert error.code == "unknown_column"
    assert "Did you mean 'price'? Its columns are 'area', 'price'" in error.detail


def test_the_target_cannot_be_a_feature():
    assert refusal(survey, "x,y\n1,2\n", features=["x", "y"]).facts == {"column": "y"}


def test_names_that_differ_only_in_case_stay_apart():
    assert read("T,t,y\n1,2,3\n", features=["t"])["t"] == [2]


def test_prediction_matches_names_and_ignores_the_rest():
    assert values(table("id,B , a\nr9,1,5\n").conform(AB, weight=Column("w"))) == {
        "a": [5],
        "b": [1],
    }
    error = refusal(table([{"b": 1}]).conform, AB)
    assert (error.code, error.facts) == ("missing_column", {"column": "a"})


def test_a_matrix_or_a_bare_file_is_positional():
    expected = {"a": [1], "b": [2], "price": [3]}
    for body in ("1,2,3\n", [[1, 2, 3]], {"X": [[1, 2]], "y": [3]}):
        assert values(table(body).conform(AB, Column("price"))) == expected
    assert refusal(table({"X": [1, 2]}).conform, AB).facts == {"column": "b"}
    assert refusal(table({"X": [[1, 2, 3]]}).conform, AB).code == "invalid_table"


def test_with_scratch_each_piece_is_parsed_once(monkeypatch, tmp_path):
    monkeypatch.setattr(handles, "PIECE_BYTES", 200)
    (tmp_path / "body").write_text(MIXED)
    calls = []

    def counting(function, items):
        calls.extend(items)
        return map(function, items)

    dataset = survey(tmp_path / "body", scratch=tmp_path, features=["size", "kind"], map=counting)
    (tmp_path / "body").unlink()
    assert len(calls) == len(dataset.pieces) > 2
    for piece in reversed(dataset.pieces):
        batch = piece.load()
        assert (
            batch.numbers[0].tolist()
            == (np.arange(batch.start, batch.start + piece.rows) ** 2).tolist()
        )


@pytest.mark.parametrize(
    ("file", "target", "rows", "left_out"),
    [
        ("winequality-red.csv", "quality", 1599, []),
        ("Advertising.csv", "Sales", 200, ["unnamed_1"]),
        ("Auto.csv", "mpg", 397, ["name"]),
        ("AirQualityUCI.csv", "C6H6(GT)", 9357, ["Date", "unnamed_16", "unnamed_17"]),
        (
            "API_NY.GDP.PCAP.CD_DS2_en_csv_v2.csv",
            "2015",
            264,
            ["Country Name", "Country Code", "2016", "unnamed_62"],
        ),
        ("SeoulBikeData.csv", "Rented Bike Count", 8760, ["charset_guessed", "Date"]),
        ("ENB2012_data.xlsx", "Y1", 768, []),
        ("AmesHousing.txt", "SalePrice", 2930, ["Order", "PID"]),
    ],
)
def test_real_files_are_read_as_they_are(file, target, rows, left_out, reference_data):
    dataset = survey(reference_data / "real" / file, target=target)
    noted = [note.get("column", note["code"]) for note in dataset.notes]
    assert (dataset.rows, noted) == (rows, left_out)


def test_with_no_target_every_column_is_typed():
    dataset = survey("city,y\nOslo,1\nRome,2\n", target=None)
    assert values(dataset) == {"city": ["Oslo", "Rome"], "y": [1, 2]}
    assert survey("id\n1\n2\n3\n4\n5\n6\n", target=None).columns == ()


def test_an_extra_bare_column_is_the_target_only_if_training_had_it_last():
    bare = survey("1,2,3\n4,6,5\n").columns[:2]
    assert values(table("1,2,3\n").conform(bare)) == {"x1": [1], "x2": [2]}
    assert refusal(table("0,1,2\n").conform, AB).code == "invalid_table"
    assert refusal(table("1,5\n").conform, [Column("x1", decimal=",")]).code == "invalid_table"


def test_a_few_distinct_names_are_left_out_unless_they_are_all_there_is():
    body = "who,x,y\nAl,1,1\nBo,2,2\nCy,3,3\nDi,4,4\nEd,5,6\n"
    assert names(survey(body)) == ["x", "y"]
    assert names(survey(body, ignore=["x"])) == ["who", "y"]
    assert names(survey(body, categorical=["who"])) == ["who", "x", "y"]


def test_only_a_leading_nameless_column_or_a_stored_index_is_a_row_number():
    body = ",__index_level_0__,,y\n1,0,7,1\n2,0,9,2\n3,1,8,4\n"
    assert names(survey(body)) == ["unnamed_3", "y"]


def test_many_distinct_texts_keep_their_rows_and_gaps():
    cells = [f"${i}" if i % 7 else "" for i in range(12_000)]
    body = "x,y\n" + "".join(f"{cell},1\n" for cell in cells)
    assert read(body)["x"] == [i if i % 7 else None for i in range(12_000)]


@pytest.mark.parametrize(
    ("cells", "code"),
    [("1A 2A 3A", "unit_removed"), ("1 lost lost", "mixed_column"), ("a Subtotal a", "totals_row")],
)
def test_a_reading_that_may_surprise_is_noted(cells, code):
    dataset = survey("x,y\n" + "".join(f"{cell},1\n" for cell in cells.split()))
    assert [(note["code"], note["column"]) for note in dataset.notes] == [(code, "x")]
