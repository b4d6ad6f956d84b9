import io
import json

import pytest
from django.core.management import CommandError, call_command

from tests.judges.files.samples import ITEMS


@pytest.fixture
def exported(command):
    """`exported(kind, *keys)` gives the stored rows, or only those keys of each."""

    def rows_of(kind, *keys):
        rows = [json.loads(line) for line in command("export", kind).split("\n") if line]
        return [tuple(row.get(key) for key in keys) for row in rows] if keys else rows

    return rows_of


@pytest.fixture
def refusal(command):
    """Runs a command that must fail, and returns its message."""

    def message_of(*arguments):
        with pytest.raises(CommandError) as raised:
            command(*arguments)
        return str(raised.value)

    return message_of


@pytest.fixture
def remarks(db):
    """Runs a command, and returns its standard error."""

    def said_by(*arguments):
        said = io.StringIO()
        call_command(*map(str, arguments), stdout=io.StringIO(), stderr=said)
        return said.getvalue()

    return said_by


@pytest.fixture
def items(command, write):
    command("import_items", write("known.jsonl", ITEMS))
