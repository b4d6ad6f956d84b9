"""Lists pools rather than their Progress rows, which exist only once something has been counted."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from annotation.models import Pool
from annotation.queue.progress import progress_of, set_target
from eirel.accounts.audit import audit
from eirel.admin.base import ConsoleAdmin
from eirel.admin.cells import badge, column, link, meter
from eirel.admin.listing import Exact
from judges.definitions.declarations import all_scales

MAX_TARGET = 1_000_000


class TargetForm(forms.ModelForm):
    target = forms.IntegerField(
        min_value=0,
        max_value=MAX_TARGET,
        help_text="The queue offers items until this many are admitted, and two fifths as many have a second label. "
        "0 closes it. The gate's floors stay as they are.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["target"] = self.instance.counts.target


@admin.register(Pool)
class TargetAdmin(ConsoleAdmin):
    title = "Label targets"
    about = "How many labels the queue asks for, for each metric in each segment."
    when_empty = "A target appears here with the first verdict or label in a segment."
    search_hint = "Segment or metric"
    text_fields = ("segment", "metric")
    filters = (Exact("metric", suggest=lambda: sorted(all_scales())),)
    ordering = ("segment", "metric")
    form = TargetForm
    fields = ("target",)
    list_display = (
        "segment",
        "metric",
        column("Labelled", lambda pool: meter(pool.counts.admitted, pool.counts.target)),
        column("By two people", lambda pool: meter(pool.counts.overlap, pool.counts.overlap_target)),
        column("Ties", lambda pool: f"{pool.counts.ties:,}"),
        column("Due on new traffic", lambda pool: f"{pool.counts.fresh_short:,}"),
        column("Skipped or passed over", lambda pool: f"{pool.counts.missing:,}"),
        column("Queue", lambda pool: badge("open", "busy") if pool.counts.is_open else badge("closed", "good")),
        column("Actions", lambda pool: link("Set the target", "annotation_pool_change", pool.pk)),
    )

    def prepare(self, rows: list[Any]) -> None:
        counts = {each.pool_id: each for each in progress_of(pool_id=rows[0].pk if len(rows) == 1 else None)}
        for pool in rows:
            pool.counts = counts[pool.pk]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Pool, form: Any, change: bool) -> None:
        target = form.cleaned_data["target"]
        set_target(obj.pk, target)
        audit(request.user.get_username(), "target_set", metric=obj.metric, segment=obj.segment, target=target)
