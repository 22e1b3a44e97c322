"""Predicting, scoring and exporting."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.web.visits import HOUSES, PHONE, choose, numbers, press, section, workbook


def score(page, content, name="new.csv"):
    with page.expect_download() as download:
        choose(page, "Choose a file to score", content, name)
    return download.value


def wide(rows, width):
    x = np.random.default_rng(0).normal(size=(rows, width))
    table = pd.DataFrame(x, columns=[f"a_rather_long_feature_name_{i}" for i in range(width)])
    noise = np.random.default_rng(1).normal(size=rows)
    return table.assign(y=-2_022_046 * x[:, -1] + 1e5 * (x[:, :-1].sum(axis=1) + noise))


def test_scoring_returns_the_users_own_table_and_counts_the_warnings(visit, api):
    api.train(HOUSES, target="price")
    page = visit(f"/#model={api.model}", refusals=(422,))
    choose(page, "Choose a file to score", b"area,city\n900,Oslo\n")
    expect(page.get_by_role("alert")).to_contain_text("needs a column “bedrooms”")
    table = pd.read_csv(io.BytesIO(HOUSES), dtype=str).head(5)
    table.insert(0, "ref", ["007", "Åse", 'a "b",\nc', "4", "5"])
    table.loc[1, "city"], table.loc[2, ["area", "city"]] = "Paris", ("99999", "Paris")
    download = score(page, table.to_csv(index=False).encode())
    assert download.suggested_filename == "new-predictions.csv"
    assert download.path().read_text().startswith("\N{BOM}ref,")
    scored = pd.read_csv(download.path(), dtype=dict.fromkeys(table, str))
    pd.testing.assert_frame_equal(scored[list(table)], table)
    expected = api.predict(table, interval=0.95)
    assert list(scored.prediction) == pytest.approx(expected["predictions"])
    assert list(scored.upper) == pytest.approx(expected["upper"])
    assert scored.notes[1] == "a category not seen in training"
    expect(section(page, "Score a file")).to_contain_text("5 predictions. 2 rows earned a warning")


def test_a_workbooks_sheet_is_named_and_another_can_be_scored_or_drawn(visit, api):
    api.train({"x": [1, 2, 9], "y": [2, 4, 18]})
    page = visit(f"/#model={api.model}")
    score(page, workbook(Old=2, New=5), "book.xlsx")
    card = section(page, "Score a file")
    expect(card).to_contain_text("'Old'")
    press(card, "Set sheet")
    with page.expect_download() as download:
        page.locator(":focus").select_option("New")
    assert list(pd.read_csv(download.value.path()).y) == [20, 5, 45, 10, 35]

    choose(page, "Choose a table", workbook(Old=2, New=5), "book.xlsx")
    section(page, "Residuals").scroll_into_view_if_needed()
    expect(section(page, "Residuals")).to_contain_text("'Old'")


def test_a_model_is_exported(visit, api):
    api.train(HOUSES, target="price")
    page = visit(f"/#model={api.model}")
    with page.expect_download() as download:
        press(page, "JSON")
    assert json.loads(download.value.path().read_text()) == api.get("/export", format="json")
    page.get_by_label("Database").select_option("PostgreSQL")
    for format, options in [("sql", {"dialect": "postgres"}), ("onnx", {})]:
        with page.expect_download() as download:
            press(page, format.upper())
        expected = api.http.get("/export", params={"model": api.model, "format": format} | options)
        assert download.value.path().read_bytes() == expected.content


def test_an_automatic_models_sql_is_for_sqlite_until_another_database_is_chosen(visit, api):
    api.train(HOUSES, target="price", method="auto")
    page = visit(f"/#model={api.model}")
    with page.expect_download() as download:
        press(page, "SQL")
    asked = {"model": api.model, "format": "sql", "dialect": "sqlite"}
    assert download.value.path().read_bytes() == api.http.get("/export", params=asked).content


def test_only_the_values_in_view_count_as_known_and_all_can_be_cleared(visit, api):
    table = wide(300, 30)
    api.train(table)
    page = visit(f"/#model={api.model}")
    card, answer = section(page, "Predict"), page.locator(".answer")
    expect(answer).to_contain_text("22 of 30 values are blank")
    fields = card.get_by_role("spinbutton").all()
    row = dict.fromkeys(table.columns[:-1])
    row |= {field.get_attribute("aria-label"): float(field.input_value()) for field in fields}
    assert (len(fields), fields[0].get_attribute("aria-label")) == (8, table.columns[-2])
    expected = api.predict([row], interval=0.95)
    ends = numbers(answer.get_by_text("95% interval"))[1:]
    assert ends == pytest.approx(expected["lower"] + expected["upper"], abs=1)
    press(card, "Clear all")
    expect(answer).to_contain_text("30 of 30")


def test_times_percentages_and_years_are_entered_as_the_file_has_them(visit, api):
    n = np.arange(40)
    hours, share, built = n * 7 % 40, n * 3 % 17, 1872 + n * 11 % 23
    when = pd.Timestamp("2025-03-01") + pd.to_timedelta(hours, "h")
    table = pd.DataFrame({"when": when, "share": [f"{s}%" for s in share], "built": built})
    api.train(table.assign(y=hours + 100 * share + built), features=list(table))
    page = visit(f"/#model={api.model}")
    card = section(page, "Predict")
    for text in ("share (%)", "0% to 16%", "1872 to 1894"):
        expect(card).to_contain_text(text)
    for name, value in {"when": "2025-03-01T05:00", "share": "12", "built": "1880"}.items():
        card.get_by_label(name, exact=True).fill(value)
    expect(page.locator(".answer strong")).to_have_text("3,085")


def test_a_wide_models_terms_can_be_found_sorted_and_read_on_a_phone(visit, api):
    trained = api.train(wide(700, 300))
    name, estimate = max(trained["coefficients"].items(), key=lambda term: abs(term[1]))
    page = visit(f"/#model={api.model}", **PHONE)
    terms = section(page, "Terms")
    press(terms, "Estimate")
    first = terms.locator("tbody tr").first
    expect(first.get_by_role("rowheader")).to_have_text(name)
    expect(first.locator("strong")).to_have_text(f"{estimate:,.0f}".replace("-", "\N{MINUS SIGN}"))
    first.scroll_into_view_if_needed()
    expect(first.locator("strong")).to_be_in_viewport(ratio=1)
    terms.evaluate("table => table.scrollTo(9999, 0)")
    expect(first.get_by_role("rowheader")).to_be_in_viewport(ratio=0.99)
    page.get_by_label("Find a term").fill("NAME_17")
    expect(terms.locator("tbody tr")).to_have_count(11)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_a_field_out_of_view_is_not_taken_for_the_kind_of_gap_that_training_saw(visit, api):
    table = wide(300, 12).assign(rare=np.arange(300) % 5.0, kind=["a", "b"] * 150)
    table.loc[0, ["rare", "y"]] = np.nan, 9e5 + table.y[0]
    table.loc[1, ["kind", "y"]] = None, 9e5 + table.y[1]
    api.train(table, test_size=0)
    page = visit(f"/#model={api.model}")
    expect(page.locator(".answer")).to_contain_text("5 of 14 values are blank")
    assert abs(numbers(page.locator(".answer strong"))[0]) < 3e5
