"""Which answer of a pair a label speaks for, going by its words."""

import re
from collections.abc import Sequence

SIDES = (("a", "b"), ("left", "right"), ("first", "second"), ("1", "2"))
OPPOSITE = {**dict(SIDES), **{second: first for first, second in SIDES}}
NAMES_OF_AN_ANSWER = {"model", "answer", "response", "output", "assistant", "system", "option", "completion"}
# A label that is made of these says the same in either order.
EVEN_WORDS = {
    *("tie", "tied", "draw", "equal", "equally", "same", "both", "neither", "none", "no", "preference"),
    *("bothbad", "bothgood", "unsure", "unclear", "unknown", "about", "the", "are", "is"),
}
QUALITIES = {"good", "bad"}
WORD = re.compile(r"[^\W\d_]+|\d+|[<>=]+")
RUN_TOGETHER = re.compile(rf"\b({'|'.join(sorted(NAMES_OF_AN_ANSWER))})([ab])\b")

Words = tuple[str, ...]


def mirrors_among(labels: Sequence[str]) -> dict[str, str]:
    """Empty unless every label is understood, since a guess would store labels for the wrong answer."""
    by_words = {_words(label): label for label in labels}
    sided = {words: label for words, label in by_words.items() if not _is_even(words)}
    if len(by_words) < len(labels) or any(_swapped(words) not in sided.keys() - {words} for words in sided):
        return {}
    return {label: sided[_swapped(words)] for words, label in sided.items()}


def plain_side(label: str) -> str | None:
    """A, B or tie, for a label that says no more than that, such as `model_a`."""
    words = _words(label)
    if _is_even(words):
        return "tie"
    rest = [word for word in words if word not in NAMES_OF_AN_ANSWER | {"is", "better", "wins"}]
    if len(rest) != 1 or rest[0] not in OPPOSITE or _swapped(words) == words:
        return None
    return "A" if rest[0] in dict(SIDES) else "B"


def opposite_spelling(label: str) -> str:
    """`model_b` for `model_a`."""
    return WORD.sub(lambda word: OPPOSITE.get(word[0], word[0]), label)


def _words(label: str) -> Words:
    return tuple(WORD.findall(RUN_TOGETHER.sub(r"\1 \2", label.casefold())))


def _is_even(words: Words) -> bool:
    return words == ("a", "=", "b") or (bool(EVEN_WORDS & {*words} - {"no"}) and {*words} <= EVEN_WORDS | QUALITIES)


def _swapped(words: Words) -> Words:
    # A bare 1 or 2 is as likely a rating as an answer's place.
    if all(word.isdigit() for word in words):
        return words
    return tuple(OPPOSITE.get(word, word) for word in words)
