"""The page in a real browser, on a real server. Each test has a segment of its own."""

import pytest
from playwright.sync_api import expect

from bench.labelling import accept_invitation
from tests.annotation.pages.desk import Desk
from tests.rig.servers import wait_for
from tests.rig.service import API, Service, eval_request, pair_request

NAME = "simulated-1"
OUTCOMES = f"**{API}/outcomes"


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with Service(tmp_path_factory.mktemp("labelling")) as service:
        service.serve("--web-only")
        yield service


@pytest.fixture(scope="module")
def session(browser, server):
    with browser.new_context() as context:
        accept_invitation(context.new_page(), server.run("invite", NAME, "--url", server.url).stdout.strip())
        return context.storage_state()


@pytest.fixture
def desk(browser, server, session):
    errors = []
    with browser.new_context(base_url=server.url, storage_state=session) as context:
        context.on("weberror", lambda error: errors.append(error.error))
        yield Desk(context.new_page())
    assert not errors


class Segment:
    def __init__(self, server, name):
        self.server, self.name = server, name

    def judge(self, count, role="eval", **fields):
        for number in range(count):
            request = eval_request(f"Paris {number}", segment=self.name) | fields
            self.server.post(f"/v1/judge/{role}", request)
        return self.name

    def rows(self, columns, table, ending=""):
        join = f"{table} JOIN judges_item item ON item.id = item_id"
        return self.server.sql(f"SELECT {columns} FROM {join} WHERE segment = '{self.name}' {ending}")

    def labels(self, columns="req_id, label"):
        return self.rows(columns, "annotation_label", "ORDER BY at, annotation_label.id")

    def free_items(self):
        """What somebody else would be offered now."""
        other = self.server.auth("annotator")
        claim = {"k": 200, "strategy": "starved_segments", "segment": self.name}
        req_ids = [
            item["req_id"] for item in self.server.post(f"{API}/evals/annotation-queue/claim", claim, other)["items"]
        ]
        self.server.post(f"{API}/evals/annotation-queue/release", {"req_ids": req_ids}, other)
        return set(req_ids)


@pytest.fixture
def segment(server, request):
    return Segment(server, request.node.name)


def test_a_pair_is_stored_the_right_way_round_whichever_way_it_is_shown(desk, segment):
    for number in range(30):
        pair = pair_request("Paris", "Lyon", f"Capital {number}?", expected_answer="Paris")
        segment.judge(1, "pairwise", **pair)
    desk.open(segment.name)
    expected = {}
    while len(set(expected.values())) < 2:
        place = desk.answers.index("Paris")
        desk.write_note("Named the capital.")
        expected[desk.press("12"[place])] = ("A", f"({'AB'[place]} was shown first.) Named the capital.")
    desk.expect_saved()
    assert all(note.startswith(f"({first} ") for first, note in segment.labels("shown_first, note"))
    assert {req_id: (label, note) for req_id, label, note in segment.labels("req_id, label, note")} == expected


def test_html_in_an_answer_a_segment_and_a_note_stays_text(desk, server):
    html = '</option></textarea><img src="data:," onerror="document.title=1"><script>document.title=1</script>'
    segment = Segment(server, html)
    segment.judge(1, bundle={"question": html, "answers": [html], "constraints": html}, expected_answer=html)
    assert desk.open(html).answers == [html]
    for part in (".question", ".reference", ".context", "#progress", "#segment option:checked"):
        expect(desk.page.locator(part)).to_contain_text(html)
    desk.write_note(html)
    desk.press("3", "u")
    expect(desk.page.locator("#note")).to_have_value(html)
    assert desk.page.locator("body img, body script").count() == 0
    desk.press("3")
    desk.expect_saved()
    assert segment.labels("label, note")[-1] == ("wrong", html)


def test_undo_withdraws_at_once_and_a_new_label_supersedes(desk, segment):
    desk.open(segment.judge(3))
    first, second = desk.press("1"), desk.press("2")
    desk.press("u", "u")
    assert desk.press("3") == first
    assert desk.req_id == second
    desk.expect_saved()
    history = [(first, "correct"), (second, "partial"), (second, "(withdrawn)"), (first, "(withdrawn)")]
    assert segment.labels() == [*history, (first, "wrong")]
    expect(desk.page.locator("#progress")).to_contain_text("1 of 50")


def test_a_skipped_item_goes_to_others_and_comes_back_only_on_request(desk, segment):
    desk.open(segment.judge(2))
    desk.write_note("Not my field.")
    skipped, labelled = desk.press("s"), desk.press("1")
    desk.expect_heading("Only the items that you skipped remain")
    assert segment.rows("req_id, note", "annotation_skip") == [(skipped, "Not my field.")]
    assert segment.free_items() == {skipped, labelled}
    desk.page.reload()
    desk.page.get_by_role("button", name="Show them again").click()
    assert desk.req_id == skipped
    assert segment.labels() == [(labelled, "correct")]


