"""Finds the rows that hold every word of a search.

The matching is done here, as neither database can do it alike: SQLite knows the letter case only of ASCII,
PostgreSQL's depends on its locale, and both would match JSON's keys and trip on its escapes.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

import orjson
from django.db.models import QuerySet

KEYS_AT_ONCE = 500
# One row can hold megabytes.
ROWS_AT_ONCE = 20

Word = frozenset[str]  # Its spellings.


def matching(
    table: QuerySet[Any], keys: Sequence[Any], query: str, text_fields: Sequence[str], json_fields: Sequence[str]
) -> Iterator[Any]:
    """Those of the keys that match, in their order. It reads only as far as it is asked to."""
    words = set(map(_spellings, query.split()))
    for start in range(0, len(keys), KEYS_AT_ONCE):
        unfound = dict.fromkeys(keys[start : start + KEYS_AT_ONCE], words)
        for field in (*text_fields, *json_fields):
            cells = table.filter(pk__in=[key for key, left in unfound.items() if left]).values_list("pk", field)
            for key, value in (cells.distinct() if "__" in field else cells).order_by().iterator(ROWS_AT_ONCE):
                if value and unfound[key]:
                    text = (_values_in(value) if field in json_fields else str(value)).casefold()
                    unfound[key] = {word for word in unfound[key] if not any(each in text for each in word)}
        yield from (key for key, left in unfound.items() if not left)


def _spellings(word: str) -> Word:
    """An accent may be stored on its letter or after it. Normalising the stored text instead can be quadratic."""
    return frozenset({unicodedata.normalize("NFC", word).casefold(), unicodedata.normalize("NFD", word).casefold()})


def _values_in(document: Any) -> str:
    found, waiting = [], [orjson.loads(document) if isinstance(document, str) else document]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting.extend(value.values() if isinstance(value, dict) else value)
        elif value is not None and not isinstance(value, bool):
            found.append(str(value))
    return "\n".join(found)
