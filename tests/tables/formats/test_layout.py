import pytest

from fitline.tables import Column
from fitline.tables.files import handles
from tests.tables.samples import again, codes, marked, read, refusal, survey, table, values

EXPECTED = {"x": [1, 2, 3], "y": [4, 5, 7]}
X = [Column("x")]


@pytest.mark.parametrize(
    "body",
    [
        "x,y\r1,4\r2,5\r3,7",
        "x,y\r\n1,4\n2,5\r3,7\n\n\n",
        "sep=;\nx;y\n1;4\n2;5\n3;7\n",
        " x , y \n 1 , 4 \n2, 5\n3 ,7\n",
        '"x", "y"\n"1", "4" \n"2", "5"\n"3", "7"\n',
        "  x    y\n  1    4\n  2    5\n  3    7\n",
        '"x" "y"\n"1" 1 4\n"2" 2 5\n"3" 3 7\n',
        "   x  y\n0  1  4\n1  2  5\n2  3  7\n",
        "| x | y |\n|---|---|\n| 1 | 4 |\n| 2 | 5 |\n| 3 | 7 |\n",
        "A report, with commas, in its title\n\nx,y\n1,4\n2,5\n3,7\n",
        "y,\nx,y\n1,4\n2,5\n3,7\n",
        "x\n\nx,y\n1,4\n2,5\n3,7\n",
        "Title,\nMade,2024\n,\nx,y\n1,4\n2,5\n3,7\n",
        "# comment\n" * 50 + "x,y\n1,4\n# another\n2,5\n3,7\n",
        "x,y\nkg,m/s\n1,4\n2,5\n3,7\n",
        "x,y\n-,$\n1,4\n2,5\n3,7\n",
        "x,y\n1,4\n\n   \n2,5\nx,y\n3,7\n",
        "x,y,,\n1,4,,\n2,5\n3,7,,\n",
        "x,y\n1,4,\n2,5,\n3,7,\n",
        "x,y\n1,4\n2,5\n3,7\n\nSource: a survey, of sorts, in 2020\n* estimate,\n",
        ",x,y\n0,1,4\n1,2,5\n2,3,7\n",
    ],
)
def test_layouts_give_the_same_table(body):
    assert read(body) == EXPECTED
    assert values(table(body).conform(X)) == {"x": [1, 2, 3]}


def test_what_is_dropped_is_reported_with_its_line():
    dataset = survey("Title\nx;y\nkg;m\n1;4\n2;5\n\n3;7\nTotal;16\n")
    assert (dataset.report["delimiter"], dataset.report["header_line"]) == (";", 2)
    assert dataset.report["dropped"] == [
        "1 line above the table, from line 1: 'Title'",
        "1 line of units, from line 3: 'kg m'",
        "1 line at the end, from line 8: 'Total 16'",
        "1 blank, comment or header rows among the data",
    ]
    assert [note["code"] for note in dataset.notes] == ["rows_skipped"] * 3
    assert [dataset.line(row) for row in range(3)] == [4, 5, 7]


def test_aligned_cells_may_hold_a_space():
    body = "home town   y\nNew York    1\nSan Jose    2\nOslo        3\n"
    assert read(body) == {"home town": ["New York", "San Jose", "Oslo"], "y": [1, 2, 3]}


@pytest.mark.parametrize("row", ["2,5", "2", "2,5,6,7", '2,"5,6'])
@pytest.mark.parametrize("after", ["", "3,3,3\n"])
def test_a_row_of_the_wrong_length_is_refused_by_line(row, after):
    error = refusal(survey, f"x,z,y\n1,1,1\n4,4,4\n{row}\n{after}")
    assert (error.code, error.facts["line"]) == ("invalid_table", 4)


def test_unquoted_decimal_commas_are_not_taken_for_row_names():
    assert refusal(survey, "x,y\n1,5,2\n2,5,3\n").facts == {"line": 2}


def test_columns_numbered_from_zero_are_not_taken_for_data():
    assert "header=false" in refusal(survey, "0,1,2\n1.5,2.5,3.5\n").detail


def test_an_inch_mark_is_not_a_quote():
    assert read('x,y\n5" nail,1\nbolt,2\n6" nail,3\n')["x"] == ['5" nail', "bolt", '6" nail']


def test_a_file_with_no_header_has_y_last():
    assert read("1,n,4,\n2,y,5,\n") == {"x1": [1, 2], "x2": ["n", "y"], "y": [4, 5]}
    assert read("Oslo,4\nRome,5\n") == {"x1": ["Oslo", "Rome"], "y": [4, 5]}
    assert read("1,5;2\n2,5;3\n") == {"x1": [1.5, 2.5], "y": [2, 3]}


def test_the_header_option_overrules():
    assert read("1,2\n3,4\n", header=True, target="2") == {"1": [3], "2": [4]}
    assert read("a,NA\nb,4\n", header=False) == {"x1": ["a", "b"], "y": [None, 4]}


