from collections import Counter
from datetime import UTC, datetime
from operator import itemgetter

from hypothesis import given
from hypothesis import strategies as st

from eirel.files.history import news

TIMES = st.sampled_from([datetime(2020, 1, day, tzinfo=UTC) for day in (1, 2, 3)])
VALUES = st.sampled_from("abc")
EVENTS = st.lists(st.tuples(TIMES, VALUES), max_size=6)
STORED = EVENTS.map(lambda events: sorted(events, key=itemgetter(0)))
INCOMING = st.lists(st.tuples(st.none() | TIMES, VALUES), max_size=6)


def after(stored, incoming):
    return sorted([*stored, *((at, incoming[index][1]) for index, at in news(stored, incoming))], key=itemgetter(0))


@given(STORED, INCOMING)
def test_the_same_rows_are_never_news_twice(stored, incoming):
    assert news(after(stored, incoming), incoming) == []


@given(STORED, EVENTS)
def test_dated_rows_are_kept_once_each(stored, incoming):
    assert Counter(after(stored, incoming)) == Counter(stored) | Counter(incoming)


@given(STORED, INCOMING, VALUES)
def test_the_last_undated_row_ends_up_current(stored, incoming, value):
    assert after(stored, [*incoming, (None, value)])[-1][1] == value
