"""The buttons on a judge's page, and the jobs behind them."""

import random
import shutil

import pytest
from django.test import Client
from playwright.sync_api import expect

from bench.console import admin_password
from bench.improving.tuning import Learner, labelled_figures
from bench.labelling import chromium
from eirel.models import Role, User
from eirel.runtime.wakeups import shutting_down
from evals.improving import jobs
from evals.models import Improvement
from judges.models import Subject
from tests.evals.console.pages import text_of
from tests.evals.improving.traffic import answers, fooling, strict
from tests.rig.provider import CALL_COST, error
from tests.rig.servers import wait_for
from tests.rig.service import eval_request


@pytest.fixture
def console(transactional_db, monkeypatch):
    monkeypatch.setattr(jobs, "wake", lambda task: None)
    client = Client()
    client.force_login(User.objects.create(username="operator", role=Role.ADMIN))
    return client


@pytest.fixture
def page(console, local_provider, command):
    local_provider.respond = Learner(reads_examples=False)
    labelled_figures(random.Random(1), 120)
    command("validate")
    local_provider.calls = 0
    return f"/admin/subjects/{Subject.objects.get().id}/"


def test_tuning_shows_its_cost_first_and_survives_a_workers_restart(console, page, local_provider):
    assert "Likely cost" in text_of(console.get(page))
    job = console.post(f"{page}tune/", {"budget": 1}).url
    assert console.post(f"{page}tune/", {"budget": 1}).url == job
    assert "No worker is running" in text_of(console.get(job))
    learner = local_provider.respond

    def respond(request):
        if local_provider.calls == 30:
            shutting_down.set()
        return learner(request)

    local_provider.respond = respond
    try:
        jobs.run_waiting()
    finally:
        shutting_down.clear()
    assert 'http-equiv="refresh"' in text_of(console.get(job))
    jobs.run_waiting()
    done = text_of(console.get(job))
    assert "Use this version" in done and "<ins>" in done and "http-equiv" not in done
    assert local_provider.calls == len({request.raw for request in local_provider.requests}) - 120
    assert Improvement.objects.get().cost_usd == pytest.approx(local_provider.calls * CALL_COST)


def test_a_failure_ends_its_job_and_bad_options_start_none(console, page, local_provider):
    for path, options in [("tune", {"budget": "nan"}), ("tune", {}), ("cascade", {"budget": 1, "percent": 80})]:
        assert console.post(f"{page}{path}/", options).status_code == 400
    assert console.get(f"{page}jobs/1/").status_code == 404
    local_provider.script(error(402))
    failing = console.post(f"{page}tune/", {"budget": 1}).url
    refused = console.post(f"{page}cascade/", {"budget": 1, "percent": 0.1}).url
    jobs.run_waiting()
    assert "out of credit" in text_of(console.get(failing))
    assert "No threshold qualifies" in text_of(console.get(refused))


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_a_cascade_from_its_button_to_its_end_on_the_real_service(service, provider, write):
    def call(row):
        body = eval_request(row["answers"][0], row["question"], row["expected_answer"], candidate="miner")
        return service.post("/v1/judge/eval", body)

    provider.respond = strict
    service.env |= provider.env | {"EIREL_VALIDATE_EVERY_SECONDS": "1"}
    service.run("judge", write("items.jsonl", answers(range(120))))
    service.serve()
    with chromium() as browser:
        page = browser.new_context(base_url=service.url).new_page()
        page.goto(f"/admin/subjects/{service.sql('SELECT id FROM judges_subject')[0][0]}/")
        page.fill("[name=username]", "admin")
        page.fill("[name=password]", admin_password(service))
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Fit a cascade").click()
        expect(page.get_by_text("50% settled")).to_be_visible(timeout=90_000)
        page.get_by_role("button", name="Use this version").click()
        expect(page.locator(".messagelist")).to_contain_text("unnamed candidate")
        assert call(answers([200])[0])["decided_by"]
        service.run("judge", write("tricks.jsonl", fooling(range(1200))))
        wait_for(lambda: service.sql("SELECT 1 FROM evals_event WHERE kind = 'cascade_off'"), what="the audit")
        assert call(fooling([9999])[0])["outcome"] == "wrong"
        page.goto(f"/admin/subjects/{service.sql('SELECT subject_id FROM evals_saving')[0][0]}/")
        expect(page.get_by_text("provider calls saved")).to_be_visible()
        expect(page.locator(".improving .notice.bad")).to_contain_text("switched itself off")