def test_years_can_be_column_names():
    body = "2013,2014,2015\n1,2,3\n4,5,7\n"
    assert read(body, target="2015") == {"2013": [1, 4], "2014": [2, 5], "2015": [3, 7]}
    assert refusal(survey, body).code == "unknown_column"


def test_blank_and_repeated_names_are_made_distinct():
    dataset = survey("a,,a,y\n1,2.5,3,4\n5,6.5,7,8\n")
    assert [column.name for column in dataset.columns] == ["a", "unnamed_2", "a_3", "y"]
    assert [note["code"] for note in dataset.notes] == ["column_renamed"]


def test_a_level_called_total_is_not_a_totals_row():
    dataset = survey("brand,y\nTotal,1\nEsso,2\nEsso,4\nTotal,3\n")
    assert dataset.rows == 4
    assert table("brand,y\nEsso,1\nEsso,1\nTotal,1\n").conform(dataset.columns[:1]).rows == 3


def test_an_unlabelled_totals_row_is_noted():
    (note,) = survey("x,y\n1,2\n2,3\n3,9\n4,1\n5,5\n15,20\n").notes
    assert (note["code"], note["rows"]) == ("totals_row", [5])


def test_a_lone_column_keeps_its_gaps_and_its_commas_at_prediction():
    assert values(table("x\n1\n\n3\n\n").conform(X)) == {"x": [1, None, 3]}
    assert values(table('x\n1\n""\n').conform(X)) == {"x": [1, None]}
    assert values(table("x\n1,5\n2,5\n").conform(X)) == {"x": [1.5, 2.5]}
    city = [Column("city", "category", ("New York", "San Jose"))]
    assert values(table("New York\nSan Jose\n").conform(city)) == {"city": ["New York", "San Jose"]}


def test_lines_are_counted_across_pieces_and_quoted_line_breaks(monkeypatch):
    monkeypatch.setattr(handles, "PIECE_BYTES", 50)
    body = "c,y\n" + '"a\nb\nc",1\n' * 40
    assert read(body)["c"] == ["a\nb\nc"] * 40
    assert refusal(survey, body + "d,ten\nd,1\n").facts == {"column": "y", "row": 40, "line": 122}


@pytest.mark.parametrize("body", ["", "\n\n", "x,y\n", "x,y\n,\n", "[]", '{"data": []}', "{}"])
def test_no_rows_is_an_error(body):
    assert refusal(survey, body).code == "empty_table"


def test_a_row_of_empty_cells_gets_an_answer_but_teaches_nothing():
    body = "x,y\n1,4\n,\n2,5\n\n3,7\n,\n\n"
    assert read(body) == values(table(body).conform(X, Column("y"))) == EXPECTED
    assert values(table(body).conform(X)) == {"x": [1, None, 2, 3, None]}
    assert values(table(body).conform(X, aligned=True)) == {"x": [1, None, 2, None, 3, None]}


def test_a_long_last_value_is_no_footnote_among_rows_like_it():
    body = "city,remark\nOslo,\nSan Juan de la Cruz,\n"
    assert table(body).conform([Column("city", "category", ("Oslo",))]).rows == 2


def test_a_first_row_with_a_stray_and_a_gap_is_not_taken_for_units():
    assert refusal(survey, "x,y\nten,n/a\n2,2\n3,3\n4,4\n").facts["line"] == 2


@pytest.mark.parametrize(
    "body",
    ["2019,2020\n1,2\n", "land,2000,2010\na,1.5,2\n", "0,1\n1,1.0\n", ",0,1\n0,4,5\n1,6,7\n"],
)
def test_years_and_default_names_are_never_learned_as_a_row(body):
    assert "header=false" in refusal(survey, body).detail


@pytest.mark.parametrize("body", ["1950,2000\n1200,1300\n", "0,1\n1,2.5\n"])
def test_data_that_only_resembles_such_names_is_data(body):
    assert survey(body).rows == 2


@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.parametrize("body", ["x\n1\n2\n3\n", 'x,c\n1,"a"\n2,"b"\n3,"a"\nSource: none,\n'])
def test_a_doubled_carriage_return_is_one_line_end(body, aligned):
    dataset = table(body.replace("\n", "\r\r\n")).conform(X, aligned=aligned)
    assert (values(dataset), dataset.line(2)) == ({"x": [1, 2, 3]}, 4)


@pytest.mark.parametrize("line", ["# later", "-----", "x,z"])
def test_any_line_among_the_data_keeps_aligned_answers_in_place(line):
    rows = table(f"x,z\n---,---\n1,1\n{line}\n2,2\n")
    assert values(rows.conform(X, aligned=True)) == {"x": [1, None, 2]}
    assert values(rows.conform(X)) == {"x": [1, 2]}


