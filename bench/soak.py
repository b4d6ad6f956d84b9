"""Ten minutes of live calls and batches, with some refused, watching memory and connections."""

from pathlib import Path

import psutil

from bench.batches import run_batch
from bench.load import judge_body, run_load
from bench.measures import show, web_process
from bench.stand_in import ENV, stand_in
from tests.rig.service import Service

MINUTES = 10


def run(folder: Path, peer: str | None) -> None:
    with Service(folder, **ENV) as service, stand_in(delay=0.2, refused_share=0.05):
        service.serve()
        service.wait_until_ready()
        worker = next(child for child in psutil.Process(service.server.pid).children() if "worker" in child.cmdline())
        for minute in range(1, MINUTES + 1):
            load = run_load(f"{service.url}/v1/judge/eval", judge_body("eval"), 32, seconds=57)
            run_batch(service, 1000)
            held = [
                f"{name} {process.memory_info().rss / 2**20:.0f} MB, {process.num_fds()} descriptors"
                for name, process in (("web", web_process(service)), ("worker", worker))
            ]
            show(f"minute {minute}", len(load.latencies), "calls", "; ".join([f"{load.errors} errors", *held]))
