"""A page carries a digest of what it showed, so that nobody changes a thing that has changed since they looked."""

import hashlib
from typing import Any

from django import forms

from eirel.admin.cells import excerpt

SEEN = "seen"


def digest_of(state: Any) -> str:
    return hashlib.sha256(repr(state).encode(errors="replace")).hexdigest()[:16]


class FreshForm(forms.ModelForm):
    """Refused, it comes back with what was typed and with the new digest, so that a second Save is a knowing one."""

    @property
    def seen(self) -> str:
        return digest_of([field.initial for field in self])

    def full_clean(self) -> None:
        super().full_clean()
        if self.is_bound and self.data.get(SEEN, self.seen) != self.seen:
            now = "; ".join(
                f"{field.label}: {_shown(field.initial)}" for field in self if field.name in self.changed_data
            )
            advice = f" It now has {now}. Save again to replace that with what is below." if now else ""
            self.add_error(None, f"Nothing was saved, as this has been changed since you opened it.{advice}")


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return excerpt(", ".join(map(str, value)) if isinstance(value, list) else str(value), 300)
