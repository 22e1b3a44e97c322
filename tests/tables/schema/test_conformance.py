"""A model reads its own training file as it did in training, with no option."""

import csv
import io
import random

import pytest

from fitline.errors import FitlineError
from fitline.tables import Column
from fitline.tables.files import handles
from tests.tables.samples import again, codes, marked, survey, table, values, workbook


def untidy(chance):
    """A file under a random choice of the untidy forms, and the options that it needs."""
    options, count = {}, chance.choice([4, 12, 250])

    def sometimes(share=0.25):
        return chance.random() < share

    spell = chance.choice(
        [
            "{}".format,
            "{:,}".format,
            "{:.1f}".format,
            lambda x: f"{x / 1000:.3f}",
            lambda x: f"{x:,}".replace(",", "."),
            lambda x: f"{x / 8:.3f}".replace(".", ","),
            lambda x: f"{x / 1000:.1f}K" if x < 50_000 else f"{x / 1e6:.2f}M",
            "${:,}".format,
        ]
    )
    y = chance.choice(["{}", "{}.5", "{},5"])
    rows = [
        [
            chance.choice(["Ann", "Bø", "Total cost", "NA"]),
            spell(chance.randrange(100, 99_000)),
            str(i % 7),
            y.format(i),
        ]
        for i in range(count)
    ]
    if sometimes():
        options["decimal"] = chance.choice(".,")
    if sometimes(0.5):
        stray = chance.choice(["unknown", "0,000", "12 p", "-200", "3,5", "3.5"])
        rows[chance.choice([0, 1, count - 1])][1:3] = [stray, chance.choice(["", "1"])]
        options |= chance.choice(
            [{"strays": "gap"}, {"strays": "number"}, {"missing_values": [stray]}]
        )
    header = chance.choice([["who", "a", "b", "y"]] * 3 + [["", "2019", "b", "254.000"], None])
    names = [name or "unnamed_1" for name in header or ["x1", "x2", "x3", "y"]]
    options["target"] = names.pop(chance.choice([3, 3, 2]))
    if sometimes(0.5):
        options["features"] = chance.sample(names, chance.randint(1, 3))
    if sometimes():
        options["header"] = bool(header)
    if sometimes():
        rows.insert(2, chance.choice([[], ["# later"], header or []]))
    if sometimes():
        rows.append([chance.choice(["Total", "Mean", "Total: all"]), "1,234", "--", "9"])
    if sometimes():
        padding = [""] * chance.choice([0, 3])
        rows += [
            [],
            [chance.choice(["Source: none", "Printed on a day in May", "Draft"]), *padding],
        ]
    if header:
        units = [["", "kg", "m", "s"], ["Who?", "How many?", "How old?", "How glad?"]]
        rows = [header, *units[: chance.choice([0, 0, 1, 2])], *rows]
    if sometimes():
        rows = [chance.choice([["Report"], ["Report", "", "", ""], ["# made, up"]]), *rows]
    if header and sometimes():
        rows += [[], ["Other"], header, ["Ann", "5", "6", "7"], ["Ann", "8", "9", "1"]]
        options["section"] = chance.choice([1, 2, "all"])
    if sometimes(0.15):
        return workbook(Old=[header or [], ["Al", 1, 2, 3]], New=rows), options | {"sheet": "New"}
    delimiter, charset = chance.choice(",;\t|~"), chance.choice(["utf-8", "utf-16", "cp850"])
    if delimiter == "~":
        options["delimiter"] = delimiter
    if charset == "cp850":
        options["charset"] = charset
    csv.writer(output := io.StringIO(), delimiter=delimiter).writerows(rows)
    return output.getvalue().encode(charset), options


def reads_as_in_training(seed):
    """None if the file does not train."""
    body, options = untidy(random.Random(seed))
    try:
        trained = survey(body, **options)
    except FitlineError:
        return None
    *features, _ = learned = values(trained)
    assert values(again(trained, body, labelled=True)) == learned, seed
    for aligned in (False, True):
        answered = again(trained, body, aligned=aligned)
        extra = {*marked(answered, "totals"), *marked(answered, "blank")}
        for name in features:
            cells = [cell for row, cell in enumerate(values(answered)[name]) if row not in extra]
            assert cells == learned[name], seed
    return True


@pytest.mark.parametrize("piece", [2000, 2**24])
def test_any_file_that_trains_is_read_the_same_again(piece, monkeypatch):
    monkeypatch.setattr(handles, "PIECE_BYTES", piece)
    assert sum(bool(reads_as_in_training(piece + seed)) for seed in range(150)) > 100


def test_a_table_without_the_weight_column_is_noted():
    roles = [Column("x")], Column("y"), Column("w")
    assert codes(table("x,y\n1,2\n").conform(*roles)) == ["unweighted"]
    assert codes(table("x,y,w\n1,2,3\n").conform(*roles)) == []
