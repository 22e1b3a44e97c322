"""One cell never decides a column."""

import pytest

from fitline.tables.files import handles
from tests.tables.samples import again, read, refusal, survey, values

THOUSANDS = [f"{k},000" for k in range(2, 300)]


def body(cells, delimiter=",", y="1.5"):
    return f"x{delimiter}y\n" + "".join(f'"{cell}"{delimiter}{y}\n' for cell in cells)


@pytest.mark.parametrize("piece", [300, 2**24])
@pytest.mark.parametrize("place", [0, 150, 298])
@pytest.mark.parametrize("slip", ["0,000", "6,5"])
@pytest.mark.parametrize(("others", "y"), [(["554"], "7"), ([], "1.5")])
def test_one_slip_among_thousands_is_named(slip, place, others, y, piece, monkeypatch):
    monkeypatch.setattr(handles, "PIECE_BYTES", piece)
    text = body([*THOUSANDS[:place], slip, *THOUSANDS[place:], *others], y=y)
    error = refusal(survey, text)
    assert (slip in error.detail, error.facts["row"]) == (True, place)
    for option in ({"strays": "gap"}, {"missing_values": [slip]}):
        dataset = survey(text, **option)
        assert [x for x in values(dataset)["x"] if x][:298] == list(range(2000, 300_000, 1000))
        assert values(again(dataset, text, labelled=True)) == values(dataset)


@pytest.mark.parametrize("place", [0, 298])
@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_with_no_other_evidence_one_cell_settles_nothing(place, delimiter):
    text = body([*THOUSANDS[:place], "6,5", *THOUSANDS[place:]], delimiter, y="7")
    assert refusal(survey, text).code == "ambiguous_number"


def test_one_comma_in_another_column_does_not_turn_decimals_into_thousands():
    assert read("x\tz\ty\n" + "1.234\t1\t2.5\n" * 50 + "1.234\t0,5\t2.5\n")["x"] == [1.234] * 51


def test_three_decimals_beside_hundreds_are_decimals_between_commas():
    assert read("x,y\n1.125,1\n2.375,2\n100,3\n250,4\n5,5\n")["x"] == [1.125, 2.375, 100, 250, 5]
    assert refusal(survey, "x,y\n1.200,1\n2.000,2\n900,3\n").code == "ambiguous_number"


def test_the_option_leaves_a_column_that_is_not_ambiguous_alone():
    text = "a;b;x;y\n1,5;1.5;1.234;1\n2,5;2.5;2.345;2\n"
    assert read(text, decimal=",") == {
        "a": [1.5, 2.5],
        "b": [1.5, 2.5],
        "x": [1234, 2345],
        "y": [1, 2],
    }


def test_a_missing_value_is_read_under_the_columns_mark():
    assert read(body(["63", "63,000", "1,200.5", "0"]), missing_values=["63,000", "0,000"])[
        "x"
    ] == [63, None, 1200.5, 0]
