import pytest

from tests.tables.samples import again, codes, column, refusal, survey, values

MEASURES = [f"{70 + i}.5" for i in range(40)]


def test_a_stray_is_an_error_a_gap_or_its_number_and_the_model_remembers():
    cells = ["81.5 p", "2.5*", "<5", "7 (e)", "lost", ":", "***", *MEASURES]
    assert "strays=number" in refusal(column, cells).detail
    for strays, first in [("gap", [None] * 7), ("number", [81.5, 2.5, 5, 7, None, None, None])]:
        dataset = column(cells, strays=strays)
        assert values(dataset)["x"][:8] == [*first, 70.5]
        assert codes(dataset) == ["strays"]
        assert "5 cells" in dataset.notes[0]["message"]
        later = again(dataset, [{"x": "81.5 p"}])
        assert (values(later)["x"], codes(later)) == (first[:1], ["strays"])
        assert refusal(again, dataset, [{"x": "lost"}], strays="error").code == "not_a_number"


def test_a_column_that_is_mostly_flagged_is_numbers_but_codes_stay_codes():
    flagged = [f"{cell} {'pbe'[i % 3]}" for i, cell in enumerate(MEASURES)] + ["3"]
    assert values(column(flagged, strays="number"))["x"][:2] == [70.5, 71.5]
    few = ["1.5 p", "2.5 e", "3.5 b", "4.5"]
    assert "strays=number" in column(few).notes[0]["message"]
    assert values(column(few, strays="number"))["x"] == [1.5, 2.5, 3.5, 4.5]
    assert column(["1Fam", "2Fam", "<5"] * 9, strays="number").columns[0].kind == "category"


def test_a_number_in_another_unit_is_never_taken_as_it_stands():
    cells = ["500 g", *(f"{cell} kg" for cell in MEASURES)]
    assert values(column(cells, strays="number"))["x"][:2] == [None, 70.5]


def test_a_k_is_never_taken_for_a_flag():
    assert values(column(["5K", *MEASURES], strays="number"))["x"][:2] == [None, 70.5]


def test_a_k_that_may_be_kelvins_is_thousands_only_on_request():
    cells = ["295", "301.5K", "288K", "290K"]
    assert "strays=number" in refusal(column, cells).detail
    assert values(column(cells, strays="number"))["x"] == [295, 301_500, 288_000, 290_000]


def test_what_could_be_read_in_two_ways_is_no_stray():
    assert refusal(column, ["1,234", "2,345", "3,456"], strays="gap").code == "ambiguous_number"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.12M", "400.00K", "2.5B", "950"], [1.12e6, 4e5, 2.5e9, 950]),
        (["950", "1.2K", "15K"], [950, 1200, 15_000]),
        (["500K", "2M", "1Bn"], [5e5, 2e6, 1e9]),
        (["1.5k", "2m", "-3bn"], [1500, 2e6, -3e9]),
        (["$400K", "$90K", "$950"], [4e5, 9e4, 950]),
        (["1,5 M", "20 K"], [1.5e6, 2e4]),
    ],
)
def test_thousands_millions_and_billions_are_multiplied_out(cells, expected):
    dataset = column(cells)
    assert (values(dataset)["x"], codes(dataset)) == (expected, ["unit_removed"])
    assert values(again(dataset, [{"x": cells[0]}]))["x"] == expected[:1]


def test_flats_called_1b_and_2k_are_not_billions():
    assert column(["1B", "2K", "2B"] * 9).columns[0].kind == "category"


@pytest.mark.parametrize("cells", ["€10\n$20\n", "€10\n20\n"])
def test_a_model_of_plain_numbers_takes_no_currency(cells):
    model = survey("x,y\n1,2\n3,4\n")
    error = refusal(again, model, f"x\n{cells}")
    assert (error.code, error.facts) == ("not_a_number", {"column": "x", "row": 0, "line": 2})
    assert "strays=number" in error.detail
    assert values(again(model, f"x\n{cells}", strays="number"))["x"] == [10, 20]


@pytest.mark.parametrize("cell", ["1 234.5 p", "1234.5 (est.)", "1234.5 b,p", "c. 1234.5"])
def test_a_flag_may_be_spelled_in_many_ways(cell):
    assert values(column([cell, *MEASURES], strays="number"))["x"][0] == 1234.5


def test_a_flagged_number_must_be_in_the_unit_of_its_column():
    model = column([f"{cell}%" for cell in MEASURES], strays="number")
    assert values(again(model, "x\n5%*\n5*\n"))["x"] == [0.05, None]
    prices = ["$5*", "€5*", *(f"${cell}" for cell in MEASURES)]
    assert values(column(prices, strays="number"))["x"][:2] == [5, None]
