import re

from playwright.sync_api import expect

from tests.web.visits import HOUSES, chart, choose, press, section, train, upload


def row(page, version):
    return section(page, "All versions").get_by_role("row", name=re.compile(rf"^v{version}\b"))


def shows(page, text):
    expect(page.locator(".identity")).to_contain_text(text)


def test_versions_are_compared_and_rolled_back(visit, api):
    first = api.train(HOUSES, target="price")
    second = api.train(HOUSES, target="price", degree=2, ignore="city")
    page = visit()
    page.get_by_label("Stored models").select_option(api.model)
    shows(page, "version 2")
    for trained in (first, second):
        expect(row(page, trained["version"])).to_contain_text(f"{trained['test']['rmse']:,.0f}")
    expect(row(page, 2)).to_contain_text("degree 2 · without city")
    press(row(page, 1), "Compare")
    compared = section(page, "Comparison")
    expect(compared.get_by_role("row", name="Degree").get_by_role("cell")).to_have_text(["1", "2"])
    expect(compared).to_contain_text(f"{first['coefficients']['city[Oslo]']:,.0f}")

    press(page, "Roll back")
    shows(page, "Not live")
    assert api.get("/evaluate")["version"] == 1
    page.get_by_role("link", name="v1").click()
    shows(page, "version 1Live")
    choose(page, "Choose a table", HOUSES)
    dots = chart(page, "Predicted against actual")[:-1]
    prices = [int(line.rpartition(b",")[2]) for line in HOUSES.split()[1:]]
    assert sorted(x for trace in dots for x in trace["x"]) == sorted(prices)


def test_a_model_with_no_live_version_opens_and_can_be_deleted_by_parts(visit, api):
    for _ in range(3):
        api.train(HOUSES, target="price", activate=False)
    page = visit(f"/#model={api.model}")
    shows(page, "version 3Not live")
    press(row(page, 1), "Delete")
    press(page.get_by_role("dialog"), "Keep it")
    press(row(page, 3), "Delete")
    press(page.get_by_role("dialog"), "Delete")
    shows(page, "version 2")
    left = api.http.get(f"/models/{api.model}/versions").json()["versions"]
    assert [each["version"] for each in left] == [1, 2]
    press(page, "Delete the model")
    press(page.get_by_role("dialog"), "Delete")
    expect(page.locator("#welcome")).to_be_visible()
    expect(page.get_by_role("option", name=api.model, exact=True)).to_have_count(0)
    api.get("/evaluate", fails=404)


def test_back_and_links_lead_to_the_same_places(visit, api):
    page = visit()
    upload(page, HOUSES, api.model)
    train(page)
    link = page.url
    train(page, version=2)
    page.go_back()
    shows(page, "version 1")
    assert chart(page, "Residuals")
    page.go_back()
    expect(page.get_by_label("Use area as")).to_be_visible()
    page.go_back()
    expect(page.locator("#welcome")).to_be_visible()
    shows(visit("/" + link[link.index("#") :]), "version 1")


def test_a_link_to_what_is_gone_says_so_in_the_pages_words(visit):
    page = visit("/#model=gone", refusals=(404,))
    expect(page.get_by_role("alert")).to_have_text("There is no model 'gone'.")
