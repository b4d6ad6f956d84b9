"""One tick of automatic validation. It compares revisions, so a lost message heals on the next tick."""

from django.conf import settings

from annotation.queue.progress import plan_fresh_picks
from eirel.db import heartbeats
from eirel.runtime.wakeups import shutting_down
from evals.monitoring import anchors, gathering
from evals.validation import registry
from evals.validation.readings import LOOP_HEARTBEAT, LOOP_SLACK
from evals.validation.runs import changed_subjects, validate
from judges.ledger.imports import settle_imports


def tick() -> None:
    registry.distrust_damaged_records()
    if not settings.AUTO_VALIDATE:
        heartbeats.stop(LOOP_HEARTBEAT)
        return
    heartbeats.beat(LOOP_HEARTBEAT, settings.VALIDATE_EVERY_SECONDS + LOOP_SLACK.total_seconds())
    if not settle_imports():
        return  # A run must not start on half a file.
    registry.observe_new_subjects()
    plan_fresh_picks()
    _validate_changed()
    if not gathering.due_for_gathering() and not anchors.due_for_a_look():
        return
    # Later ticks go on validating while this one waits on the provider. The lock keeps to one spender.
    with heartbeats.exclusively("background calls") as is_ours:
        for find, act in ((gathering.due_for_gathering, gathering.gather), (anchors.due_for_a_look, anchors.look)):
            for rejudger in find() if is_ours else ():
                if not shutting_down.is_set():
                    act(rejudger)
    _validate_changed()


def _validate_changed() -> None:
    if changed_subjects().exists() and settle_imports():
        with heartbeats.exclusively("validation") as is_ours:
            if is_ours:
                validate(changed_subjects(), only_changed=True)
