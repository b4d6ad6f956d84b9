from collections.abc import Callable

from django.core.exceptions import ValidationError

from eirel.accounts.audit import COMMAND_LINE, audit
from eirel.models import ROLE_SCOPES, User
from eirel.values.problems import Invalid


def user_with_at_least(name: str, role: str, say: Callable[[str], None]) -> User:
    """Makes the user, with no password, or raises their role. It never lowers one."""
    user = User.objects.filter(username=name).first()
    if user is None:
        user = User(username=name, role=role)
        user.set_unusable_password()
    elif not user.is_active:
        raise Invalid(f"user name: {name} is deactivated.")
    elif ROLE_SCOPES[user.role] < ROLE_SCOPES[role]:
        say(f"The role of {name} rises from {user.role} to {role}.")
        audit(COMMAND_LINE, "role_changed", user=name, role=role, was=user.role)
        user.role = role
    try:
        user.full_clean()
    except ValidationError as error:
        raise Invalid(f"user name: {error.messages[0]}") from None
    user.save()
    return user