@pytest.mark.parametrize(
    ("end", "rows", "note"),
    [
        ("Mean,2,5\nSD,1,1.5\n", 3, "rows_skipped"),
        ("Average:,2,5\n", 3, "rows_skipped"),
        (",,\nMin,1,4\nMax,3,7\nCount,3,3\n", 3, "rows_skipped"),
        ("Max,4,9\n", 4, "totals_row"),
        ("Max,4,9\nTotal,10,25\n", 4, "totals_row"),
    ],
)
def test_summary_rows_are_skipped_or_noted_if_they_may_be_data(end, rows, note):
    dataset = survey("who,x,y\nAnn,1,4\nBo,2,5\nCy,3,7\n" + end, features=["x"])
    assert dataset.rows == rows
    assert note in [each["code"] for each in dataset.notes]


def test_a_level_called_average_is_data():
    dataset = survey("grade,y\nAverage,1\nGood,2\nGood,4\nAverage,3\n")
    assert (dataset.rows, dataset.notes) == (4, [])


@pytest.mark.parametrize(
    "body",
    [
        '"x","y"\n"1",1,4\n"5",2,5\n"9",3,7\n',
        '"x";"y"\n"Ann";1;4\n"Bo";2;5\n"Cy";3;7\n',
        "x\ty\nAnn\t1\t4\nBo\t2\t5\nCy\t3\t7\n",
        "x\ty\n1\t1\t4\n2\t2\t5\n3\t3\t7\n",
        "x,y\n1,1.0,4\n2,2.0,5\n3,3.0,7\n",
    ],
)
def test_a_header_may_leave_out_the_row_names(body):
    assert read(body) == EXPECTED


@pytest.mark.parametrize(
    "body",
    ["data/houses.csv", "x,y1,42,53,7", "c,x,y" + "1,2,3" * 50, "x,y" + "1,2" * 50_000],
    ids=["name", "short", "longer", "too wide"],
)
def test_a_body_of_one_line_gets_advice_on_curl(body):
    for error in (refusal(survey, body), refusal(table(body).conform, X)):
        assert "--data-binary @" in error.detail


SALES = "who,x,y\n" + "".join(f"n{row},{row},{2 * row}\n" for row in range(1, 9))


@pytest.mark.parametrize(
    "end",
    [
        *(
            f"{label},36,72\n"
            for label in ("Total 2024", "Total*", "Shop total", "All", "Insgesamt")
        ),
        "Total Search,5,9\nTotal Display,6,8\n",
    ],
)
def test_totals_are_skipped_whatever_stands_beside_the_word(end):
    dataset = survey(SALES + end, features=["x"])
    assert (dataset.rows, codes(dataset)) == (8, ["rows_skipped"])
    assert again(dataset, SALES + end, labelled=True).rows == 8
    assert marked(again(dataset, SALES + end), "totals") == list(range(8, 8 + end.count("\n")))


def test_a_firm_called_total_is_kept_with_one_note():
    dataset = survey(SALES + "Total SA,9,18\n", features=["x"])
    assert (dataset.rows, codes(dataset)) == (9, ["totals_row"])


def test_totals_that_come_first_are_skipped_but_answered():
    body = SALES.replace("n1,", "Total,36,72\nn1,")
    dataset = survey(body, features=["x"])
    assert (dataset.rows, codes(dataset)) == (8, ["rows_skipped"])
    assert again(dataset, body, labelled=True).rows == 8
    assert values(again(dataset, body))["x"][:2] == [36, 1]


def test_subtotals_are_noted_though_their_labels_are_no_feature():
    dataset = survey(SALES + "Subtotal,36,72\nm,1,2\n", features=["x"])
    assert (dataset.rows, codes(dataset)) == (10, ["totals_row"])


def test_last_rows_of_empty_cells_are_answered_unless_they_are_padding():
    model = survey(SALES, features=["x"])
    assert again(model, SALES + ",,\n").rows == 9
    assert again(survey("a,b,y\n1,2,3\n4,5,7\n"), "a,b\n1,2\n,\n,\n").rows == 3
    padded = again(model, SALES + ",,\n" * 20_000)
    own = again(survey(SALES + ",,\n", features=["x"]), SALES + ",,\n")
    for dataset in (padded, own):
        assert (dataset.rows, codes(dataset)) == (8, ["rows_skipped"])
    assert again(survey(SALES, features=["x"]), SALES + ",,\nSource: a shop,,\n,,\n").rows == 8


def test_a_row_of_gaps_and_a_row_of_strays_are_no_second_table():
    model = survey(SALES, features=["x"])
    body = "who,x,z\nAnn,1,2\nBo,,\nCy,lost,late\nDi,3,4\nEd,5,6\n"
    assert refusal(again, model, body).code == "not_a_number"
    assert values(again(model, body, strays="gap"))["x"] == [1, None, None, 3, 5]


@pytest.mark.parametrize("between", ["", "\n"])
def test_a_kept_cell_has_its_spaces(between):
    later = again(survey(SALES, features=["x"]), f"id,x\n 07 ,1\n{between}  8,2\n", keep=["id"])
    assert list(later.kept(0)["id"]) == [" 07 ", "  8"]
