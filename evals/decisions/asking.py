"""Has the queue ask for the labels that would settle a ranking or a comparison soonest.

An item's weight is how far its error could move the answer: Neyman's allocation, with the queue keeping the chances.
"""

import numpy as np

from annotation.queue.asks import ask
from annotation.queue.leases import require_queue
from eirel.accounts.audit import audit
from evals.decisions.measures import Measure, measure_on
from evals.decisions.ranking import contest_in
from evals.decisions.study import Scope, Study
from evals.decisions.traffic import traffic_of
from evals.decisions.versus import Duel, VersusQuery
from evals.decisions.witnesses import take_hints
from evals.stats.grouping import totals
from evals.stats.scores import MIN_LABELS
from evals.stats.tables import Floats
from judges.models import Subject

MOST_LABELS = 5000
LABELS_FOR_EACH_CANDIDATE = 25
LEAST_FOR_A_RANKING = 100
# Where no labels could settle a comparison, these still narrow it.
LABELS_TO_NARROW = 50
# An answer that both systems gave keeps this much of the mean weight, so that it stays within reach.
SHARED_ANSWER_WEIGHT = 0.01


def ask_for_ranking(subject: Subject, asked: Scope, actor: str, labels: int | None = None) -> int:
    """Returns how many labels the queue now asks for."""
    study = _with_hints(subject)
    groups = contest_in(study, asked).groups
    stakes = np.sqrt(totals(groups.items.member, groups.item_weight**2, study.size))
    labels = labels or max(LEAST_FOR_A_RANKING, LABELS_FOR_EACH_CANDIDATE * groups.size)
    return _ask(study, measure_on(study.scale, asked.label), stakes, labels, actor)


def ask_for_versus(subject: Subject, asked: VersusQuery, actor: str, labels: int | None = None) -> int:
    study = _with_hints(subject)
    duel = Duel(study, asked)
    document = duel.document()
    needed = document["labels_needed"]
    if not duel.case_count or (needed == 0 and not labels):
        return 0
    items = duel.pairing.sides.member
    stakes = totals(items, duel.pairing.stakes, study.size)
    to_narrow = min(LABELS_TO_NARROW, int(np.count_nonzero(stakes * ~study.design.is_labelled)))
    # The first few give a difference, and with it the margin that would pass.
    to_narrow = to_narrow if document["difference"] else max(to_narrow, 2 * MIN_LABELS)
    stakes[items] += SHARED_ANSWER_WEIGHT * duel.groups.weight.mean()
    labels = labels or (to_narrow if needed is None else max(needed, MIN_LABELS))
    return _ask(study, duel.measure, stakes, labels, actor)


def _with_hints(subject: Subject) -> Study:
    require_queue()
    take_hints(subject, traffic_of(subject))
    return Study(subject)


def _ask(study: Study, measure: Measure, stakes: Floats, labels: int, actor: str) -> int:
    weights = stakes * np.sqrt(study.predictions(measure).variance(np.arange(study.size)))
    # The queue adds up the weights of the ids that hold one content.
    by_id = (weights / np.bincount(study.contents.of_pk, minlength=study.size))[study.contents.of_pk]
    if not labels or not by_id.any():
        return 0
    count = ask(study.pool, study.traffic.item_pks[by_id > 0], by_id[by_id > 0], min(labels, MOST_LABELS))
    audit(actor, "labels_asked", pool=str(study.pool), labels=count)
    return count
