import csv
import io

import numpy as np
import pyarrow as pa

from fitline.tables import write_arrow, write_csv


def rows(body):
    return list(csv.reader(io.StringIO(body.decode(), newline="")))


def test_floats_survive_and_a_gap_is_blank():
    numbers = np.random.default_rng(0).normal(size=200) * 10.0 ** np.arange(-100, 100)
    written = rows(write_csv({"a": numbers, "b": np.full(200, np.nan)}, header=False))
    assert [(float(a), b) for a, b in written] == [(number, "") for number in numbers]


def test_text_that_a_spreadsheet_would_run_stays_text():
    texts = ["=1+1", "+1+1", "-1-1", "@a", " =1", "\t1", 'a,"b"=']
    written = rows(write_csv({"=name": texts, "n": [-1.0] * 7}, header=True))
    assert written[0] == ["'=name", "n"]
    assert written[1:] == [[f"'{text}", "-1.0"] for text in texts[:-1]] + [[texts[-1], "-1.0"]]


def test_a_plain_number_needs_no_apostrophe():
    texts = ["-5", "+1.5", "-1,234.50", "-1e-3", "-12%"]
    assert rows(write_csv({"n": texts}, header=False)) == [[text] for text in texts]


def test_arrow_is_a_stream_that_another_library_reads():
    body = write_arrow({"a": np.array([0.1, 2.0]), "note": ["x", None]})
    assert pa.ipc.open_stream(body).read_all().to_pydict() == {"a": [0.1, 2.0], "note": ["x", None]}
