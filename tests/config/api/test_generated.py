"""Schemathesis, against the real server. For a long run: FUZZ_SECONDS=600 FUZZ_SEED=2 pytest THIS_FILE."""

import json
import os
import subprocess
import sys

from tests.config.api.contract import COMPONENTS, DOCUMENT, OPERATIONS

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
    "unsupported_method",
    "allow_header_conformance",
]
# Its coverage phase tries every bound of every field, which takes minutes.
QUICK = {"phases": "fuzzing", "max-examples": 12}


def test_generated_requests_get_documented_answers(world, tmp_path):
    document = json.dumps(DOCUMENT | {"components": DOCUMENT["components"] | {"schemas": COMPONENTS["schemas"]}})
    (tmp_path / "openapi.json").write_text(document)
    # Real ids, or most requests would end at a 404.
    ids = "".join(f'"path.{name}" = "{value}"\n' for name, value in world.ids.items())
    (tmp_path / "schemathesis.toml").write_text(f"[parameters]\n{ids}")
    seconds = os.environ.get("FUZZ_SECONDS")
    options = ({"max-time": seconds} if seconds else QUICK) | {
        "url": world.service.url,
        "header": f"Authorization: Bearer {world.tokens['admin']}",
        "checks": ",".join(CHECKS),
        "seed": os.environ.get("FUZZ_SEED", 1),
        "request-timeout": 30,
        "generation-database": "none",
        "suppress-health-check": "all",
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", "openapi.json", "--no-color"]
    command += [f"--{name}={value}" for name, value in options.items()]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env=os.environ | {"NO_PROXY": "*"})
    print(run.stdout)
    assert run.returncode == 0, run.stderr
    assert f"Tested: {len(OPERATIONS)}" in run.stdout
