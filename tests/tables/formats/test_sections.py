import pytest

from fitline.tables.files import handles
from tests.tables.samples import again, codes, marked, read, refusal, survey, values, workbook

FIRST = "x,z,y\n" + "".join(f"{i},{i % 3},{i * i}\n" for i in range(1, 301))
SECOND = "x,z,y\n500,1,2\n600,2,3\n"


@pytest.mark.parametrize("piece", [500, 2**24])
@pytest.mark.parametrize(
    "first", [FIRST, FIRST[: FIRST.index("\n4,")] + "\n"], ids=["long", "short"]
)
@pytest.mark.parametrize("between", ["\nBy year\n", "By year\n", ",,\nBy year,,\n"])
def test_stacked_tables_are_listed_and_can_be_chosen(piece, first, between, monkeypatch):
    monkeypatch.setattr(handles, "PIECE_BYTES", piece)
    body, rows = f"By month\n\n{first}{between}{SECOND}", first.count("\n") - 1
    error = refusal(survey, body)
    assert (error.code, error.facts["line"]) == ("several_tables", body.count("\n") - 2)
    assert "'By year'" in error.detail
    assert read(body, section=1)["x"] == list(range(1, rows + 1))
    assert read(body, section=2)["x"] == [500, 600]
    assert read(body, section="all")["x"] == [*range(1, rows + 1), 500, 600]
    assert refusal(survey, body, section=3).code == "unknown_section"


def test_other_names_after_a_blank_line_start_a_table_that_cannot_be_joined():
    body = f"{FIRST}\nage,y\n7,1\n8,2\n"
    assert "all" not in refusal(survey, body).detail
    assert read(body, section=2) == {"age": [7, 8], "y": [1, 2]}
    assert "one table" in refusal(survey, body, section="all").detail


@pytest.mark.parametrize(
    "body",
    [
        FIRST + SECOND,
        f"{FIRST}\n{SECOND}",
        f"{FIRST}# more\n{SECOND}",
        f"Station,Oslo\nLatitude,59.9\nLongitude,10.7\nHeight,23\n\n{FIRST}{SECOND}",
        f"lat,lon,height\n59.9,10.7,23\n\n{FIRST}{SECOND}",
    ],
    ids=["repeat", "blank", "comment", "facts", "one row"],
)
def test_a_repeated_header_or_a_preamble_starts_no_section(body):
    assert survey(body).rows == survey(body, section=1).rows == 302


@pytest.mark.parametrize("first", [FIRST, FIRST.removeprefix("x,z,y\n")], ids=["named", "bare"])
def test_a_padded_title_above_other_names_starts_a_table(first):
    assert refusal(survey, f"{first}Later,,\nu,v,y\n1,2,3\n", strays="gap").code == "several_tables"


def test_a_model_remembers_its_section():
    body = f"{SECOND}\nLater\n{SECOND.replace('00,', '01,')}"
    model = survey(body, section=2)
    later = again(model, body)
    assert (values(later)["x"], codes(later)) == ([501, 601], ["section_chosen"])
    alone = again(model, SECOND)
    assert (values(alone)["x"], codes(alone)) == ([500, 600], [])


def test_the_lines_between_sections_keep_their_places():
    body = f"{SECOND}\nLater\n{SECOND}"
    dataset = again(survey(body, section="all"), body, aligned=True)
    assert values(dataset)["x"] == [500, 600, None, None, None, 500, 600]
    assert marked(dataset, "blank") == [2, 3, 4]


def test_a_sheet_has_sections_too():
    body = workbook(A=[["x", "y"], [1, 2], [3, 4], [], ["Later"], ["x", "y"], [5, 6], [7, 8]])
    assert refusal(survey, body).code == "several_tables"
    assert read(body, section=2) == {"x": [5, 7], "y": [6, 8]}
