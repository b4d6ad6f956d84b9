"""One page on every judge, which needs no server and loads nothing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from django.template.loader import render_to_string
from django.utils import timezone

from evals.console import score_plots
from evals.console.rows import Row, subject_rows
from evals.console.subject import cards_of
from evals.decisions.measures import score_on
from evals.decisions.ranking import ranking
from evals.decisions.study import Scope, study_of
from evals.validation import readings
from judges.files.storing import Imported

STYLES = Path(__file__).parents[1] / "static/console"
SHEETS = ("theme", "figures", "decisions", "report")


def report_page(imports: Sequence[Imported]) -> str:
    rows, _ = subject_rows()
    rows.sort(key=lambda row: (row.subject["metric"], row.subject["segment"], -row.reading.get("kappa", -2)))
    context = {
        "imports": imports,
        "judges": [_judge(row) for row in rows],
        "now": timezone.now(),
        "styles": "".join((STYLES / f"{sheet}.css").read_text(encoding="utf-8") for sheet in SHEETS),
    }
    return render_to_string("console/report.html", context)


def _judge(row: Row) -> dict[str, Any]:
    study = study_of(readings.find_subject(row.subject["id"]))
    # Where nothing says which labels are good, one label's share stands in for a score.
    label = "" if score_on(study.scale) else study.scale.labels[0]
    board = score_plots.leaderboard(ranking(study, Scope(label=label))) if len(study.candidates) > 1 else None
    cards = render_to_string(
        "console/report_judge.html", {**cards_of(study, row), "board": board, "label": label, "standalone": True}
    )
    return {"row": row, "cards": cards}
