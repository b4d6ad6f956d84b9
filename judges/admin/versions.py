"""The console's pages on judges' versions."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby
from typing import Any

from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.views.decorators.http import require_POST

from eirel.admin.base import table
from eirel.admin.cells import absent, badge, code, column, excerpt, link, passage, when
from eirel.values.formats import json_text
from eirel.values.problems import Problem
from judges.definitions.catalogue import subjects_of, unknown_version
from judges.definitions.choices import all_versions, find_version, use, versions_in_use
from judges.definitions.environment import endpoint
from judges.definitions.kinds import BUILT_IN_KINDS
from judges.definitions.listing import VersionDocument, describe_version
from judges.definitions.versions import JudgeVersion

PAGE_SIZE = 100
MAX_PROMPT_SHOWN = 200_000
# Comparing takes time that grows with the square of this.
MAX_COMPARED = 3000
WORDS = re.compile(r"\s+|\S+")
MARKUP = {"same": "{}", "gone": "<del>{}</del>", "new": "<ins>{}</ins>"}
SUBJECT_COLUMNS = (
    column("Metric", lambda subject: link(subject.metric, "subject", subject.id)),
    column("Segment", lambda subject: subject.segment),
    column("Standing", lambda subject: badge(subject.assurance, "good") if subject.assurance else "not promoted"),
)

Row = tuple[JudgeVersion, VersionDocument]


def _rows() -> list[Row]:
    used = {version.id for version in versions_in_use().values()}
    return [(each.version, describe_version(each, each.version.id in used)) for each in all_versions()]


def _link(version_id: str | None, **query: str) -> str:
    return link(code(version_id), "version", version_id, **query) if version_id else ""


def _state(row: Row) -> str:
    version, shown = row
    if shown["in_use"]:
        return badge("in use", "good")
    if not version.runs_at(endpoint()) and (not version.is_outside or version.judge_id in BUILT_IN_KINDS):
        return absent("cannot run here")
    return format_html(
        '<button form="act" formaction="{}">Use</button>', reverse("admin:use_version", args=[version.id])
    )


def _traits(version: JudgeVersion) -> str:
    traits = {
        "outside": version.is_outside,
        f"{len(version.models)} votes": len(version.models) > 1,
        "examples": version.examples,
        "score map": version.score_maps,
        "cascade": version.cascade,
    }
    marks = format_html_join(" ", "{}", ([badge(name)] for name, has in traits.items() if has))
    return format_html("{} {}", excerpt(version.model, 60), marks)


COLUMNS = (
    column("Version", lambda row: _link(row[0].id)),
    column("Model", lambda row: _traits(row[0])),
    column("Endpoint", lambda row: row[0].endpoint),
    column("Prompt", lambda row: excerpt(row[0].prompt_sha, 12)),
    column("Parent", lambda row: _link(row[1]["parent"])),
    column("Author", lambda row: row[1]["author"] or ""),
    column("Made", lambda row: when(row[1]["created_at"], "not used yet")),
    column("State", _state),
)


def _page(request: HttpRequest, template: str, **context: Any) -> HttpResponse:
    return render(request, template, {**admin.site.each_context(request), **context})


def versions_page(request: HttpRequest) -> HttpResponse:
    judge_id = request.GET.get("judge")
    rows = [row for row in reversed(_rows()) if judge_id in {None, row[0].judge_id}]
    own = {version.judge_id for version, _ in rows if not version.is_outside}
    rows.sort(key=lambda row: (row[0].judge_id not in own, row[0].judge_id))
    page = Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))
    judges = [(name, table(COLUMNS, list(its))) for name, its in groupby(page, lambda row: row[0].judge_id)]
    return _page(request, "console/versions.html", title="Versions", judges=judges, page=page, judge_id=judge_id)


def version_page(request: HttpRequest, version_id: str) -> HttpResponse:
    rows = {row[0].id: row for row in _rows()}
    if version_id not in rows:
        raise unknown_version(version_id)
    version, shown = row = rows[version_id]
    others = [each for each in rows.values() if each is not row]
    rivals = [each[0].id for each in others if each[0].judge_id == version.judge_id]
    in_use = next((rival for rival in rivals if rows[rival][1]["in_use"]), None)
    against = request.GET.get("against") or shown["parent"] or in_use or next(reversed(rivals), None)
    if against and against not in rows:
        raise unknown_version(against)
    facts = {
        "Judge": link(version.judge_id, "versions", judge=version.judge_id),
        **{each.short_description: each(row) for each in COLUMNS[1:]},  # type: ignore[attr-defined]
        **{name.replace("_", " ").capitalize(): passage(value) for name, value in shown["parameters"].items()},
        **({"Before you use it": version.warning} if version.warning else {}),
    }
    return _page(
        request,
        "console/version.html",
        title=version.id,
        facts=facts,
        prompt=shown["prompt"] and passage(shown["prompt"], MAX_PROMPT_SHOWN),
        subjects=table(SUBJECT_COLUMNS, subjects_of(version)[:PAGE_SIZE]),
        others=[each[1] for each in others],
        against=against,
        changes=_changes(rows[against][1], shown) if against else None,
    )


@require_POST
def use_version(request: HttpRequest, version_id: str) -> HttpResponse:
    version = find_version(version_id)
    try:
        use(version, request.user.get_username())
    except Problem as problem:
        messages.error(request, problem.detail)
    else:
        messages.success(request, f"The version in use for {version.judge_id} is now {version.id}.")
        if version.warning:
            messages.warning(request, version.warning)
    return redirect("admin:versions")


def _changes(old: VersionDocument, new: VersionDocument) -> dict[str, str]:
    before, after = _compared(old), _compared(new)
    return {
        name.replace("_", " ").capitalize(): difference(before.get(name, ""), after.get(name, ""))
        for name in before | after
        if before.get(name, "") != after.get(name, "")
    }


def _compared(shown: VersionDocument) -> dict[str, str]:
    plain = {"judge": shown["judge_id"], "model": shown["model"], "endpoint": shown["endpoint"] or ""}
    parameters = {name: json_text(value) for name, value in shown["parameters"].items()}
    # Of an outside or embedded judge, these two are all that is known.
    rest = {"prompt": shown["prompt"] or shown["prompt_sha"], "method": "" if shown["prompt"] else shown["eval_ver"]}
    return {**plain, "votes": str(shown["panel"]), **parameters, **rest}


def difference(old: str, new: str) -> str:
    """HTML: the new text, with what was taken out and put in marked word by word."""
    pieces = _differing(old[:MAX_PROMPT_SHOWN].splitlines(True), new[:MAX_PROMPT_SHOWN].splitlines(True), by_line=True)
    marked = format_html_join("", "{}", ([format_html(MARKUP[change], text)] for change, text in pieces if text))
    return format_html('<div class="passage difference" dir="auto">{}</div>', marked)


def _differing(old: list[str], new: list[str], *, by_line: bool) -> Iterator[tuple[str, str]]:
    if max(len(old), len(new)) > MAX_COMPARED:
        yield from (("gone", "".join(old)), ("new", "".join(new)))
        return
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        gone, added = "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
        if change == "equal":
            yield "same", added
        elif change == "replace" and by_line:
            yield from _differing(WORDS.findall(gone), WORDS.findall(added), by_line=False)
        else:
            yield from (("gone", gone), ("new", added))
