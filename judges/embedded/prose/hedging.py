"""Tells a list of rival guesses, which claims nothing, from prose that happens to hold commas or an "or"."""

import re
from collections.abc import Iterable
from itertools import takewhile

from judges.embedded.prose.reading import Reading
from judges.text.terms import Term, cut, word_set

_GUESSING = word_set("maybe perhaps possibly either might could guess")
_ITEM_OPENERS = _GUESSING | {"or", "is", "was"}
_LIST_WORDS = _ITEM_OPENERS | word_set("a an the be it")
_NAMING = word_set("called known refer referred mean meaning termed translate synonym")
_PLURAL_QUESTION = word_set("are were list all some")
_ALIAS = re.compile(r"[,(] ?or\b")
_LONGEST_GUESS = 3
_FEWEST_IN_BARE_LIST = 3


def is_hedged(reading: Reading, found: set[int], expected_keys: set[str]) -> bool:
    """Whether the terms at the places `found` are one guess among several."""
    terms = reading.answer.terms
    match = terms[min(found)]
    if all(term.value is not None for term in terms) and len(reading.answer.keys - expected_keys) >= 3:
        return True
    sentence = [term for term in terms if term.sentence == match.sentence]
    no_rival = expected_keys | _GUESSING

    def strangers(some: Iterable[Term]) -> list[Term]:
        return [term for term in some if reading.is_fresh(term) and term.key not in no_rival]

    def is_list_item(item: list[Term]) -> bool:
        words = strangers(item)
        is_joint = all(not term.is_content or term.key in _GUESSING for term in item)
        return is_joint or (0 < len(words) <= _LONGEST_GUESS and all(_is_same_kind(word, match) for word in words))

    def ends_its_item(rest: list[Term]) -> bool:
        """The rest of a name may follow, but not the rest of a sentence."""
        return all(match.is_capitalised and term.is_capitalised for term in strangers(rest))

    items = cut(sentence, _ITEM_OPENERS)
    at, place = next((at, item.index(match)) for at, item in enumerate(items) if any(term is match for term in item))
    before = [*takewhile(is_list_item, reversed(items[:at]))] if ends_its_item(items[at][:place]) else []
    after = [*takewhile(is_list_item, items[at + 1 :])] if ends_its_item(items[at][place:]) else []
    rivals = [item for item in before + after if strangers(item)]
    joints = {term.key for item in before + after for term in item} | {items[at][0].key}
    is_guessing = not joints.isdisjoint(_GUESSING)
    if "or" in joints and "or" not in expected_keys:
        # "Mumbai, or Bombay" and "it is called pottery or ceramics" give another name, not another guess.
        is_naming = not match.is_capitalised and match.value is None and any(term.key in _NAMING for term in sentence)
        other_names = 0 if is_guessing else 2 if is_naming else 1 if _ALIAS.search(reading.answer.text) else 0
        return len(rivals) > other_names
    # With no "or", only bare names make a list: "in the mouth, where it is secreted" is none.
    bare = sum(all(reading.is_fresh(term) or term.key in _LIST_WORDS for term in item) for item in rivals)
    if is_guessing:
        return bare > 1
    is_one_wanted = reading.question.keys.isdisjoint(_PLURAL_QUESTION)
    return bare >= _FEWEST_IN_BARE_LIST and is_one_wanted and all(term.key != "and" for term in sentence)


def _is_same_kind(term: Term, match: Term) -> bool:
    return (term.value is None) == (match.value is None) and term.is_capitalised >= match.is_capitalised
