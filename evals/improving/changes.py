"""Says how a tuned version differs from its parent."""

from collections.abc import Iterator
from difflib import unified_diff
from typing import Literal, NotRequired

from eirel.values.documents import Document
from eirel.values.formats import counted
from judges.definitions.fittings import ScoreMap
from judges.definitions.versions import JudgeVersion


class VersionChange(Document):
    kind: Literal["score_map", "pass_mark", "examples", "rubric"]
    text: str
    diff: NotRequired[str]


def changes_between(old: JudgeVersion, new: JudgeVersion) -> Iterator[VersionChange]:
    if new.prompt != old.prompt:
        lines = unified_diff(old.prompt.splitlines(), new.prompt.splitlines(), old.id, new.id, n=1, lineterm="")
        text = "A redrafted rubric" if new.rubric else "Guidance after the prompt"
        yield {"kind": "rubric", "text": f"{text}, written by {new.models[0]}.", "diff": "\n".join(lines)}
    if new.examples != old.examples:
        names = ", ".join(example.req_id for example in new.examples)
        yield {"kind": "examples", "text": f"{counted(len(new.examples), 'example')}: {names}."}
    for fitted in (each for each in new.score_maps if each not in old.score_maps):
        if isinstance(fitted, ScoreMap):
            points = ", ".join(f"{given:.3g} → {becomes:.3g}" for given, becomes in fitted.points)
            yield {"kind": "score_map", "text": f"A score map for {fitted.metric}: {points}."}
        else:
            yield {"kind": "pass_mark", "text": f"{fitted.metric} is {fitted.above} from a score of {fitted.mark:g}."}
