from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from eirel.files.lots import Row
from eirel.values.formats import counted, json_text
from eirel.values.problems import Invalid
from judges.definitions.origins import MAX_METADATA_BYTES

# A record also holds its transcript and its events, which are not kept.
MAX_RECORD_CHARACTERS = 64 * 2**20
MAX_REASON_CHARACTERS = 10_000


class Judged(NamedTuple):
    item: dict[str, Any]
    # The further columns of each label or verdict on it.
    opinions: list[dict[str, Any]]


class ToolOutput(ABC):
    name: ClassVar[str]
    # What the tool calls a record.
    noun: ClassVar[str]
    # Each is in every row, so that the first rows show them all.
    columns: ClassVar[tuple[str, ...]] = ("judge", "verdict", "metric")

    def __init__(self, path: Path) -> None:
        self.path = path
        self._left_out: set[int] = set()

    @abstractmethod
    def records(self) -> Iterator[Row]: ...

    @abstractmethod
    def read(self, record: Any) -> Judged | None:
        """None if the system under test failed, and so gave nothing to judge."""

    @property
    def remarks(self) -> list[str]:
        said = f"Left out {counted(len(self._left_out), self.noun)} with an error in place of an answer."
        return [said] if self._left_out else []

    def rows(self, *, with_opinions: bool) -> Iterator[Row]:
        """A row's line is its record's number."""
        number = 0
        try:
            for number, record in enumerate(self.records(), 1):
                if (judged := self.read(record.values)) is None:
                    self._left_out.add(number)
                    continue
                blank = dict.fromkeys(self.columns if with_opinions else ())
                for opinion in (with_opinions and judged.opinions) or [{}]:
                    yield Row(number, record.size, judged.item | blank | opinion)
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
            where = f"{self.noun} {number}" if number else "its start"
            raise Invalid(
                f"It looks like {self.name}'s output, but {where} is not as expected ({error!r:.100})."
            ) from None


def reason(text: Any) -> dict[str, str] | None:
    return {"reason": text[:MAX_REASON_CHARACTERS]} if isinstance(text, str) and text else None


def small_enough(metadata: dict[str, Any]) -> dict[str, Any]:
    """The entries that fit, with room for the run."""
    kept, room = {}, MAX_METADATA_BYTES - 1000
    for key, value in metadata.items():
        if (size := len(json_text({key: value}).encode())) <= room:
            kept[key], room = value, room - size
    return kept
