"""Taking and printing one figure."""

import subprocess
import sys
import time
from collections.abc import Callable
from statistics import median

import psutil

from tests.rig.service import ROOT, Service


def show(name: str, value: float, unit: str, remark: str = "") -> None:
    number = f"{value:,.0f}" if value >= 100 or isinstance(value, int) else f"{value:.3g}"
    print(f"{name:<66}{number:>9} {unit:<6}{remark}", flush=True)


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def median_ms(work: Callable[[], object], repeats: int = 15) -> float:
    work()
    return 1000 * median(seconds_of(work) for _ in range(repeats))


def time_command(name: str, service: Service, *arguments: object) -> None:
    """Start-up included."""
    started = time.perf_counter()
    command = [sys.executable, str(ROOT / "manage.py"), *map(str, arguments)]
    process = psutil.Popen(command, env=service.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    # Sampled, as the kernel's own peak would include this process's size at the fork.
    peak = 0
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        raise SystemExit(f"{name} failed")
    show(name, time.perf_counter() - started, "s", f"peak {peak / 2**20:.0f} MB")


def web_process(service: Service) -> psutil.Process:
    children = psutil.Process(service.server.pid).children()
    return next(child for child in children if "--multiprocessing-fork" in child.cmdline())
