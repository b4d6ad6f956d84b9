"""What to do next for a subject."""

from enum import IntEnum, auto
from typing import NamedTuple

from annotation.floors import Floors
from annotation.queue.progress import PoolProgress
from eirel.values.formats import counted
from evals.validation.promotion import State
from evals.validation.readings import Reading

# Falling short of these says nothing about the judge.
COUNTING_FLOORS = {"JudgeValidationMinN", "IAAOverlapMinN", "SwapSetMinPairs"}
ACTIONS = {"JudgeKappaFloor": "review", "GoldSetIAAFloor": "annotators"}


class Urgency(IntEnum):
    DEMOTED = auto()
    DRIFTING = auto()
    # Somebody can move it on today.
    READY = auto()
    REFUSED = auto()
    OPTIONAL = auto()
    NONE = auto()


class Step(NamedTuple):
    urgency: Urgency
    text: str
    # A button of console/step_button.html.
    action: str = "open"
    # Labels still to give. Among equals, the subject nearest its goal comes first.
    effort: int = 0


VALIDATE = Step(Urgency.READY, "There are enough labels for a run.", "validate")
NO_VERDICT = Step(Urgency.REFUSED, "It has given no verdict yet: each call failed or abstained.", "verdicts")
NOT_IN_USE = Step(Urgency.NONE, "Nothing to do: another version is in use.")
UNTRIED_IN_USE = Step(Urgency.READY, "The version now in use has given no verdict, so it is not validated.", "versions")


def next_step(reading: Reading, progress: PoolProgress, *, has_unlabelled: bool) -> Step:
    is_promoted = reading["state"] == State.PROMOTED
    step = _when_promoted(reading, progress) if is_promoted else _towards_promotion(reading, progress)
    # Sending people to an empty queue would be a dead end.
    if step.action == "label" and not has_unlabelled and progress.labels_short > progress.ties:
        text = "Every item here has a label. Judge or import more items, then label those."
        step = Step(max(step.urgency, Urgency.REFUSED), text, "import", step.effort)
    if demotion := reading["demotion"]:
        reason = "" if demotion["detail"] in step.text else f"{demotion['detail']} "
        return step._replace(urgency=Urgency.DEMOTED, text=reason + step.text)
    return step


def _when_promoted(reading: Reading, progress: PoolProgress) -> Step:
    if progress.is_starved and reading["anchor"] and reading["anchor"]["diagnosis"] == "traffic":
        return _labelling(progress, Urgency.DRIFTING, "The traffic has shifted: ")
    if reading["assurance"] == "certified" and (caveat := reading["assurance_detail"]):
        return Step(Urgency.DRIFTING, caveat, "label" if progress.takes_labels else "target")
    if progress.takes_labels and (progress.fresh_short or progress.asked):
        return _labelling(progress, Urgency.READY)
    if reading["assurance"] == "certified":
        return _labelling(progress, Urgency.OPTIONAL) if progress.is_open else Step(Urgency.NONE, "Nothing to do.")
    text, needed = reading["assurance_detail"] or "It is not certified yet.", reading["labels_needed"]
    action = "label" if progress.is_open else "target" if needed else "review"
    return Step(Urgency.OPTIONAL, text, action, needed or 0)


def _towards_promotion(reading: Reading, progress: PoolProgress) -> Step:
    if not progress.has_verdicts:
        return NO_VERDICT
    measured = [each for each in reading["refusals"] if each["floor"] not in COUNTING_FLOORS]
    findings = "".join(f"{each['text']} " for each in measured)
    if _is_surely_below_its_floor(reading):
        return Step(Urgency.REFUSED, findings.strip(), "review")
    # The reading is as old as the last run, so counts come from the queue's, which are current.
    at_floors = progress._replace(target=Floors.judge_validation_min_n)
    if at_floors.labels_short or at_floors.second_labels_short:
        step = _labelling(at_floors, Urgency.READY, findings)
        # A target below the floor closes the queue too early.
        return step if progress.is_starved else step._replace(urgency=Urgency.REFUSED, action="target")
    if reading["waiting_on_budget"]:
        return Step(Urgency.REFUSED, f"{findings}Its evidence waits on the day's background budget.")
    return _after_a_run(reading, progress)


def _is_surely_below_its_floor(reading: Reading) -> bool:
    """More labels would then be wasted on it."""
    interval, floors = reading["kappa_ci"], reading["floors"]
    return bool(interval and floors and interval[1] < floors["judge_kappa_floor"])


def _after_a_run(reading: Reading, progress: PoolProgress) -> Step:
    refusals = [each for each in reading["refusals"] if each["floor"] != "IAAOverlapMinN"]
    if not refusals:
        return VALIDATE
    first, findings = refusals[0], " ".join(each["text"] for each in refusals)
    if first["floor"] == "JudgeValidationMinN":
        if reading["spent_n"] or reading["labels_since"]:
            return Step(Urgency.READY, findings, "label" if progress.is_open else "import")
        text = (
            f"Its last run found verdicts on {counted(int(first['have']), 'labelled item')}, and needs "
            f"{first['need']}. Once it has judged the rest, validate again."
        )
        return Step(Urgency.REFUSED, text, "validate")
    if progress.is_open and any(each["floor"] in {*ACTIONS, ""} for each in refusals):
        return _labelling(progress, Urgency.READY, f"{findings} More labels may settle it: ")
    actions = (ACTIONS[each["floor"]] for each in refusals if each["floor"] in ACTIONS)
    return Step(Urgency.REFUSED, findings, next(actions, "open"))


def _labelling(progress: PoolProgress, urgency: Urgency, lead: str = "") -> Step:
    first = max(0, progress.labels_short - progress.ties)
    wants = {
        "a label": first,
        "a second label": 0 if first else progress.second_labels_short,
        "a third person, to break a tie": progress.ties,
        "a label, to keep up with new traffic": progress.fresh_short,
        "a label, to settle a comparison": progress.asked,
        "a label after being skipped": progress.missing,
    }
    text = " ".join(f"{counted(n, 'more item')} need{'s' * (n == 1)} {what}." for what, n in wants.items() if n)
    return Step(urgency, lead + text, "label", progress.labels_short + progress.second_labels_short)
