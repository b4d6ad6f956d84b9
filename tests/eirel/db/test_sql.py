import pytest
from django.utils import timezone

from eirel.db.sql import ROWS_PER_STATEMENT, insert_numbered, look_up, rows_among, sql_time
from judges.models import Item

COLUMNS = "req_id, segment, is_pair, created_at, digest, content"
ODD_NAMES = ['a"b', "a\\b", "a\\u0000", "a\nb", "é😀", "[1]", '{"a": 1}', "null", "007", "1e3", "%s", "?", "$1", "a"]


def add(rows):
    at = sql_time(timezone.now())
    return insert_numbered("judges_item", COLUMNS, [(*row[:3], at, "digest", row[3]) for row in rows])


@pytest.mark.parametrize("count", [0, 1, 2, 3, ROWS_PER_STATEMENT + 1])
def test_each_row_keeps_its_own_values_and_learns_its_id(db, count):
    # The first and the last row agree where those between them differ.
    odd = [0 < number < count - 1 for number in range(count)]
    rows = [(f"item {number}", "same", each, "text" if each else None) for number, each in enumerate(odd)]
    add([("earlier", "other", False, None)])
    pks = add(rows)
    stored = Item.objects.filter(segment="same").values_list("id", "req_id", "segment", "is_pair", "content")
    assert {row[0]: row[1:] for row in stored} == dict(zip(pks, rows, strict=True))


def test_rows_that_are_all_alike_are_each_stored(db):
    (item,) = add([("a", "s", False, None)])
    call = (item, sql_time(timezone.now()), "import", "", "case", "")
    pks = insert_numbered("judges_call", 'item_id, at, purpose, candidate, "case", metadata', [call] * 3)
    assert pks == sorted(Item.objects.get().calls.values_list("id", flat=True)) and len(pks) == 3


def test_a_look_up_gives_back_any_name_as_it_is(db):
    pks = add([(name, name, False, None) for name in ODD_NAMES])
    found = rows_among(("id", "segment", "content"), "judges_item", "req_id", [*ODD_NAMES, "7", "unknown"])
    assert sorted(found) == [(pk, name, None) for pk, name in zip(pks, ODD_NAMES, strict=True)]


def test_a_look_up_spans_statements_and_keeps_large_numbers(db):
    pks = add([(str(number), "s", False, None) for number in range(ROWS_PER_STATEMENT + 5)])
    (found,) = look_up([f"id + {2**60}"], "judges_item", "id", pks)
    assert sorted(found) == [pk + 2**60 for pk in pks]
    assert look_up(("id", "req_id"), "judges_item", "id", [0]) == look_up(("id", "req_id"), "", "id", []) == [[], []]


def test_a_name_with_a_nul_finds_nothing(db):
    add([("a", "s", False, None)])
    assert look_up(["req_id"], "judges_item", "req_id", ["a\0b"]) == [[]]
