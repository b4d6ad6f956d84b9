import random

import pytest

from annotation.files.importing import EVERYTHING, ImportOptions
from eirel.files import staging
from eirel.values.problems import Invalid
from judges.files.checking import checked_file
from judges.files.places import FIRST_NEW_PLACE, PlacedItems, PlaceSet
from judges.files.sources import Source
from judges.files.storing import store
from judges.models import Item, Verdict
from tests.rig.ledger import judge, name


def test_new_items_are_found_although_others_came_between_them(db):
    judge(["correct"] * 8)
    pks, placed = list(Item.objects.order_by("id").values_list("id", flat=True)), PlacedItems()
    placed.note_stored([pks[1], pks[2], pks[4]])
    placed.note_stored([pks[5], pks[7]])
    assert [[*placed.locked([FIRST_NEW_PLACE + n])] for n in range(5)] == [[name(n)] for n in (1, 2, 4, 5, 7)]
    assert placed.locked([pks[0], FIRST_NEW_PLACE, pks[0]]).keys() == {name(0), name(1)}


def test_each_place_counts_once():
    places = PlaceSet()
    places.update([1, 513, 1, FIRST_NEW_PLACE + 1])
    places.update([513, 512])
    assert len(places) == 4


@pytest.mark.parametrize("rows", ["id,judge,verdict\na,j,correct\n", "id,candidate\na,system\n"])
def test_an_item_that_was_replaced_after_the_check_gets_none_of_the_files_rows(command, write, rows):
    command("import_items", write("a.csv", "id,question,answer\na,q,first\n"))
    with checked_file(Source(write("b.csv", rows), ImportOptions(), EVERYTHING), staging.unreported) as checked:
        Item.objects.all().delete()
        command("import_items", write("a.csv", "id,question,answer\na,q,second\n"))
        with pytest.raises(Invalid, match="has just been removed"):
            store(checked, "somebody", staging.unreported)
    assert Item.objects.get().calls.count() == 1 and not Verdict.objects.exists()


def test_shuffled_verdicts_reach_their_items_once(command, write, exported):
    command("import_items", write("a.csv", "id,question,answer\n" + "".join(f"{n},q{n},a\n" for n in range(1500))))
    rows = [(str(n), f"j{j}", ("correct", "wrong")[(n + j) % 2]) for n in range(1500) for j in range(3)]
    random.Random(0).shuffle(rows)
    path = write("b.csv", "item_id,judge,label\n" + "".join(f"{','.join(row)}\n" for row in rows))
    assert command("import_verdicts", path).startswith("Imported 4,500 verdicts; 0 already stored.")
    assert command("import_verdicts", path).startswith("Imported 0 verdicts; 4,500 already stored.")
    assert exported("verdicts", "item_id", "judge", "label") == sorted(rows, key=lambda row: int(row[0]))


@pytest.mark.parametrize("seconds", [0, 1e9])
def test_a_shelf_keeps_each_keys_values_together_and_in_order(seconds):
    keys = random.Random(0).choices(range(50), k=600)
    with staging.scratch_database() as database:
        shelf = staging.Shelf(database, "numbers")
        for start in range(0, 600, 100):
            shelf.add((key, (key, number)) for number, key in enumerate(keys[start : start + 100], start))
        groups = list(shelf.groups(20, seconds))
    assert [row for group in groups for row in group] == sorted(zip(keys, range(600), strict=True))
    assert sum(len({key for key, _ in group}) for group in groups) == len(set(keys))
    assert (len(groups) == 2) == bool(seconds)
