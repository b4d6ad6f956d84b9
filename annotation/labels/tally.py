"""Derives gold rows, pools' counts and picks' states from labels. An import passes through here, hence the SQL."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from django.db import connection
from django.db.models import Max, Min

from annotation.labels.pools import Revisions, arrivals, ensure_pools, micros, new_draw, pool_id
from annotation.models import Gold, Pick, Source
from eirel.db.bulk import counting
from eirel.db.sql import chunks, insert, query, slots
from eirel.values.formats import json_text
from judges.definitions.declarations import all_scales
from judges.definitions.scales import WITHDRAWN, Scale, number_label
from judges.models import Item

# An item's key and a pool's id.
Place = tuple[int, int]


class Tally(NamedTuple):
    """The columns of a gold row that follow from its labels."""

    majority: str
    voters: int
    is_sampled: bool
    votes: str
    has_verdict: bool
    first_at: int
    labelled_at: int
    last_item: int | None
    given_by: int

    @property
    def counted_in(self) -> list[str]:
        """The pool's counts that include it."""
        if not (self.is_sampled and self.voters):
            return []
        standing = ["ties"] if not self.majority else ["admitted"] if self.has_verdict else []
        return ["labelled", *standing, *(["overlap"] if self.voters > 1 else [])]

    @property
    def as_given(self) -> tuple[int, ...] | None:
        return (self.last_item, self.first_at, self.given_by) if self.last_item is not None and self.voters else None


TALLY = ", ".join(Tally._fields)
ABSENT = Tally("", 0, False, "", False, 0, 0, None, 0)


@dataclass(slots=True)
class History:
    scale: Scale
    labelled_at: int
    last_item: int | None = None
    given_by: int = 0
    latest: dict[str, str] = field(default_factory=dict)

    @property
    def votes(self) -> dict[str, str]:
        return {annotator: label for annotator, label in sorted(self.latest.items()) if label != WITHDRAWN}


def strict_majority(classes: Collection[str]) -> str:
    """Empty if there is none. A lone label is a majority."""
    if len(classes) == 1:
        return next(iter(classes))
    return next((name for name, count in Counter(classes).items() if 2 * count > len(classes)), "")


def gold_label(scale: Scale, labels: Collection[str]) -> str:
    if scale.is_graded and labels:
        return number_label(fmean(map(float, labels)))
    return strict_majority([scale.class_of(label) for label in labels])


def refresh_gold(item_pks: Collection[int]) -> None:
    """The caller holds the items' locks."""
    scales = all_scales()
    for pks in chunks(item_pks):
        _refresh(pks, scales)


def admit_found(pool: int) -> list[int]:
    """Admits the picks that had labels already, as far as people have got. Sooner, a claim alone would admit them."""
    picks = Pick.objects.filter(pool=pool)
    if not (found := picks.filter(state=Pick.State.FOUND)).exists():
        return []
    answered = picks.filter(state=Pick.State.ANSWERED).aggregate(last=Max("id"))["last"] or 0
    waiting = picks.filter(state=Pick.State.WAITING, id__gt=answered).aggregate(first=Min("id"))["first"]
    item_pks = list((found.filter(id__lt=waiting) if waiting else found).values_list("item", flat=True))
    for pks in chunks(item_pks):
        lock_items(pks)
        Pick.objects.filter(pool=pool, item__in=pks, state=Pick.State.FOUND).update(state=Pick.State.ANSWERED)
        refresh_gold(pks)
    if item_pks:
        with counting(Revisions) as revisions:
            revisions.note("label_revision", [pool])
    return item_pks


def lock_items(item_pks: Collection[int]) -> None:
    if connection.features.has_select_for_update:
        list(Item.objects.filter(pk__in=item_pks).select_for_update(no_key=True).order_by("pk").values("pk"))


def refresh_metric(metric: str) -> None:
    """After its scale has changed."""
    gold = Gold.objects.filter(pool__metric=metric)
    refresh_gold(set(gold.values_list("item", flat=True)))
    with counting(Revisions) as revisions:
        revisions.note("label_revision", set(gold.values_list("pool", flat=True)))