def test_all_of_an_items_metrics_are_saved_together(desk, segment):
    desk.open(segment.judge(1, "multi"))
    desk.press("1", "1", "u", "2")
    assert segment.labels() == []
    desk.press("1")
    desk.expect_saved()
    expected = {"grounded_correctness": "pass", "instruction_safety": "fail", "retrieval_quality": "pass"}
    assert dict(segment.labels("metric, label")) == expected


def test_shortcuts_held_keys_notes_and_double_clicks_do_not_label(desk, segment):
    desk.open(segment.judge(5))
    first = desk.press("Control+1", "Alt+1", "Meta+1")
    desk.write_note("1 su")
    for _ in range(3):
        desk.page.keyboard.down("2")
    desk.page.keyboard.up("2")
    second = desk.req_id
    desk.page.get_by_role("button", name="refused").dblclick()
    desk.expect_saved()
    assert segment.labels("req_id, label, note") == [(first, "partial", "1 su"), (second, "refused", "")]


def test_a_failed_save_is_shown_and_retried_in_order_by_itself(desk, segment):
    desk.open(segment.judge(4))
    desk.page.route(OUTCOMES, lambda route: route.fulfill(status=502, body="Bad gateway"))
    first = desk.press("1", "u", "3")
    second = desk.press("2")
    desk.expect_alert("Could not save. The service answered 502. Your labels on 2 items are kept in this browser.")
    assert segment.labels() == []
    desk.page.unroute(OUTCOMES)
    desk.expect_saved()
    assert segment.labels() == [(first, "correct"), (first, "(withdrawn)"), (first, "wrong"), (second, "partial")]
    expect(desk.page.locator("#save-failed")).to_be_hidden()


def test_a_label_whose_receipt_was_lost_is_stored_once(desk, segment):
    desk.open(segment.judge(1))
    desk.page.route(OUTCOMES, lambda route: route.fetch() and route.abort(), times=1)
    req_id = desk.press("1")
    desk.expect_heading("The rest needs another person")
    assert segment.labels() == [(req_id, "correct")]


def test_unsaved_labels_outlive_the_session_and_the_page(desk, segment):
    desk.open(segment.judge(3))
    assert desk.req_id
    desk.page.context.clear_cookies(name="sessionid")
    req_id = desk.press("3")
    desk.expect_alert("Your session has ended. Your labels on 1 item are kept in this browser.")
    desk.page.get_by_role("link", name="Sign in again").click()
    desk.sign_in(NAME)
    assert desk.req_id != req_id
    assert wait_for(segment.labels) == [(req_id, "wrong")]


def test_a_refused_label_is_kept_and_holds_up_no_other(desk, segment):
    desk.open(segment.judge(2))
    receipt = {"accepted": 0, "rejected": [{"index": 0, "reason": "req_id: unknown"}]}
    desk.page.route(OUTCOMES, lambda route: route.fulfill(json=receipt), times=1)
    first, second = desk.press("1"), desk.press("3")
    desk.expect_alert("Your labels on 1 item were refused (req_id: unknown).")
    expect(desk.page.locator("#saving")).to_have_text("1 to save")
    desk.page.get_by_role("button", name="Retry", exact=True).click()
    desk.expect_saved()
    assert segment.labels() == [(second, "wrong"), (first, "correct")]


def test_labelling_works_where_the_browser_will_store_nothing(desk, segment):
    desk.page.add_init_script("Storage.prototype.setItem = () => { throw new Error('Quota exceeded'); };")
    req_id = desk.open(segment.judge(1)).press("1")
    desk.expect_saved()
    assert segment.labels() == [(req_id, "correct")]


def test_a_few_items_are_leased_and_all_go_back_when_the_page_is_left(desk, segment):
    assert desk.open(segment.judge(8)).req_id not in segment.free_items()
    assert len(segment.free_items()) == 3
    desk.page.goto("/healthz")
    wait_for(lambda: len(segment.free_items()) == 8, what="the release")


def test_another_window_can_take_over_ones_own_leases(desk, segment):
    req_id = desk.open(segment.judge(1)).req_id
    other_window = Desk(desk.page.context.new_page()).open(segment.name)
    other_window.page.get_by_role("button", name="Label them here").click()
    assert other_window.req_id == req_id


def test_changing_the_strategy_gives_the_old_items_back(desk, segment):
    assert desk.open(segment.judge(2)).req_id
    desk.page.get_by_label("Pick").select_option("hard_cases")
    desk.expect_heading("No hard cases are left for you")
    wait_for(lambda: len(segment.free_items()) == 2, what="the release")


