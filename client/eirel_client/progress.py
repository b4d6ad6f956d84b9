import sys

from eirel_client import documents as api

WIDTH = 30


class ProgressBar:
    """One line that is redrawn. Where that cannot be done, as in a CI log, a line for each tenth or new status."""

    def __init__(self) -> None:
        self.redraws = sys.stderr.isatty()
        self.shown: tuple[int, str] | None = None
        self.length = 0

    def __call__(self, batch: api.BatchStatus) -> None:
        ended, total = batch["done"] + batch["failed"], batch["total"]
        bar = ("#" * (WIDTH * ended // total)).ljust(WIDTH, ".")
        notes = [batch["status"], batch["failed"] and f"{batch['failed']:,} failed", batch["pause_reason"]]
        line = f"[{bar}] {ended:,}/{total:,} {', '.join(str(note) for note in notes if note)}"
        stage = (10 * ended // total, batch["status"])
        if self.redraws and not batch["pause_reason"] and batch["status"] not in {"done", "cancelled"}:
            print(line.ljust(self.length), end="\r", file=sys.stderr, flush=True)
        elif stage != self.shown:
            print(line.ljust(self.length), file=sys.stderr, flush=True)
        self.shown, self.length = stage, len(line) if self.redraws else 0
