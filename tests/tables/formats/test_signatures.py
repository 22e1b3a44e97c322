import gzip
import pickle

import pandas as pd
import pytest

from fitline.limits import Limits
from fitline.tables.files import handles
from tests.tables.samples import read, refusal, survey, workbook, written, zipped

CSV = "x,y\n" + "1,2\n" * 100
FRAME = pd.DataFrame({"x": [1.5], "y": [2]})


@pytest.mark.parametrize(
    "body",
    [
        zipped({"t.csv": CSV}),
        zipped({"data/": "", "data/t.csv": CSV, "__MACOSX/._t.csv": "x", "README.txt": "Hi"}),
        zipped({"t.xlsx": workbook(A=[["x", "y"], *[[1, 2]] * 100])}),
        gzip.compress(zipped({"t.txt": CSV})),
    ],
    ids=["alone", "with a readme", "workbook", "gzipped"],
)
@pytest.mark.parametrize("piece", [100, 2**24])
def test_a_zip_of_one_table_is_read(body, piece, monkeypatch):
    monkeypatch.setattr(handles, "PIECE_BYTES", piece)
    assert read(body) == {"x": [1] * 100, "y": [2] * 100}


@pytest.mark.parametrize("other", ["README.txt", "LICENSE", "datapackage.json", "codebook.docx"])
def test_what_describes_a_zipped_table_is_passed_over(other):
    assert read(zipped({other: "About", "t.txt": CSV})) == read(CSV)


def test_a_zip_of_several_tables_lists_them():
    assert "'a.csv', 'b.csv'" in refusal(survey, zipped({"a.csv": CSV, "b.csv": CSV})).detail


def test_a_zip_is_held_to_the_limit_on_unpacked_size():
    limits = Limits(max_unpacked_bytes=100)
    assert refusal(survey, zipped({"t.csv": CSV}), limits=limits).code == "too_large"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (written(lambda file: FRAME.to_stata(file, version=114)), "Stata"),
        (written(lambda file: FRAME.to_stata(file, version=118)), "Stata"),
        (pickle.dumps(FRAME), "pickle"),
        (FRAME.to_html(), "HTML"),
        (b"$FL2@(#) IBM SPSS", "SPSS"),
        (zipped({"[Content_Types].xml": "<a/>", "word/document.xml": "<a/>"}), "Word"),
        (bytes(range(256)) * 4, "not text"),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
def test_a_kind_of_file_that_is_not_read_is_named(body, cause):
    assert cause in refusal(survey, body).detail
