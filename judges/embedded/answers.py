"""The part of an answer that counts: not its reasoning block, and of the rest what it finally commits to."""

import re
from dataclasses import dataclass
from functools import cached_property

_THOUGHT = r"(?:\w{1,12}:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|scratch_?pad|reflection|analysis)"
_REASONING_TAG = re.compile(
    rf"(?P<closes></{_THOUGHT} ?>|\[/think\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>)"
    rf"|<{_THOUGHT}(?: [^<>\n]{{0,80}})?>|\[think\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|>analysis<\|message\|>",
    re.IGNORECASE,
)
_ANSWER_TAG = re.compile(r"<(?:final_)?answer>((?:[^<]|<(?!/?(?:final_)?answer>))*+)</", re.IGNORECASE)
_STRUCK_OUT = re.compile(r"(?<!\S)~~\w[^~\n]{0,200}+(?<=\S)~~")
_BOX = re.compile(r"\\(?:boxed|fbox) ?\{")
_BETWEEN_BOXES = re.compile(r"(?:[\s$,]|\\[()\[\]]|\\quad|\\text\{ ?(?:and|or) ?\}|and|or|[a-z] ?=){0,20}")
_CONCLUSION = re.compile(
    r"(?:\b(?:final|correct|right|the|my) answer(?: is| would be| should be|\**:)|^\W{0,4}(?:final )?answer\**(?::|$)"
    r"|^####(?= ?-?\$?\d[\d,./]*+ *$))(?! (?:not|wrong|incorrect)\b)"
    r"(?:[\s:*]|\$\$|\\\[){0,12}(?=(.{1,300}))",
    re.IGNORECASE | re.MULTILINE,
)
RETRACTION = re.compile(
    r"\b(?:wait(?=[,.!:]| ?[-–—]| no\b)|actually(?=,)|on (?:reflection|second thought)|correction(?=:)|i meant?"
    r"|scratch that|oops)\b",
    re.IGNORECASE,
)
INFERENCE = re.compile(r"\b(?:so|therefore|thus|hence|finally|in (?:total|conclusion|all)|altogether)\b", re.IGNORECASE)
_REASON = re.compile(r",? (?:because|since)\b| \((?=[A-Za-z]+ [a-z]{2,} )")
ARITHMETIC = re.compile(r"\d ?(?:[-+*/x×÷−]|\\times|\\cdot|\\div) ?\\?\$?\d[^=\n]{0,40}=")
_LONGEST_BOX = 1_000
_MOST_BOXES = 8


def without_reasoning(text: str) -> str:
    """A block that is never closed runs to the end, and one that was never opened began at the start."""
    kept: list[str] = []
    start: int | None = 0
    for tag in _REASONING_TAG.finditer(text):
        if tag["closes"]:
            kept, start = kept if start is None else [], tag.end()
        elif start is not None:
            kept.append(text[start : tag.start()])
            start = None
    said = "\n".join(kept if start is None else [*kept, text[start:]])
    said = _STRUCK_OUT.sub(" ", said)
    return " or ".join(dict.fromkeys(_ANSWER_TAG.findall(said))) or said


def has_reasoning_tag(text: str) -> bool:
    return _REASONING_TAG.search(text) is not None


def conclusion_of(text: str) -> str | None:
    """The last box, or the rest of the line after the last "the answer is", with any later change of mind."""
    marked = [(found.start(1), found.end(1), found[1]) for found in _CONCLUSION.finditer(text)][-1:]
    if (box := _last_boxes(text)) and not (marked and marked[0][0] > box[1]):
        marked = [box]
    if not marked:
        return None
    start, end, conclusion = marked[0]
    if retraction := RETRACTION.search(text, start):
        return text[retraction.end() :] if retraction.start() < end else f"{conclusion}\n{text[retraction.start() :]}"
    return _REASON.split(conclusion)[0]


def _last_boxes(text: str) -> tuple[int, int, str] | None:
    """Boxes side by side are one answer: two roots, or two guesses."""
    run: list[tuple[int, int, str]] = []
    for box in [*_BOX.finditer(text)][-_MOST_BOXES:]:
        depth = 1
        for place in range(box.end(), min(len(text), box.end() + _LONGEST_BOX)):
            depth += (text[place] == "{") - (text[place] == "}")
            if not depth:
                if run and not _BETWEEN_BOXES.fullmatch(text, run[-1][1], box.start()):
                    run = []
                run.append((box.start(), place + 1, text[box.end() : place]))
                break
    return (run[0][0], run[-1][1], " or ".join(dict.fromkeys(inside for _, _, inside in run))) if run else None


@dataclass
class Answer:
    text: str
    question: str
    is_single: bool = True  # whether one thing was asked for, so that a second candidate is a rival

    @cached_property
    def conclusion(self) -> str | None:
        return conclusion_of(self.text) if self.is_single else None

    @property
    def ending(self) -> str:
        """Everything from the conclusion on, since a formula or a listing may follow on other lines."""
        start = self.text.rfind(self.conclusion) if self.conclusion else 0
        return self.text[start:] if start >= 0 else self.conclusion or ""
