"""The six coordinates that scope a promotion, and the ids made from them."""

import hashlib
from dataclasses import astuple, dataclass
from functools import cached_property, lru_cache


def framed_digest(*parts: str) -> str:
    """Each part is preceded by its length, so that no two lists of parts share a digest."""
    return hashlib.sha256(b"".join([b"%d:%b" % (len(part), part) for part in map(str.encode, parts)])).hexdigest()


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


# A key remembers its id, so reusing keys saves a digest for each verdict.
subject_at = lru_cache(maxsize=4096)(SubjectKey)
