"""Recognises other tools' output, and turns it into rows with our own column names."""

from pathlib import Path

from eirel.files.objects import first_keys
from eirel.files.reading import OLD_OFFICE, PARQUET, ZIP, first_bytes, is_json, opened_text
from judges.files.tools.inspect_logs import InspectArchive, InspectJson, is_inspect_archive
from judges.files.tools.label_studio import LabelStudio
from judges.files.tools.output import ToolOutput
from judges.files.tools.promptfoo import Promptfoo, PromptfooLines

__all__ = ["ToolOutput", "output_of_a_tool"]

# The keys with which each one's first JSON object opens.
SIGNS: list[tuple[set[str], type[ToolOutput]]] = [
    ({"version", "status", "eval"}, InspectJson),
    ({"evalId", "results"}, Promptfoo),
    ({"promptIdx", "testCase", "provider"}, PromptfooLines),
    ({"annotations", "data"}, LabelStudio),
]


def output_of_a_tool(path: Path) -> ToolOutput | None:
    magic = first_bytes(path)
    if magic == ZIP and is_inspect_archive(path):
        return InspectArchive(path)
    if magic in {ZIP, PARQUET, OLD_OFFICE} or not is_json(path):
        return None
    keys = set()
    with opened_text(path) as file:
        for key in first_keys(file):
            keys.add(key)
            if tool := next((tool for signs, tool in SIGNS if signs <= keys), None):
                return tool(path)
    return None
