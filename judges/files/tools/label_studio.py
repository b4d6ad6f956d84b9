"""Label Studio's JSON export. A control is a metric, a prediction a verdict, and a cancelled annotation a skip."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from eirel.files.lots import Row, column_name
from eirel.files.objects import json_rows
from eirel.files.reading import opened_text
from judges.definitions.scales import BUILT_IN, OUTCOME, SKIPPED
from judges.files.names import ANSWERS, USUAL_NAMES
from judges.files.tools.output import Judged, ToolOutput

OUTCOME_WORDS = {*BUILT_IN[OUTCOME].labels, "incorrect"}
IDS = {"item_id", *USUAL_NAMES["item_id"]}
NAMES_OF_A_TEXT = {"question", *USUAL_NAMES["question"], "answer", *ANSWERS}
SIDES = {"left": "A", "right": "B", "none": "tie"}


class LabelStudio(ToolOutput):
    name, noun = "Label Studio", "task"
    columns = ("annotator", "label", "note", "at", *ToolOutput.columns, "confidence")

    def records(self) -> Iterator[Row]:
        with opened_text(self.path) as file:
            yield from json_rows(file)

    @cached_property
    def _usual_control(self) -> str | None:
        """The one control, if there is one, whose choices are those of a built-in metric."""
        is_usual: dict[str, bool] = defaultdict(lambda: True)
        for task in self.records():
            for annotation in task.values["annotations"]:
                for result in annotation.get("result") or ():
                    if (value := _value(result)) is not None:
                        fits = result["type"] == "pairwise" or str(value).lower() in OUTCOME_WORDS
                        is_usual[result["from_name"]] &= fits
        found = [control for control, fits in is_usual.items() if fits]
        return found[0] if len(found) == 1 else None

    @property
    def remarks(self) -> list[str]:
        return [f"The control {self._usual_control!r} was read as the usual metric."] if self._usual_control else []

    def read(self, task: Any) -> Judged:
        data = {key: value for key, value in task["data"].items() if column_name(key) not in self.columns}
        names = set(map(column_name, data))
        if "text" in data and not names & NAMES_OF_A_TEXT:
            data |= {"question": "", "answer": data.pop("text")}
        item = data | {"item_at": task.get("created_at")} | ({} if names & IDS else {"item_id": task["id"]})
        labels = [row for annotation in task["annotations"] for row in self._labels(annotation)]
        return Judged(item, labels + [row for each in task.get("predictions") or () for row in self._verdicts(each)])

    def _labels(self, annotation: dict[str, Any]) -> Iterator[dict[str, Any]]:
        person, results = annotation.get("completed_by"), annotation.get("result") or ()
        texts = [text for result in results if result.get("type") == "textarea" for text in result["value"]["text"]]
        said = {
            "annotator": person.get("email") or person["id"] if isinstance(person, dict) else person,
            "note": "\n".join(texts)[:10_000],
            "at": annotation.get("updated_at") or annotation.get("created_at"),
        }
        if annotation.get("was_cancelled"):
            yield said | {"label": SKIPPED}
        else:
            yield from (said | {"metric": metric, "label": value} for metric, value in self._values(results))

    def _verdicts(self, prediction: Any) -> Iterator[dict[str, Any]]:
        # Some exports give only a prediction's id.
        if isinstance(prediction, dict):
            score = prediction.get("score")
            said = {
                "judge": prediction.get("model_version") or "prediction",
                "confidence": score if score is not None and 0 <= score <= 1 else None,
                "at": prediction.get("created_at"),
            }
            values = self._values(prediction.get("result") or ())
            yield from (said | {"metric": metric, "verdict": value} for metric, value in values)

    def _values(self, results: Any) -> Iterator[tuple[str | None, Any]]:
        for result in results:
            if (value := _value(result)) is not None:
                yield None if result["from_name"] == self._usual_control else result["from_name"], value


def _value(result: dict[str, Any]) -> Any:
    """None for a span, a box or the like, which says nothing of the whole answer."""
    value, control = result.get("value") or {}, result.get("type")
    if control not in {"choices", "rating", "number", "pairwise"} or "start" in value:
        return None
    if control == "choices":
        return " + ".join(sorted(value["choices"])) or None
    return SIDES.get(value["selected"]) if control == "pairwise" else value[control]
