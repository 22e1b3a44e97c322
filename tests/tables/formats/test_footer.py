"""At prediction, every row of the table's width gets an answer, and no other line does."""

import pytest

from tests.tables.samples import again, codes, marked, refusal, survey, values

TRAINING = "name,a,b,y\nAl,1,2,1\nBo,unknown,3,2\nCy,3,5,4\nDi,4,4,3\n"
ROWS = "Bob,10,20\nCy,30,40\nDi,50,60\n"


def predicted(body, **options):
    model = survey(TRAINING, features=["a", "b"], missing_values=["unknown"])
    return again(model, body, **options)


@pytest.mark.parametrize("header", ["name,a,b\n", "name,a,b,c\n"])
@pytest.mark.parametrize(
    "odd", ["Ann,unknown,", "Ann,,", "Ann,?,-", "Dr A B C Smith,,", "Note,,", "#7 shop,,"]
)
@pytest.mark.parametrize("place", [0, 1, 3])
def test_a_row_with_no_numbers_is_still_a_row(header, odd, place):
    lines, expected = ROWS.splitlines(), [10, 30, 50]
    lines.insert(place, odd)
    expected.insert(place, None)
    end = ",\n" if "c" in header else "\n"
    assert values(predicted(header + end.join(lines) + end))["a"] == expected


@pytest.mark.parametrize("first", ["unknown,", ",7"])
def test_a_first_row_of_gaps_is_no_title_in_a_file_with_no_header(first):
    assert values(predicted(f"{first}\n1,2\n3,4\n"))["a"] == [None, 1, 3]


def test_a_first_row_of_stray_words_is_not_dropped_as_units():
    body = f"name,a,b\nAnn,pending,pending\n{ROWS}"
    assert refusal(predicted, body).facts["line"] == 2
    assert values(predicted(body, strays="gap"))["a"] == [None, 10, 30, 50]
    assert values(predicted(f"name,a,b\n,kg,m/s\n{ROWS}"))["a"] == [10, 30, 50]


@pytest.mark.parametrize("label", ["Total", "Average", "Total: all shops", "Sum (2020)"])
def test_a_last_row_of_totals_is_answered_and_marked_but_never_scored(label):
    dataset = predicted(f"name,a,b\n{ROWS}{label},90,n=3\n\nSource: a guess\n")
    assert values(dataset) == {"a": [10, 30, 50, 90], "b": [20, 40, 60, None]}
    assert (marked(dataset, "totals"), dataset.line(3)) == ([3], 5)
    assert predicted(f"{TRAINING}{label},8,14,10\n", labelled=True).rows == 4


def test_a_line_that_is_no_row_only_keeps_its_place():
    body = "name,a,b\nAl,1,2\n\n# later\nname,a,b\n,,\nBo,3,4\n\nTotal,4,6\n"
    dataset = predicted(body, aligned=True)
    assert values(dataset)["a"] == [1, None, None, None, None, 3, None, 4]
    assert (marked(dataset, "blank"), marked(dataset, "totals")) == ([1, 2, 3, 6], [7])
    assert values(predicted(body))["a"] == [1, None, 3, 4]


@pytest.mark.parametrize("comment", ["# later,,", "# one, two, three"])
def test_a_comment_of_the_tables_width_is_no_row(comment):
    assert marked(predicted(f"name,a,b\nAl,1,2\n{comment}\n{ROWS}", aligned=True), "blank") == [1]


def test_gaps_before_the_totals_or_written_as_dashes_are_answered():
    assert values(predicted("a,b\n1,2\n---,---\n3,4\n,\nTotal,6\n"))["a"] == [
        1,
        None,
        3,
        None,
        None,
    ]


def test_totals_with_a_suffix_are_skipped_in_training():
    ends = "--,Total: Search,3,9\nTotal - Display,--,5,1\nAccount total,--,8,10\n"
    dataset = survey(TRAINING.replace("unknown", "2") + ends, features=["b"])
    assert (dataset.rows, codes(dataset)) == (4, ["rows_skipped"])


def test_a_firm_called_total_is_kept_with_a_note():
    dataset = survey(TRAINING.replace("unknown", "2") + "Total Energies,3,9,1\n", features=["b"])
    assert (dataset.rows, codes(dataset)) == (5, ["totals_row"])
