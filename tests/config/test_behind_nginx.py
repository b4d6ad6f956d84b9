"""The whole service behind a real TLS proxy, set up as the manual says."""

import json
import re
import shutil
import socket

import pytest
from playwright.sync_api import expect

from bench.console import admin_password
from bench.labelling import accept_invitation, chromium
from eirel.accounts.sign_in import MAX_FAILURES
from tests.rig.nginx import Nginx
from tests.rig.servers import wait_for
from tests.rig.service import ROOT, Service, eval_request

pytestmark = pytest.mark.skipif(
    not shutil.which("nginx") or not shutil.which("openssl"), reason="needs nginx and openssl"
)

MEGABYTE = 2**20
(DOCUMENTED,) = re.findall(r"(?s)```nginx\n(.*?)```", (ROOT / "docs/deployment.md").read_text())


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("proxied"), EIREL_HTTPS="on") as service:
        service.serve()
        yield service
        assert "Traceback" not in service.log


@pytest.fixture(scope="module")
def proxy(served, tmp_path_factory):
    with Nginx(tmp_path_factory.mktemp("nginx"), DOCUMENTED.replace("http://127.0.0.1:8095", served.url)) as nginx:
        yield nginx


@pytest.fixture
def https(proxy):
    with proxy.client() as client:
        yield client


def sign_in(client, password, **headers):
    client.get("/sign-in/")
    form = {"username": "admin", "password": password, "csrfmiddlewaretoken": client.cookies["csrftoken"]}
    return client.post("/sign-in/", data=form, headers={"Origin": str(client.base_url)} | headers)


def test_a_proxy_that_adds_no_header_opens_nothing(served, tmp_path):
    with Nginx(tmp_path, f"location / {{ proxy_pass {served.url}; }}") as plain, plain.client() as client:
        assert client.post("/v1/judge/eval", json=eval_request()).status_code == 401
        assert client.post("/v1/judge/eval", json=eval_request(), headers=served.auth()).status_code == 200


def test_the_judges_need_a_token_and_the_probes_do_not(served, https):
    assert https.post("/v1/judge/eval", json=eval_request()).status_code == 401
    assert https.post("/v1/judge/eval", json=eval_request(), headers=served.auth()).json()["outcome"] == "correct"
    wait_for(lambda: https.get("/readyz").status_code == 200, what="/readyz")
    assert "eirel_worker_up 1" in https.get("/metrics", headers=served.auth()).text


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_large_batch_goes_through(served, https, is_chunked):
    body = json.dumps({"role": "eval", "items": [eval_request()]}).encode().ljust(20 * MEGABYTE)
    headers = served.auth() | {"Content-Type": "application/json"}
    batch = https.post("/v1/judge/batches", content=iter([body]) if is_chunked else body, headers=headers)
    address = batch.headers["Location"]
    wait_for(lambda: https.get(address, headers=headers).json()["status"] == "done", what="the batch")
    assert https.get(f"{address}/results", headers=headers).json()["outcome"] == "correct"


def test_pages_stay_on_https_and_their_cookies_are_secure(served, https):
    assert served.http.get("/sign-in/").headers["Location"].startswith("https://")
    response = sign_in(https, admin_password(served))
    assert response.status_code == 302 and "max-age=31536000" in response.headers["Strict-Transport-Security"]
    assert {cookie.name: cookie.secure for cookie in https.cookies.jar} == dict.fromkeys(
        ["csrftoken", "sessionid", "known_browser"], True
    )
    assert sign_in(https, admin_password(served), Origin="https://elsewhere.example").status_code == 403


def test_a_guesser_locks_out_only_themselves(served, proxy, https):
    try:
        socket.create_server(("127.0.0.2", 0)).close()
    except OSError:
        pytest.skip("This system's loopback interface lacks 127.0.0.2")
    with proxy.client("127.0.0.2") as guesser:
        for number in range(MAX_FAILURES):
            sign_in(guesser, "guess", **{"X-Forwarded-For": f"192.0.2.{number}"})
        assert "Too many failed sign-ins" in sign_in(guesser, admin_password(served)).text
    assert sign_in(https, admin_password(served)).status_code == 302


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_an_admin_invites_a_person_who_labels(served, proxy, https):
    https.post("/v1/judge/eval", json=eval_request(), headers=served.auth())
    with chromium() as browser:
        admin, person = (browser.new_page(base_url=proxy.url, ignore_https_errors=True) for _ in range(2))
        admin.goto("/admin/eirel/user/add/")
        admin.fill("[name=username]", "admin")
        admin.fill("[name=password]", admin_password(served))
        admin.keyboard.press("Enter")
        admin.fill("#id_username", "annotator-1")
        admin.get_by_role("button", name="Save").click()
        link = admin.locator("#secret").inner_text()
        assert link.startswith(f"{proxy.url}/invitation/")
        accept_invitation(person, link)
        expect(person.get_by_text("What is the capital of France?")).to_be_visible(timeout=30_000)
        person.keyboard.press("1")
        wait_for(lambda: served.sql("SELECT annotator FROM annotation_label") == [("annotator-1",)], what="the label")
