"""A token is a public key and a secret. Only its digest is stored."""

import hashlib
import re
import secrets
from collections.abc import Collection
from datetime import datetime

from eirel.accounts.audit import audit
from eirel.models import ROLE_SCOPES, Token, User
from eirel.values.problems import Invalid

TOKEN_SHAPE = re.compile(r"ejt_([0-9a-f]{12})_[0-9a-f]{48}")


def issue_token(
    user: User,
    role: str,
    scopes: Collection[str] = (),
    expires_at: datetime | None = None,
    *,
    actor: str,
    name: str = "",
) -> str:
    if not ROLE_SCOPES[role] <= ROLE_SCOPES[user.role]:
        raise Invalid(f"role: {user.username} is a {user.role}, so cannot hold a token for {role}.")
    if beyond := sorted(set(scopes) - ROLE_SCOPES[role]):
        raise Invalid(f"scope: {role} has {', '.join(sorted(ROLE_SCOPES[role]))}, but not {beyond[0]}.")
    key = secrets.token_hex(6)
    token = f"ejt_{key}_{secrets.token_hex(24)}"
    Token.objects.create(
        key=key,
        name=name,
        digest=_digest(token),
        user=user,
        role=role,
        scopes=sorted(set(scopes)),
        expires_at=expires_at,
    )
    audit(actor, "token_issued", key=key, name=name, user=user.username, role=role)
    return token


def find_token(presented: str) -> Token | None:
    if not (match := TOKEN_SHAPE.fullmatch(presented)):
        return None
    try:
        token = Token.objects.select_related("user").get(key=match[1])
    except Token.DoesNotExist:
        return None
    genuine = secrets.compare_digest(token.digest, _digest(presented))
    return token if genuine and token.is_live and token.user.is_active else None


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
