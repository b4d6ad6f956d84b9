"""Who has labelled, how much, and where they differ from the others."""

from collections import Counter
from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

import orjson
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse

from annotation.admin.items import segments
from annotation.admin.labels import STANDS
from annotation.models import Gold, Label
from eirel.models import Role, User
from eirel.values.inputs import storable
from evals.console.pages import page_of, show
from judges.definitions.declarations import all_scales
from judges.models import Item

ITEMS_COMPARED = 10_000
ITEMS_PER_PAGE = 20


class Shared(NamedTuple):
    """An item that several people have labelled on one metric."""

    item_pk: int
    metric: str
    votes: dict[str, str]
    classes: dict[str, str]


def narrowing(request: HttpRequest) -> dict[str, str]:
    return {name: value for name in ("segment", "metric") if (value := storable(request.GET.get(name, "")).strip())}


def shared_items(within: dict[str, str]) -> Iterator[Shared]:
    gold = Gold.objects.filter(voters__gt=1, **{f"pool__{name}": value for name, value in within.items()})
    scales = all_scales()
    for item_pk, metric, text in gold.order_by("-id").values_list("item", "pool__metric", "votes")[:ITEMS_COMPARED]:
        votes = orjson.loads(text)
        yield Shared(item_pk, metric, votes, {name: scales[metric].class_of(label) for name, label in votes.items()})


def agreement(within: dict[str, str]) -> tuple[Counter[str], Counter[str]]:
    """For each person, how many of others' labels met theirs on an item, and how many were of the same class."""
    compared: Counter[str] = Counter()
    agreed: Counter[str] = Counter()
    for classes, items in Counter(tuple(item.classes.items()) for item in shared_items(within)).items():
        for (name, given), (_, other) in permutations(classes, 2):
            compared[name] += items
            agreed[name] += items * (given == other)
    return compared, agreed


def annotators_page(request: HttpRequest) -> HttpResponse:
    within = narrowing(request)
    labels = Label.objects.filter(**{{"segment": "item__segment"}.get(name, name): within[name] for name in within})
    totals = labels.values_list("annotator").annotate(standing=Count("id", filter=STANDS), latest=Max("at"))
    given = {name: (count, latest) for name, count, latest in totals}
    accounts = {user.username: user for user in User.objects.only("username", "role", "is_active")}
    idle = {name: (0, None) for name, user in accounts.items() if user.role == Role.ANNOTATOR}
    everybody, query, account = idle | given, request.GET.get("q", "").strip(), request.GET.get("account", "")
    names = [
        name
        for name in sorted(everybody, key=lambda name: (-everybody[name][0], name))
        if query.casefold() in name.casefold() and account in {"", "yes" if name in accounts else "no"}
    ]
    page, (compared, agreed) = page_of(request, names), agreement(within)
    rows = [
        {
            "name": name,
            "account": accounts.get(name),
            "labels": everybody[name][0],
            "compared": compared[name],
            "agreement": agreed[name] / compared[name] if compared[name] else None,
            "differs": agreed[name] < compared[name],
            "latest": everybody[name][1],
        }
        for name in page
    ]
    asked = {"query": query, "account": account, "accounts": ["yes", "no"], "within": within}
    menus = {"segments": segments(), "metrics": sorted(all_scales())}
    return show(request, "annotators", title="Annotators", page=page, rows=rows, items=ITEMS_COMPARED, **asked, **menus)


def differences_page(request: HttpRequest) -> HttpResponse:
    within, name = narrowing(request), storable(request.GET.get("annotator", ""))
    split = [item for item in shared_items(within) if len({*item.classes.values()}) > 1 and name in {"", *item.votes}]
    page = page_of(request, split, ITEMS_PER_PAGE)
    items = Item.objects.in_bulk([each.item_pk for each in page])
    rows = [(each, items[each.item_pk]) for each in page]
    return show(request, "differences", title="Where people differ", page=page, rows=rows, within=within, name=name)
