"""The whole loop in a browser: two people label by keyboard, and beat has the judge promoted."""

from playwright.sync_api import expect

from bench.labelling import accept_invitation
from tests.annotation.pages.desk import Desk
from tests.rig.servers import wait_for
from tests.rig.service import eval_request

KEYS = {"Paris": "1", "Lyon": "3"}


def test_two_people_label_by_keyboard_and_the_console_shows_the_judge_promoted(browser, service):
    service.env["EIREL_VALIDATE_EVERY_SECONDS"] = "1"
    service.serve()
    for number in range(50):
        service.post("/v1/judge/eval", eval_request(["Paris", "Lyon"][number % 2], f"{number}: France's capital?"))

    for name, count, ending in (("simulated-1", 50, "The rest needs another person"), ("simulated-2", 20, "All done")):
        with browser.new_context(base_url=service.url) as context:
            desk = Desk(context.new_page())
            accept_invitation(desk.page, service.run("invite", name, "--url", service.url).stdout.strip())
            while (shown := desk.answer_or_standstill) in KEYS:
                desk.page.keyboard.press(KEYS[shown])
            assert shown == ending
        ((given,),) = service.sql(f"SELECT COUNT(*) FROM annotation_label WHERE annotator = '{name}'")
        # The page finishes the few items that it holds when the target is met.
        assert count <= given <= count + 5

    wait_for(lambda: service.sql("SELECT 1 FROM evals_standing WHERE state = 'promoted'"), what="beat to promote")
    with browser.new_context(base_url=service.url) as context:
        console = Desk(context.new_page())
        console.page.goto("/")
        console.sign_in("admin", (service.folder / "data/admin_password").read_text().strip())
        expect(console.page).to_have_url("/admin/")
        row = console.page.get_by_role("row").filter(has_text="judge-eval")
        expect(row.get_by_text("promoted", exact=True)).to_be_visible()
