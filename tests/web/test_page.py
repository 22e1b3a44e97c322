import io
import json
import os
import re
import subprocess

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from playwright.sync_api import expect

from tests.web.visits import (
    EXAMPLES,
    FULL_KEY,
    HOUSES,
    PHONE,
    READ_KEY,
    chart,
    choose,
    draw_all,
    numbers,
    press,
    section,
    train,
    upload,
)

FRAME = pd.read_csv(io.BytesIO(HOUSES))
ORACLE = smf.ols("price ~ area + bedrooms + age + city", FRAME).fit()


def run_shown_command(page, folder, **env):
    page.get_by_text("The same with curl").click()
    command = page.locator("pre").inner_text()
    done = subprocess.run(
        ["bash", "-c", command], cwd=folder, env=os.environ | env, capture_output=True, timeout=30
    )
    return json.loads(done.stdout)


def test_a_file_leads_to_a_prediction_with_its_interval(visit, api, tmp_path):
    page = visit()
    upload(page, HOUSES, api.model)
    expect(page.locator("#file-facts")).to_contain_text("200 rows · 5 columns · CSV with commas")
    expect(page.get_by_label("Column to predict")).to_have_value("price")
    assert page.evaluate("window.Plotly") is None
    train(page)
    rmse = api.get("/evaluate")["test"]["rmse"]
    assert numbers(page.locator(".verdict h1")) == [round(rmse)]

    house = {"area": 1650, "bedrooms": 3, "age": 20, "city": "Oslo"}
    section(page, "Predict").get_by_label("city").select_option("Oslo")
    for name in ("area", "bedrooms", "age"):
        section(page, "Predict").get_by_label(name).fill(str(house[name]))
    truth = ORACLE.get_prediction(pd.DataFrame([house])).summary_frame().iloc[0]
    expect(page.locator(".answer strong")).to_have_text(f"{truth['mean']:,.0f}")
    ends = [round(truth.obs_ci_lower), round(truth.obs_ci_upper)]
    assert numbers(page.locator(".answer"))[-2:] == ends
    assert run_shown_command(page, tmp_path)["predictions"] == pytest.approx([truth["mean"]])

    area = section(page, "Terms").get_by_role("row", name="area")
    assert numbers(area)[:2] == pytest.approx([ORACLE.params.area, ORACLE.bse.area], rel=5e-3)
    assert sorted(chart(page, "Residuals")[0]["y"]) == pytest.approx(sorted(ORACLE.resid))
    draw_all(page)
    section(page, "Predict").get_by_label("area").fill("99999")
    expect(section(page, "Predict")).to_contain_text("outside the range seen in training")


def test_one_feature_gets_a_band_and_learning_rates_can_be_compared(visit, api):
    page = visit(color_scheme="dark")
    upload(page, (EXAMPLES / "sine.csv").read_bytes(), api.model)
    page.get_by_label("Method").select_option("gradient_descent")
    page.locator("#degree").select_option("3")
    train(page)
    lower, upper, rows, curve = chart(page, "The fit")
    cubic = np.polyfit(rows["x"], rows["y"], 3)
    assert curve["y"] == pytest.approx(np.polyval(cubic, curve["x"]), abs=1e-6)
    assert (np.diff([lower["y"], curve["y"], upper["y"]], axis=0) > 0).all()

    assert chart(page, "Cost curve")[0]["y"] == api.get("/cost-curve")["cost"]
    page.get_by_label("Another learning rate").fill("5")
    press(page, "Compare")
    expect(section(page, "Cost curve")).to_contain_text("5 diverges")
    page.emulate_media(color_scheme="light")
    expect(section(page, "Cost curve").locator(".xtitle")).to_have_css("fill", "rgb(91, 99, 119)")


def test_every_example_trains_and_keeps_its_promise(visit, server):
    page, models = visit(), {}
    for title, name in [("House", "houses"), ("Bike", "bikes"), ("Noisy", "sensors")]:
        page.get_by_role("button", name=title).click()
        train(page)
        models[name] = server.http.get(f"/models/synthetic-{name}").json()
        page.get_by_role("link", name="fitline").click()
    assert models["houses"]["coefficients"]["area"] == pytest.approx(1500, rel=0.05)
    assert models["bikes"]["options"]["degree"] > 1
    sizes = pd.Series(models["sensors"]["coefficients"]).abs()
    assert set(sizes[sizes > 0.5].index) == {"sensor_2", "sensor_5", "sensor_9"}
    assert (sizes == 0).any()


