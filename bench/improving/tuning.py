"""`tune` on SummEval, on noise, and on a stand-in whose mistakes follow a rule."""

import json
import os
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from bench.improving.driving import Row, judged, readings, result_of, run_on, stand_in, start_afresh
from bench.simulations.figures import SEED, Figure
from judges.models import Subject
from tests.rig.provider import Reply, Request, completion, verdict

SUMMEVAL = Path(os.environ.get("SUMMEVAL", "../shared/data/summeval"))
METRICS = ("coherence", "consistency", "fluency", "relevance")
# People accept a rounded figure. The stand-in does not, until it is shown or told that they do.
ROUNDED = "roughly"
NOTE = "A rounded figure is good enough."
RULE = "Accept a figure that has been rounded."


def summeval(runs: int) -> Iterator[Figure]:
    if not SUMMEVAL.is_dir():
        print("Skipped: set SUMMEVAL to the data/summeval folder of nitaytech/AltTest.", file=sys.stderr)
        return
    splits = []
    for split in range(runs):
        start_afresh()
        splits.append(tune_summeval(f"{split} " if split else ""))
    for metric, result in splits[0].items():
        gain = result["gain"]
        yield Figure(
            f"SummEval, gpt-4o, {metric}: sealed κ {result['before']:.3f} to {result['after']:.3f} on "
            f"{result['sealed_n']}, gain ({gain['low']:.3f} to {gain['high']:.3f})",
            gain["value"],
        )
    gains = [fmean(result["gain"]["value"] for result in split.values()) for split in splits]
    yield Figure("SummEval: mean gain over the four metrics", gains[0], at_least=0.15)
    yield Figure(f"SummEval: the least such mean over {runs} splits of the documents", min(gains), at_least=0.15)


def tune_summeval(prefix: str = "") -> dict[str, Row]:
    """A document is a case. Its name decides whether it is open, so another prefix gives another split."""
    people, models = (json.loads((SUMMEVAL / f"{who}_annotations.json").read_text()) for who in ("human", "llm"))

    def rows(given: dict[str, int], **who: str) -> list[Row]:
        parts = ((*key.rsplit("__", 1), number) for key, number in given.items())
        return [{"item_id": item, "metric": metric, "label": number, **who} for item, metric, number in parts]

    said = rows(models["gpt-4o"], judge="gpt-4o")
    names = sorted({row["item_id"] for row in said})
    items = ({"item_id": name, "question": name, "answers": [name]} for name in names)
    run_on("import_items", (item | {"case": prefix + item["item_id"].split("__")[0]} for item in items))
    run_on("import_labels", (row for name, given in people.items() for row in rows(given, annotator=name)))
    run_on("import_verdicts", said)
    subjects = dict(Subject.objects.values_list("metric", "id"))
    return {metric: result_of("tune", subjects[metric]) for metric in METRICS}


def noise(runs: int) -> Iterator[Figure]:
    rng = random.Random(SEED)
    for name, is_graded in (("ratings from 1 to 5", True), ("scores with a pass mark", False)):
        outcomes = []
        for _ in range(runs):
            start_afresh()
            outcomes.append(tune_noise(rng, is_graded))
        yield from _noise_figures(f"Noise, {name}", outcomes)


def tune_noise(rng: random.Random, is_graded: bool, cases: int = 75) -> tuple[bool, bool]:
    """Whether it reads improved, and whether any version is promoted. Both sides vary by case, and independently."""
    items, labels, verdicts, salt = [], [], [], rng.random()
    for case in range(cases):
        quality, whim = rng.gauss(0, 0.8), rng.gauss(0, 0.8)
        for answer in range(3):
            name, truth, score = f"{case}-{answer}", rng.gauss(quality, 0.6), rng.gauss(whim, 0.6)
            items.append({"item_id": name, "question": f"{salt} {case}", "answers": [name]})
            said: Row = {"label": "pass" if score > -1 else "fail", "score": round(min(1, max(0, 0.5 + score / 6)), 3)}
            if is_graded:
                said = {"label": min(5, max(1, round(2 + 0.7 * score)))}
            label = min(5, max(1, round(3.5 + truth))) if is_graded else "pass" if truth > 0 else "fail"
            labels += [{"item_id": name, "annotator": who, "metric": "quality", "label": label} for who in "ab"]
            verdicts.append({"item_id": name, "judge": "noise", "metric": "quality", **said})
    for command, rows in (("items", items), ("labels", labels), ("verdicts", verdicts)):
        run_on(f"import_{command}", rows)
    return _tuned_noise()


