import json
from dataclasses import asdict

import numpy as np
import pytest

from fitline.tables import Column
from fitline.tables.files import handles
from tests.tables.samples import column, read, refusal, survey, table, values


def x(cells, **options):
    return values(column(cells, **options))["x"]


def predicted(dataset, body, **reading):
    stored = [Column(**json.loads(json.dumps(asdict(each)))) for each in dataset.columns[:-1]]
    assert tuple(stored) == dataset.columns[:-1]
    return values(table(body, **reading).conform(stored))["x"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([".5", "760.", "1e-3", "+2", "\u22123"], [0.5, 760, 0.001, 2, -3]),
        (["1,234.5", "2,000", "12,34,567"], [1234.5, 2000, 1234567]),
        (["1.234,5", "2.000", "0,125"], [1234.5, 2000, 0.125]),
        (["1\u202f234,5", "1'000"], [1234.5, 1000]),
        (["$5", "-$1,200.50", "($3)", "$(4)", "7"], [5, -1200.5, -3, -4, 7]),
        (["$1,200", "$2,455"], [1200, 2455]),
        (["1,250", "2,455", "900"], [1250, 2455, 900]),
        (["12.3%", "-5 %", "0"], [0.123, -0.05, 0]),
        (["5 kg", "6.5kg", "7 kg"], [5, 6.5, 7]),
        (["1", "", "NA", "n/a", "?", "-", "#N/A", "null", "NaN"], [1, *[None] * 8]),
        (["1Fam"] * 30 + ["2fmCon", "Duplex"], ["1Fam"] * 30 + ["2fmCon", "Duplex"]),
        (["NA", "EU", ""], ["NA", "EU", None]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["TRUE", "true", "False"], ["true", "true", "false"]),
        (["9:30", "18:00", "9:30"], ["9:30", "18:00", "9:30"]),
    ],
)
def test_spellings_are_read(cells, expected):
    assert x(cells) == expected


def test_floats_are_correctly_rounded():
    random = np.random.default_rng(0)
    texts = [
        f"{m:.25f}e{e}"
        for m, e in zip(random.random(500), random.integers(-300, 300, 500), strict=True)
    ]
    exact = list(map(float, texts))
    assert x(texts) == x([text.replace(".", ",") for text in texts]) == exact
    rows = ",".join(f"[{text}]" for text in texts)
    assert read(f'{{"X": [{rows}], "y": {[1] * 500}}}')["x1"] == exact


@pytest.mark.parametrize(
    "stray", ["ten", "<5", "4+", "5 kg", "5%", "inf", "1e999", "10²", "1.2.3", "true"]
)
def test_a_stray_value_is_named_with_its_line_and_column(stray):
    error = refusal(column, ["1", "2", stray, "4"])
    assert (error.code, error.facts) == ("not_a_number", {"column": "x", "row": 2, "line": 4})


@pytest.mark.parametrize(
    "cells",
    [["$1", "$2", "€3"], ["1%", "2%", "3"], ["1k", "2k", "3k", "900"], ["1.5", "2.5", "3,5"]],
)
def test_mixed_conventions_in_a_column_are_refused(cells):
    assert refusal(column, cells).facts["column"] == "x"


def test_an_ambiguous_number_is_settled_by_other_columns_or_the_option_or_refused():
    assert read("x;y\n1.234;0,5\n")["x"] == read("x;y\n1,234;0.5\n")["x"] == [1234]
    assert read("x;y\n1,234;0,5\n")["x"] == read("x,y\n1.234,5\n")["x"] == [1.234]
    assert read("x;y\n1.234;5\n", decimal=",")["x"] == [1234]
    for body in ("x;y\n1.234;5\n", "x;y\n1,234;5\n", 'x,y\n"1,234",5\n'):
        error = refusal(survey, body)
        assert (error.code, "decimal" in error.detail) == ("ambiguous_number", True)


def test_missing_values_are_remembered():
    dataset = column(["1", "-200", "-200.0", "lost"], missing_values=[-200, "Lost"])
    assert values(dataset)["x"] == [1, None, None, None]
    assert predicted(dataset, {"X": [-200, 3]}) == [None, 3]


def test_a_row_is_read_by_the_conventions_of_training():
    german = column(["1.234,5", "2,5"])
    assert predicted(german, "x\n1.234\n") == predicted(german, [{"x": "1.234"}]) == [1234]
    assert (
        predicted(german, [{"x": 1.234}]) == predicted(german, "x\n1.234\n", decimal=".") == [1.234]
    )
    assert refusal(predicted, german, "x\n1.234\n2.5\n").code == "ambiguous_number"
    plain = column(["1.5", "2.5"])
    assert predicted(plain, "x;z\n1,234;0,5\n") == predicted(plain, "x;z\n1.234;0.5\n") == [1.234]
    assert refusal(predicted, plain, "x;z\n2.796;4\n").code == "ambiguous_number"
    assert refusal(predicted, plain, [{"x": "1,234"}]).code == "ambiguous_number"
    assert predicted(plain, [{"x": "1,234", "z": "0.5"}]) == [1234]
    assert refusal(predicted, plain, [{"x": "1.234", "z": "0,5"}]).code == "ambiguous_number"
    assert refusal(predicted, plain, [{"x": "12%"}]).code == "not_a_number"
    assert predicted(column(["13/01/1970", "01/02/1970"]), "x\n02/01/1970\n") == [1]


