"""The six coordinates that scope a promotion, and the ids made from them."""

import hashlib
from dataclasses import astuple, dataclass
from functools import cached_property, lru_cache


def framed_digest(*parts: str) -> str:
    """Each part is preceded by its length, so that no two lists of parts share a digest."""
    encoded = (part.encode() for part in parts)
    return hashlib.sha256(b"".join(b"%d:%b" % (len(part), part) for part in encoded)).hexdigest()


def pool_id(metric: str, segment: str) -> int:
    """Derived rather than assigned, so that a writer needs no look-up."""
    return int(framed_digest(metric, segment)[:15], 16)


@dataclass(frozen=True)
class SubjectKey:
    judge_id: str
    model: str
    prompt_sha: str
    eval_ver: str
    metric: str
    segment: str

    @cached_property
    def id(self) -> str:
        return framed_digest(*astuple(self))[:12]

    @cached_property
    def pool_id(self) -> int:
        return pool_id(self.metric, self.segment)


# A key remembers its ids, so reusing keys saves two digests for each verdict.
subject_at = lru_cache(maxsize=4096)(SubjectKey)
