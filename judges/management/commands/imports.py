from typing import Any

from eirel.terminal import commands
from judges.ledger.imports import settle_imports
from judges.models import Import


class Command(commands.Command):
    help = "Lists the imports, each with the number that take_back needs."

    def handle(self, *_: Any, **options: Any) -> None:
        settle_imports()
        for each in Import.objects.order_by("id"):
            state = "" if each.state == Import.State.STORED else f" ({each.get_state_display().lower()})"
            self.stdout.write(
                f"{each.pk}  {each.at:%Y-%m-%d %H:%M}  {each.actor}  {each.file_name}: {each.counts}{state}"
            )
