"""Double clicks, reloads and older tabs, in a real browser on the real server."""

import shutil

import pytest
from playwright.sync_api import expect

from bench.console import admin_password
from bench.labelling import chromium
from tests.rig.service import Service

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("forms")) as service, chromium() as browser:
        service.serve("--web-only")
        expect.set_options(timeout=30_000)
        service.browser = browser
        yield service
        assert "Traceback" not in service.log


@pytest.fixture
def tab(served):
    """`tab(path)` opens another tab of one browser."""
    with served.browser.new_context(base_url=served.url) as context:

        def open_tab(path):
            page = context.new_page()
            page.goto(path)
            return page

        yield open_tab


@pytest.fixture
def sign_in(served):
    def sign_in_on(page):
        page.fill("[name=username]", "admin")
        page.fill("[name=password]", admin_password(served))
        press(page, "Sign in")
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        return page

    return sign_in_on


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).first.click()


def fill_token(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("User").select_option(label="admin")
    return page


def test_a_double_click_and_a_reload_issue_one_token_and_it_is_shown(served, tab, sign_in):
    page = fill_token(sign_in(tab("/admin/eirel/token/add/")), "twice")
    page.get_by_role("button", name="Issue a token").dblclick(delay=5)
    expect(page.locator("#secret")).to_contain_text("ejt_")
    page.reload()
    expect(page.locator(".messagelist")).to_contain_text("nothing was done again")
    assert served.sql("SELECT count(*) FROM eirel_token WHERE name = 'twice'") == [(1,)]


def test_a_stale_form_is_refused_and_keeps_what_was_typed(served, tab, sign_in):
    served.run("invite", "leaver")
    stale = sign_in(tab("/admin/eirel/user/?q=leaver"))
    stale.get_by_role("link", name="leaver").click()
    stale.get_by_label("Role").select_option("admin")
    newer = tab(stale.url)
    newer.get_by_label("Active").uncheck()
    press(newer, "Save")
    press(stale, "Save")
    expect(stale.get_by_text("Nothing was saved")).to_be_visible()
    expect(stale.get_by_label("Role")).to_have_value("admin")
    assert served.sql("SELECT role, is_active FROM eirel_user WHERE username = 'leaver'") == [("annotator", False)]


def test_a_button_pressed_after_the_session_leads_back_to_its_page(served, tab, sign_in):
    served.run("create_token", "--user", "kept", "--role", "viewer", "--name", "kept")
    older = sign_in(tab("/admin/eirel/token/?q=kept"))
    press(tab("/admin/"), "Sign out")
    press(older, "Revoke")
    expect(older.get_by_role("alert")).to_contain_text("Your session had ended, so nothing was done")
    expect(sign_in(older)).to_have_url("/admin/eirel/token/?q=kept")
    assert served.sql("SELECT revoked_at FROM eirel_token WHERE name = 'kept'") == [(None,)]


@pytest.mark.parametrize("path", ["/admin/", "/label/"])
def test_signing_in_and_out_works_from_an_older_tab(tab, sign_in, path):
    older = tab("/sign-in/")
    oldest = sign_in(tab(path))
    press(sign_in(older), "Sign out")
    sign_in(tab("/sign-in/"))
    press(oldest, "Sign out")
    expect(oldest.locator("h1")).to_have_text("Sign in")
    expect(tab("/admin/").locator("h1")).to_have_text("Sign in")


def test_a_form_from_an_earlier_session_says_so_and_leads_back(served, tab, sign_in):
    older = fill_token(sign_in(tab("/admin/eirel/token/add/")), "late")
    newer = tab("/admin/")
    press(newer, "Sign out")
    sign_in(newer)
    press(older, "Issue a token")
    expect(older.locator("h1")).to_have_text("That page was out of date")
    older.get_by_role("link", name="Open the page afresh").click()
    press(fill_token(older, "late"), "Issue a token")
    assert served.sql("SELECT count(*) FROM eirel_token WHERE name = 'late'") == [(1,)]
