"""Works out the cases and calls that 0.1.0 did not record."""

import hashlib
import json
from typing import Any

from django.core.management.color import no_style
from django.db import migrations

# One call to multi left a verdict for each metric, so a version's nth verdicts on an item share a call.
JOIN_VERDICTS = """
    UPDATE judges_verdict SET call_id = joined.call_id FROM (
        SELECT id, MIN(id) OVER (PARTITION BY item_id, judge_id, model, prompt_sha, eval_ver, nth) AS call_id FROM (
            SELECT verdict.id, item_id, judge_id, model, prompt_sha, eval_ver,
                ROW_NUMBER() OVER (PARTITION BY item_id, subject_id ORDER BY verdict.id) AS nth
            FROM judges_verdict verdict JOIN judges_subject subject ON subject.id = subject_id
            WHERE purpose IN ('live', 'batch') AND is_evidence AND NOT swapped) numbered) joined
    WHERE judges_verdict.id = joined.id"""
JUDGED_CALLS = """
    INSERT INTO judges_call (id, item_id, at, purpose, candidate, "case", metadata)
    SELECT call_id, item_id, at, purpose, '', "case", '' FROM judges_verdict verdict
    JOIN judges_item item ON item.id = item_id WHERE verdict.id = call_id"""
IMPORTED_CALLS = """
    INSERT INTO judges_call (item_id, at, purpose, candidate, "case", metadata)
    SELECT id, created_at, 'import', '', "case", '' FROM judges_item item
    WHERE NOT EXISTS (SELECT 1 FROM judges_call WHERE item_id = item.id) ORDER BY id"""


def case_of(content: str | None, digest: str) -> str:
    fields = json.loads(content or "{}")
    if not fields.get("question", "").strip():
        return digest[:16]
    parts = (fields.get(name, "").encode() for name in ("question", "attached_summary", "attached_full"))
    return hashlib.sha256(b"".join(b"%d:%b" % (len(part), part) for part in parts)).hexdigest()[:16]


def fill(apps: Any, editor: Any) -> None:
    items, last = apps.get_model("judges", "Item").objects.order_by("id"), 0
    with editor.connection.cursor() as cursor:
        while page := list(items.filter(id__gt=last).values_list("id", "content", "digest")[:200]):
            cases = [(case_of(content, digest), pk) for pk, content, digest in page]
            cursor.executemany('UPDATE judges_item SET "case" = %s WHERE id = %s', cases)
            last = page[-1][0]
        cursor.execute("UPDATE judges_verdict SET is_split = TRUE WHERE hardness = 1")
        cursor.execute(JOIN_VERDICTS)
        cursor.execute(JUDGED_CALLS)
        for reset in editor.connection.ops.sequence_reset_sql(no_style(), [apps.get_model("judges", "Call")]):
            cursor.execute(reset)
        cursor.execute(IMPORTED_CALLS)


class Migration(migrations.Migration):
    dependencies = [("judges", "0002_calls_and_scales")]

    operations = [migrations.RunPython(fill)]
