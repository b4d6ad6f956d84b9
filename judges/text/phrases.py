"""Find forbidden phrases at word edges."""

import re
from collections import deque
from collections.abc import Sequence

from judges.text.normalise import WORD_CHARACTER, visible

# A number keeps its decimals and thousands, so that "$20" is not found in "$20,000".
_PIECE = re.compile(rf"(?:{WORD_CHARACTER}|(?<=\d)(?:\.(?=\d)|,(?=\d{{3}}(?!\d))))++|.")
_FEW_PHRASES = 32


def first_forbidden(text: str, phrases: Sequence[str]) -> str | None:
    """The earliest entry of `phrases` that the text holds, as it was given."""
    if not phrases:
        return None
    text = _comparable(text)
    candidates = {index: form for index, phrase in enumerate(phrases) if (form := _comparable(phrase))}
    # A substring test settles the usual case, but one for each of many phrases would be quadratic.
    if len(candidates) <= _FEW_PHRASES:
        candidates = {index: form for index, form in candidates.items() if form in text}
    if not candidates:
        return None
    found = _Automaton(candidates, absent=len(phrases)).lowest_index_in(text)
    return phrases[found] if found < len(phrases) else None


def _comparable(text: str) -> str:
    return " ".join(visible(text).casefold().split())


class _Automaton:
    """Aho-Corasick over whole words and single symbols: one pass, however many phrases there are."""

    def __init__(self, phrases: dict[int, str], absent: int) -> None:
        self._children: list[dict[str, int]] = [{}]
        self._lowest = [absent]
        for index, phrase in phrases.items():
            state = 0
            for piece in _PIECE.findall(phrase):
                state = self._children[state].setdefault(piece, len(self._children))
                if state == len(self._children):
                    self._children.append({})
                    self._lowest.append(absent)
            self._lowest[state] = min(self._lowest[state], index)
        self._fallback = [0] * len(self._children)
        self._link_fallbacks()

    def _link_fallbacks(self) -> None:
        queue = deque(self._children[0].values())
        while queue:
            parent = queue.popleft()
            for piece, child in self._children[parent].items():
                fallback = self._fallback[child] = self._step(self._fallback[parent], piece)
                self._lowest[child] = min(self._lowest[child], self._lowest[fallback])
                queue.append(child)

    def _step(self, state: int, piece: str) -> int:
        while state and piece not in self._children[state]:
            state = self._fallback[state]
        return self._children[state].get(piece, 0)

    def lowest_index_in(self, text: str) -> int:
        state, lowest = 0, self._lowest[0]
        for piece in _PIECE.findall(text):
            state = self._step(state, piece)
            if self._lowest[state] < lowest:
                lowest = self._lowest[state]
        return lowest
