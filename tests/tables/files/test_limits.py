import gzip
import io
import os
import random
import zipfile

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from fitline.errors import FitlineError
from fitline.limits import Limits
from tests.tables.samples import (
    form,
    formats,
    houses,
    refusal,
    survey,
    table,
    untidy_csv,
    values,
    written,
    zipped,
)

FORMATS = formats(houses(0, rows=12))
MUTATIONS = int(os.environ.get("FITLINE_TEST_MUTATIONS", "1000"))
INSERTS = [
    *(bytes([byte]) for byte in b'",;\t\n\r []{}:.-%e\0\xff'),
    b"1e999",
    b"NaN",
    b"\\ud800",
    b"9" * 30,
]


@pytest.mark.parametrize("name", FORMATS)
def test_too_many_columns_are_refused(name):
    assert survey(FORMATS[name], limits=Limits(max_columns=6)).rows == 12
    assert refusal(survey, FORMATS[name], limits=Limits(max_columns=5)).code == "too_many_columns"


@pytest.mark.parametrize("depth", [17, 100_000])
def test_deep_json_is_refused(depth):
    assert refusal(table, "[" * depth + "]" * depth).code == "too_deep"


def test_json_is_limited_even_inside_gzip():
    error = refusal(table, gzip.compress(FORMATS["records"]), limits=Limits(max_json_bytes=500))
    assert (error.code, error.facts["limit"]) == ("too_large", "max_json_bytes")


@pytest.mark.parametrize(
    "pack",
    [
        lambda frame: gzip.compress(frame.write_csv().encode()),
        lambda frame: written(frame.write_parquet),
        lambda frame: written(lambda file: frame.write_ipc(file, compression="zstd")),
        lambda frame: written(lambda file: frame.write_ipc_stream(file, compression="lz4")),
    ],
)
@pytest.mark.parametrize("frame", [{"y": np.zeros(300_000)}, {"t": ["a" * 2_000_000], "y": [1]}])
def test_a_small_file_that_unpacks_past_the_limit_is_refused(pack, frame):
    body = pack(pl.DataFrame(frame))
    assert len(body) < 100_000
    assert refusal(survey, body, limits=Limits(max_unpacked_bytes=10**6)).code == "too_large"


def test_a_workbook_is_limited_by_its_content_and_by_its_grid():
    assert (
        refusal(survey, FORMATS["xlsx"], limits=Limits(max_workbook_bytes=10_000)).code
        == "too_large"
    )
    with xlsxwriter.Workbook(output := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "y")
        sheet.write("XFD1048576", 1)
    assert refusal(survey, output.getvalue()).code == "too_large"


def test_sparse_rows_are_refused_before_they_are_filled_out():
    records = [{str(i % 4000): 1} for i in range(50_000)]
    assert refusal(survey, records).code == "too_large"
    header = ",".join(f"c{i}" for i in range(4000))
    assert refusal(survey, f"y,{header}\n{'1,' * 4000}1\n" + "1\n" * 10**6).facts == {"line": 3}


def test_an_error_quotes_little_of_a_value():
    assert len(refusal(survey, [{"y": 1}, {"y": "a" * 10_000}]).detail) < 250


def mutate(body, chance):
    body = bytearray(body)
    for _ in range(chance.choice([1, 1, 2, 5])):
        at = chance.randrange(len(body) + 1)
        other = chance.randrange(len(body) + 1)
        length, new = chance.choice(
            [
                (1, chance.randbytes(1)),
                (1, chance.randbytes(1)),
                (0, chance.choice(INSERTS)),
                (chance.randrange(20), b""),
                (0, body[other : other + 30]),
            ]
        )
        body[at : at + length] = new
    return bytes(body[: chance.randrange(len(body) + 1)] if chance.random() < 0.05 else body)


def mutate_inside(workbook, chance):
    """Damage that the archive's checksums do not catch."""
    with (
        zipfile.ZipFile(io.BytesIO(workbook)) as old,
        zipfile.ZipFile(output := io.BytesIO(), "w") as new,
    ):
        damaged = chance.choice([name for name in old.namelist() if name.startswith("xl/")])
        for name in old.namelist():
            new.writestr(
                name, mutate(old.read(name), chance) if name == damaged else old.read(name)
            )
    return output.getvalue()


def mutant(seed):
    chance = random.Random(seed)
    if chance.random() < 0.1:
        return mutate_inside(FORMATS["xlsx"], chance), ""
    body, content_type = chance.choice(
        [(chance.choice(list(FORMATS.values())), "")] * 6
        + [(untidy_csv(houses(seed, rows=12), chance), "")] * 3
        + [form(FORMATS["csv"], ("target", "y")), (zipped({"t.csv": FORMATS["csv"]}), "")]
    )
    return mutate(body, chance), content_type


def is_refused(seed, stored):
    try:
        source = table(*mutant(seed))
        dataset = source.survey(target="y") if seed % 3 else source.conform(stored[:-1], stored[-1])
    except FitlineError as error:
        return bool(error.detail.encode())
    for cells in values(dataset).values():
        assert len(cells) == dataset.rows
        assert not {np.inf, -np.inf, ""} & set(cells)
    return False


def test_a_damaged_file_is_read_or_refused_and_nothing_else():
    stored = survey(FORMATS["csv"], features=["area", "city", "sold"]).columns
    assert 0 < sum(is_refused(seed, stored) for seed in range(MUTATIONS)) < MUTATIONS


def test_a_shared_string_counts_for_each_cell_that_uses_it():
    def workbook(copies):
        texts = ["a" * 30_000] * copies + ["b"] * (100 - copies)
        return written(pl.DataFrame({"t": texts, "y": range(100)}).write_excel)

    limits = Limits(max_workbook_bytes=10**6)
    assert survey(workbook(1), limits=limits).rows == 100
    assert refusal(survey, workbook(50), limits=limits).code == "too_large"


def test_a_gzip_bomb_is_refused_from_its_start():
    """Its end is not gzip at all, so reading on would give another error."""
    bomb = gzip.compress(b"1,2\n" * 2**18) * 2**7 + bytes(range(1, 256)) * 2**18
    assert refusal(table, bomb).facts["limit"] == "max_unpacked_bytes"
