from argparse import ArgumentParser
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from eirel.accounts.audit import COMMAND_LINE
from eirel.accounts.tokens import issue_token
from eirel.accounts.users import user_with_at_least
from eirel.models import SCOPES, Role
from eirel.terminal import commands
from eirel.values.problems import Invalid


class Command(commands.Command):
    help = "Prints a new API token, making its user if need be."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", required=True)
        parser.add_argument("--role", required=True, choices=Role.values)
        parser.add_argument("--name", type=commands.name, default="", help="what it is for, as the console will show")
        parser.add_argument("--scope", action="extend", nargs="+", choices=SCOPES, help="narrow the role")
        parser.add_argument("--days", type=float, help="expire after this many days (default: never)")

    @transaction.atomic
    def handle(self, *_: Any, user: str, role: str, days: float | None, **options: Any) -> None:
        if days is not None and not 0 < days <= 36_500:
            raise Invalid("--days must be above 0 and at most 36,500.")
        expires_at = timezone.now() + timedelta(days=days) if days else None
        holder = user_with_at_least(user, role, self.say)
        scopes = options["scope"] or ()
        self.stdout.write(issue_token(holder, role, scopes, expires_at, actor=COMMAND_LINE, name=options["name"]))
