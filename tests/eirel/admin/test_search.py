"""On SQLite and on PostgreSQL alike."""

import pytest

from eirel.accounts.audit import audit
from eirel.admin import search
from eirel.models import AuditEvent, User
from tests.evals.console.pages import page_of

TEXTS = {
    "accents": "Écoles à ZÜRICH, Straße",
    "decomposed": "Cre\u0300me bru\u0302le\u0301e",
    "greek": "ΟΔΟΣ Москва",
    "quotes": 'She said "yes" to 5% of it',
    "path": "C:\\temp\\new_file\nnext line",
}


def found(console, path, query, name=str):
    return sorted(map(name, console.get(path, {"q": query}).context["cl"].result_list))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("écoles", ["accents"]),
        ("zürich STRASSE", ["accents"]),
        ("e\u0301coles", ["accents"]),
        ("BRÛLÉE", ["decomposed"]),
        ("москва οδος", ["greek"]),
        ('"yes"', ["quotes"]),
        ("it   she", ["quotes"]),
        ("%", ["quotes"]),
        ("c:\\temp\\new", ["path"]),
        ("\\", ["path"]),
        ("_", ["path"]),
        ("PATH line", ["path"]),
        ("1889", sorted(TEXTS)),
        ("she zürich", []),
        ("nnext", []),
        ("heading", []),
        ("true", []),
    ],
)
def test_a_search_finds_every_word_in_the_values(console, query, expected):
    for actor, text in TEXTS.items():
        audit(actor, "noted", heading=[{"heading": text}, 1889, True])
    assert found(console, "/admin/eirel/auditevent/", query, lambda event: event.actor) == expected


def test_matches_are_paged_across_the_chunks_that_are_read(console, monkeypatch):
    monkeypatch.setattr(search, "KEYS_AT_ONCE", 7)
    User.objects.bulk_create(User(username=f"{name}-{number:02}") for number in range(60) for name in ("José", "Jo"))
    first = console.get("/admin/eirel/user/", {"q": "JOSÉ"}).context["cl"]
    second = console.get(f"/admin/eirel/user/{first.next_url}").context["cl"]
    assert [user.username for user in first.result_list + second.result_list] == [f"José-{n:02}" for n in range(60)]
    assert not second.next_url


def test_each_change_to_a_user_has_its_own_audit_action(console):
    console.post("/admin/eirel/user/add/", {"username": "José", "role": "viewer"})
    page = page_of(User.objects.get(username="José"))
    for form in [{"is_active": "on"}, {}, {}, {"is_active": "on"}]:
        console.post(page, {"role": "annotator"} | form)
    actions = ["invited", "role_changed", "user_added", "user_deactivated", "user_reactivated"]
    assert found(console, "/admin/eirel/auditevent/", "josé", lambda event: event.action) == actions
    assert AuditEvent.objects.get(action="role_changed").detail == {
        "user": "José",
        "role": "annotator",
        "was": "viewer",
    }


def test_a_token_is_found_by_its_name(console, operator):
    for name in ("Nightly CI", "Grafana"):
        console.post("/admin/eirel/token/add/", {"user": operator.pk, "role": "viewer", "name": name})
    assert found(console, "/admin/eirel/token/", "nightly operator", lambda token: token.name) == ["Nightly CI"]
