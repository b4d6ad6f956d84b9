"""The whole product, with a database and the real queue. Each run is rolled back."""

import csv
import random
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from django.db import transaction
from django.utils import timezone
from numpy.random import Generator

from annotation.labels import labelling
from annotation.labels.pools import pool_id
from annotation.queue.progress import set_target
from bench.simulations.figures import Figure
from evals.decisions.asking import ask_for_ranking, ask_for_versus
from evals.decisions.estimates import EstimateQuery, estimate
from evals.decisions.ranking import ranking
from evals.decisions.study import Scope, Study
from evals.decisions.traffic import traffic_of
from evals.decisions.versus import Duel, VersusQuery
from evals.decisions.witnesses import take_hints
from evals.validation.parts import Part, record_viewing
from evals.validation.readings import find_subject
from judges import ledger as store
from judges.definitions.subjects import SubjectKey
from judges.ledger.records import NewCall, NewItem, NewVerdict
from tests.rig import ledger

POOL = pool_id("outcome", "default")
WORDS = np.array(["wrong", "correct"])


@contextmanager
def rolled_back() -> Iterator[None]:
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def import_labels(numbers: Any, truth: Any) -> None:
    labelling.submit([{"req_id": ledger.name(number), "label": str(truth[number])} for number in numbers], "first")


def answers(rng: Generator, chances: Any, errors: float) -> tuple[Any, list[str]]:
    """What each answer deserves, and what a judge that errs so often says."""
    gold = rng.random(len(chances)) < chances
    return WORDS[gold * 1], WORDS[(gold ^ (rng.random(len(gold)) < errors)) * 1].tolist()


def changed_traffic(rng: Generator, later: int, fresh_labels: int) -> tuple[str, float]:
    truth, verdicts = answers(rng, np.full(600, 0.98), 0.01)
    ledger.traffic(verdicts, at=timezone.now() - timedelta(days=1))
    ledger.work(truth.__getitem__)
    truth = np.append(truth, answers(rng, np.full(later, 0.36), 0)[0])
    subject = ledger.traffic(["correct"] * later, start=600)
    ledger.work(truth.__getitem__, fresh_labels)
    return subject, (600 * 0.98 + later * 0.36) / (600 + later)


def pasted_disagreements(rng: Generator) -> tuple[str, float]:
    truth, _ = answers(rng, np.full(600, 0.6), 0)
    verdicts = np.where(rng.random(600) < 0.5, "correct", truth)
    first = find_subject(ledger.traffic(verdicts.tolist()))
    import_labels(range(100), truth)
    record_viewing(first.membership.pool, set(Part), "someone")
    verdicts[:100] = truth[:100]
    subject = ledger.traffic(
        verdicts.tolist(), SubjectKey("outside", "m1", "tuned", "v", "outcome", "default"), calls=[0] * 600
    )
    import_labels(range(100, 150), truth)
    return subject, 0.6


def skipped_hard_items(rng: Generator) -> tuple[str, float]:
    is_hard = rng.random(600) < 0.25
    truth, verdicts = answers(rng, np.where(is_hard, 0.2, 0.8), 0.03)
    subject = ledger.traffic(np.where(is_hard, "correct", verdicts).tolist())
    ledger.work(truth.__getitem__, 100, skips=is_hard.__getitem__)
    return subject, 0.65


def few_questions(rng: Generator, questions: int) -> tuple[str, float]:
    cases = np.arange(400) % questions
    truth, verdicts = answers(rng, rng.beta(0.7, 0.3, questions)[cases], 0.1)
    subject = ledger.traffic(verdicts, cases=cases)
    ledger.work(truth.__getitem__)
    return subject, 0.7


def one_much_called_answer(rng: Generator, wrong: int) -> tuple[str, float]:
    truth = np.array(["correct"] + ["wrong"] * wrong)
    verdicts = np.where(rng.random(wrong + 1) < 0.1, WORDS[(truth == "wrong") * 1], truth)
    subject = ledger.traffic(verdicts.tolist(), calls=[9 * wrong] + [1] * wrong)
    ledger.work(truth.__getitem__)
    return subject, 0.9


