import re

import pytest
from playwright.sync_api import expect

from tests.web.visits import (
    HOUSES,
    PHONE,
    chart,
    described,
    press,
    section,
    train,
    upload,
    workbook,
)


def test_a_dropped_file_is_read_and_its_columns_take_the_chosen_roles(visit, api):
    page = visit()
    expect(page.locator("#examples button")).to_have_count(5)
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
    roles = {"features", "ignore", "categorical", "time", "group"}
    assert absent == {*roles, "source", "like"}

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
    upload(page, b"x\ty\n1,250\t5\n2,500\t10\n4,750\t19\n3,250\t13\n", api.model, method=None)
    press(page.get_by_role("alert"), "Set decimal")
    page.locator(":focus").select_option(",")
    page.get_by_label("Method").select_option("normal_equation")
    expect(section(page, "Columns")).to_contain_text("4.75")
    train(page)
    assert described(api)["coefficients"] == {"x": pytest.approx(4)}


def test_a_workbooks_other_sheets_are_offered_by_name(visit, api):
    page = visit()
    upload(page, workbook(Old=2, New=5), api.model, ".xlsx")
    press(page, "Set sheet")
    expect(page.locator(":focus option")).to_have_text(["Old", "New"])
    page.locator(":focus").select_option("New")
    expect(page.locator("#file-facts")).to_contain_text("sheet New")
    train(page)
    assert described(api)["coefficients"] == {"x": pytest.approx(5)}


def test_a_column_that_cannot_be_read_can_be_left_out(visit, api):
    page = visit(refusals=(422,))
    upload(
        page,
        b"a\tx\ty\n1,250\t4\t8\n2,500\t1\t2\n4,750\t9\t18\n3,250\t2\t4\n",
        api.model,
        method=None,
    )
    press(page, "Leave the column out")
    page.get_by_label("Method").select_option("normal_equation")
    train(page)
    assert described(api)["coefficients"] == {"x": pytest.approx(2)}


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_train_is_not_lost_when_it_ends_the_typing_of_a_reading_option(visit, api, device):
    page = visit(**device)
    upload(page, b"x,y\n1,2\n2,4\n77,5\n4,8\n5,10\n3,6\n", api.model)
    train(page)
    page.locator("#file-name").click()
    page.locator("#reading summary").click()
    page.locator("#reading").get_by_label("Missing values").fill("77")
    page.get_by_role("button", name="Train", exact=True).click(delay=150)
    expect(page.locator(".identity")).to_contain_text("version 2")
    assert described(api)["coefficients"]["x"] == pytest.approx(2)


def test_codes_such_as_3_plus_can_be_made_a_category(visit, api):
    rows = "".join(f"{('0', '1', '2', '3+')[i % 4]},{i % 4 * 10}\n" for i in range(24))
    page = visit(refusals=(422,))
    upload(page, f"children,y\n{rows}".encode(), api.model, method=None)
    press(page.get_by_role("alert"), "Treat it as a category")
    expect(page.get_by_label("Use children as")).to_have_value("Category")
    train(page)
    assert sorted(described(api)["inputs"][0]["levels"]) == ["0", "1", "2", "3+"]


def test_yes_and_no_can_be_predicted(visit, api):
    rows = "".join(f"{i},{'Yes' if i > 9 else 'No'}\n" for i in range(20))
    page = visit()
    upload(page, f"age,bought\n{rows}".encode(), api.model)
    page.get_by_label("Column to predict").select_option("bought")
    train(page)
    assert described(api)["target"] == "bought"


def test_the_columns_show_their_ranges_and_first_values(visit, api):
    rows = "".join(f"r{i},{1872 + i},{i}%,2025-01-{i + 1:02},{i * 9000}\n" for i in range(9))
    page = visit()
    upload(page, f"id,built,share,day,y\n{rows}".encode(), api.model)
    for text in ("r0r1", "1872 to 1880", "0% to 8%", "2025-01-01 to 2025-01-09", "0 to 72,000"):
        expect(section(page, "Columns")).to_contain_text(text)


def test_the_name_is_checked_in_words_and_against_the_store_as_it_is_now(visit, api):
    page = visit()
    upload(page, HOUSES, "first")
    page.get_by_label("Model name").fill("my model")
    expect(page.locator("#name-hint")).to_contain_text("no spaces")
    api.train(HOUSES, target="price")
    page.get_by_label("Model name").fill(api.model)
    expect(page.locator("#name-hint")).to_contain_text("This model exists")


def test_the_time_and_group_roles_are_offered_and_decide_the_split(visit, api):
    rows = "".join(f"c{i % 25},2025-01-{i % 28 + 1:02},{i % 9},{i % 7},{i}\n" for i in range(100))
    page = visit()
    upload(page, f"customer_id,day,week,x,y\n{rows}".encode(), api.model)
    expect(page.get_by_label("Use customer_id as")).to_have_value("Group")
    expect(page.get_by_label("Use day as")).to_have_value("Time")
    train(page)
    expect(section(page, "Can I trust it?")).to_contain_text(re.compile(r"latest \d+ rows by day"))
    page.locator("#file-name").click()
    page.get_by_label("Use week as").select_option("Time")
    expect(page.get_by_label("Use day as")).to_have_value("Left out")
    train(page, version=2)
    assert described(api)["split"]["column"] == "week"
    page.locator("#file-name").click()
    page.get_by_label("Use week as").select_option("Number")
    page.get_by_label("Use day as").select_option("Left out")
    train(page, version=3)
    expect(section(page, "Can I trust it?")).to_contain_text("whose customer_id it had never seen")
    assert described(api)["features"] == ["week", "x"]


def test_one_of_several_stacked_tables_is_chosen_with_a_click(visit, api):
    first, second = ("".join(f"{x},{slope * x}\n" for x in range(9)) for slope in (2, 5))
    page = visit(refusals=(422,))
    upload(page, f"a,b\n{first}\nLater\nc,d\n{second}".encode(), api.model, method=None)
    press(page.get_by_role("alert"), "Read table 2")
    page.get_by_label("Method").select_option("normal_equation")
    train(page)
    assert described(api)["coefficients"] == {"c": pytest.approx(5)}