def rated(segment, count, metric, labels, **item):
    item = {"question": "Why?", "segment": segment.name, **item}
    verdicts = [
        {
            **{"item_id": f"{segment.name}-{n}", "judge": "j", "metric": metric, "label": labels[n % len(labels)]},
            "item": {"answers": [f"Because {n}."], **item},
        }
        for n in range(count)
    ]
    receipt = segment.server.post(f"{API}/evals/verdicts", {"verdicts": verdicts}, segment.server.auth("admin"))
    assert receipt["rejected"] == []
    return segment.name


def test_markdown_is_rendered_and_loads_nothing_and_a_key_shows_it_raw(desk, segment):
    answer = "**Yes**\n\n```sh\nls | wc\n```\n\n|a|b|\n|-|-|\n|1|2|\n\n"
    answer += "![x](/remote.png) <img src=/remote.png> [y](javascript:1)"
    reference, asked = "grep ERROR app.log | wc -l", []
    desk.page.on("request", lambda request: asked.append(request.url))
    desk.open(segment.judge(1, bundle={"question": "How?", "answers": [answer]}, expected_answer=reference))
    rich, raw = desk.page.locator(".answer .rich"), desk.page.locator(".answer .raw")
    expect(rich.locator("strong, pre, td")).to_have_text(["Yes", "ls | wc", "1", "2"])
    expect(rich).to_contain_text("![x](/remote.png) <img src=/remote.png> [y](javascript:1)")
    assert desk.page.locator(".reference .prose").inner_text() == reference
    expect(raw).to_be_hidden()
    desk.press("r")
    expect(rich).to_be_hidden()
    assert raw.inner_text() == answer and not [url for url in asked if "remote" in url]


@pytest.mark.parametrize("size", [(390, 720), (1366, 625)], ids=str)
@pytest.mark.parametrize("kind", ["eval", "multi", "eleven"])
def test_every_control_is_in_sight_however_long_the_item(desk, segment, size, kind):
    desk.page.set_viewport_size({"width": size[0], "height": size[1]})
    if kind == "eleven":
        rated(segment, 11, "eleven", [str(n) for n in range(11)], question="Line.\n" * 200)
    else:
        segment.judge(1, kind, bundle={"question": "Line.\n" * 200, "answers": ["Paris"]})
    assert desk.open(segment.name).req_id
    controls = desk.page.locator(".metric[aria-current=true] .choice, #skip, #undo, #note").all()
    assert len(controls) >= 5
    for control in controls:
        expect(control).to_be_in_viewport(ratio=1)


def test_a_rating_is_given_by_its_own_digit_or_typed(desk, segment):
    req_id = desk.open(rated(segment, 11, "eleven", [str(n) for n in range(11)])).press("3")
    desk.expect_saved()
    wide = Segment(segment.server, "wide")
    typed = desk.open(rated(wide, 3, "percent", ["0", "35", "100"])).press(*"720", "Enter", "Backspace", "Enter")
    desk.expect_saved()
    assert segment.labels() + wide.labels() == [(req_id, "3"), (typed, "72")]


def test_a_note_outlives_enter_and_undo(desk, segment):
    desk.open(segment.judge(3))
    first = desk.press("1")
    second = desk.press("n", *"ab", "Enter", *"1su", "Escape", "u")
    assert desk.press("2") == first
    assert desk.press("3") == second
    desk.expect_saved()
    assert segment.labels("req_id, label, note")[2:] == [(first, "partial", ""), (second, "wrong", "ab\n1su")]


def test_a_double_click_skips_one_item_and_withdraws_one_label(desk, segment):
    desk.open(segment.judge(5))
    first, second = desk.press("1"), desk.press("1")
    desk.page.locator("#undo").dblclick()
    assert desk.req_id == second
    desk.page.locator("#skip").dblclick()
    desk.press("u")
    assert desk.req_id == second
    desk.expect_saved()
    assert segment.labels() == [(first, "correct"), (second, "correct"), (second, "(withdrawn)")]


def test_the_keys_work_from_the_segment_menu(desk, segment):
    assert desk.open(segment.judge(2)).req_id
    desk.page.locator("#segment").focus()
    req_id = desk.press("3")
    desk.expect_saved()
    assert segment.labels() == [(req_id, "wrong")]
    expect(desk.page.locator("#desk")).to_be_focused()


def test_an_unknown_segment_opens_nothing(desk, segment):
    segment.judge(1)
    desk.open("misspelt").expect_heading("No such segment")
    assert len(segment.free_items()) == 1


@pytest.mark.parametrize("key", ["1", "s"])
def test_an_undone_item_is_offered_again_after_a_reload(desk, segment, key):
    req_id = desk.open(segment.judge(1)).press(key)
    desk.page.keyboard.press("u")
    wait_for(lambda: desk.page.evaluate("localStorage.length") == 0)
    desk.page.reload()
    assert desk.req_id == req_id