def _refresh(pks: list[int], scales: dict[str, Scale]) -> None:
    def rows(table: str, columns: str) -> dict[Place, tuple]:
        found = query(f"SELECT item_id, pool_id, {columns} FROM {table} WHERE item_id IN {slots(pks)}", pks)
        return {row[:2]: row[2:] for row in found}

    before = {place: Tally(*row) for place, row in rows("annotation_gold", TALLY).items()}
    entries, picks = rows("annotation_entry", "has_verdict, first_at"), rows("annotation_pick", "id, state")
    histories, after = _histories(pks, scales, before), {}
    states = _settle(picks, histories)
    came = arrivals({item for item, _ in histories.keys() - entries.keys()})
    for place, history in histories.items():
        has_verdict, first_at = entries.get(place) or (False, came[place[0]].first_at)
        votes = history.votes
        after[place] = Tally(
            gold_label(history.scale, votes.values()),
            len(votes),
            history.last_item is not None or states.get(place) == Pick.State.ANSWERED,
            json_text(votes),
            has_verdict,
            first_at,
            history.labelled_at,
            history.last_item,
            history.given_by,
        )
    _store(before, after)
    for pool in {place[1] for place, (_, state) in picks.items() if states[place] != state}:
        admit_found(pool)


def _histories(pks: list[int], scales: dict[str, Scale], known: Collection[Place]) -> dict[Place, History]:
    histories: dict[Place, History] = {}
    pools = {}
    for item, metric, segment, annotator, label, at, last_item, origin in query(
        "SELECT item_id, metric, segment, annotator, label, at, last_item, label.origin_id FROM annotation_label label "
        f"JOIN judges_item item ON item.id = item_id WHERE item_id IN {slots(pks)} AND source <> %s "
        "ORDER BY at, label.id",
        [*pks, Source.ORDER_UNKNOWN.value],
    ):
        place = item, pool_id(metric, segment)
        if (history := histories.get(place)) is None:
            history = histories[place] = History(scales[metric], micros(at))
            pools[place[1]] = metric, segment
        history.latest[annotator] = label
        if last_item is not None and (history.last_item is None or last_item < history.last_item):
            history.last_item, history.given_by = last_item, origin or 0
    for _, pool in known:
        pools.pop(pool, None)
    ensure_pools(pools.values())
    return histories


def _store(before: dict[Place, Tally], after: dict[Place, Tally]) -> None:
    changed = [place for place in before | after if before.get(place) != after.get(place)]
    insert(
        "annotation_gold",
        f"item_id, pool_id, draw, {TALLY}",
        [(*place, new_draw(), *after[place]) for place in changed if place in after],
        "ON CONFLICT (item_id, pool_id) DO UPDATE SET "
        + ", ".join(f"{column} = excluded.{column}" for column in Tally._fields),
    )
    emptied = defaultdict(list)
    with counting(Revisions) as revisions:
        for place in changed:
            old, new, changes = before.get(place, ABSENT), after.get(place, ABSENT), revisions.pools[place[1]]
            for count in old.counted_in:
                changes[count] -= 1
            for count in new.counted_in:
                changes[count] += 1
            changes["label_revision"] = 1
            if old.as_given != new.as_given:
                changes["given_revision"] = 1
            if new is ABSENT:
                emptied[place[1]].append(place[0])
    for pool, items in emptied.items():
        Gold.objects.filter(pool=pool, item__in=items).delete()


def _settle(picks: dict[Place, tuple], histories: dict[Place, History]) -> dict[Place, str]:
    """Returns each pick's state."""
    states, moved = {}, defaultdict(list)
    for place, (pick, was) in picks.items():
        history, state = histories.get(place), was
        if not (history and history.votes):
            state = was if was == Pick.State.SKIPPED else Pick.State.WAITING
        elif was in {Pick.State.WAITING, Pick.State.SKIPPED}:
            state = Pick.State.ANSWERED if history.last_item is None else Pick.State.FOUND
        states[place] = state
        if state != was:
            moved[state].append(pick)
    for state, ids in moved.items():
        Pick.objects.filter(id__in=ids).update(state=state)
    return states
