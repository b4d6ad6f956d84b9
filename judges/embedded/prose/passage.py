"""A text indexed so that a word can be found despite typos, inflection, spacing or abbreviation."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from judges.text.terms import Term, split_terms, word_set

NEGATIONS = word_set("not never no neither nor without unlike except")
_NEGATION_REACH = 4
_ENDS_NEGATION = word_set("but only until just doubt surprisingly than because and before since")
_COPULAS = word_set("is was are were did doe")
_VERDICT_WORDS = word_set("answer correct right it one")
_SUFFIXES = ("ation", "ical", "ing", "ion", "ian", "ism", "ist", "ity", "ese", "ish", "ed", "al", "ic", "ly")
_SOUNDS = str.maketrans("czy", "ksi")
_SHORTEST_TYPO = 6
_SHORTEST_VOWEL_SLIP = 8
_LONGEST_TYPO = 24
_LONGEST_ACRONYM = 6
# Keeps the cost of a look-up constant.
_MOST_PLACES = 16


class Passage:
    def __init__(self, text: str) -> None:
        self.text = text
        self.terms = split_terms(text)
        self.keys = {term.key for term in self.terms}
        self._variants: dict[str, dict[str, list[int]]] = {}

    def places(self, term: Term) -> list[int]:
        """Indexes of the terms here that are the same word, by the closest kind of match that finds any."""
        if term.value is not None or not term.key.isalpha():
            return self._index.get(term.key, [])
        exact = self._index.get(term.key)
        if exact or len(term.key) < 2:
            return exact or []
        variants = self._variants_starting(term.key[0].translate(_SOUNDS))
        for variant in _variants(term.key, whole="+", shortened="-"):
            if variant in variants:
                return variants[variant]
        return self.spelled_by_initials(term.written) if term.written.isupper() else []

    def places_of_key(self, key: str) -> list[int]:
        return self._index.get(key, [])

    def spelled_by_initials(self, initials: str) -> list[int]:
        return self._acronyms.get(initials, [])

    @cached_property
    def _index(self) -> dict[str, list[int]]:
        index: dict[str, list[int]] = defaultdict(list)
        for place, term in enumerate(self.terms):
            _record(index[term.key], [place])
        for place, (left, right) in enumerate(pairwise(self.terms)):
            if left.clause == right.clause and left.is_content and (left.key + right.key).isalpha():
                _record(index[left.key + right.key], [place, place + 1])
        for run in self._letter_runs():
            _record(index["".join(self.terms[place].key for place in run)], run)
        return dict(index)

    def _letter_runs(self) -> Iterator[list[int]]:
        """Spelled-out words and dotted acronyms: "U.S.A."."""
        run: list[int] = []
        for place, term in enumerate([*self.terms, None]):
            if term and len(term.key) == 1 and term.key.isalpha():
                run.append(place)
                continue
            if len(run) > 2:
                yield run
            run = []

    def _variants_starting(self, sound: str) -> dict[str, list[int]]:
        """Built for one first letter at a time, since most letters are never asked for."""
        if sound not in self._variants:
            index: dict[str, list[int]] = defaultdict(list)
            # Sorted, so that a verdict does not depend on the hash seed.
            for key in sorted(key for key in self.keys if key[0].translate(_SOUNDS) == sound and key.isalpha()):
                for variant in _variants(key, whole="-", shortened="+"):
                    _record(index[variant], self._index[key])
            self._variants[sound] = index  # Only once it is whole, as threads share a reference's passage.
        return self._variants[sound]

    @cached_property
    def _acronyms(self) -> dict[str, list[int]]:
        acronyms: dict[str, list[int]] = {}
        content = [place for place, term in enumerate(self.terms) if term.is_content and term.value is None]
        for start in range(len(content)):
            letters = ""
            for count, place in enumerate(content[start : start + _LONGEST_ACRONYM], 1):
                term = self.terms[place]
                if term.clause != self.terms[content[start]].clause:
                    break
                letters += term.written[0]
                # Lower-case words would spell some acronym by chance too often.
                if count > 1 and letters.isupper():
                    acronyms.setdefault(letters.upper(), content[start : start + count])
        return acronyms

    def denied(self, question: "Passage") -> set[int]:
        """Indexes of the terms that are denied: "not Lyon", "rather than Lyon", "Lyon is not the capital"."""
        denied: set[int] = set()
        for place, term in enumerate(self.terms):
            before = self.terms[place - 1].key if place else ""
            if term.key in NEGATIONS or (before, term.key) in (("rather", "than"), ("instead", "of")):
                scope = self._scope(place)
                denied.update(scope)
                predicate = {self.terms[index].key for index in scope if self.terms[index].is_content}
                if before in _COPULAS and predicate and predicate <= question.keys | _VERDICT_WORDS:
                    denied.update(self._subject(place))
            elif before in _COPULAS and term.key in ("wrong", "incorrect"):
                denied.update(self._subject(place))
        return denied

    def _scope(self, negation: int) -> list[int]:
        scope = []
        reach = 1 if self.terms[negation].key == "no" else _NEGATION_REACH
        for place, term in enumerate(self.terms[negation + 1 : negation + 1 + reach], negation + 1):
            if term.clause != self.terms[negation].clause or term.key in _ENDS_NEGATION:
                break
            scope.append(place)
        # A capital in mid-sentence marks a title, such as "Tomorrow Never Dies".
        is_title = negation > 0 and self.terms[negation].written.istitle()
        return [] if is_title and self.terms[negation - 1].clause == self.terms[negation].clause else scope

    def _subject(self, negation: int) -> list[int]:
        nearby = range(max(0, negation - _NEGATION_REACH), negation)
        return [place for place in nearby if self.terms[place].clause == self.terms[negation].clause]


def _record(places: list[int], more: list[int]) -> None:
    if len(places) < _MOST_PLACES:
        places.extend(more[:_MOST_PLACES])


def _variants(key: str, whole: str, shortened: str) -> Iterator[str]:
    """Forms that two spellings of one word share: its root, its sound, a letter dropped or two swapped.

    Changing a letter too often gives another word (Iceland and Ireland). So the two sides use opposite marks
    for `whole` and `shortened`, and a shortened word meets only a whole one.
    """
    yield key
    root = next((key.removesuffix(end) for end in _SUFFIXES if key.endswith(end)), key.rstrip("ey"))
    if len(root) >= 4:
        yield root
    if not _SHORTEST_TYPO - 1 <= len(key) <= _LONGEST_TYPO:
        return
    yield "~" + _sound(key)
    if len(key) >= _SHORTEST_TYPO:
        yield whole + key
        for cut in range(1, len(key) - 1):
            yield shortened + key[:cut] + key[cut + 1 :]
            if key[cut] in "aeiou" and len(key) >= _SHORTEST_VOWEL_SLIP:
                yield f"{key[:cut]}*{key[cut + 1 :]}"
            yield f"{key[:cut]}({''.join(sorted(key[cut : cut + 2]))}){key[cut + 2 :]}"


def _sound(key: str) -> str:
    """One spelling for the letters that transliterations and dialects exchange."""
    key = key.replace("ph", "f").replace("ou", "o").translate(_SOUNDS)
    return "".join(letter for letter, following in pairwise(key + " ") if letter != following)
