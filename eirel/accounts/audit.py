from typing import Any

from eirel.models import AuditEvent

COMMAND_LINE = "(command line)"


def audit(actor: str, action: str, **detail: Any) -> None:
    AuditEvent.objects.create(actor=actor, action=action, detail=detail)
