"""Inspect's logs. Each scorer is a judge, the model is the candidate, and a sample's epochs are calls on one case."""

import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eirel.files.lots import Row
from eirel.files.objects import json_rows, members
from eirel.files.packed import MAX_UNPACKED_BYTES, check_unpacked
from eirel.files.reading import opened_text
from eirel.values.problems import Invalid
from judges.files.tools.output import MAX_RECORD_CHARACTERS, Judged, ToolOutput, reason, small_enough

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

HEADERS = ("header.json", "_journal/start.json")
# Inspect counts N, for no answer, as 0.
OUTCOMES = {"C": "correct", "P": "partial", "I": "wrong", "N": "wrong"}
ATTACHED = "attachment://"


def is_inspect_archive(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return not set(HEADERS).isdisjoint(archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False


class InspectJson(ToolOutput):
    name, noun = "Inspect", "sample"
    spec: dict[str, Any]

    def records(self) -> Iterator[Row]:
        with opened_text(self.path) as file:
            for key, row in members(file, ("samples",), MAX_RECORD_CHARACTERS):
                if key == "eval":
                    self.spec = row.values
                elif key == "samples":
                    yield row

    def read(self, sample: Any) -> Judged | None:
        scores, output = sample.get("scores") or {}, sample.get("output") or {}
        if sample.get("error") and not scores:
            return None
        attachments = sample.get("attachments") or {}
        turns = [_turn(message, attachments) for message in sample.get("messages") or ()]
        choices = output.get("choices") or [{"message": {"role": "assistant", "content": ""}}]
        answer = _text(output.get("completion") or choices[0]["message"]["content"], attachments)
        item = {"question": None, "messages": None, "answer": answer, "expected_answer": sample.get("target") or None}
        if isinstance(sample["input"], str) and not any(turn.get("tool_calls") for turn in turns):
            # Only the prompt that the model saw lists a sample's choices.
            asked = [turn["content"] for turn in turns if turn["role"] == "user" and sample.get("choices")]
            item["question"] = asked[0] if asked else _text(sample["input"], attachments)
        else:
            item["messages"] = turns or [_turn(message, attachments) for message in sample["input"]]
        item |= {
            "candidate": self.spec["model"],
            "case": f"{self.spec['task'][:90]}/{sample['id']}"[:200],
            "run": sample.get("epoch", 1),
            "at": sample.get("started_at") or self.spec["created"],
            "metadata": small_enough({"sample_id": sample["id"], **(sample.get("metadata") or {})}),
        }
        return Judged(item, [row for name, score in scores.items() for row in self._verdicts(name, score)])

    def _verdicts(self, scorer: str, score: dict[str, Any]) -> Iterator[dict[str, Any]]:
        options = next((each.get("options") for each in self.spec.get("scorers") or () if each["name"] == scorer), None)
        model, value = (options or {}).get("model"), score["value"]
        parts = dict(enumerate(value, 1)) if isinstance(value, list) else value
        for key, part in parts.items() if isinstance(parts, dict) else [(None, parts)]:
            metric = scorer if key is None else f"{scorer}_{key}" if isinstance(key, int) else key
            is_outcome = isinstance(part, str) and part in OUTCOMES
            # A score of NaN, which means none, does not show which metric its scorer is on.
            if part is None:
                metric = self._metrics.get((scorer, key), None if key is None else metric)
            else:
                metric = self._metrics[scorer, key] = None if is_outcome and key is None else metric
            yield {
                "judge": scorer,
                "model": model if isinstance(model, str) else None,
                "metric": metric,
                "verdict": OUTCOMES[part] if is_outcome else part,
                "detail": reason(score.get("explanation")),
            }

    def rows(self, *, with_opinions: bool) -> Iterator[Row]:
        self._metrics: dict[tuple[str, Any], str | None] = {}
        return super().rows(with_opinions=with_opinions)


class InspectArchive(InspectJson):
    def records(self) -> Iterator[Row]:
        try:
            with zipfile.ZipFile(self.path) as archive:
                # A sample that was tried again is written again, under the same name.
                names = list(dict.fromkeys(archive.namelist()))
                samples = [name for name in names if name.startswith("samples/")]
                check_unpacked(sum(archive.getinfo(name).file_size for name in samples), 4 * MAX_UNPACKED_BYTES)
                self.spec = _member(archive, next(name for name in HEADERS if name in names)).values["eval"]
                yield from (_member(archive, name) for name in samples)
        except (zipfile.BadZipFile, ZstdError, EOFError, RuntimeError) as error:
            raise Invalid(f"The Inspect log is damaged ({error}).") from None


def _member(archive: Any, name: str) -> Row:
    with io.TextIOWrapper(archive.open(name), encoding="utf-8") as file:
        return [*json_rows(file, MAX_RECORD_CHARACTERS)][0]  # noqa: RUF015


def _turn(message: dict[str, Any], attachments: dict[str, str]) -> dict[str, Any]:
    """Without the ids, which are new in each run and would make another item of the same words."""
    calls = [
        {"type": "function", "function": {"name": call["function"], "arguments": call["arguments"]}}
        for call in message.get("tool_calls") or ()
    ]
    turn = {"role": message["role"], "content": _text(message["content"], attachments)}
    return turn | {"tool_calls": calls} if calls else turn


def _text(content: Any, attachments: dict[str, str]) -> str:
    if isinstance(content, str):
        return attachments.get(content.removeprefix(ATTACHED), content) if content.startswith(ATTACHED) else content
    shown = [part for part in content if part["type"] != "reasoning"]
    return "\n".join(_text(part["text"], attachments) if "text" in part else f"[{part['type']}]" for part in shown)
