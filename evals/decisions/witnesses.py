"""The judges whose verdicts help to predict people's labels: the subject, its rivals, and the embedded judge."""

import time
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from django.db.models import Count, Exists, OuterRef

from eirel.db.sql import chunks
from eirel.values.arrays import positions
from evals.decisions.contents import Contents
from evals.decisions.measures import Measure
from evals.decisions.traffic import Traffic
from evals.models.hints import Hint
from evals.stats.prediction import Flags, Opinion
from evals.stats.tables import Floats, Integers
from evals.validation.parts import spent_cases
from judges import embedded
from judges.definitions.content import reference_of
from judges.definitions.scales import OUTCOME
from judges.ledger.mirroring import Rows
from judges.ledger.mirrors import ON_TRAFFIC, Verdicts
from judges.models import Item, Subject, Verdict

MOST_RIVALS = 3
# A judge that was run only on the labelled items would look like a help, and bias the rest.
LEAST_COVERAGE = 0.95
ITEMS_PROBED = 200
MOST_HINTS = 20_000
HINTING_SECONDS = 10


@dataclass(frozen=True)
class Witness:
    """One judge's first verdict on each item. A later one may have been asked for because the item was labelled."""

    labels: list[str]
    # Positions in `labels`, or -1.
    label: Integers
    is_silent: Flags | None
    doubts: Floats | None

    def opinion(self, measure: Measure) -> Opinion:
        scores = np.nan_to_num(measure.of_verdicts([*self.labels, ""]), nan=0.5)
        return Opinion(scores[self.label], self.is_silent, self.doubts)


# A new label changes none of them. They go with their contents, or old traffic would stay in memory.
_known: WeakKeyDictionary[Contents, dict[Rows, Witness]] = WeakKeyDictionary()


def heard_on(subject: Subject, contents: Contents, is_labelled: Flags) -> list[Witness]:
    """The subject comes first."""
    traffic, unlabelled = contents.traffic, np.flatnonzero(~is_labelled)
    probed = contents.pks[unlabelled[:: len(unlabelled) // ITEMS_PROBED + 1]].tolist()
    heard = [traffic.verdicts, *(Verdicts.of(rival.id).read() for rival in _rivals(subject, probed))]
    hinted = Hint.objects.filter(item__in=probed)
    if probed and _takes_hints(subject, traffic) and hinted.count() >= LEAST_COVERAGE * len(probed):
        heard.append(_hints(subject.segment))
    known = _known.get(contents, {})
    _known[contents] = found = {verdicts: known.get(verdicts) or _witness(verdicts, contents) for verdicts in heard}
    return list(found.values())


def _witness(verdicts: Rows, contents: Contents) -> Witness:
    count, size = len(verdicts["item"]), contents.size
    # The spare last entries take the verdicts on other items, and stand for no verdict.
    first = np.full(size + 1, count)
    np.minimum.at(
        first, np.append(contents.of_pk, size)[positions(contents.traffic.item_pks, verdicts["item"])], np.arange(count)
    )
    label = np.append(verdicts["name"], -1)[first[:-1]]
    is_silent = np.array([*(not name for name in verdicts.names), True])[label]
    doubts = np.fmax(1 - verdicts["confidence"], 0)
    return Witness(
        verdicts.names,
        label,
        is_silent if is_silent.any() else None,
        np.append(doubts, 0)[first[:-1]] if doubts.any() else None,
    )


def _rivals(subject: Subject, probed: list[int]) -> list[Subject]:
    rivals = Subject.objects.filter(membership__pool=subject.membership.pool_id).exclude(id=subject.id)
    # The subjects are filtered afterwards, or the database may walk all of their verdicts.
    seen = Verdict.objects.filter(ON_TRAFFIC, item__in=probed)
    counts = seen.values_list("subject").annotate(Count("item", distinct=True))
    thorough = [rival for rival, count in counts if count >= LEAST_COVERAGE * len(probed)]
    newest = rivals.filter(id__in=thorough).select_related("membership__pool").order_by("-first_seen", "id")
    return [rival for rival in newest[: 2 * MOST_RIVALS] if not spent_cases(rival)][:MOST_RIVALS]


def _takes_hints(subject: Subject, traffic: Traffic) -> bool:
    return subject.metric == OUTCOME and len(traffic.item_pks) <= MOST_HINTS


def _hints(segment: str) -> Rows:
    items, labels, confidences = zip(
        *Hint.objects.filter(item__segment=segment).values_list("item", "label", "confidence"), strict=True
    )
    names, numbers = np.unique(labels, return_inverse=True)
    columns = {"item": np.array(items), "name": numbers, "confidence": np.array(confidences, dtype=np.float64)}
    return Rows(columns, names.tolist())


def take_hints(subject: Subject, traffic: Traffic) -> None:
    """Puts the subject's items to the embedded judge. Where time runs out, the next call carries on."""
    if not _takes_hints(subject, traffic):
        return
    Hint.objects.filter(~Exists(Item.objects.filter(pk=OuterRef("item")))).delete()
    known = set(Hint.objects.filter(item__segment=subject.segment).values_list("item", flat=True))
    deadline = time.monotonic() + HINTING_SECONDS
    for pks in chunks((pk for pk in traffic.item_pks.tolist() if pk not in known), 100):
        Hint.objects.bulk_create(map(_hint, Item.objects.filter(pk__in=pks)), ignore_conflicts=True)
        if time.monotonic() > deadline:
            return


def _hint(item: Item) -> Hint:
    content = item.fields
    if not (reference := reference_of(content)):
        return Hint(item=item)
    grade = embedded.grade(content["question"], content["answers"][0], reference, content.get("must_not_claim", ()))
    return Hint(item=item, label=grade.outcome, confidence=grade.confidence)
