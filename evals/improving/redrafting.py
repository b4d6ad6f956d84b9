"""Has the judge's own model rewrite its rubric, from items on which people disagreed with it."""

from collections.abc import Sequence
from typing import Any

from eirel.runtime.event_loop import run_on_loop
from eirel.values.formats import json_text
from eirel.values.inputs import storable
from evals.improving.asking import Asker, jobs_for, keep, recall
from evals.improving.lessons import Lesson, varied
from judges.definitions.kinds.base import DATA_RULE, strict_object
from judges.definitions.layout import fence
from judges.definitions.subjects import framed_digest
from judges.definitions.versions import JudgeVersion
from judges.provider.asking import Question, TimeLimit
from judges.provider.dialect import Wording
from judges.provider.failures import JudgeFailure
from judges.provider.prices import Meter
from judges.text.control_tokens import defuse

DISAGREEMENTS_SHOWN = 12
# As much as a rubric may hold.
MAX_CHARACTERS = 20_000
SCHEMA = strict_object(rubric={"type": "string"})
PROMPT = """\
You improve the instructions of a model that labels answers. People have disagreed with it on the items in the \
user's message. Each item's blocks begin with its number, and give people's label, any note of theirs, and the \
label that the judge gave.

{data_rule}

Work out which general rules would have led the judge to people's labels. {task} State rules that hold for items \
you have not seen: quote no item, and name none. Say nothing about the form of the judge's reply.

Reply with one JSON object and nothing else, with the one key "rubric" (a string)."""
REWRITE = "Then write the whole rubric anew. Keep all that is sound in current_rubric, and change as little as you can."
ADD = "The judge keeps its prompt, judge_prompt. Write only a few sentences of further guidance, to follow it."


def redrafted(version: JudgeVersion, lessons: Sequence[Lesson], asker: Asker) -> JudgeVersion | None:
    """None if the judge made no mistake, or the model wrote nothing new that can be read."""
    if not (mistakes := varied([each for each in lessons if each.is_mistake], DISAGREEMENTS_SHOWN)):
        return None
    current = ("current_rubric", version.rubric.rubric) if version.rubric else ("judge_prompt", version.prompt)
    blocks = [fence([current])]
    for number, lesson in enumerate(mistakes, 1):
        blocks += [lesson.example.fenced(version.kind, number), fence([(f"example_{number}_judge_gave", lesson.said)])]
    system = PROMPT.format(data_rule=DATA_RULE, task=REWRITE if version.rubric else ADD)
    wording = Wording(system, "\n\n".join(blocks), SCHEMA, 0, version.max_tokens, version.extra_body)
    key = framed_digest(version.endpoint, version.models[0], system, wording.user, json_text(version.extra_body))
    if (text := recall([key]).get(key)) is None:
        # It reads about as much as the judging of these items would.
        asker.afford(jobs_for(version, mistakes[0].example.metric, (each.item_pk for each in mistakes)).values())
        keep({key: (text := _ask(version.models[0], wording, asker))})
    redraft = version.with_rubric(text) if text else version
    return redraft if redraft.prompt != version.prompt else None


def _ask(model: str, wording: Wording, asker: Asker) -> str:
    meter = Meter()

    async def ask() -> str:
        return await Question(model, wording, _read, meter, TimeLimit(stop=asker.stop)).ask()

    try:
        return run_on_loop(ask())
    except JudgeFailure as failure:
        if not failure.kind.is_content:
            raise
        return ""
    finally:
        asker.pay(meter.calls, meter.cost_usd)


def _read(reply: dict[str, Any]) -> str:
    """The text goes into a system prompt, and its author has read answers that may want to sway it."""
    text = reply.get("rubric")
    return defuse(storable(text.strip())) if isinstance(text, str) and len(text) <= MAX_CHARACTERS else ""
