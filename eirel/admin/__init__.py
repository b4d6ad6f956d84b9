"""The console's pages about access, and what the pages of every app share."""

from eirel.admin import audit_log, tokens, users

__all__ = ["audit_log", "tokens", "users"]