def test_hostile_names_and_levels_stay_text(visit, api, tmp_path):
    number = "<img src=x onerror=alert(1)>%{x}"
    target = '<a href="/x">y</a> &amp; <b>$a$'
    levels = [
        "'; touch quote; '",
        '$(touch a) `touch b` \\ "!',
        "</select><script>alert(1)</script>",
    ]
    x = np.arange(30) % 7 + np.arange(30) / 100
    y = 2 * x + np.arange(30) % 3 + np.arange(30) % 2 / 10
    table = pd.DataFrame({number: x, "__proto__": levels * 10, target: y})
    page = visit()
    upload(page, table.to_csv(index=False).encode(), api.model)
    expect(section(page, "Columns").get_by_role("rowheader")).to_have_text(list(table))
    train(page)
    expect(page.locator(".verdict h1")).to_contain_text(target)
    draw_all(page)
    expect(section(page, "Residuals").locator(".xtitle")).to_have_text(f"Predicted {target}")
    expect(section(page, "Cost contours").locator(".ytitle")).to_have_text(number)
    expect(page.locator("main :is(img, script, a, b)")).to_have_count(0)

    for level in levels:
        section(page, "Predict").get_by_label("__proto__").select_option(level)
        expect(page.locator("pre")).to_contain_text(level[2:9])
        row = {number: float(page.get_by_role("spinbutton", name=number).input_value())}
        expected = api.predict([row | {"__proto__": level}], interval=0.95)
        assert run_shown_command(page, tmp_path) == expected
        page.get_by_text("The same with curl").click()
    assert list(tmp_path.iterdir()) == []


def test_the_key_is_asked_for_and_never_shown(visit, keyed, tmp_path):
    def answer(reason, key):
        expect(page.get_by_role("dialog")).to_contain_text(reason)
        page.get_by_label("Key", exact=True).fill(key)
        page.keyboard.press("Enter")

    page = visit(at=keyed, refusals=(401, 403))
    answer("needs a key", "wrong")
    answer("not accepted", READ_KEY)
    upload(page, HOUSES, "guarded")
    answer("may only read", FULL_KEY)
    train(page)
    page.reload()
    expect(page.locator(".answer strong")).to_be_visible()
    assert run_shown_command(page, tmp_path, FITLINE_API_KEY=FULL_KEY)["model"] == "guarded"
    assert FULL_KEY not in page.content() + page.url


def test_the_keyboard_alone_gets_from_a_file_to_a_prediction(visit, api):
    def tab_to(target):
        expect(target).to_be_enabled()
        for _ in range(20):
            if target.evaluate("node => node === document.activeElement"):
                return
            page.keyboard.press("Tab")
        pytest.fail("Tab never gets there")

    page = visit()
    expect(page.locator("#examples button")).to_have_count(3)
    with page.expect_file_chooser() as chooser:
        tab_to(page.get_by_role("button", name="Drop a file"))
        page.keyboard.press("Enter")
    line = b"x,y\n" + b"".join(b"%d,%d\n" % (x, 3 * x + 1) for x in (4, 1, 9, 2, 7, 5))
    chooser.value.set_files({"name": f"{api.model}.csv", "mimeType": "text/csv", "buffer": line})
    expect(page.get_by_label("Column to predict")).to_be_focused()
    tab_to(page.get_by_role("button", name="Train"))
    page.keyboard.press("Enter")
    expect(page.locator(".verdict h1")).to_be_focused()
    tab_to(page.get_by_role("spinbutton", name="x", exact=True))
    page.keyboard.type("8\n")
    expect(page.locator(".answer strong")).to_have_text("25")


def test_nothing_spills_off_a_phone(visit, api):
    def width():
        return page.evaluate("document.documentElement.scrollWidth")

    page = visit(**PHONE)
    widths = [width()]
    upload(page, HOUSES.replace(b"price", b"a_long_name_" * 8), api.model)
    page.get_by_text("Advanced options").click()
    widths.append(width())
    train(page)
    expect(page.locator(".verdict h1")).to_be_in_viewport()
    draw_all(page)
    assert {*widths, width()} == {PHONE["viewport"]["width"]}


def test_versions_are_compared_and_rolled_back(visit, api):
    errors = [api.train(HOUSES, target="price", degree=d)["test"]["rmse"] for d in (1, 0)]
    page = visit()
    page.get_by_label("Stored models").select_option(api.model)
    expect(page.locator(".identity")).to_contain_text("version 2")
    for version, rmse in enumerate(errors, 1):
        row = section(page, "All versions").get_by_role("row", name=f"v{version}")
        expect(row).to_contain_text(f"{rmse:,.0f}")
    press(page, "Roll back")
    expect(page.locator(".identity")).to_contain_text("Not live")
    assert api.get("/evaluate")["version"] == 1
    press(page, "v1")
    expect(page.locator(".identity")).to_have_text(re.compile("version 1Live"))
    choose(page, "Choose a table", HOUSES)
    assert sorted(chart(page, "Predicted against actual")[0]["x"]) == sorted(FRAME.price)


def test_a_file_is_scored_and_a_model_exported(visit, api):
    api.train(HOUSES, target="price")
    page = visit(f"/#model={api.model}", refusals=(422,))
    choose(page, "Choose a file to score", b"area,city\n900,Oslo\n")
    expect(page.get_by_role("alert")).to_contain_text("bedrooms")
    with page.expect_download() as download:
        choose(page, "Choose a file to score", HOUSES, "new.csv")
    assert download.value.suggested_filename == "new-predictions.csv"
    scored = pd.read_csv(download.value.path())
    np.testing.assert_allclose(scored.prediction, ORACLE.fittedvalues)
    assert (scored.lower < scored.upper).all()
    with page.expect_download() as download:
        press(page, "JSON")
    assert json.loads(download.value.path().read_text()) == api.get("/export", format="json")
