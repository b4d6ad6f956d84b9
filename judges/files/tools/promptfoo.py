"""promptfoo's results. A provider with a prompt is a candidate, and a test's variables are a case."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import orjson

from eirel.files.lots import Row
from eirel.files.objects import json_rows, members
from eirel.files.reading import opened_text
from eirel.values.formats import json_text
from judges.definitions.subjects import framed_digest
from judges.files.tools.output import MAX_RECORD_CHARACTERS, Judged, ToolOutput, reason, small_enough

# Its `failureReason` when the provider failed, rather than an assertion.
PROVIDER_ERROR = 2


class Promptfoo(ToolOutput):
    name, noun = "promptfoo", "result"
    at: str | None = None

    def records(self) -> Iterator[Row]:
        with opened_text(self.path) as file:
            for key, row in members(file, ("results", "results"), MAX_RECORD_CHARACTERS):
                if key == "timestamp":
                    self.at = row.values
                elif key == "results":
                    yield row

    @cached_property
    def _has_several_prompts(self) -> bool:
        prompts = (record.values["prompt"].get("label") for record in self.records())
        first = next(prompts)
        return any(prompt != first for prompt in prompts)

    def read(self, result: Any) -> Judged | None:
        output = (result.get("response") or {}).get("output")
        if output is None or result.get("failureReason") == PROVIDER_ERROR:
            return None
        provider, prompt, variables = result["provider"], result["prompt"], result.get("vars") or {}
        candidate = provider.get("label") or provider["id"]
        if self._has_several_prompts:
            label = " ".join(prompt["label"].split())
            candidate = (
                f"{candidate[:120]} / {label if len(label) <= 60 else f'{label[:50]}… {framed_digest(label)[:6]}'}"
            )
        context = variables.get("context")
        item = {
            "question": prompt["raw"],
            "answer": output if isinstance(output, str) else json_text(output),
            "contexts": [context] if isinstance(context, str) else context if isinstance(context, list) else None,
            "candidate": candidate,
            "case": framed_digest(orjson.dumps(variables, option=orjson.OPT_SORT_KEYS).decode())[:16]
            if variables
            else None,
            "run": result.get("id") or f"{result.get('testIdx')}-{result.get('promptIdx')}",
            "at": self.at,
            "metadata": small_enough({"vars": variables}),
        }
        return Judged(item, list(_verdicts(result.get("gradingResult") or {})))


class PromptfooLines(Promptfoo):
    def records(self) -> Iterator[Row]:
        with opened_text(self.path) as file:
            yield from json_rows(file, MAX_RECORD_CHARACTERS)


def _verdicts(grading: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """One for the whole test, and one for each type of assertion on each metric."""
    parts = defaultdict(list)
    for part in grading.get("componentResults") or ():
        if assertion := part.get("assertion"):
            parts[f"promptfoo/{assertion['type']}", assertion.get("metric")].append(part)
    # A test with no assertions passes, although nothing has judged it.
    if parts:
        parts["promptfoo", None].append(grading)
    for (judge, metric), results in parts.items():
        telling = next((each for each in results if not each["pass"]), results[0])
        # promptfoo fails an assertion whose grader could not answer.
        has_abstained = (telling.get("metadata") or {}).get("graderError")
        verdict = "" if has_abstained else "pass" if telling["pass"] else "fail"
        yield {"judge": judge, "metric": metric, "verdict": verdict, "detail": reason(telling.get("reason"))}
