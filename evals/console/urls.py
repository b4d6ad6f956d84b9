"""The console's pages that belong to no one model: each one's route, view and name."""

from collections.abc import Callable
from typing import Any

from django.views.decorators.csrf import csrf_exempt, csrf_protect

from evals.console import annotators, decisions, files, improving, mistakes, overview, subject
from judges.admin import versions

PAGES: list[tuple[str, Callable[..., Any], str]] = [
    ("", overview.front_page, "index"),
    ("subjects/", overview.subjects_page, "subjects"),
    ("subjects/<slug:subject_id>/", subject.subject_page, "subject"),
    ("subjects/<slug:subject_id>/validate/", subject.validate_now, "validate"),
    ("subjects/<slug:subject_id>/disagreements/", mistakes.disagreements_page, "disagreements"),
    ("subjects/<slug:subject_id>/anchors/", mistakes.anchors_page, "anchors"),
    ("subjects/<slug:subject_id>/unseal/", mistakes.unseal, "unseal"),
    ("subjects/<slug:subject_id>/tune/", improving.start_tuning, "tune"),
    ("subjects/<slug:subject_id>/cascade/", improving.start_cascade, "cascade"),
    ("subjects/<slug:subject_id>/jobs/<int:number>/", improving.improvement_page, "improvement"),
    ("leaderboard/", decisions.leaderboard_page, "leaderboard"),
    ("leaderboard/ask/", decisions.ask_for_labels, "ask_for_labels"),
    ("comparison/", decisions.comparison_page, "comparison"),
    ("trend/", decisions.trend_page, "trend"),
    ("versions/", versions.versions_page, "versions"),
    ("versions/<slug:version_id>/", versions.version_page, "version"),
    ("versions/<slug:version_id>/use/", versions.use_version, "use_version"),
    ("annotators/", annotators.annotators_page, "annotators"),
    ("annotators/differences/", annotators.differences_page, "differences"),
    # The CSRF check reads the body, which may be huge here, so it runs after the check of the caller.
    ("files/", csrf_exempt(csrf_protect(files.files_page)), "files"),
    ("files/export/", files.download, "export"),
]
