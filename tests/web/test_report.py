"""What the report says of a model. All data is synthetic."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.web.visits import HOUSES, chart, described, numbers, press, section, train, upload

FOR_PROGRAMMERS = re.compile(r"\w=\w|\w_\w|\^\[|pip |curl|\bbody\b| /\w")


def test_the_report_answers_in_order_with_no_file_at_hand(visit, api):
    random = np.random.default_rng(0)
    x, smoker = random.uniform(0, 10, 400), random.choice(["no", "yes"], 400)
    y = x**2 + 3 * x * (smoker == "yes") + random.normal(size=400)
    trained = api.train(
        pd.DataFrame({"x": x, "smoker": smoker, "y": y}), terms=["smooth(x)", "smoker*x"]
    )
    page = visit(f"/#model={api.model}")
    cards = page.locator("#report > section")
    for place, name in enumerate(["How wrong is it?", "Can I trust it?", "What drives it?"]):
        expect(cards.nth(place)).to_have_attribute("aria-label", name)
    scores = [trained["test"], trained["baselines"]["line"], trained["baselines"]["mean"]]
    shown = numbers(section(page, "Against simpler guesses"))
    assert shown == pytest.approx([score["rmse"] for score in scores], rel=5e-3)

    curve, levels, pair = api.get("/effects")["effects"]
    titles = ["x", "smoker", " \N{MULTIPLICATION SIGN} ".join(pair["axes"])]
    expect(page.locator(".effects h2")).to_have_text(titles)
    drawn = [chart(page, f"Effect of {title}")[-1] for title in titles]
    assert [trace.get("type", "scatter") for trace in drawn] == ["scatter", "bar", "heatmap"]
    assert drawn[0]["y"] == curve["effect"]
    assert drawn[1]["x"] == sorted(levels["effect"])
    assert drawn[2]["z"] == pair["effect"]


def test_the_overfitting_lesson_overfits_says_so_plainly_and_offers_the_cure(visit, api):
    page = visit()
    page.get_by_role("button", name="overfitting").click()
    page.get_by_label("Model name").fill(api.model)
    train(page)
    expect(section(page, "How wrong is it?")).to_contain_text("That figure is luck")
    expect(section(page, "How wrong is it?")).not_to_contain_text("explains")
    expect(section(page, "Can I trust it?")).not_to_contain_text(FOR_PROGRAMMERS)
    press(page, "Train with the degree chosen for me")
    expect(page.locator(".identity")).to_contain_text("version 2")
    expect(section(page, "How wrong is it?")).to_contain_text("explains")
    assert described(api)["options"]["degree"] < 6


def test_an_automatic_model_that_fails_on_later_rows_says_so_plainly_and_offers_a_line(visit, api):
    random = np.random.default_rng(0)
    x, slope = random.normal(size=300), np.repeat([1000, -1000], [240, 60])
    days = pd.date_range("2024-01-01", periods=300).astype(str)
    table = pd.DataFrame({"day": days, "x": x, "y": slope * x + random.normal(0, 100, 300)})
    page = visit()
    upload(page, table.to_csv(index=False).encode(), api.model, method="auto")
    train(page)
    note = section(page, "Can I trust it?").get_by_role("listitem").filter(has_text="later ones")
    error = float(f"{described(api)['test']['mse']:.3g}")
    expect(note).to_contain_text(f"{error:,.0f} on the test rows")
    press(note, "Train a straight line")
    expect(page.locator(".identity")).to_contain_text("version 2")
    assert described(api)["options"]["method"] == "normal_equation"


def test_the_learning_rate_lesson_stops_short_says_so_and_can_be_finished(visit, api):
    page = visit()
    page.get_by_role("button", name="learning rate").click()
    page.get_by_label("Model name").fill(api.model)
    train(page)
    expect(section(page, "How wrong is it?")).to_contain_text("stopped early")
    press(page, "Train until it converges")
    expect(page.locator(".identity")).to_contain_text("version 2")
    assert described(api)["converged"]


def test_a_note_on_a_stored_model_asks_for_the_table_and_sets_the_remedy(visit, api):
    table = pd.DataFrame({"a": np.arange(30) % 7, "y": np.arange(30)}).assign(b=lambda t: 2 * t.a)
    api.train(table)
    page = visit(f"/#model={api.model}")
    with page.expect_file_chooser() as chooser:
        press(page, "Train without b")
    content = table.to_csv(index=False).encode()
    chooser.value.set_files({"name": "any.csv", "mimeType": "text/csv", "buffer": content})
    expect(page.get_by_label("Use b as")).to_have_value("Left out")
    train(page, version=2)
    assert described(api)["features"] == ["a"]


def test_a_straight_lines_degree_chart_goes_past_1(visit, api):
    page = visit()
    upload(page, HOUSES, api.model)
    train(page)
    assert max(chart(page, "Degree")[0]["x"]) > 1


def test_a_slow_descent_leaves_room_for_the_others_and_labels_stay_apart(visit, api):
    x = np.linspace(0, 1, 30)
    api.train(pd.DataFrame({"x": x, "y": np.sin(6 * x)}), degree=7)
    page = visit(f"/#model={api.model}")
    for title in ("Cost curve", "Penalty", "Degree"):
        chart(page, title)
        for axis, size, start in [("x", "width", "x"), ("y", "height", "y")]:
            labels = section(page, title).locator(f".{axis}tick text").all()
            boxes = sorted((label.bounding_box() for label in labels), key=lambda box: box[start])
            assert len(boxes) > 1
            assert all(a[start] + a[size] <= b[start] for a, b in pairwise(boxes)), title
    plot = section(page, "Cost curve").locator(".plot")
    assert plot.evaluate("plot => plot.layout.xaxis.type") == "log"


@pytest.mark.parametrize(
    ("table", "option", "value"),
    [
        (b"", None, None),
        (b"x,y\n1,2\n3\n4,5\n6,7,8,9\n", None, None),
        (b"\0\1\2\3", None, None),
        (HOUSES, "Test size", "2"),
        (HOUSES, "Weight", "nothing"),
        (HOUSES, "Learning rate", "0.1"),
        (HOUSES, "Terms", "smooth(city"),
    ],
    ids=["empty", "ragged", "binary", "range", "column", "unused", "term"],
)
def test_refusals_are_in_the_pages_own_words(visit, api, table, option, value):
    page = visit(refusals=(422,))
    upload(page, table, api.model, method=option and "normal_equation")
    if option:
        page.get_by_text("Advanced options").click()
        page.locator("#advanced").get_by_label(option, exact=True).fill(value)
        press(page, "Train")
        expect(page.get_by_role("alert").get_by_role("button").first).to_be_visible()
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.get_by_role("alert")).not_to_contain_text(FOR_PROGRAMMERS)


def test_a_gap_code_a_leak_and_an_outlier_are_each_settled_with_a_click(visit, api):
    random = np.random.default_rng(0)
    x, z = random.normal(50, 5, (2, 200)).round(1)
    table = pd.DataFrame({"x": x, "z": z, "y": (2 * x + z + random.normal(size=200)).round(2)})
    table.insert(0, "taxed", table.y * 1.25)
    table.loc[::20, "x"], table.loc[7, "z"] = -999, 4321
    page = visit()
    upload(page, table.to_csv(index=False).encode(), api.model)
    press(page, "Train")
    expect(page.get_by_role("alert")).not_to_contain_text(FOR_PROGRAMMERS)
    press(page, "Treat -999 as blank")
    trust = section(page, "Can I trust it?")
    expect(trust).to_contain_text("4321 in data row 8")
    press(trust, "Train without taxed")
    expect(page.locator(".identity")).to_contain_text("version 2")
    press(trust, "Train with 4321 as a blank")
    expect(page.locator(".identity")).to_contain_text("version 3")
    assert described(api)["coefficients"]["z"] == pytest.approx(1, abs=0.15)
    assert described(api)["features"] == ["x", "z"]
