"""Paging, search and filters."""

from annotation.admin.items import ItemAdmin
from eirel.models import Role, User
from tests.evals.console.pages import text_of
from tests.rig.ledger import judge, label, subject, truth


def walk(console, path, query=""):
    """Each page's rows, to the end of the list."""
    pages, address = [], f"?{query}"
    while address:
        listing = console.get(path + address).context["cl"]
        pages.append([str(row) for row in listing.result_list])
        address = listing.next_url
    return pages


def test_pages_cover_the_ledger_newest_first(console):
    judge(truth(100))
    first, second = walk(console, "/admin/judges/item/")
    assert first + second == [f"default-{number}" for number in reversed(range(100))]


def test_pages_cover_a_small_table(console):
    User.objects.bulk_create(User(username=f"user-{number:02}") for number in range(60))
    first, second = walk(console, "/admin/eirel/user/", "role=viewer")
    assert first + second == [f"user-{number:02}" for number in range(60)]


def test_a_search_reads_one_window_at_a_time_and_says_so(console, monkeypatch):
    monkeypatch.setattr(ItemAdmin, "window", 10)
    judge(truth(25))
    pages = walk(console, "/admin/judges/item/", "q=QUESTION+1")
    assert pages == [[f"default-{n}" for n in numbers] for numbers in ([21, *range(19, 14, -1)], range(14, 9, -1), [1])]
    page = text_of(console.get("/admin/judges/item/?q=nowhere"))
    assert "Only the newest 10 rows were searched" in page and "Search further back" in page


def test_an_exact_id_and_a_segment_reach_past_the_window(console, monkeypatch):
    monkeypatch.setattr(ItemAdmin, "window", 10)
    judge(truth(2), subject(segment="old"))
    judge(truth(25))
    assert walk(console, "/admin/judges/item/", "q=old-0") == [["old-0"]]
    assert walk(console, "/admin/judges/item/", "segment=old&q=answer+1") == [["old-1"]]
    assert walk(console, "/admin/judges/verdict/", "q=old-1") == [["wrong"]]


def test_an_abstention_is_told_from_a_provider_error(console):
    judge(["correct"])
    judge([""], start=1, failure="unreadable")
    judge([""], start=2, failure="timeout")
    assert [walk(console, "/admin/judges/verdict/", f"result={name}")[0] for name in ("abstention", "error")] == [
        ["no verdict (unreadable)"],
        ["no verdict (timeout)"],
    ]


def test_annotators_agree_by_class_and_need_no_account(console):
    User.objects.create(username="idle", role=Role.ANNOTATOR)
    judge(truth(5))
    label("operator", ["correct", "wrong", "wrong", "wrong", "wrong"])
    label("from-a-file", ["correct", "hallucinated", "refused", "correct"])
    rows = console.get("/admin/annotators/").context["rows"]
    assert [(row["name"], bool(row["account"]), row["labels"], row["agreement"]) for row in rows] == [
        ("operator", True, 5, 0.75),
        ("from-a-file", False, 4, 0.75),
        ("idle", True, 0, None),
    ]
    assert [row["name"] for row in console.get("/admin/annotators/?account=no").context["rows"]] == ["from-a-file"]
