from argparse import ArgumentParser
from typing import Any

from eirel.terminal import commands
from eirel.terminal.tables import table
from eirel.values.formats import json_text
from judges.definitions.listing import VersionDocument, list_versions

HEADINGS = ["judge", "version", "in use", "model", "votes", "endpoint", "prompt", "parent", "author", "created"]


class Command(commands.Command):
    help = "Lists each judge's versions, and says which is in use."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="with each prompt's full text")

    def handle(self, *_: Any, json: bool, **options: Any) -> None:
        listed = list_versions()
        self.stdout.write(json_text(listed) if json else table(HEADINGS, map(summary, listed["versions"])))


def summary(version: VersionDocument) -> list[object]:
    return [
        version["judge_id"],
        version["id"],
        "yes" if version["in_use"] else "",
        version["model"],
        version["panel"],
        version["endpoint"] or "",
        version["prompt_sha"],
        version["parent"] or "",
        version["author"] or "",
        (version["created_at"] or "")[:10],
    ]
