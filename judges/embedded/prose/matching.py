"""Score an answer against one alternative of the reference. 0.6 and above is a match."""

import re

from judges.embedded.prose.dates import date_agreement, find_dates
from judges.embedded.prose.passage import Passage
from judges.embedded.prose.quantities import Quantity, find_quantities, quantity_agreement
from judges.embedded.prose.reading import Match, Reading
from judges.embedded.prose.stance import implied_polarity, polarity
from judges.embedded.prose.wording import match_words
from judges.text.terms import Term, word_set

_ASIDE = re.compile(r"\(([^()]*+)\)|, wh(?:o|ich) [^,]*+$")
# In "vitamin A" the article-like letter is the whole answer.
_LABELLED = re.compile(r"\w+ A")
_FIGURE_QUESTION = word_set("when many much year date old long percent percentage number age tall far high")
_YES_NO_OPENERS = word_set("is are was were do doe did can could has have had will would should")
_BOUNDS = word_set(
    "over under more less least most nearly almost up ago ad bc present early late since until median average mean"
)
_NOTHING = word_set("0 none")
_MOST_FIGURES = 12


def match_alternative(expected: Passage, reading: Reading) -> Match:
    """An aside is optional, and an abbreviation in it is another way to answer, as is each side of an "or"."""
    main = _ASIDE.sub(" ", expected.text).strip()
    aliases = [aside for aside in _ASIDE.findall(expected.text) if aside.isupper() and aside.isalpha()]
    if main.count(" or ") == 1 and len(expected.terms) <= 5:
        aliases += main.split(" or ")
    # One that only repeats the question would be met by any answer that restates it.
    forms = [
        each
        for each in map(Passage, aliases)
        if any(map(reading.is_fresh, each.terms)) or each.keys == reading.answer.keys
    ]
    forms.append(Passage(main) if main and main != expected.text else expected)
    return max((_match_form(form, reading) for form in forms), key=lambda match: match.score)


def _match_form(expected: Passage, reading: Reading) -> Match:
    form = expected.text
    if form.casefold() == reading.answer.text.strip().casefold():
        return Match(1.0)
    if not expected.terms:
        return Match(0.8 if form in reading.answer.text.split() else 0.0)
    if _LABELLED.fullmatch(form) and not reading.answer.text.islower():
        return _match_letter_a(expected.terms[0], reading)
    if expected.keys <= _NOTHING and reading.answer.keys & _NOTHING and "many" in reading.question.keys:
        # Elsewhere "None" and 0 may be two values of a program.
        return Match(0.8)
    if (verdict := _expected_polarity(expected, reading.question)) is not None:
        return _match_polarity(verdict, reading)
    if not any(map(reading.is_fresh, expected.terms)) and reading.is_choice:
        return _match_choice(expected, reading)
    return _match_content(expected.terms, reading)


def _match_letter_a(noun: Term, reading: Reading) -> Match:
    terms = reading.answer.terms
    labels = [at + 1 for at in reading.asserted(reading.answer.places(noun)) if at + 1 < len(terms)]
    labels = [at for at in labels if len(terms[at].written) == 1 and terms[at].is_capitalised]
    if labels and terms[labels[0]].written == "A" and "or" not in {term.key for term in terms[labels[0] :][:2]}:
        return Match(0.85)
    # An opening "A" is an article, unless it stands alone or a list of guesses follows.
    start = 0 if len(terms) == 1 or "or" in reading.answer.keys else 1
    letters = {term.written for term in terms[start:] if len(term.written) == 1 and term.is_capitalised} - {"I"}
    return Match(0.75 if letters == {"A"} else 0.1)


def _expected_polarity(expected: Passage, question: Passage) -> bool | None:
    is_closed_question = bool(question.terms) and question.terms[0].key in _YES_NO_OPENERS
    return polarity(expected.terms) if len(expected.terms) == 1 or is_closed_question else None


def _match_polarity(expected: bool, reading: Reading) -> Match:
    stated = polarity(reading.answer.terms)
    if stated is not None:
        return Match(1.0 if stated == expected else 0.0)
    return Match(0.7 if implied_polarity(reading.answer, reading.question) == expected else 0.3)


def _match_choice(expected: Passage, reading: Reading) -> Match:
    """The question names the candidates, so the one that the answer names first is its choice."""
    match = _match_content(expected.terms, reading)
    asked = reading.question.terms
    split = reading.question.places_of_key("or")[-1]
    neighbours = [
        next((term for term in side if term.is_content), None) for side in (asked[:split][::-1], asked[split + 1 :])
    ]
    rivals = [term for term in neighbours if term and term.key not in expected.keys]
    rival_places = [place for term in rivals for place in reading.asserted(reading.answer.places(term))]
    is_second = match.places and rival_places and min(rival_places) < min(match.places)
    repeats_choice = rival_places and "or" in reading.answer.keys
    return Match(min(match.score, 0.35)) if is_second or repeats_choice else match


