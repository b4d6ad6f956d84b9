import random
from concurrent.futures import ThreadPoolExecutor

from bench.datasets import write_items, write_verdicts
from tests.rig.servers import free_port
from tests.rig.service import API


def test_32_claimers_on_two_servers_never_share_a_row(service, tmp_path):
    service.run("import_items", write_items(tmp_path / "items.jsonl", 10_000, size=20))
    service.run("import_verdicts", write_verdicts(tmp_path / "verdicts.csv", 10_000))
    ports = [service.port, free_port()]
    for port in ports:
        service.serve("--web-only", port=port)
    tokens = [service.auth("annotator", f"person-{number}") for number in range(3)]

    def claim_until_empty(number):
        chance, leased = random.Random(number), []
        url = f"http://127.0.0.1:{ports[number % 2]}{API}/evals/annotation-queue/claim"
        for strategy in ("hard_cases", "starved_segments")[number % 4 > 1 :]:
            while items := service.post(url, {"k": chance.randint(1, 40), "strategy": strategy}, tokens[number % 3])[
                "items"
            ]:
                leased += [item["req_id"] for item in items]
        return leased

    with ThreadPoolExecutor(32) as claimers:
        leased = [req_id for mine in claimers.map(claim_until_empty, range(32)) for req_id in mine]
    assert len(leased) == len(set(leased)) == 10_000
