"""The page says of a training only what happened to it."""

import pytest
from playwright.sync_api import expect

from tests.api.rigs import until
from tests.proxies import proxying
from tests.servers import Api, running
from tests.web.visits import HOUSES, choose, press, train, upload

NETWORK = ("net::ERR_",)


@pytest.fixture
def proxy(server):
    with proxying(server) as proxy:
        proxy.slow = b"POST /train"
        yield proxy


@pytest.fixture(scope="module")
def patient(tmp_path_factory):
    with running(tmp_path_factory.mktemp("store"), max_descent_work=10**14) as service:
        yield service


def tray(page):
    return page.locator("#train-status")


def start(page):
    """Presses Train, and returns the job's path."""
    with page.expect_response("**/jobs") as reserved:
        press(page, "Train")
    return reserved.value.headers["location"]


def start_endless(page, model):
    upload(page, HOUSES, model, method="gradient_descent")
    page.get_by_text("Advanced options").click()
    page.get_by_label("Learning rate").fill("1e-12")
    page.get_by_label("Iterations").fill(str(10**9))
    return start(page)


def held_whole(page, proxy):
    """Waits until the last byte has left the browser."""
    assert proxy.holding.wait(30)
    until(lambda: "sent" in page.evaluate("sessionStorage.getItem('fitline-jobs')"))


def test_a_cancel_just_after_the_last_byte_stores_nothing_behind_a_slow_proxy(visit, proxy, api):
    page = visit(at=proxy)
    upload(page, HOUSES, api.model)
    job = start(page)
    held_whole(page, proxy)
    press(page, "Cancel")
    expect(tray(page)).to_contain_text("Nothing was stored")
    proxy.release.set()
    train(page, version=1)
    assert api.http.get(job).json()["state"] == "cancelled"
    assert len(api.http.get(f"/models/{api.model}/versions").json()["versions"]) == 1


def test_a_cancel_just_after_the_last_byte_stores_nothing_directly(visit, api):
    page = visit()
    upload(page, HOUSES + HOUSES.partition(b"\n")[2] * 2000, api.model)
    page.evaluate(
        """() => {
          const send = XMLHttpRequest.prototype.send;
          XMLHttpRequest.prototype.send = function (body) {
            if (body instanceof File) {
              this.upload.onload = () => document.querySelector("#train-status button").click();
            }
            send.call(this, body);
          };
        }"""
    )
    job = start(page)
    expect(tray(page)).to_contain_text("Nothing was stored")
    assert api.http.get(job).json()["state"] in ("cancelled", "failed")
    assert api.train(HOUSES, target="price")["version"] == 1


def test_a_cancel_that_comes_too_late_says_so(visit, proxy, api):
    proxy.slow = b"GET /jobs/"
    page = visit(at=proxy)
    upload(page, HOUSES, api.model)
    job = start(page)
    until(lambda: api.http.get(job).json()["state"] == "succeeded")
    press(page, "Cancel")
    expect(tray(page)).to_contain_text("It had finished before it could be cancelled. Version 1")


def test_enter_twice_trains_once(visit, proxy, api):
    page = visit(at=proxy)
    upload(page, HOUSES, api.model)
    page.get_by_label("Model name").press("Enter")
    held_whole(page, proxy)
    page.keyboard.press("Enter")
    proxy.release.set()
    expect(page.locator(".identity")).to_contain_text("version 1")
    assert proxy.received.count(b"POST /jobs") == 1


def test_a_training_stays_in_view_and_can_be_cancelled_whatever_happens_meanwhile(visit, patient):
    def is_in_view():
        expect(tray(page)).to_contain_text("Training endless: fitting")
        expect(tray(page).get_by_role("button", name="Cancel")).to_be_in_viewport()

    page = visit(at=patient, refusals=NETWORK)
    job = start_endless(page, "endless")
    is_in_view()
    page.locator("#reading summary").click()
    page.locator("#reading").get_by_label("Header").select_option("Yes")
    is_in_view()
    choose(page, "New file", b"x,y\n1,2\n2,4\n")
    is_in_view()
    page.reload()
    is_in_view()
    page.context.set_offline(True)
    expect(tray(page)).to_contain_text("no connection")
    press(page, "Cancel")
    expect(tray(page)).not_to_contain_text("Nothing was stored")
    page.context.set_offline(False)
    expect(tray(page)).to_contain_text("Cancelled endless. Nothing was stored")
    assert patient.http.get(job).json()["state"] == "cancelled"
    Api(patient.http, "endless").get("/evaluate", fails=404)


def test_a_result_does_not_replace_other_work(visit, proxy, api):
    page = visit(at=proxy)
    upload(page, HOUSES, api.model)
    start(page)
    held_whole(page, proxy)
    choose(page, "New file", b"x,y\n1,2\n2,4\n", "other.csv")
    proxy.release.set()
    expect(tray(page)).to_contain_text(f"Version 1 of {api.model} is trained")
    expect(page.get_by_label("Use x as")).to_be_visible()
    expect(page.locator(".identity")).to_have_count(0)
    page.get_by_role("link", name="Open it").click()
    expect(page.locator(".identity")).to_contain_text(api.model)


def test_a_training_whose_reply_is_lost_to_a_reload_still_arrives(visit, proxy, api):
    page = visit(at=proxy, refusals=NETWORK)
    upload(page, HOUSES, api.model)
    start(page)
    held_whole(page, proxy)
    page.reload()
    expect(tray(page)).to_contain_text("uploading")
    proxy.release.set()
    expect(page.locator(".identity")).to_contain_text("version 1")
