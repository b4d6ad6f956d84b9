from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.core.management import CommandError

from eirel.runtime.event_loop import run_on_loop
from eirel.terminal import commands
from eirel.terminal.tables import plain
from eirel.values.formats import json_text
from judges.grading.jobs import total_cost
from judges.grading.provider_check import check_provider, refused_parameters
from judges.provider.asking import close_provider


class Command(commands.Command):
    help = "Checks the provider end to end with seven calls, one of them as long as the token budget."
    requires_system_checks = ["eirel"]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true")

    def handle(self, *_: Any, json: bool, **options: Any) -> None:
        steps = []
        try:
            for step in check_provider():
                steps.append(step)
                if not json:
                    mark = "ok  " if step.is_passed else "FAIL"
                    self.stdout.write(plain(f"{mark}  {step.name} ({step.seconds:.1f} s): {step.remark}"))
            refused = refused_parameters()
        finally:
            run_on_loop(close_provider())
        cost = total_cost([step.cost_usd for step in steps])
        if json:
            self.stdout.write(json_text({"steps": [*map(asdict, steps)], "refused": refused, "cost_usd": cost}))
        elif steps[0].is_passed:
            if refused:
                self.stdout.write(f"The model refuses {', '.join(refused)}. Calls are sent without.")
            unknown = "The provider gives no prices, so costs are unknown. Set EIRETES_LLM_PRICING_JSON."
            self.stdout.write(unknown if cost is None else f"The items cost ${cost:.4f}.")
        if failed := sum(not step.is_passed for step in steps):
            raise CommandError(f"{failed} of {len(steps)} checks failed.")
