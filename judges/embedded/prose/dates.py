"""Find dates and compare them at the precision that both sides give."""

from dataclasses import dataclass

from judges.text.terms import MONTHS, Term

_FILLERS = ("of", "the", "to", "and", "in")
_MOST_DATES = 64


@dataclass(frozen=True)
class Date:
    year: float | None
    month: str | None
    days: frozenset[float]
    places: tuple[int, ...]


def find_dates(terms: list[Term]) -> list[Date]:
    """Dates that name a month, and bare years."""
    dates = [_around_month(terms, place) for place in range(len(terms)) if _is_month(terms, place)]
    taken = {place for date in dates for place in date.places}
    years = [
        Date(term.value, None, frozenset(), (place,))
        for place, term in enumerate(terms)
        if is_year(term) and place not in taken
    ]
    return dates[:_MOST_DATES] + years[:_MOST_DATES]


def is_year(term: Term) -> bool:
    return term.value is not None and 1000 <= term.value <= 2200 and term.key.isdigit() and "," not in term.written


def _is_day(term: Term) -> bool:
    return term.value is not None and 1 <= term.value <= 31 and term.key.isdigit()


def _is_month(terms: list[Term], place: int) -> bool:
    if terms[place].key not in MONTHS:
        return False
    # Without a number nearby, "May" and "June" may be a verb or a name.
    nearby = terms[max(0, place - 2) : place + 3]
    return any(_is_day(term) or is_year(term) for term in nearby)


def _around_month(terms: list[Term], month: int) -> Date:
    before = _day_run(terms, range(month - 1, max(-1, month - 6), -1), terms[month].clause)
    after = _day_run(terms, range(month + 1, min(len(terms), month + 5)), terms[month].clause)
    days = after or before
    start = max([month, *after]) + 1
    for place in range(start, min(len(terms), start + 2)):
        if is_year(terms[place]):
            return _date(terms, month, days, place)
        if terms[place].key not in _FILLERS:
            break
    return _date(terms, month, days, None)


def _day_run(terms: list[Term], places: range, clause: int) -> list[int]:
    days = []
    for place in places:
        if terms[place].clause != clause or not (_is_day(terms[place]) or terms[place].key in _FILLERS):
            break
        if _is_day(terms[place]):
            days.append(place)
    return days


def _date(terms: list[Term], month: int, days: list[int], year: int | None) -> Date:
    places = (month, *days) if year is None else (month, *days, year)
    day_values = frozenset(terms[place].value or 0 for place in days)
    return Date(None if year is None else terms[year].value, terms[month].key, day_values, places)


def date_agreement(expected: Date, given: Date, question_keys: set[str]) -> float:
    year_is_known = expected.year is None or f"{expected.year:.0f}" in question_keys
    if expected.year and given.year and expected.year != given.year:
        return 0.0
    if expected.month and given.month and expected.month != given.month:
        return 0.25 if given.year else 0.0
    if expected.days and given.days and not expected.days & given.days:
        return 0.4
    if not year_is_known and given.year is None:
        return 0.62 if expected.days & given.days else 0.2
    if (expected.month and not given.month) or (expected.days and not given.days):
        # A coarser date is right, unless the missing part is what was asked for.
        wants_more = year_is_known or bool(question_keys & {"date", "day"})
        return 0.45 if wants_more or ("month" in question_keys and not given.month) else 0.68
    return 1.0