def noisy_prompts(runs: int) -> Iterator[Figure]:
    """Each prompt gives other noise, so the best of those tried looks good on the open labels."""
    rng, outcomes = random.Random(SEED), []

    def respond(request: Request) -> Reply:
        own = random.Random(request.raw)
        if asks_for_a_redraft(request):
            return completion(json.dumps({"rubric": f"Rule {own.random()}."}))
        return verdict(outcome=own.choice(["correct", "wrong"]))

    with stand_in() as provider:
        provider.respond = respond
        for _ in range(runs):
            start_afresh()
            labelled_figures(rng, 150)
            outcomes.append(_tuned_noise())
    yield from _noise_figures("Noise, examples and redrafts", outcomes)


def _tuned_noise() -> tuple[bool, bool]:
    improved = result_of("tune", Subject.objects.get().id)["improved"]
    return improved, any(row["state"] == "promoted" for row in readings().values())


def _noise_figures(name: str, outcomes: list[tuple[bool, bool]]) -> Iterator[Figure]:
    yield Figure(f"{name}: reads improved", fmean(each[0] for each in outcomes), at_most=0.05)
    yield Figure(f"{name}: any version is promoted", fmean(each[1] for each in outcomes), at_most=0)


def a_rule_to_learn(runs: int) -> Iterator[Figure]:
    rng = random.Random(SEED)
    with stand_in() as provider:
        for name, learner in (("examples", Learner(reads_rules=False)), ("a redraft", Learner(reads_examples=False))):
            provider.respond, results = learner, []
            for _ in range(runs):
                start_afresh()
                labelled_figures(rng, 240)
                results.append(result_of("tune", Subject.objects.get().id))
            before, after = (fmean(result[when] for result in results) for when in ("before", "after"))
            figure = f"A rule that only {name} can teach, sealed κ {before:.2f} to {after:.2f}: reads improved"
            yield Figure(figure, fmean(result["improved"] for result in results), at_least=0.9)


def asks_for_a_redraft(request: Request) -> bool:
    return request.data("example_1_judge_gave") is not None


class Learner:
    """It marks a rounded figure wrong, and slips on 5% of all items whatever it is told."""

    def __init__(self, *, reads_examples: bool = True, reads_rules: bool = True) -> None:
        self.reads_examples, self.reads_rules = reads_examples, reads_rules

    def __call__(self, request: Request) -> Reply:
        if asks_for_a_redraft(request):
            return completion(json.dumps({"rubric": RULE if NOTE in request.prompt else "Be careful."}))
        system, answer = request.body["messages"][0]["content"], request.data("answer")
        shown = rf'"example_(\d+)_answer">\n{ROUNDED}.*?"example_\1_label">\n\w+: (\w+)'
        is_shown = any(label in {"correct", "pass"} for _, label in re.findall(shown, system, re.DOTALL))
        knows = (self.reads_examples and is_shown) or (self.reads_rules and RULE in system)
        is_right = answer.startswith("exactly") or (knows and answer.startswith(ROUNDED))
        is_right ^= random.Random(request.prompt).random() < 0.05
        return verdict(outcome="correct" if is_right else "wrong", label="pass" if is_right else "fail")


def labelled_figures(rng: random.Random, count: int, role: str = "eval", metric: str = "outcome") -> None:
    """Judges questions whose answers are exact, rounded or wrong, and imports simulated labels on them."""
    items, labels, salt = [], [], rng.randrange(10**6)
    for number in range(count):
        manner, name = rng.choices(["exactly", ROUNDED, "never"], [3, 3, 4])[0], f"{salt}-{number}"
        question = f"How many are in lot {salt}-{number // 2}?"
        items.append({"item_id": name, "question": question, "answers": [f"{manner} {number}"], "expected_answer": "7"})
        label = {"item_id": name, "metric": metric, "label": "fail" if manner == "never" else "pass"}
        labels += [label | {"annotator": "a", "note": NOTE * (manner == ROUNDED)}, label | {"annotator": "b"}]
    judged(items, "--role", role)
    run_on("import_labels", labels)
