import gzip
import json

import pytest

from tests.rig.provider import verdict
from tests.rig.servers import wait_for
from tests.rig.service import ROOT, Service

RELEASED = ROOT / "tests/released"
# These judges give other verdicts now, so their promotions must not carry over.
PROMPTS_CHANGED_SINCE = {"0.1.0": {"eval", "multi"}}


def as_far_as(now, then):
    """`now`, without the keys that later versions have added."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_far_as(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [as_far_as(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize("version", ["0.1.0"])
def test_a_released_database_opens_whole(version, provider, tmp_path):
    then = json.loads(gzip.decompress((RELEASED / f"{version}.json.gz").read_bytes()))
    with Service(tmp_path, **provider.env, EIREL_DATABASE_URL="", EIREL_AUTO_VALIDATE="off") as service:
        provider.respond = lambda _: verdict(label="warm")
        (tmp_path / "data").mkdir()
        (tmp_path / "data/db.sqlite3").write_bytes(gzip.decompress((RELEASED / f"{version}.sqlite3.gz").read_bytes()))
        for kind, rows in then["exports"].items():
            assert as_far_as(service.export(kind), rows) == rows

        def get(path):
            return service.http.get(path, headers=then["headers"]).json()

        service.serve("--web-only")
        for path, document in then["documents"].items():
            assert as_far_as(get(path), document) == document
        # Labels hang on the one id and promotions on the other.
        for call in then["calls"]:
            answer = service.post(f"/v1/judge/{call['route']}", call["body"], then["headers"])
            assert answer["req_id"] == call["req_id"]
            assert (answer["subject_ids"] != call["subject_ids"]) == (call["route"] in PROMPTS_CHANGED_SINCE[version])
        service.spawn("worker"), service.spawn("beat")
        wait_for(lambda: get(f"/v1/judge/batches/{then['unfinished_batch']}")["done"] == 1)
