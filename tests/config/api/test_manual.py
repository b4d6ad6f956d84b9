"""docs/api.md is true."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from eirel.values.problem_types import PROBLEM_TYPES
from judges.provider.failures import KINDS
from tests.config.api.contract import OPERATIONS
from tests.rig.service import ROOT

PAGE = (ROOT / "docs/api.md").read_text()


def test_the_table_of_routes_is_whole_and_gives_the_scopes():
    needs = dict(re.findall(r"(?m)^\| `((?:GET|POST) /\S+)` \|.*\| (.*) \|$", PAGE))
    assert needs.keys() == set(map(str, OPERATIONS))
    for operation in OPERATIONS:
        security, stated = operation.described["security"], needs[str(operation)]
        assert re.findall("`(.*?)`", stated) == [scope for way in security for scope in way.get("bearer", ())]
        assert ("not annotators" in stated) == (
            "Annotators cannot read it, so that they stay blind to" in operation.described["description"]
        )
        assert stated.endswith("or open") == ({} in security)


def test_every_error_code_is_listed():
    assert {(kind.code, kind.status) for kind in KINDS.values()} <= {
        (code, row[0]) for code, row in PROBLEM_TYPES.items()
    }
    assert [code for code, (status, *_) in PROBLEM_TYPES.items() if f"| `{code}` | {status} |" not in PAGE] == []


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_examples_run_as_written(service):
    service.serve()
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", PAGE))
    script = script.replace("http://127.0.0.1:8095", service.url)
    script = script.replace(".venv/bin/python", sys.executable)
    script = f'curl() {{ command curl --noproxy "*" "$@"; echo; }}\n{script}'
    run = subprocess.run(["sh", "-ec", script], env=service.env, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert run.returncode == 0, run.stderr
    readings, graded, scored, result, feedback, problem = map(json.loads, filter(None, run.stdout.splitlines()))
    assert readings["subjects"] == []
    assert (graded["outcome"], scored["composite"], result["eval"]["outcome"]) == ("correct", 0.6, "wrong")
    assert feedback["miner_hotkey"] == "miner-1"
    (shown,) = re.findall(r"(?s)```json\n(.*?)```", PAGE)
    assert problem == json.loads(shown) | {"request_id": problem["request_id"]}