def _match_content(terms: list[Term], reading: Reading) -> Match:
    figures, figure_places = _match_figures(terms, reading)
    words = [term for place, term in enumerate(terms) if place not in figure_places]
    if not figures:
        return match_words(terms, reading)
    places = {place for match in figures for place in match.places}
    figure_score = min(match.score for match in figures)
    is_incomplete = figure_score < 0.6 <= max(match.score for match in figures)
    fresh_words = [term for term in words if reading.is_fresh(term) and term.key not in _BOUNDS]
    if not fresh_words:
        return Match(max(figure_score, 0.45 * is_incomplete), places, is_incomplete)
    wording = match_words(words, reading)
    asks_for_figure = not _FIGURE_QUESTION.isdisjoint(reading.question.keys)
    if asks_for_figure or (len(fresh_words) <= 2 and not any(term.is_capitalised for term in fresh_words)):
        return Match(figure_score * (0.8 + 0.2 * wording.score), places, is_incomplete)
    if figure_score >= 0.6:
        return Match(min(figure_score, wording.score + 0.1), places | wording.places)
    # An unasked figure may be left out of a long reference, but not changed, nor cut from "Henry VIII".
    is_optional = len(fresh_words) > 1 and not any(
        quantity.places[0] in reading.fresh_places for quantity in reading.quantities
    )
    return Match(wording.score * (0.7 if is_optional else 0.4), wording.places)


def _match_figures(terms: list[Term], reading: Reading) -> tuple[list[Match], set[int]]:
    """A match for each date and amount that the question did not give, and the terms that they use."""
    dates = [date for date in find_dates(terms) if date.month]
    used = {place for date in dates for place in date.places}
    amounts = [each for each in find_quantities(terms) if used.isdisjoint(each.places)]
    if any(map(reading.is_fresh, terms)):
        amounts = [each for each in amounts if any(reading.is_fresh(terms[place]) for place in each.places)]
    used |= {place for amount in amounts for place in amount.places}
    if len(amounts) == 1 and not dates and (inside := _match_inside_period(amounts[0], terms, reading)):
        return [inside], used | {amounts[0].places[-1] + 1}
    if len(amounts) == 2 and (inside := _match_inside_range(amounts[0], amounts[1], terms, reading)):
        return [inside], used
    matches = [
        _best([(date_agreement(date, given, reading.question.keys), given.places) for given in reading.dates])
        for date in dates[:_MOST_FIGURES]
    ]
    matches += [
        _best([(quantity_agreement(amount, given), given.places) for given in reading.quantities])
        for amount in amounts[:_MOST_FIGURES]
    ]

    return matches, used


def _best(candidates: list[tuple[float, tuple[int, ...]]]) -> Match:
    score, places = max(candidates, key=lambda candidate: candidate[0], default=(0.0, ()))
    return Match(score, set(places) if score else set())


def _match_inside_range(low: Quantity, high: Quantity, terms: list[Term], reading: Reading) -> Match | None:
    """One value inside an expected range: "7 days" for "5 to 10 days"."""
    is_hyphenated = high.places[0] == low.places[-1] + 1 and terms[high.places[0]].clause == terms[low.places[0]].clause
    given = [each for each in reading.quantities if each.places[0] in reading.fresh_places]
    if not (low.range_end or is_hyphenated) or len(given) != 1 or not low.value <= given[0].value <= high.value:
        return None
    # Two numbers side by side may be a score, and a span of years needs both its ends unless any one is asked for.
    is_range = " a year " in reading.question.text if low.is_year else low.range_end or high.unit
    return Match(0.65, set(given[0].places)) if is_range and given[0].unit in (None, high.unit) else None


def _match_inside_period(period: Quantity, terms: list[Term], reading: Reading) -> Match | None:
    """A year inside an expected decade or century."""
    name = terms[period.places[-1] + 1].key if period.places[-1] + 1 < len(terms) else ""
    spans = {
        "century": (period.value * 100 - 100, 100),
        "s": (period.value, 10 if period.value % 100 else 100),
    }
    if name not in spans:
        return None
    start, length = spans[name]
    inside = [date for date in reading.dates[:1] if date.year and start <= date.year < start + length]
    return Match(0.68, set(inside[0].places)) if inside else None
