from argparse import ArgumentParser
from typing import Any, NamedTuple

from django.core.management import CommandError
from django.db.models import Exists, OuterRef

from annotation.models import Gold, Pool
from eirel.terminal import commands
from eirel.terminal.tables import UNMEASURED, figure, interval, plain, table
from eirel.values.formats import counted, json_text
from evals.improving.asking import asking
from evals.improving.comparing import ComparedVersion, GoldSetComparison, compare, versions_for
from judges.definitions.choices import find_version
from judges.grading.calls import find_judge
from judges.ledger.imports import wait_for_imports

HEADINGS = ["model", "version", "n", "stored", "no verdict", "kappa", "95% interval", "difference", "95% interval"]
HEADINGS += ["$ for 1,000", "paid $", "median ms"]


class VersionId(NamedTuple):
    id: str


class Command(commands.Command):
    help = "Compares models or versions on each gold set, with stored verdicts where there are any."

    def add_arguments(self, parser: ArgumentParser) -> None:
        in_order: dict[str, Any] = {"action": "append", "dest": "named", "default": []}
        parser.add_argument("--model", **in_order, type=commands.name, metavar="MODEL", help="or an imported judge")
        parser.add_argument("--version", **in_order, type=version_id, metavar="ID", help="one that `versions` lists")
        parser.add_argument("--metric", type=commands.name, help="default: every metric with a gold set")
        parser.add_argument("--segment", type=commands.name, help="default: every segment with a gold set")
        parser.add_argument("--role", type=commands.name, help="the judge to run each --model as")
        parser.add_argument("--limit", type=int, help="use a random sample of this size")
        parser.add_argument("--json", action="store_true")

    def handle(
        self, *_: Any, named: list[str | VersionId], role: str | None, limit: int | None, **options: Any
    ) -> None:
        if not named:
            raise CommandError("Give --model or --version, twice or more. Differences are from the first.")
        if limit is not None and limit < 1:
            raise CommandError("--limit must be at least 1.")
        wait_for_imports()
        contenders = [find_version(each.id) if isinstance(each, VersionId) else each for each in named]
        kind = find_judge(role).kind if role else None
        admitted = Gold.objects.filter(pool=OuterRef("id"), is_sampled=True).exclude(majority="")
        chosen = {name: options[name] for name in ("metric", "segment") if options[name]}
        if not (pools := Pool.objects.filter(Exists(admitted), **chosen).order_by("metric", "segment")):
            raise CommandError("There is no gold set to replay. Label some items, or run import_labels.")
        contests = [(pool, versions) for pool in pools if (versions := versions_for(pool, contenders, kind))]
        if not contests:
            raise CommandError("There is no gold set that each of these has judged, or can judge from here.")
        with self.progress() as report, asking(None, report) as asker:
            comparisons = [compare(pool, versions, limit, asker) for pool, versions in contests]
        text = json_text({"comparisons": comparisons}) if options["json"] else "\n\n".join(map(described, comparisons))
        self.stdout.write(text)


def version_id(text: str) -> VersionId:
    return VersionId(commands.name(text))


def described(comparison: GoldSetComparison) -> str:
    lines = [plain(f"{comparison['metric']} in {comparison['segment']}")]
    if spent := comparison["spent_n"]:
        lines.append(f"Left out: {counted(spent, 'labelled item')} that may have shaped one of these versions.")
    return "\n".join([*lines, table(HEADINGS, map(summary, comparison["models"]))])


def summary(row: ComparedVersion) -> list[object]:
    difference, each = row["difference"], row["usd_per_item"]
    return [
        row["model"],
        row["version"],
        row["n"],
        row["stored_n"],
        row["no_verdict"],
        figure(row["kappa"]),
        interval(row["kappa_ci"]),
        f"{difference['value']:+.3f}" if difference else UNMEASURED,
        interval((difference["low"], difference["high"]) if difference else None),
        figure(None if each is None else 1000 * each, 2),
        figure(row["cost_usd"], 4),
        figure(row["median_latency_ms"], 0),
    ]
