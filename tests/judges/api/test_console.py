"""The console's pages on versions, rubrics and batches, in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect

from bench.console import admin_password
from bench.labelling import chromium
from tests.rig.provider import error, verdict
from tests.rig.service import API, eval_request

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")


@pytest.fixture
def page(server):
    with chromium() as browser:
        page = browser.new_context(base_url=server.url).new_page()
        page.goto("/admin/")
        page.fill("[name=username]", "admin")
        page.fill("[name=password]", admin_password(server))
        page.keyboard.press("Enter")
        page.wait_for_selector(".menu")
        yield page


def test_from_a_rubrics_edit_to_its_difference_and_a_rollback(server, model, page):
    page.goto("/admin/judges/rubric/add/")
    fields = {
        "name": "manners",
        "metric": "manners",
        "labels": "polite, rude\nunsure\n",
        "rubric": "Is it <b>kind</b>?",
    }
    for name, value in (fields | {"meanings": "rude: It insults."}).items():
        page.fill(f"[name={name}]", value)
    page.get_by_role("button", name="Save").click()
    page.locator("tbody").get_by_role("link", name="manners").click()
    expect(page.locator("[name=labels]")).to_have_value("polite\nrude\nunsure")
    page.fill("[name=rubric]", "Is it <b>fair</b>?")
    page.get_by_role("button", name="Save").click()
    page.locator("tr", has_text="manners").get_by_role("link", name="Versions").click()
    page.locator("tr", has_text="in use").get_by_role("link").first.click()
    expect(page.locator("del")).to_have_text("<b>kind</b>?")
    expect(page.locator("ins")).to_have_text("<b>fair</b>?")
    page.get_by_role("link", name="judge-manners").click()
    page.get_by_role("button", name="Use").click()
    expect(page.locator(".messagelist")).to_contain_text("in use for judge-manners is now")
    model.script(verdict(label="rude"))
    server.post("/v1/judge/rubric/manners", eval_request())
    assert all(words in model.requests[0].body["messages"][0]["content"] for words in ("<b>kind", "rude: It insults."))
    assert server.http.get(f"{API}/evals/versions", headers=server.auth("annotator")).status_code == 403


def test_a_batchs_page_follows_its_progress_and_leads_to_its_items(server, model, page):
    model.respond = lambda request: error(413) if request.data("answer") == "long" else verdict()
    items = [eval_request(answer, question="Which batch?", item_id=answer) for answer in ("short", "long")]
    batch = server.post("/v1/judge/batches", {"role": "eval", "items": items})
    page.goto(f"/admin/judges/batch/{batch['id']}/change/")
    expect(page.get_by_text("not judged")).to_have_count(2)
    worker = server.spawn("worker")
    try:
        expect(page.locator(".facts .badge").first).to_have_text("done", timeout=60_000)
    finally:
        worker.terminate()
    page.get_by_role("link", name="that failed").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Show all").click()
    page.get_by_role("link", name="short").click()
    expect(page.locator("#content")).to_contain_text("Which batch?")
