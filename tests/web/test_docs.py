import json

from playwright.sync_api import expect

from tests.web.visits import EXAMPLES, FULL_KEY, READ_KEY


def try_out(page, path, model):
    route = page.locator(f".opblock-post:has([data-path='{path}'])")
    route.locator(".opblock-summary-control").click()
    route.locator(".try-out__btn").click()
    route.locator("[data-param-name=model] input").fill(model)
    return route


def execute(page, route):
    with page.expect_response(lambda response: response.request.method == "POST") as sent:
        route.locator(".execute").click()
    shown = route.locator(".live-responses-table .response .response-col_status")
    expect(shown).to_contain_text(str(sent.value.status))
    return sent.value.status, json.loads(sent.value.body())


def test_the_examples_and_a_file_work_through_try_it_out(visit, api):
    page = visit("/docs")
    training = try_out(page, "/train", api.model)
    status, trained = execute(page, training)
    assert (status, trained["target"]) == (201, "price")
    status, answer = execute(page, try_out(page, "/predict", api.model))
    assert (status, answer) == (200, api.predict([{"area": 80, "city": "Oslo"}]))

    training.get_by_label("Request content type").select_option("multipart/form-data")
    expect(training.locator("tr[data-property-name] input")).to_have_count(1)
    training.locator("[data-param-name=target] input").fill("area")
    training.locator("[data-param-name=degree] input").fill("auto")
    training.locator("input[type=file]").set_input_files(EXAMPLES / "houses.csv")
    status, trained = execute(page, training)
    assert (status, trained["version"], trained["rows"]["used"]) == (201, 2, 200)
    assert trained["target"] == "area"


def test_both_keys_work_through_authorize(visit, keyed):
    def authorize(key):
        page.locator(".auth-wrapper .authorize").click()
        dialog = page.locator(".modal-ux")
        if key != FULL_KEY:
            dialog.get_by_text("Logout").click()
        dialog.locator("input").fill(key)
        dialog.locator("button.authorize").click()
        dialog.locator(".btn-done").click()

    page = visit("/docs", at=keyed, refusals=(401, 403))
    routes = [try_out(page, path, "documented") for path in ("/train", "/predict")]
    for key, statuses in [(None, [401, 401]), (FULL_KEY, [201, 200]), (READ_KEY, [403, 200])]:
        if key:
            authorize(key)
        assert [execute(page, route)[0] for route in routes] == statuses
