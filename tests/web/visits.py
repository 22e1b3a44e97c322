"""A watched browser tab, and the steps that a person takes on the page."""

import re
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

FULL_KEY, READ_KEY = "may-do-everything", "may-only-read"
EXAMPLES = Path(__file__).parents[2] / "examples"
HOUSES = (EXAMPLES / "houses.csv").read_bytes()
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


@contextmanager
def visiting(browser, site, path, refusals=(), **device):
    """`refusals` are the HTTP statuses that the test provokes, which Chromium logs as errors."""
    with browser.new_context(**{"viewport": {"width": 1280, "height": 900}} | device) as context:
        page, errors, requests = context.new_page(), [], []
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        page.on("pageerror", lambda error: errors.append(error.stack))
        context.on("request", lambda request: requests.append(request.url))
        page.goto(site + path)
        yield page
    errors = [error for error in errors if not any(f"status of {s}" in error for s in refusals)]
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


def upload(page, content, model, suffix=".csv"):
    expect(page.locator("#examples button")).to_have_count(3)
    choose(page, "Drop a file", content, model + suffix)


def train(page, version=1):
    press(page, "Train")
    expect(page.locator(".identity")).to_contain_text(f"version {version}")


def chart(page, title):
    """Its traces, once it is drawn."""
    section(page, title).scroll_into_view_if_needed()
    expect(section(page, title).locator(".xtitle")).to_be_visible()
    return section(page, title).locator(".plot").evaluate("plot => plot.data")


def draw_all(page):
    expect(section(page, "Cost curve")).to_be_visible()
    for plot in page.locator("section:has(.plot)").all():
        chart(page, plot.get_attribute("aria-label"))


def numbers(place):
    text = place.inner_text().replace("\N{MINUS SIGN}", "-").replace(",", "")
    return [float(each) for each in re.findall(r"-?\d+(?:\.\d+)?", text)]
