import pytest

from tests.tables.samples import again, codes, read, survey, values

PROSE = "# Tide gauge, by month\n# Anyone may use these, if they name the station.\n#\n"


@pytest.mark.parametrize("space", [" ", "    ", ",", "\t"])
def test_comments_above_a_table_do_not_hide_its_delimiter_or_its_names(space):
    body = PROSE + "# year month level\n2020 1 9.5\n2020 2 8.5\n2021 1 7\n".replace(" ", space)
    body = body.replace(f"#{space}", "# ")
    assert read(body, target="level", features=["year"]) == {
        "year": [2020, 2020, 2021],
        "level": [9.5, 8.5, 7],
    }


def test_comments_above_a_bare_table_are_no_header():
    assert read(PROSE + "# a b\n1 4\n2 5\n") == {"x1": [1, 2], "y": [4, 5]}


def test_further_headings_under_the_names_are_skipped():
    body = 'A,B,y\nHow old?,How tall?,How glad?\n"{""id"":1}","{""id"":2}","{""id"":3}"\n'
    dataset = survey(body + "1,2,3\n4,5,6\n7,8,8\n")
    assert (values(dataset)["A"], codes(dataset)) == ([1, 4, 7], ["rows_skipped"])


def test_periods_can_be_column_names():
    body = "land,2020Q1,2020Q2,2020Q3\na,1,2,3\nb,4,5,7\n"
    assert read(body, target="2020Q3", ignore=["land"])["2020Q2"] == [2, 5]


def test_a_header_of_a_blank_and_a_number_is_known_again():
    body = ",300.000\n0.5,1.25\n1.5,2.5\n2.5,4.5\n"
    dataset = survey(body, target="300.000")
    assert values(again(dataset, body, labelled=True)) == values(dataset)
    assert values(again(dataset, body)) == {"unnamed_1": [0.5, 1.5, 2.5]}
