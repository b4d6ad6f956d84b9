import json
import re
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.rig.provider import verdict
from tests.rig.servers import wait_for
from tests.rig.service import POSTGRES_URL, ROOT, STOPS, Service, eval_request


def family_of(process):
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]


def all_gone(family):
    return not any(member.is_running() and member.status() != psutil.STATUS_ZOMBIE for member in family)


def setting(service, name):
    done = service.run("shell", "--no-imports", "-c", f"from django.conf import settings; print(settings.{name})")
    return done.stdout.strip(), done.stderr


def test_the_first_start_keeps_its_secrets_private(service):
    service.serve()
    service.wait_until_ready()
    data = service.folder / "data"
    for name in ["secret_key", "admin_password", *([] if POSTGRES_URL else ["db.sqlite3"])]:
        assert stat.S_IMODE((data / name).stat().st_mode) == 0o600
    assert str(data / "admin_password") in service.log
    assert (data / "admin_password").read_text().strip() not in service.log

    service.post("/v1/judge/eval", eval_request(segment='a "quoted"\nname'))
    text = service.http.get("/metrics", headers=service.auth("viewer")).text
    samples = {sample.name: sample for family in text_string_to_metric_families(text) for sample in family.samples}
    assert (samples["eirel_verdicts_total"].value, samples["eirel_worker_up"].value) == (1, 1)
    assert samples["eirel_subject_promoted"].labels["segment"] == 'a "quoted"\nname'

    second = service.run("serve", "--port", service.port, check=False)
    assert (second.returncode, "Cannot listen" in second.stderr) == (1, True)


@pytest.mark.parametrize("how", STOPS)
def test_stopping_finishes_the_calls_in_flight_and_leaves_no_process(judged, provider, how):
    server = judged.serve()
    judged.wait_until_ready()
    family = family_of(server)
    provider.respond = lambda _: verdict(delay=2)
    with ThreadPoolExecutor(8) as callers:
        calls = [callers.submit(judged.http.post, "/v1/judge/eval", json=eval_request(str(n))) for n in range(8)]
        wait_for(lambda: provider.calls == 8)
        server.stop(how)
        assert all(call.result().json()["req_id"] for call in calls)
    assert server.popen.wait(60) == (-9 if how.startswith("SIGKILL") else 0), judged.log
    wait_for(lambda: all_gone(family), what="every process to end")
    assert len(judged.export("verdicts")) == 8
    assert json.loads(judged.run("validate", "--json").stdout)["judges"]["auto_validate"] is False


def test_readyz_needs_a_worker(service):
    service.serve("--web-only")
    problem = service.http.get("/readyz").json()
    assert (problem["status"], problem["checks"]["database"]) == (503, "ok")
    assert "heartbeat" in problem["checks"]["worker"]


@pytest.mark.parametrize(
    ("variable", "value", "name", "default"),
    [
        ("EIREL_EVAL_JUDGE_TIMEOUT_SECONDS", "soon", "JUDGE_TIMEOUT_SECONDS", "30.0"),
        ("EIREL_EVAL_MIN_TURN_COST_USD", "nan", "MIN_TURN_COST_USD", "5e-05"),
        ("EIRETES_JUDGE_PORT", "70000", "PORT", "8095"),
        ("EIREL_VALIDATION_MIN_KAPPA", "0.3", "FLOORS.judge_kappa_floor", "0.5"),
    ],
)
def test_a_bad_number_is_logged_and_replaced(service, variable, value, name, default):
    service.env[variable] = value
    printed, log = setting(service, name)
    assert (printed, variable in log) == (default, True)


@pytest.mark.parametrize("variable", ["EIREL_CAPTURE_CONTENT", "EIREL_OPEN_NETWORKS", "EIREL_EVAL_JUDGE_BASE_URL"])
def test_other_bad_settings_stop_the_start_by_name(service, variable):
    service.env[variable] = "of"
    done = service.run("serve", "--port", service.port, check=False)
    assert (done.returncode, variable in done.stderr, "Traceback" in done.stderr) == (1, True, False)


def test_the_production_settings_pass_the_deploy_check(service):
    service.env |= {"EIREL_HTTPS": "on", "EIREL_ALLOWED_HOSTS": "judge.example.com"}
    assert "no issues" in service.run("check", "--deploy", "--fail-level", "WARNING").stdout


def test_the_migrations_match_the_models(service):
    assert "No changes" in service.run("makemigrations", "--check", "--dry-run").stdout


def test_the_web_process_starts_without_numpy(service):
    code = "import sys, config.asgi, judges.urls; print({'numpy', 'scipy', 'sympy', 'pyarrow'} & set(sys.modules))"
    printed = subprocess.run([sys.executable, "-c", code], env=service.env, cwd=ROOT, capture_output=True, text=True)
    assert printed.stdout.strip() == "set()", printed.stderr


def test_a_shared_environment_is_named(service, tmp_path):
    (information := tmp_path / "site/eirel-0.3.dist-info").mkdir(parents=True)
    (information / "METADATA").write_text("Name: eirel\nVersion: 0.3\n")
    (information / "RECORD").write_text("eirel/__init__.py,,\n")
    service.env["PYTHONPATH"] = str(tmp_path / "site")
    assert "'eirel' also owns the package 'eirel'" in service.run("validate", check=False).stderr


def test_commands_that_start_together_share_one_fresh_database(service):
    with ThreadPoolExecutor(3) as commands:
        assert (
            len({headers["Authorization"] for headers in commands.map(service.auth, ["viewer", "annotator", "admin"])})
            == 3
        )


def test_backup_and_restore(service, tmp_path):
    service.serve("--web-only")
    service.post("/v1/judge/eval", eval_request())
    with Service(tmp_path / "restored") as restored:
        backup = tmp_path / "backup"
        if POSTGRES_URL:
            subprocess.run(
                ["pg_dump", "--format=custom", f"--file={backup}", service.env["EIREL_DATABASE_URL"]], check=True
            )
            subprocess.run(
                ["pg_restore", "--no-owner", f"--dbname={restored.env['EIREL_DATABASE_URL']}", backup], check=True
            )
        else:
            service.run("backup", backup)
            restored.run("restore", backup)
            assert "already holds data" in restored.run("restore", backup, check=False).stderr
            assert "not a backup" in restored.run("restore", service.folder / "log", check=False).stderr
        assert restored.export("verdicts") == service.export("verdicts") != []


@pytest.mark.parametrize("name", ["compose.yml", "validator.override.yml"])
def test_docker_outwaits_a_call_with_the_validators_timeout(name):
    (grace,) = re.findall(r"stop_grace_period: (\d+)s", (ROOT / "deploy" / name).read_text())
    assert int(grace) > 300 + 15
