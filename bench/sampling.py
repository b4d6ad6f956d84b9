"""Drives the real queue: are the chances that it states true, and what does a claim cost?

python -m bench.sampling [--runs N] [--items N] [fairness] [claims]
"""

import argparse
import os
import random
import statistics
import time
from collections.abc import Callable
from datetime import timedelta

import django
import numpy as np

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from django.core.management import call_command  # noqa: E402
from django.db import transaction  # noqa: E402
from django.utils import timezone  # noqa: E402

from annotation.labels import labelling  # noqa: E402
from annotation.models import Pool  # noqa: E402
from annotation.queue import leases  # noqa: E402
from annotation.queue.progress import set_target  # noqa: E402
from annotation.queue.sample import Sample  # noqa: E402
from eirel.models import User  # noqa: E402
from tests.rig.ledger import traffic  # noqa: E402
from tests.rig.sampling import SITUATIONS, stated_share  # noqa: E402


def fairness(runs: int) -> None:
    """With true chances, the weighted count of the marked calls is right on average."""
    print(f"{'Situation':<42} Weighted count over the truth, in {runs} runs")
    for name, situation in SITUATIONS.items():
        ratios = [stated_share(situation, seed) for seed in range(runs)]
        print(f"{name:<42} {np.mean(ratios):.3f} ± {1.96 * np.std(ratios) / runs**0.5:.3f}", flush=True)


def cpu_ms(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return 1000 * (time.process_time() - started)


def claims(count: int) -> None:
    random.seed(0)
    user = User.objects.create(username="simulated")

    def add(first: int, more: int, weeks_ago: int) -> None:
        at = timezone.now() - timedelta(weeks=weeks_ago)
        for start in range(first, first + more, 5000):
            numbers = range(start, min(start + 5000, first + more))
            traffic(["correct"] * len(numbers), start=start, at=at, cases=[number // 5 for number in numbers])

    def work(stage: str) -> None:
        took, claimed = [], []
        while not claimed or claimed[-1].items:
            took.append(cpu_ms(lambda: claimed.append(leases.claim(user, 5, "starved_segments", trim=True))))
            rows = [{"req_id": item["req_id"], "label": "correct"} for item in claimed[-1].items]
            labelling.submit(rows, user.username, may_curate=False)
            leases.release(user, [row["req_id"] for row in rows])
        print(f"{stage}: {len(took)} claims of 5, median {statistics.median(took):.1f} ms of CPU, most {max(took):.1f}")

    add(0, count * 4 // 5, 6)
    pool = Pool.objects.get()
    set_target(pool.id, 300)
    with transaction.atomic():
        leases.claim(user, 1, "starved_segments")
        transaction.set_rollback(True)
    work(f"The first 300 labels from {count * 4 // 5:,} items")
    add(count * 4 // 5, count // 5, 0)
    work(f"Fresh labels once there are {count:,}")
    for read in ("first", "second"):
        print(f"The {read} read of the sample: {cpu_ms(lambda: Sample.of(pool).labelled):.0f} ms of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.sampling", description=__doc__)
    parser.add_argument("parts", nargs="*", default=["fairness", "claims"])
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--items", type=int, default=1_000_000)
    arguments = parser.parse_args()
    call_command("migrate", verbosity=0)
    if "fairness" in arguments.parts:
        fairness(arguments.runs)
    if "claims" in arguments.parts:
        claims(arguments.items)


if __name__ == "__main__":
    main()