def test_spellings_of_a_level_are_merged_with_a_note():
    dataset = column(["Oslo", " oslo", "Oslo ", "OSLO", "Zu\u0308rich", "Zürich"])
    assert dataset.columns[0].levels == ("Oslo", "Zürich")
    assert values(dataset)["x"] == ["Oslo"] * 4 + ["Zürich"] * 2
    assert [note["code"] for note in dataset.notes] == ["levels_merged"]
    later = table("x\nZÜRICH\n Bern \n").conform(dataset.columns[:1])
    assert later.columns[0].levels == ("Oslo", "Zürich", "Bern")
    assert values(later)["x"] == ["Zürich", "Bern"]


def test_numeric_codes_match_by_value_unless_given_as_text():
    dataset = column(["007", "7", "020", "1.0"], categorical=["X"])
    assert dataset.columns[0].levels == ("007", "020", "1", "7")
    assert predicted(dataset, {"X": [7, "007", 20, "20", 1.0, "1", True]}) == [
        "7",
        "007",
        "020",
        "20",
        "1",
        "1",
        "true",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "1970-02-13 12:00",
        "1970-02-13T14:30:00.000+02:30",
        "13/02/1970 12:00 PM",
        "2/13/70 12:00:00",
        "13 February 1970 12:00",
        "Fri, 13 Feb 1970 07:00:00 -0500",
        "Feb 13th, 1970 12 pm",
    ],
)
def test_a_lone_date_column_is_days_since_1970(text):
    assert x([text, ""]) == [43.5, None]


def test_day_and_month_that_cannot_be_told_apart_are_asked_about():
    error = refusal(column, ["01/01/1970", "02/01/1970"])
    assert (error.code, error.facts["line"], "day_first" in error.detail) == (
        "ambiguous_date",
        3,
        True,
    )
    assert x(["02/01/1970"], day_first=True) == [1]
    assert x(["02/01/1970"], day_first=False) == [31]
    assert refusal(column, ["13/01/1970", "01/13/1970"]).code == "ambiguous_date"


@pytest.mark.parametrize("spill", [False, True])
@pytest.mark.parametrize(
    ("usual", "last", "expected"),
    [
        ("1.234", "1.234,5", [1234, 1234.5]),
        ("1", "2,5", [1, 2.5]),
        ("1", "?", [1, None]),
        ("", "Oslo", [None, "Oslo"]),
        ("NA", "Oslo", ["NA", "Oslo"]),
        ("oslo", "OSLO", ["oslo", "oslo"]),
        ("02/01/1970", "13/01/1970", [1, 12]),
    ],
)
def test_what_comes_last_counts_as_if_it_came_first(
    usual, last, expected, spill, monkeypatch, tmp_path
):
    monkeypatch.setattr(handles, "PIECE_BYTES", 400)
    dataset = column([usual] * 300 + [last], scratch=tmp_path if spill else None)
    assert len(dataset.pieces) > 2
    assert values(dataset)["x"] == expected[:1] * 300 + expected[1:]


def test_late_decimal_commas_settle_other_columns_too(monkeypatch):
    monkeypatch.setattr(handles, "PIECE_BYTES", 400)
    assert set(read("x\ty\n" + "1.234\t1\n" * 300 + "1.234\t0,5\n" * 2)["x"]) == {1234}


def test_whole_numbers_among_semicolons_give_no_ground_for_a_later_mark():
    whole = survey("x;y\n800;1\n900;2\n")
    for body in ("x;z\n1.234;1\n", "x;z\n1,234;1\n"):
        assert refusal(predicted, whole, body).code == "ambiguous_number"
    assert predicted(whole, "x;z\n1,5;1\n") == predicted(whole, "x,z\n1.5,1\n") == [1.5]
    assert predicted(whole, "x,z\n1.234,1\n") == [1.234]


@pytest.mark.parametrize("lead", [0, 300])
@pytest.mark.parametrize(
    "cells",
    [["€800", "€1.200"], ["1.250 €", "2.000 €"], ["800", "1.200", "NA"], ["900", "1.000", "2.000"]],
)
def test_points_that_may_group_thousands_are_asked_about(cells, lead):
    cells = cells[:1] * lead + cells
    assert refusal(column, cells).code == "ambiguous_number"
    assert max(filter(None, x(cells, decimal=","))) >= 1200
    assert min(filter(None, x(cells, decimal="."))) < 2


@pytest.mark.parametrize(
    "cells",
    [
        ["1.234", "0.512", "12.750"],
        ["5", "2.125"],
        ["250.000", "1.200"],
        ["800", "1.125"] * 150 + ["12.75"],
    ],
)
def test_three_decimals_from_a_machine_are_decimals(cells):
    assert x(cells) == list(map(float, cells))


def test_values_joined_by_commas_are_told_to_repeat_the_option():
    for joined in ("-99,-999", "-99, -999", "lost,gone"):
        with pytest.raises(ValueError, match="repeat the option"):
            column(["1", "2"], missing_values=joined)
    assert x(["1,5", "-99,9"], missing_values=["-99,9", "no, thanks"]) == [1.5, None]
    assert "repeat the option" in refusal(survey, "a,b,y\n1,2,3\n", features=["a,b"]).detail


def test_advice_names_the_options_that_the_route_has():
    assert "Set target" in refusal(survey, "a,b\n1,2\n").detail
    assert "categorical" in refusal(column, ["1", "2", "ten"]).detail
    assert "categorical" not in refusal(predicted, column(["1", "2"]), "x\n1\nten\n").detail
