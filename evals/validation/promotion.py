"""The state machine of a subject's standing."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto


class State(StrEnum):
    PROMOTED = "promoted"
    NEVER_VALIDATED = "never_validated"
    VERSION_CHANGED = "version_changed"


class Kind(StrEnum):
    PROMOTED = "promoted"
    REPROMOTED = "repromoted"
    DEMOTED = "demoted"
    REFUSED = "refused"
    RESET_VERSION_CHANGE = "reset_version_change"
    # News about a judge, which changes no standing.
    CASCADE_OFF = "cascade_off"


class Happening(Enum):
    FIRST_SEEN = auto()
    PASSED = auto()
    REFUSED = auto()
    # Refused, as fresh labels show that it has got worse.
    FELL = auto()
    DRIFTED = auto()


CAUSES = {Happening.REFUSED: "refused", Happening.FELL: "fresh_labels", Happening.DRIFTED: "judge_drift"}


@dataclass(frozen=True)
class Before:
    state: State = State.NEVER_VALIDATED
    last_kind: Kind | None = None
    # Both are about every version of this judge, metric and segment.
    any_version_was_promoted: bool = False
    any_version_is_promoted: bool = False


def transition(before: Before, happening: Happening) -> tuple[State, Kind | None]:
    """The state after, and the entry to add to the timeline, if any."""
    state, kind = before.state, None
    if happening is Happening.FIRST_SEEN:
        if before.any_version_is_promoted:
            state, kind = State.VERSION_CHANGED, Kind.RESET_VERSION_CHANGE
    elif happening is Happening.PASSED:
        state, kind = State.PROMOTED, Kind.REPROMOTED if before.any_version_was_promoted else Kind.PROMOTED
    elif before.state is State.PROMOTED:
        state, kind = State.NEVER_VALIDATED, Kind.DEMOTED
    elif happening is not Happening.DRIFTED:
        kind = Kind.REFUSED
    is_repeat = kind is before.last_kind and kind in {Kind.REFUSED, Kind.REPROMOTED}
    return state, None if is_repeat else kind
