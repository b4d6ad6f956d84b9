"""The one thing to do next for a subject."""

from enum import IntEnum, auto
from typing import Any, NamedTuple

from annotation.floors import Floors
from annotation.queue.progress import PoolProgress
from eirel.values.formats import counted
from evals.validation.promotion import State

Reading = dict[str, Any]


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
SUPERSEDED = Step(Urgency.NONE, "Nothing to do: a newer version is promoted.")


def next_step(reading: Reading, progress: PoolProgress, *, is_demoted: bool, has_unlabelled: bool) -> Step:
    is_promoted = reading["state"] == State.PROMOTED
    step = _when_promoted(reading, progress) if is_promoted else _towards_promotion(reading, progress)
    # Sending people to an empty queue would be a dead end.
    if step.action == "label" and not has_unlabelled and progress.labels_short > progress.ties:
        text = "Every item here has a label. Judge or import more items, then label those."
        step = Step(max(step.urgency, Urgency.REFUSED), text, "import", step.effort)
    return step._replace(urgency=Urgency.DEMOTED) if is_demoted else step


def _when_promoted(reading: Reading, progress: PoolProgress) -> Step:
    if progress.is_starved and (reading["anchor"] or {}).get("diagnosis") == "traffic":
        return _labelling(progress, Urgency.DRIFTING, "The traffic has shifted: ")
    if reading["assurance"] == "certified":
        return Step(Urgency.NONE, "Nothing to do.")
    if not reading["labels_needed"]:
        return Step(Urgency.OPTIONAL, "κ is too near its floor to certify. Review the disagreements.", "review")
    text = f"About {counted(reading['labels_needed'], 'more label')} would certify it."
    return Step(Urgency.OPTIONAL, text, "label" if progress.is_starved else "target", reading["labels_needed"])


def _towards_promotion(reading: Reading, progress: PoolProgress) -> Step:
    # The reading is as old as the last run, so counts come from the queue's, which are current.
    at_floors = progress._replace(target=Floors.judge_validation_min_n)
    if at_floors.is_starved:
        step = _labelling(at_floors, Urgency.READY)
        # A target below the floor closes the queue too early.
        return step if progress.is_starved else step._replace(urgency=Urgency.REFUSED, action="target")
    if reading["waiting_on_budget"]:
        return Step(Urgency.REFUSED, "Its evidence waits on the day's background budget.")
    refusal = next((each for each in reading["refusals"] if each["floor"] != "IAAOverlapMinN"), None)
    if refusal is None:
        return VALIDATE
    if refusal["floor"] == "JudgeValidationMinN":
        text = (
            f"Its last run found verdicts on {counted(refusal['have'], 'labelled item')}, and needs {refusal['need']}. "
            "Once it has judged the rest, validate again."
        )
        return Step(Urgency.REFUSED, text, "validate")
    if progress.is_starved and refusal["floor"] in {"JudgeKappaFloor", "GoldSetIAAFloor", ""}:
        return _labelling(progress, Urgency.READY, "Not promoted yet: ")
    actions = {"JudgeKappaFloor": "review", "GoldSetIAAFloor": "annotators"}
    return Step(Urgency.REFUSED, refusal["text"], actions.get(refusal["floor"], "open"))


def _labelling(progress: PoolProgress, urgency: Urgency, lead: str = "") -> Step:
    first, second = progress.labels_short, progress.second_labels_short
    short, what = (first, "a label") if first else (second, "a second label")
    text = f"{lead}{counted(short, 'more item')} need{'s' if short == 1 else ''} {what}."
    return Step(urgency, text, "label", first + second)
