"""A clock that is set back."""

import time
from datetime import timedelta

from celery import Celery
from django.utils import timezone

from eirel.db import heartbeats
from eirel.runtime.schedule import SteadyScheduler

HOUR = timedelta(hours=1)


def set_clock(monkeypatch, moment):
    monkeypatch.setattr(timezone, "now", lambda: moment)


def test_a_heartbeat_from_before_does_not_keep_health_green(db, monkeypatch):
    heartbeats.beat(heartbeats.WORKER)
    set_clock(monkeypatch, timezone.now() - HOUR)
    assert not heartbeats.alive()
    heartbeats.beat(heartbeats.WORKER)
    assert heartbeats.alive().keys() == {heartbeats.WORKER}


def test_a_killed_holders_lock_lapses_in_the_usual_time(transactional_db, monkeypatch):
    heartbeats.beat("validation")
    for seconds, is_free in ((0, False), (heartbeats.LAPSE_SECONDS + 1, True)):
        set_clock(monkeypatch, timezone.now() + (timedelta(seconds=seconds) or -HOUR))
        with heartbeats.exclusively("validation") as is_ours:
            assert is_ours is is_free


def test_beat_keeps_its_pace(monkeypatch):
    app, sent, clock = Celery(broker="memory://", set_as_current=False), [], [0]
    app.conf.update(result_expires=None, beat_schedule={f"{n}": {"task": f"{n}", "schedule": n} for n in (5, 60)})
    scheduler, start = SteadyScheduler(app), app.now()
    monkeypatch.setattr(scheduler, "apply_entry", lambda entry, producer: sent.append(entry.task))
    monkeypatch.setattr(app, "now", lambda: start - HOUR)
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: clock[0])
        while clock[0] <= 120:
            clock[0] += scheduler.tick()
    assert (sent.count("5"), sent.count("60")) == (25, 3)
