from argparse import ArgumentParser
from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from eirel import commands
from eirel.audit import COMMAND_LINE
from eirel.models import ROLE_SCOPES, SCOPES, Role, User
from eirel.problems import Invalid
from eirel.tokens import issue_token


class Command(commands.Command):
    help = "Prints a new API token, making its user if need be."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", required=True)
        parser.add_argument("--role", required=True, choices=Role.values)
        parser.add_argument("--scope", action="extend", nargs="+", choices=SCOPES, help="narrow the role")
        parser.add_argument("--days", type=float, help="expire after this many days (default: never)")

    @transaction.atomic
    def handle(self, *_: Any, user: str, role: str, days: float | None, **options: Any) -> None:
        if days is not None and not 0 < days <= 36_500:
            raise Invalid("--days must be above 0 and at most 36,500.")
        expires_at = timezone.now() + timedelta(days=days) if days else None
        holder = self.user_with_at_least(user, role)
        self.stdout.write(issue_token(holder, role, options["scope"] or (), expires_at, actor=COMMAND_LINE))

    def user_with_at_least(self, name: str, role: str) -> User:
        user = User.objects.filter(username=name).first()
        if user is None:
            user = User(username=name, role=role)
            user.set_unusable_password()
        elif not user.is_active:
            raise Invalid(f"--user: {name} is deactivated.")
        elif ROLE_SCOPES[user.role] < ROLE_SCOPES[role]:
            self.say(f"The role of {name} rises from {user.role} to {role}.")
            user.role = role
        try:
            user.full_clean()
        except ValidationError as error:
            raise Invalid(f"--user: {error.messages[0]}") from None
        user.save()
        return user
