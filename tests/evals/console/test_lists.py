"""Paging, search and filters."""

from annotation.admin.items import ItemAdmin
from eirel.models import Role, User
from judges.models import Call, Item
from tests.evals.console.pages import page_of, text_of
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


def test_labels_that_no_longer_stand_are_marked_filtered_and_not_counted(console):
    judge(truth(2))
    label("first", ["correct", "wrong"])
    label("first", ["partial", "(withdrawn)"])
    path = "/admin/annotation/label/"
    assert walk(console, path, "status=stands") == [["partial by first"]]
    assert len(walk(console, path, "status=no+longer+stands")[0]) == 3
    assert text_of(console.get(path)).count("replaced or withdrawn") == 2
    assert console.get("/admin/annotators/").context["rows"][0]["labels"] == 1


def test_the_latest_label_is_the_latest_given_and_not_the_last_imported(console, command, write):
    judge(truth(2))
    rows = "item_id,annotator,label,at\ndefault-0,a,correct,2026-05-01\ndefault-1,a,wrong,2026-01-01\n"
    command("import_labels", write("labels.csv", rows))
    assert console.get("/admin/annotators/").context["rows"][0]["latest"].month == 5


def test_who_disagrees_keeps_to_the_segment_and_leads_to_the_items(console):
    for segment, second in (("calm", truth(2)), ("split", ["correct", "correct"])):
        judge(truth(2), subject(segment=segment))
        label("first", truth(2), segment=segment)
        label("second", second, segment=segment)
    page = console.get("/admin/annotators/?segment=split")
    assert [row["agreement"] for row in page.context["rows"]] == [0.5, 0.5]
    address = "/admin/annotators/differences/?segment=split&annotator=first"
    assert address.replace("&", "&amp;") in text_of(page)
    assert [item.req_id for _, item in console.get(address).context["rows"]] == ["split-1"]
    assert not console.get("/admin/annotators/differences/?segment=calm").context["rows"]


def test_an_items_page_has_its_calls_and_the_judges_reasons_and_versions(console):
    judge(["wrong"], subject(model="model-7"), detail={"reason": "It names the wrong city."})
    Call.objects.update(candidate="miner-3", metadata='{"trace": "Zürich-9"}')
    page = text_of(console.get(page_of(Item.objects.get())))
    assert all(words in page for words in ("It names the wrong city.", "model-7", "miner-3", "Zürich-9"))
    assert walk(console, "/admin/judges/item/", "q=ZÜRICH") == [["default-0"]]
    assert walk(console, "/admin/judges/item/", "q=trace") == [[]]
