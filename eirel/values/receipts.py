"""The answer to a request whose rows stand or fall alone."""

from typing import Any, TypeVar

from eirel.values.documents import Document
from eirel.values.inputs import MAX_NAME_LENGTH, Input, storable
from eirel.values.problems import Invalid

Shape = TypeVar("Shape", bound=Input)


class Rejection(Document):
    index: int
    """The row's position in the request, from 0."""
    req_id: str | None
    reason: str


class ReceiptDocument(Document):
    """Each row stands or falls alone."""

    accepted: int
    rejected: list[Rejection]


class Receipt:
    def __init__(self, rows: list[Any]) -> None:
        self.rows = rows
        self.reasons: dict[int, str] = {}

    def read_each(self, shape: type[Shape]) -> list[tuple[int, Shape]]:
        read = []
        for index, row in enumerate(self.rows):
            try:
                read.append((index, shape.read(row)))
            except Invalid as fault:
                self.reject(index, fault.detail)
        return read

    def reject(self, index: int, reason: str) -> None:
        self.reasons.setdefault(index, reason)

    def document(self) -> ReceiptDocument:
        rejected: list[Rejection] = [
            {"index": index, "req_id": self._req_id(index), "reason": reason}
            for index, reason in sorted(self.reasons.items())
        ]
        return {"accepted": len(self.rows) - len(rejected), "rejected": rejected}

    def _req_id(self, index: int) -> str | None:
        row = self.rows[index]
        req_id = row.get("req_id", row.get("item_id")) if isinstance(row, dict) else None
        return storable(req_id[:MAX_NAME_LENGTH]) if isinstance(req_id, str) else None
