import json
import os
import re
import sqlite3
from contextlib import closing

import pytest

from eirel.runtime.demo_marker import MARKER, SIMULATED_NOTE
from eirel.values.problems import Invalid
from evals.demo.folder import environment_for, take_over
from evals.demo.rivals import RIVALS, SYSTEMS
from tests.rig.servers import is_serving, wait_for


def test_the_demo_serves_a_filled_console_and_touches_nothing_of_the_operators(service, provider, tmp_path):
    folder, operators_database = tmp_path / "demo", tmp_path / "operators.sqlite3"
    service.env |= {
        "EIREL_DATABASE_URL": f"sqlite:///{operators_database}",
        "EIREL_EVAL_JUDGE_BASE_URL": provider.url,
        "EIREL_EVAL_JUDGE_MODEL": "operators/model",
        "EIREL_WEBHOOK_URL": provider.url,
        "EIREL_ANNOTATION_QUEUE": "off",
    }
    demo = service.spawn("demo", "--port", str(service.port), "--data-dir", str(folder))
    wait_for(lambda: is_serving(service.port) or demo.popen.poll() is not None, seconds=180, what="the demo")
    assert demo.popen.poll() is None, service.log

    assert SIMULATED_NOTE in service.http.get("/sign-in/").text
    password = re.search(r"with the password (\S+)", service.log)[1]
    token = service.http.cookies["csrftoken"]
    service.http.post("/sign-in/", data={"username": "admin", "password": password, "csrfmiddlewaretoken": token})
    assert service.http.get("/admin/").status_code == 200
    headers, asked = {"X-CSRFToken": service.http.cookies["csrftoken"]}, {"k": 5, "strategy": "starved_segments"}
    assert len(service.http.post("/label/next", json=asked, headers=headers).json()["cards"]) == 5
    assert "already running" in service.run("demo", "--no-serve", "--data-dir", folder, check=False).stderr

    with closing(sqlite3.connect(folder / "db.sqlite3")) as database:
        subjects = "JOIN judges_subject subject ON subject.id = subject_id"
        assert set(
            database.execute(f"SELECT judge_id, segment FROM evals_standing {subjects} WHERE state = 'promoted'")
        ) == {
            ("judge-eval", "geography"),
            ("judge-pairwise", "comparisons"),
        }
        events = set(database.execute(f"SELECT judge_id, kind FROM evals_event {subjects}"))
        assert {("simulated-lenient", "refused"), ("simulated-vendor", "demoted")} <= events
        assert list(database.execute("SELECT status FROM judges_batch")) == [("done",)]
        labellers = set(database.execute("SELECT annotator, source FROM annotation_label"))
        assert labellers == {(f"simulated-{number}", "starved_segments") for number in (1, 2, 3)}
        assert len(set(database.execute("SELECT date(at) FROM evals_run"))) > 10
    service.env = environment_for(folder)
    ranked = json.loads(service.run("rank", "--segment", RIVALS, "--json").stdout)["candidates"]
    assert [row["candidate"] for row in ranked] == [system.name for system in SYSTEMS]
    assert max(ranked, key=lambda row: row["judge"]["value"])["rank"]["low"] > 1
    assert not operators_database.exists()
    assert not provider.requests


def test_the_operators_broker_is_left_out(monkeypatch, tmp_path):
    for name in ("EIREL_REDIS_URL", "CELERY_BROKER_URL"):
        monkeypatch.setenv(name, "the operator's")
    assert "the operator's" not in environment_for(tmp_path).values()


def test_a_second_run_starts_afresh(tmp_path):
    os.close(take_over(tmp_path))
    (tmp_path / "broker").mkdir()
    (tmp_path / "db.sqlite3").touch()
    os.close(take_over(tmp_path))
    assert [path.name for path in tmp_path.iterdir()] == [MARKER]


def test_a_folder_that_is_not_the_demos_is_left_alone(tmp_path):
    (tmp_path / "db.sqlite3").touch()
    with pytest.raises(Invalid, match="not the demo's"):
        take_over(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["db.sqlite3"]
