"""Who has labelled, how much, and how well they agree with the others."""

from collections import Counter

import orjson
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse

from annotation.models import Gold, Label
from eirel.models import Role, User
from evals.console.pages import page_of, show
from judges.definitions.declarations import all_scales

ITEMS_COMPARED = 10_000


def agreement() -> tuple[Counter[str], Counter[str]]:
    """For each person, how many of others' labels met theirs on an item, and how many were of the same class."""
    shared = Gold.objects.filter(voters__gt=1).order_by("-id").values_list("pool__metric", "votes")
    scales = all_scales()
    compared: Counter[str] = Counter()
    agreed: Counter[str] = Counter()
    for (metric, votes), items in Counter(shared[:ITEMS_COMPARED]).items():
        classes = {name: scales[metric].class_of(label) for name, label in orjson.loads(votes).items()}
        sizes = Counter(classes.values())
        for name, given in classes.items():
            compared[name] += items * (len(classes) - 1)
            agreed[name] += items * (sizes[given] - 1)
    return compared, agreed


def annotators_page(request: HttpRequest) -> HttpResponse:
    totals = Label.objects.values_list("annotator").annotate(Count("id"), Max("id"))
    given = {name: (count, latest) for name, count, latest in totals}
    accounts = {user.username: user for user in User.objects.only("username", "role", "is_active")}
    idle = {name: (0, 0) for name, user in accounts.items() if user.role == Role.ANNOTATOR}
    everybody, query, account = idle | given, request.GET.get("q", "").strip(), request.GET.get("account", "")
    names = [
        name
        for name in sorted(everybody, key=lambda name: (-everybody[name][0], name))
        if query.casefold() in name.casefold() and account in {"", "yes" if name in accounts else "no"}
    ]
    page, (compared, agreed) = page_of(request, names), agreement()
    times = dict(Label.objects.filter(pk__in=[everybody[name][1] for name in page]).values_list("annotator", "at"))
    rows = [
        {
            "name": name,
            "account": accounts.get(name),
            "labels": everybody[name][0],
            "compared": compared[name],
            "agreement": agreed[name] / compared[name] if compared[name] else None,
            "latest": times.get(name),
        }
        for name in page
    ]
    asked = {"query": query, "account": account, "accounts": ["yes", "no"]}
    return show(request, "annotators", title="Annotators", page=page, rows=rows, items=ITEMS_COMPARED, **asked)
