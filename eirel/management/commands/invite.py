from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import transaction

from eirel.accounts.audit import COMMAND_LINE
from eirel.accounts.invitations import invitation_path
from eirel.accounts.users import user_with_at_least
from eirel.models import Role
from eirel.terminal import commands


class Command(commands.Command):
    help = "Prints a one-time link on which a person sets a password, making their user if need be."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", default=Role.ANNOTATOR.value, choices=Role.values, help="(default: annotator)")
        parser.add_argument(
            "--url", default=f"http://127.0.0.1:{settings.PORT}", help="where the person reaches this service"
        )

    @transaction.atomic
    def handle(self, *_: Any, **options: Any) -> None:
        user = user_with_at_least(options["name"], options["role"], self.say)
        days = settings.PASSWORD_RESET_TIMEOUT // 86_400
        self.say(f"This link signs in {user.username} as {user.role}. It works once, within {days} days.")
        self.stdout.write(options["url"].rstrip("/") + invitation_path(user, COMMAND_LINE))
