"""Every subject's corrected scores, for a scraper that asks for them all every few seconds."""

import math
import threading
import time
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Subquery

from annotation.models import Gold
from evals.decisions.estimates import as_one_group
from evals.decisions.measures import Figure, score_on
from evals.decisions.ranking import MOST_CANDIDATES, ranking
from evals.decisions.study import Scope, study_of
from judges import ledger
from judges.models import Subject, Verdict

# One reading spends about this long on the scores that are most out of date. The others wait for the next.
SECONDS_FOR_A_READING = 0.5
# After this long, scores that the evidence has moved on from are left out.
MOST_SECONDS_STALE = 900


class Scorecard(NamedTuple):
    evidence: Any
    made: float
    # By candidate. The empty name is all of the traffic.
    scores: dict[str, Figure]


_scorecards: dict[str, Scorecard] = {}
_lock = threading.Lock()


def corrected_scores() -> list[tuple[Subject, dict[str, Figure]]]:
    labelled_pools = Gold.objects.filter(pool=OuterRef("membership__pool"))
    labelled = Subject.objects.filter(Exists(labelled_pools))
    subjects = list(labelled.select_related("membership__pool").order_by("id"))
    last_verdict = Subquery(Verdict.objects.filter(subject=OuterRef("pk")).order_by("-id").values("id")[:1])
    revisions = ("membership__pool__label_revision", "membership__pool__traffic_revision")
    evidence = {row[0]: row for row in labelled.values_list("id", "first_seen", last_verdict, *revisions)}
    rewrites = ledger.rewrites()
    with _lock:
        cards = {each.id: _scorecards.get(each.id, Scorecard(None, -math.inf, {})) for each in subjects}
        started = time.monotonic()
        for subject in sorted(subjects, key=lambda each: cards[each.id].made):
            card, now = cards[subject.id], time.monotonic()
            if card.evidence == (evidence.get(subject.id), rewrites):
                cards[subject.id] = card._replace(made=now)
            elif now - started < SECONDS_FOR_A_READING:
                cards[subject.id] = Scorecard((evidence.get(subject.id), rewrites), now, _scores_of(subject))
        _scorecards.clear()
        _scorecards.update(cards)
    return [(each, cards[each.id].scores) for each in subjects if started - cards[each.id].made < MOST_SECONDS_STALE]


def _scores_of(subject: Subject) -> dict[str, Figure]:
    study = study_of(subject)
    if not (measure := score_on(study.scale)):
        return {}
    whole = as_one_group(study, study.calls_in(Scope()))
    figures = {} if whole.refusals[0] else {"": measure.figures(whole.corrected(measure))[0]}
    if 0 < len(study.candidates) <= MOST_CANDIDATES:
        figures |= {row["candidate"]: row["corrected"] for row in ranking(study, Scope())["candidates"]}
    return {name: figure for name, figure in figures.items() if figure}
