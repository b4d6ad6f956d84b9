"""Two weeks in the life of a service, through the same functions that its routes and its worker call."""

import random
import threading
from collections import Counter
from collections.abc import Callable
from itertools import islice

from annotation.labels import labelling
from annotation.labels.pools import pool_id
from annotation.models import Source
from annotation.queue import leases
from annotation.queue.progress import set_target
from eirel.accounts.first_admin import create_first_admin
from eirel.db.migrating import prepare_database
from eirel.db.sql import atomically
from eirel.models import Role, User
from eirel.runtime.event_loop import run_on_loop
from evals.decisions.asking import ask_for_ranking
from evals.decisions.study import Scope
from evals.demo.calendar import let_a_day_pass
from evals.demo.cases import ARITHMETIC, COMPARISONS, GEOGRAPHY, Case, cases_in
from evals.demo.rivals import JUDGE, RIVALS, rival_calls
from evals.models import Event
from evals.monitoring import loop
from evals.validation.promotion import Kind
from evals.validation.readings import find_subject
from judges import ledger
from judges.batches import control
from judges.batches.runner import Runner
from judges.definitions.scales import OUTCOME, PREFERENCE
from judges.files.outside_verdicts import record_verdicts
from judges.grading.background import grade_all, records_of
from judges.grading.calls import find_judge
from judges.grading.jobs import Job
from judges.models import Purpose

DAYS = 14
PAIRS_START, VENDOR_GOES_BAD, SUMS_START = 4, 11, 13
RIVALS_QUESTIONS_A_DAY, RIVALS_RANKED_EVERY, RIVALS_LABELS_ASKED = 25, 7, 240
# Counted rather than drawn, so that no run of bad luck can keep the annotators below their floor.
LABELS_FOR_EACH_SLIP = 30
SLIPS = {"correct": "partial", "partial": "wrong", "wrong": "partial", "A": "tie", "B": "tie", "tie": "A"}
LENIENT, VENDOR = "simulated-lenient", "simulated-vendor"


class Story:
    def __init__(self, say: Callable[[str], None]) -> None:
        self.say = say
        self.chance = random.Random(0)
        self.cases = {segment: cases_in(segment) for segment in (GEOGRAPHY, ARITHMETIC, COMPARISONS)}
        # Every case that has been judged, by its req_id.
        self.judged: dict[str, Case] = {}
        self.rival_calls = rival_calls()
        self.labels_given: Counter[str] = Counter()

    def play(self) -> None:
        prepare_database()
        # The queue draws its keys from this, so that every run tells the same story.
        random.seed(0)
        create_first_admin()
        annotators = [User.objects.create_user(f"simulated-{n}", role=Role.ANNOTATOR) for n in (1, 2, 3)]
        news = Event.objects.exclude(kind=Kind.REPROMOTED).select_related("subject").order_by("id")
        for day in range(1, DAYS + 1):
            let_a_day_pass()
            told = news.count()
            self.live_through(day, *annotators)
            loop.tick()
            for event in news[told:]:
                self.say(f"Day {day:2}: {event.subject.judge_id} is {event.kind} in {event.subject.segment}")
        self.say(f"In {RIVALS}, labels overturn the judge's favourite: see the leaderboard.")
        self.say(f"Label the rest of {ARITHMETIC} yourself, and the gate will decide on it within seconds.")

    def live_through(self, day: int, first: User, second: User, third: User) -> None:
        fresh = self.judge_live(GEOGRAPHY, 70 if day == 1 else 18)
        self.judge_elsewhere(LENIENT, fresh, accuracy=0.25)
        if day == VENDOR_GOES_BAD:
            # Its model has changed without notice, and it has graded everything again.
            fresh = [req_id for req_id, case in self.judged.items() if case.request["segment"] == GEOGRAPHY]
        self.judge_elsewhere(VENDOR, fresh, accuracy=0.88 if day < VENDOR_GOES_BAD else 0.3)
        if day == 1:
            set_target(pool_id(OUTCOME, GEOGRAPHY), 150)
        self.label(GEOGRAPHY, {first: 52, second: 12} if day == 1 else {first: 4, second: 5, third: 3})
        if day == PAIRS_START:
            self.judge_live(COMPARISONS, 140)
            set_target(pool_id(PREFERENCE, COMPARISONS), 100)
            self.label(COMPARISONS, {first: 50, third: 26})
        elif day > PAIRS_START:
            self.judge_live(COMPARISONS, 5)
            self.label(COMPARISONS, {second: 2, first: 2})
        if day == SUMS_START:
            self.judge_in_a_batch(ARITHMETIC, 120)
            self.label(ARITHMETIC, {second: 42, third: 16})
        self.rank_rivals(day, first, second)

    def rank_rivals(self, day: int, first: User, second: User) -> None:
        calls = [call for question in islice(self.rival_calls, RIVALS_QUESTIONS_A_DAY) for call in question]
        self.judged |= {record.item.req_id: Case("eval", {"segment": RIVALS}, deserves) for record, deserves in calls}
        atomically(lambda: ledger.store([record for record, _ in calls]))
        if day % RIVALS_RANKED_EVERY == 0:
            ask_for_ranking(find_subject(JUDGE.id), Scope(), "admin", labels=RIVALS_LABELS_ASKED)
            self.label(RIVALS, {first: RIVALS_LABELS_ASKED, second: 20})

    def job_of(self, case: Case) -> Job:
        (job,) = find_judge(case.role).call(case.request, Purpose.LIVE).jobs
        self.judged[job.item.req_id] = case
        return job

    def judge_live(self, segment: str, count: int) -> list[str]:
        jobs = [self.job_of(case) for case in islice(self.cases[segment], count)]
        records = records_of(grade_all(jobs, threading.Event()))
        atomically(lambda: ledger.store(records))
        return [job.item.req_id for job in jobs]

    def judge_in_a_batch(self, segment: str, count: int) -> None:
        items = [
            case.request | {"item_id": self.job_of(case).item.req_id, "candidate": f"simulated-miner-{place % 3 + 1}"}
            for place, case in enumerate(islice(self.cases[segment], count))
        ]
        control.submit({"role": "eval", "items": items}, User.objects.get(username="admin"))
        run_on_loop(Runner().run())

    def judge_elsewhere(self, judge: str, req_ids: list[str], accuracy: float) -> None:
        """When it is not paying attention, it passes the answer. Now and then it abstains."""
        rows = []
        for req_id in req_ids:
            is_attentive = self.chance.random() < accuracy
            label = self.judged[req_id].deserves if is_attentive else "correct"
            confidence = round(self.chance.uniform(0.75, 0.99) if is_attentive else self.chance.uniform(0.5, 0.85), 2)
            verdict = {"label": label, "confidence": confidence} if self.chance.random() > 0.015 else {"label": ""}
            rows.append({"item_id": req_id, "judge": judge, "cost_usd": 0.0004, **verdict})
        record_verdicts(rows)

    def label(self, segment: str, shares: dict[User, int]) -> None:
        for annotator, count in shares.items():
            req_ids = [item["req_id"] for item in leases.claim(annotator, count, Source.RANDOM, segment).items]
            labelling.submit(
                [{"req_id": req_id, "label": self.opinion(req_id)} for req_id in req_ids], annotator.username
            )
            leases.release(annotator, req_ids)

    def opinion(self, req_id: str) -> str:
        case = self.judged[req_id]
        segment = case.request["segment"]
        self.labels_given[segment] += 1
        is_slip = self.labels_given[segment] % LABELS_FOR_EACH_SLIP == 0
        return SLIPS.get(case.deserves, case.deserves) if is_slip else case.deserves
