import orjson
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from eirel.admin.base import LedgerAdmin
from eirel.admin.cells import absent, badge, column, dollars, excerpt, figure, link, passage, when
from eirel.admin.listing import Choice, Exact
from judges.admin.about_items import ITEM, item_named
from judges.ledger.records import ABSTENTIONS
from judges.models import Purpose, Verdict

# Only a verdict's own page reads these, and each can be large.
BULKY = ("votes", "detail", "raw_reply")


def said(verdict: Verdict) -> str:
    if verdict.label:
        return badge(verdict.label)
    if verdict.failure in ABSTENTIONS:
        return badge(f"abstained: {verdict.failure}" if verdict.failure else "abstained", "warn")
    return badge(f"error: {verdict.failure}", "bad")


def judged_by(verdict: Verdict) -> str:
    subject = verdict.subject
    judge = link(excerpt(subject.judge_id, 40), "subject", subject.id)
    return format_html("{}<small>{} in {}</small>", judge, excerpt(subject.metric, 40), excerpt(subject.segment, 40))


def version(verdict: Verdict) -> str:
    subject = verdict.subject
    model = link(excerpt(subject.model, 40), "versions", judge=subject.judge_id)
    method = " ".join(filter(None, (subject.prompt_sha, subject.eval_ver)))
    decided = f"decided by {verdict.decided_by}" if verdict.decided_by else ""
    notes = filter(None, (method, decided, "reused" if verdict.is_reused else ""))
    return format_html("{}<small>{}</small>", model, excerpt(", ".join(notes)))


def reason(verdict: Verdict) -> str:
    detail = orjson.loads(verdict.detail or "{}")
    given = (detail.get(key) for key in ("failure_mode", "reason", "rationale", "guidance"))
    return excerpt(": ".join(str(part) for part in given if part), 600) or absent("not given")


def tokens(verdict: Verdict) -> str:
    if not verdict.prompt_tokens and not verdict.completion_tokens:
        return absent("not counted")
    return f"{verdict.prompt_tokens:,} in, {verdict.completion_tokens:,} out"


SUMMARY = (
    column("Judge", judged_by),
    column("Verdict", said),
    column("Confidence", lambda verdict: figure(verdict.confidence, "not given")),
    column("Purpose", lambda verdict: f"{verdict.purpose}, B first" if verdict.swapped else verdict.purpose),
    column("Cost", lambda verdict: dollars(verdict.cost_usd)),
)


@admin.register(Verdict)
class VerdictAdmin(LedgerAdmin):
    title = "Verdicts"
    about = "What each judge said, or why it said nothing."
    when_empty = "No verdicts yet. Call a judge, or import the verdicts of one that runs elsewhere."
    search_hint = "Exact item id, or words"
    text_fields = ("label", "failure", "raw_reply")
    json_fields = ("detail",)
    filters = (
        Exact("subject", is_indexed=True),
        Choice(
            "result",
            {
                "verdict": ~Q(label=""),
                "abstention": Q(label="", failure__in=ABSTENTIONS),
                "error": ~Q(failure__in=ABSTENTIONS),
                "split": Q(is_split=True),
            },
        ),
        Choice.among("purpose", Purpose.values),
    )
    list_display = (column("When", lambda verdict: when(verdict.at)), ITEM, *SUMMARY)
    details = (
        column("Version", version),
        column("Score", lambda verdict: figure(verdict.score, "not given")),
        column("Counts as evidence", lambda verdict: "yes" if verdict.is_evidence else "no"),
        column("Provider calls", lambda verdict: verdict.calls),
        column("Tokens", tokens),
        column("Latency", lambda row: absent("not measured") if row.latency_ms is None else f"{row.latency_ms:,} ms"),
        column("Panel votes", lambda verdict: passage(orjson.loads(verdict.votes or "null"))),
        column("Detail", lambda verdict: passage(orjson.loads(verdict.detail or "null"))),
        column("Raw reply", lambda verdict: passage(verdict.raw_reply)),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Verdict]:
        return Verdict.objects.select_related("item", "subject").defer("item__content", *BULKY)

    def exact_match(self, query: str) -> Q | None:
        return item_named(query)