SITUATIONS: dict[str, Callable[[Generator], tuple[str, float]]] = {
    "the traffic doubles with a kind that the judge misreads": lambda rng: changed_traffic(rng, 600, 0),
    "the same, after 5 fresh labels": lambda rng: changed_traffic(rng, 600, 5),
    "the same, once the queue is done": lambda rng: changed_traffic(rng, 600, 1000),
    "8% of the traffic is of that kind, unlabelled": lambda rng: changed_traffic(rng, 52, 0),
    "disagreements pasted into the prompt, then 50 new labels": pasted_disagreements,
    "hard items skipped": skipped_hard_items,
    "many answers to 3 questions": lambda rng: few_questions(rng, 3),
    "many answers to 25 questions": lambda rng: few_questions(rng, 25),
    "one right answer 90 times, and 10 wrong ones": lambda rng: one_much_called_answer(rng, 10),
    "one right answer 1,800 times, and 200 wrong ones": lambda rng: one_much_called_answer(rng, 200),
}


def ordinary_use(rng: Generator, runs: int) -> Iterator[Figure]:
    for name, situation in SITUATIONS.items():
        covered, widths = [], []
        for _ in range(runs):
            with rolled_back():
                subject, truth = situation(rng)
                score = estimate(Study(find_subject(subject)), EstimateQuery())["score"]
            if score and (figure := score["corrected"]):
                covered.append(figure["low"] <= truth <= figure["high"])
                widths.append(figure["high"] - figure["low"])
        yield Figure(f"{name}: an interval is given", len(covered) / runs)
        if covered:
            yield Figure(f"{name}: it covers", float(np.mean(covered)), at_least=0.93)
            yield Figure(f"{name}: its width", float(np.mean(widths)))


def asked_comparisons(rng: Generator, runs: int) -> Iterator[Figure]:
    """The judge fails a third of the candidate's own right answers. The ask is renewed with each look."""
    query = VersusQuery(baseline="old", candidate="new")
    for name, accuracy, wanted in (("an equal system", 0.7, None), ("one 12 points worse", 0.3, "fail")):
        decisions, labels = [], []
        for _ in range(runs):
            with rolled_back():
                is_own = rng.random(400) < 0.3
                (old, on_old), (new, on_new) = (answers(rng, np.full(400, each), 0.1) for each in (0.7, accuracy))
                on_new = np.where(is_own, np.where(rng.random(400) < 1 / 3, "wrong", on_new), on_old).tolist()
                truth, cases = np.append(old, np.where(is_own, new, old)), np.arange(400)
                ledger.traffic(on_old, cases=cases, candidates=["old"] * 400, answers=is_own & False)
                subject = find_subject(
                    ledger.traffic(on_new, start=400, cases=cases, candidates=["new"] * 400, answers=is_own)
                )
                given = 0
                while (decision := Duel(Study(subject), query).document()["decision"]) == "undecided" and given < 200:
                    ask_for_versus(subject, query, "someone", 10)
                    given += len(ledger.work(truth.__getitem__, 10))
            decisions.append(decision)
            labels.append(given)
        yield Figure(
            f"versus --ask fails {name}, within 200 labels",
            decisions.count("fail") / runs,
            at_most=None if wanted else 0.05,
        )
        if wanted:
            yield Figure("the median labels that it is given", float(np.median(labels)))


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def load_nq301(folder: Path, judges: set[str], calls: list[dict[str, str]] | None = None) -> list[str]:
    """Stores the answers that some system gave. Returns people's majority on each, by its number."""
    calls = calls or _rows(folder / "candidates.csv")
    numbers = {item_id: number for number, item_id in enumerate(sorted({call["item_id"] for call in calls}))}
    items = {}
    for row in map(orjson.loads, (folder / "items.jsonl").read_bytes().splitlines()):
        if (item_id := row.pop("item_id")) in numbers:
            items[item_id] = NewItem.of(row, "eval", "default", ledger.name(numbers[item_id]))
    by_name = store.store_items(items.values())
    stored = {item_id: by_name[item.req_id] for item_id, item in items.items()}
    at = timezone.now()
    store.store_calls(
        [
            (stored[row["item_id"]], NewCall("import", items[row["item_id"]].case, row["candidate"], at=at))
            for row in calls
        ]
    )
    store.store_verdicts(
        [
            (
                stored[row["item_id"]],
                NewVerdict(
                    ledger.subject(judge=row["judge"]),
                    "import",
                    label=row["label"],
                    confidence=float(row["confidence"]) if row["confidence"] else None,
                ),
            )
            for row in _rows(folder / "judge_verdicts.csv")
            if row["item_id"] in stored and row["judge"] in judges
        ]
    )
    lead: Counter[str] = Counter()
    for row in _rows(folder / "human_labels.csv"):
        lead[row["item_id"]] += 1 if row["label"] == "correct" else -1
    return ["correct" if lead[item_id] > 0 else "wrong" for item_id in numbers]


