"""A watched browser tab, and the steps that a person takes on the page."""

import io
import re
from contextlib import contextmanager
from pathlib import Path

import xlsxwriter
from playwright.sync_api import expect

FULL_KEY, READ_KEY = "may-do-everything", "may-only-read"
EXAMPLES = Path(__file__).parents[2] / "examples"
HOUSES = (EXAMPLES / "houses.csv").read_bytes()
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


@contextmanager
def visiting(browser, site, path, refusals=(), **device):
    """`refusals` are the HTTP statuses and network errors that the test provokes, which Chromium
    logs as errors."""
    with browser.new_context(**{"viewport": {"width": 1280, "height": 900}} | device) as context:
        page, errors, requests = context.new_page(), [], []
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        page.on("pageerror", lambda error: errors.append(error.stack))
        context.on("request", lambda request: requests.append(request.url))
        page.goto(site + path)
        yield page
    expected = [f"status of {each}" if isinstance(each, int) else each for each in refusals]
    errors = [error for error in errors if not any(each in error for each in expected)]
    outside = [url for url in requests if not url.startswith((site + "/", "data:", "blob:"))]
    assert not errors, errors
    assert not outside, outside


def section(page, name):
    return page.get_by_role("region", name=name, exact=True)


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def choose(page, button, content, name="table.csv"):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).first.click()
    chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": content})


def upload(page, content, model, suffix=".csv", method="normal_equation"):
    """With a `method`, it also waits for the table to be read."""
    expect(page.locator("#examples button")).to_have_count(5)
    choose(page, "Drop a file", content, model + suffix)
    if method:
        page.get_by_label("Method").select_option(method)


def described(api, **options):
    return api.http.get(f"/models/{api.model}", params=options).json()


def workbook(**sheets):
    """Each sheet has a line of this slope."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for name, slope in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.write_column("A1", ["x", 4, 1, 9, 2, 7])
            sheet.write_column("B1", ["y", *(slope * x for x in (4, 1, 9, 2, 7))])
    return content.getvalue()


def train(page, version=1):
    press(page, "Train")
    expect(page.locator(".identity")).to_contain_text(f"version {version}")


def chart(page, title):
    """Its traces, once it is drawn."""
    section(page, title).scroll_into_view_if_needed()
    expect(section(page, title).locator(".xtitle")).to_be_visible()
    return section(page, title).locator(".plot").evaluate("plot => plot.data")


def draw_all(page):
    expect(section(page, "All versions")).to_be_visible()
    expect(page.locator(".effects .plot").first).to_be_visible()
    for plot in page.locator("section:has(> .plot)").all():
        chart(page, plot.get_attribute("aria-label"))


def numbers(place):
    text = place.inner_text().replace("\N{MINUS SIGN}", "-").replace(",", "")
    return [float(each) for each in re.findall(r"-?\d+(?:\.\d+)?", text)]
