import io

import numpy as np
import pytest
import xlsxwriter
from playwright.sync_api import expect

from tests.web.visits import HOUSES, chart, press, section, train, upload


def described(api):
    return api.http.get(f"/models/{api.model}").json()


def test_a_dropped_file_is_read_and_its_columns_take_the_chosen_roles(visit, api):
    page = visit()
    expect(page.locator("#examples button")).to_have_count(3)
    dragged = page.evaluate_handle(
        """([text, name]) => {
          const dragged = new DataTransfer();
          dragged.items.add(new File([text], name));
          return dragged;
        }""",
        [HOUSES.decode(), f"{api.model}.csv"],
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dragged})
    page.get_by_label("Use bedrooms as").select_option("Category")
    page.get_by_label("Use city as").select_option("Left out")
    page.get_by_label("Column to predict").select_option("area")
    train(page)
    kinds = {each["name"]: each["kind"] for each in described(api)["inputs"]}
    assert kinds == {"bedrooms": "category", "age": "number", "price": "number"}
    expect(page.locator("#name-hint")).to_contain_text("adds a version and makes it live")


def test_every_training_option_has_a_control_and_errors_lead_to_it(visit, api):
    page = visit(refusals=(422,))
    upload(page, HOUSES, api.model)
    declared = api.http.get("/openapi.json").json()["paths"]["/train"]["post"]["parameters"]
    offered = page.locator("#workspace [name]").evaluate_all("all => all.map(each => each.name)")
    absent = {each["name"] for each in declared if each["in"] == "query"} - {*offered}
    assert absent == {"features", "ignore", "categorical", "source"}  # the columns' roles say these

    page.get_by_text("Advanced options").click()
    page.get_by_label("L2").fill("2.5")
    page.get_by_label("Shuffle").select_option("No")
    press(page, "Train")
    press(page.get_by_role("alert"), "Set method")
    page.locator(":focus").select_option("ridge")
    train(page)
    options = described(api)["options"]
    assert (options["l2"], options["shuffle"]) == (2.5, False)


def test_ambiguous_dates_lead_to_day_first(visit, api):
    rows = "".join(f"{day:02}/03/2025,{10 * day}\n" for day in range(1, 11))
    page = visit(refusals=(422,))
    upload(page, f"when,sales\n{rows}".encode(), api.model)
    expect(page.get_by_label("Use when as")).to_have_value("Date")
    press(page, "Train")
    press(page.get_by_role("alert"), "Set day first")
    page.locator(":focus").select_option("Yes")
    train(page)
    assert described(api)["coefficients"] == {"when": pytest.approx(10)}
    assert chart(page, "The fit")[-1]["x"][0].startswith("2025-03-01")
    page.get_by_label("when", exact=True).fill("2025-03-07")
    expect(page.locator(".answer strong")).to_have_text("70")


def test_ambiguous_numbers_lead_to_decimal(visit, api):
    page = visit(refusals=(422,))
    upload(page, b"x\ty\n1,250\t5\n2,500\t10\n4,750\t19\n3,250\t13\n", api.model)
    press(page.get_by_role("alert"), "Set decimal")
    page.locator(":focus").select_option(",")
    expect(section(page, "Columns")).to_contain_text("4.75")
    train(page)
    assert described(api)["coefficients"] == {"x": pytest.approx(4)}


def test_a_workbook_with_several_sheets_leads_to_sheet(visit, api):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for name, slope in [("Old", 2), ("New", 5)]:
            sheet = book.add_worksheet(name)
            sheet.write_column("A1", ["x", 4, 1, 9, 2, 7])
            sheet.write_column("B1", ["y", *(slope * x for x in (4, 1, 9, 2, 7))])
    page = visit()
    upload(page, content.getvalue(), api.model, ".xlsx")
    press(page, "Set sheet")
    page.keyboard.type("New\n")
    expect(page.locator("#file-facts")).to_contain_text("sheet New")
    train(page)
    assert described(api)["coefficients"] == {"x": pytest.approx(5)}


def test_a_long_training_shows_progress_and_can_be_cancelled(visit, api):
    table = io.BytesIO()
    header = ",".join([*(f"x{i}" for i in range(11)), "y"])
    rows = np.random.default_rng(0).normal(size=(3000, 12))
    np.savetxt(table, rows, "%.3f", ",", header=header, comments="")
    page = visit()
    upload(page, table.getvalue(), api.model)
    page.get_by_label("Method").select_option("lasso")
    page.locator("#degree").select_option("4")
    with page.expect_response(lambda response: response.status == 202) as accepted:
        press(page, "Train")
    job = accepted.value.headers["location"]
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.locator("#train-status")).not_to_contain_text("Uploading")
    press(page, "Cancel")
    expect(page.locator("#train-status")).to_contain_text("Nothing was stored")
    expect(page.get_by_role("button", name="Train")).to_be_enabled()
    assert api.http.get(job).json()["state"] == "cancelled"
    api.get("/evaluate", fails=404)


def test_a_column_that_cannot_be_read_can_be_left_out(visit, api):
    page = visit(refusals=(422,))
    upload(page, b"a\tx\ty\n1,250\t4\t8\n2,500\t1\t2\n4,750\t9\t18\n3,250\t2\t4\n", api.model)
    press(page, "Leave the column out")
    train(page)
    assert described(api)["coefficients"] == {"x": pytest.approx(2)}