def nq301(folder: Path, runs: int) -> Iterator[Figure]:
    true_scores = {name: row["people"] for name, row in orjson.loads((folder / "ranking.json").read_bytes()).items()}

    def imported(subject: Any, truth: list[str]) -> None:
        import_labels(random.sample(range(len(truth)), 300), truth)

    def queued(subject: Any, truth: list[str]) -> None:
        set_target(POOL, 300)
        ledger.work(truth.__getitem__, 300, people=["first"], batch=100)

    def asked(subject: Any, truth: list[str], rounds: int = 1) -> None:
        for _ in range(rounds):
            ask_for_ranking(subject, Scope(), "someone")
            ledger.work(truth.__getitem__, 300 // rounds, people=["first"], batch=100)

    alone, all_three = {"gpt-4"}, {"gpt-4", "BEM", "text-davinci-003"}
    for name, judges, labelling_by, target in [
        ("imported at random", alone, imported, 0.035),
        ("from the queue", alone, queued, 0.035),
        ("asked for at once", alone, asked, 0.029),
        ("asked for in three rounds, with two more judges", all_three, lambda *given: asked(*given, 3), 0.029),
    ]:
        rows = []
        # The queue's keys are drawn as the calls arrive, so each of its runs needs them stored afresh.
        for repeats in [1] * runs if labelling_by is queued else [runs]:
            with rolled_back():
                truth, subject = load_nq301(folder, judges), find_subject(ledger.subject(judge="gpt-4").id)
                if labelling_by not in {imported, queued}:
                    take_hints(subject, traffic_of(subject))
                for _ in range(repeats):
                    with rolled_back():
                        labelling_by(subject, truth)
                        rows += ranking(Study(subject), Scope())["candidates"]
        value, low, high = np.array([[*row["corrected"].values()] for row in rows]).T
        true = np.array([true_scores[row["candidate"]] for row in rows])
        name = f"nq301, 300 labels {name}"
        yield Figure(
            f"{name}: error, in points", 100 * float(np.sqrt(np.mean((value - true) ** 2))), at_most=100 * target
        )
        yield Figure(f"{name}: covers", float(np.mean((low <= true) & (true <= high))), at_least=0.93)
        yield Figure(f"{name}: width, in points", 100 * float(np.mean(high - low)), at_most=20)
    yield from _worth_of_a_label(folder, 4 * runs)


def _worth_of_a_label(folder: Path, runs: int) -> Iterator[Figure]:
    """With each of the set's answers called once."""
    item_ids = sorted({row["item_id"] for row in _rows(folder / "human_labels.csv")})
    scores = []
    with rolled_back():
        truth = load_nq301(folder, {"gpt-4"}, [{"item_id": item_id, "candidate": ""} for item_id in item_ids])
        for _ in range(runs):
            with rolled_back():
                import_labels(random.sample(range(len(truth)), 100), truth)
                score: Any = estimate(Study(find_subject(ledger.subject(judge="gpt-4").id)))["score"]
            scores.append([[*score[source].values()] for source in ("human", "corrected")])
    (value, low, high), true = np.transpose(scores), truth.count("correct") / len(truth)
    name = "nq301 as a whole, 100 labels"
    by_error, by_width = np.mean((value - true) ** 2, axis=1), np.mean(high - low, axis=1) ** 2
    yield Figure(f"{name}: a corrected label's worth, by squared error", by_error[0] / by_error[1], at_least=1.6)
    yield Figure(f"{name}: the same, by interval width", by_width[0] / by_width[1])
    yield Figure(f"{name}: covers", float(np.mean((low[1] <= true) & (true <= high[1]))), at_least=0.93)
