import io
import json
import os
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
    drawn = [y for trace in chart(page, "Residuals") for y in trace["y"]]
    assert sorted(drawn) == pytest.approx(sorted(ORACLE.resid))
    draw_all(page)
    section(page, "Predict").get_by_label("area").fill("99999")
    expect(section(page, "Predict")).to_contain_text("outside the range seen in training")


def test_one_feature_gets_a_band_and_learning_rates_can_be_compared(visit, api):
    page = visit(color_scheme="dark")
    upload(page, (EXAMPLES / "sine.csv").read_bytes(), api.model)
    page.get_by_label("Method").select_option("gradient_descent")
    page.locator("#degree").select_option("3")
    train(page)
    lower, upper, rows, held_out, tested, curve = chart(page, "The fit")
    assert len(held_out["x"]) == api.get("/evaluate")["test"]["rows"]
    cubic = np.polyfit(rows["x"], rows["y"], 3)
    assert tested["y"] == pytest.approx(np.polyval(cubic, tested["x"]), abs=1e-6)
    cubic = np.polyfit(rows["x"] + held_out["x"], rows["y"] + held_out["y"], 3)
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
    assert models["houses"]["options"]["method"] == "auto"
    assert models["houses"]["test"]["rmse"] == pytest.approx(22_000, rel=0.25)  # the noise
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
    expect(page.locator("main :is(img, script, a[href='/x'], b)")).to_have_count(0)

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
    upload(page, HOUSES, "guarded", method=None)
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
    expect(page.locator("#examples button")).to_have_count(5)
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


def test_a_refusal_gives_way_once_the_right_key_is_given_and_a_large_file_waits(visit, keyed):
    def answer(key):
        page.get_by_label("Key", exact=True).fill(key)
        page.keyboard.press("Enter")

    page, uploads = visit(at=keyed, refusals=(401, 403)), []
    page.on("request", lambda request: uploads.append(request.headers.get("content-type")))
    answer(READ_KEY)
    upload(page, HOUSES + HOUSES.partition(b"\n")[2] * 300, "large", method=None)
    press(page.get_by_role("dialog"), "Cancel")
    expect(page.get_by_role("alert")).to_contain_text("may only read")
    assert "application/octet-stream" not in uploads
    press(page, "Key")
    answer(FULL_KEY)
    expect(page.locator("#file-facts")).to_contain_text("60,200 rows")
    expect(page.get_by_role("alert")).to_have_count(0)
