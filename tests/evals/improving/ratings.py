"""An imported judge that ranks well, and is harsh."""

import random

from bench.improving.driving import run_on
from judges.models import Subject


def harsh_judge(count=240, metrics=("quality",), start=0, with_labels=True):
    """People give 1 to 5, and the judge about half of that. Returns its subjects' ids by metric."""
    rng, names = random.Random(start), [f"item-{number}" for number in range(start, start + count)]
    run_on("import_items", ({"item_id": name, "question": name, "answers": [name]} for name in names))
    rows = [{"item_id": name, "metric": metric, "label": rng.randint(1, 5)} for name in names for metric in metrics]
    if with_labels:
        run_on("import_labels", (row | {"annotator": who} for row in rows for who in "ab"))
    said = (row | {"label": (row["label"] + rng.randint(1, 2)) // 2} for row in rows)
    run_on("import_verdicts", (row | {"judge": "harsh", "cost_usd": 0.01} for row in said))
    return dict(Subject.objects.filter(prompt_sha="").values_list("metric", "id"))
