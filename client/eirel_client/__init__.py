"""A client for eirel-judge. The types of what it sends and returns are in `eirel_client.documents`."""

from eirel_client.assertions import assert_not_worse
from eirel_client.clients import AsyncClient, Client
from eirel_client.errors import BatchUnfinished, EirelError, NoAnswer, Problem, RowsRejected, UnclearSubject

__all__ = [
    "AsyncClient",
    "BatchUnfinished",
    "Client",
    "EirelError",
    "NoAnswer",
    "Problem",
    "RowsRejected",
    "UnclearSubject",
    "assert_not_worse",
]
