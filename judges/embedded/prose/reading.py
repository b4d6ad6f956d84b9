"""An answer read against its question: what it asserts, and what it only repeats or denies."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from judges.embedded.prose.dates import Date, find_dates
from judges.embedded.prose.passage import NEGATIONS, Passage
from judges.embedded.prose.quantities import Quantity, find_quantities
from judges.text.terms import Term

_MOST_QUANTITIES = 100


@dataclass(frozen=True)
class Match:
    score: float
    places: set[int] = field(default_factory=set)  # the answer's terms that earned the score
    is_incomplete: bool = False


class Reading:
    def __init__(self, answer: Passage, question: Passage) -> None:
        self.answer = answer
        self.question = question
        self.is_choice = "or" in question.keys
        # A negative question ("Which is not a mammal?") expects a negative answer.
        self.denied = answer.denied(question) if NEGATIONS.isdisjoint(question.keys) else set()

    def is_fresh(self, term: Term) -> bool:
        """Whether a term says something that the question did not."""
        return term.is_content and not self.question.places_of_key(term.key)

    def asserted(self, places: list[int]) -> list[int]:
        return [place for place in places if place not in self.denied]

    @cached_property
    def fresh_places(self) -> set[int]:
        return {place for place, term in enumerate(self.answer.terms) if self.is_fresh(term)}

    @cached_property
    def dates(self) -> list[Date]:
        return [date for date in find_dates(self.answer.terms) if date.places[0] not in self.denied]

    @cached_property
    def quantities(self) -> list[Quantity]:
        found = [each for each in find_quantities(self.answer.terms) if each.places[0] not in self.denied]
        found = [each for each in found if not self._is_incidental(each.places[0])] or found
        # Among several numbers, one that the question gave is only being repeated.
        repeats = Counter(term.key for term in self.question.terms if term.value is not None)
        new = []
        for each in found:
            key = self.answer.terms[each.places[0]].key
            repeats[key] -= 1
            if repeats[key] < 0:
                new.append(each)
        found = new or found
        return found[:_MOST_QUANTITIES] + found[_MOST_QUANTITIES:][-_MOST_QUANTITIES:]

    def _is_incidental(self, place: int) -> bool:
        """Whether a number word is no count: "one of the planets", "the second planet"."""
        term, following = self.answer.terms[place], self.answer.terms[place + 1 : place + 2]
        if term.written.lower() == "one" and following and following[0].key == "of":
            return True
        return term.is_ordinal and "many" in self.question.keys

    @cached_property
    def has_capitals(self) -> bool:
        return not self.answer.text.islower()

    @cached_property
    def may_be_foreign(self) -> bool:
        """Whether the answer says more than a name, with no word that shows it to be English."""
        words = [term for term in self.answer.terms if term.value is None and not term.is_capitalised]
        return len(words) > 1 and all(len(term.key) < 2 or term.is_content for term in words) and not self._is_english

    @property
    def _is_english(self) -> bool:
        return sum(not term.is_content for term in self.question.terms) > 1 and self.answer.text.isascii()
