import io
import zipfile
from pathlib import Path

import pytest
import xlsxwriter

from tests.tables.samples import again, codes, read, refusal, survey, values, workbook, zipped


def ods(rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="One">{rows}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<m/>", "content.xml": content})


def ods_row(*cells, attributes=""):
    word = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'
    written = "".join((word if isinstance(c, str) else number).format(c) for c in cells)
    return f"<table:table-row {attributes}>{written}</table:table-row>"


def test_xls_is_read():
    dataset = survey(Path(__file__).parent / "sales.xls", features=["x", "city", "sold"])
    assert values(dataset) == {
        "x": [1, 2, 3],
        "city": ["Oslo", "Zürich", "Oslo"],
        "sold": [1, 2, 3],
        "y": [4.5, 5, 7],
    }
    assert (dataset.report["format"], dataset.report["sheets"]) == ("xls", ["Sales"])


def test_ods_is_read_and_its_hidden_rows_are_noted():
    hidden = ods_row(3, 4, attributes='table:visibility="filter" table:number-rows-repeated="2"')
    dataset = survey(ods(ods_row("x", "y") + ods_row(1, 2.5) + hidden))
    assert (values(dataset), codes(dataset)) == (
        {"x": [1, 3, 3], "y": [2.5, 4, 4]},
        ["hidden_rows"],
    )


def test_an_ods_row_that_stands_for_a_billion_is_refused():
    many = ods_row(1, 2, attributes='table:number-rows-repeated="1000000000"')
    assert refusal(survey, ods(ods_row("x", "y") + many)).code == "too_large"


def xlsx(change):
    with xlsxwriter.Workbook(output := io.BytesIO()) as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("Data")
        for index, row in enumerate([["x", "z", "y"], [1, 5, 2], [2, 3, 4], [3, 4, 7]]):
            sheet.write_row(index, 0, row)
        change(sheet)
    return output.getvalue()


def test_hidden_xlsx_rows_are_read_with_a_note():
    dataset = survey(xlsx(lambda sheet: sheet.set_row(2, options={"hidden": True})))
    assert (dataset.rows, codes(dataset)) == (3, ["hidden_rows"])
    assert "row 3" in dataset.notes[0]["message"]


@pytest.mark.parametrize("stored", ["<v>0</v>", "<v></v>", "<v />", ""])
def test_a_formula_with_no_stored_value_is_named(stored):
    body = xlsx(lambda sheet: [sheet.write_formula(row, 1, "=A2*2") for row in (1, 2, 3)])
    with zipfile.ZipFile(io.BytesIO(body)) as old:
        members = {name: old.read(name) for name in old.namelist()}
    body = zipped(
        {n: text.replace(b"</f><v>0</v>", f"</f>{stored}".encode()) for n, text in members.items()}
    )
    dataset = survey(body)
    assert list(values(dataset)) == ["x", "y"]
    assert "formula" in dataset.notes[0]["message"]
    for options in ({"target": "z"}, {"features": ["z"]}):
        assert "formula with no stored value" in refusal(survey, body, **options).detail


def test_a_formula_with_a_stored_value_is_read():
    assert read(xlsx(lambda sheet: sheet.write_formula(1, 1, "=A2*2", value=2)))["z"] == [2, 3, 4]


def test_a_model_remembers_its_sheet():
    body = workbook(Old=[["x", "y"], [1, 2]], New=[["x", "y"], [3, 4]])
    assert values(again(survey(body, sheet="New"), body)) == {"x": [3]}
