"""JSON, calls, lists, tuples and sets, compared as trees. The reader only splits text: nothing is evaluated."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

from judges.embedded.answers import Answer
from judges.embedded.comparison import CANNOT_TELL, HEDGED, Comparison
from judges.embedded.forms.candidates import Candidate, settle
from judges.embedded.forms.code import STRING, unfenced, without_comments
from judges.embedded.forms.notation import formula_of

_NUMBER = r"-?\d{1,300}(?:\.\d{1,300})?(?:[eE][-+]?\d\d?)?(?:/[1-9]\d{0,20})?"
_TOKEN = re.compile(rf"(?P<string>{STRING})|(?P<number>{_NUMBER}(?![\w.]))|(?P<name>\w++(?:\.\w++)*+)|\S")
_OPENING = re.compile(r"(?<![\w.])(?:[^\W\d][\w.]*+)?\(|(?<![\w\]])[\[{]")
_DECORATION = re.compile(r"\\(?:left|right|text|[,; ])|\\(?=[{}])")
_LIST_MARK = re.compile(r"^ *(?:[-*•]|\d+[.)]) +", re.MULTILINE)
_LIST_OPENER = re.compile(r":\s|\b(?:is|are|gives|get)\s")
_LIST_JOINT = re.compile(r",? and |(?:,|\n|->|→)\s*+")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_CONSTANTS = {"true": "true", "True": "true", "false": "false", "False": "false", "null": "null", "None": "null"}
_PLAIN = str.maketrans("−“”‘’", "-\"\"''")
_CONTINUES = re.compile(r"\.[a-z_]|[\[(]| ?[-+*/] ?\d")
_UNREAD = "?"
_DEEPEST = 40
_MOST_FALSE_STARTS = 20


@dataclass(frozen=True)
class Tree:
    head: str  # the opening bracket, after the function's name if it is a call
    items: tuple[str, ...]  # each in one spelling, and sorted where order means nothing

    def __str__(self) -> str:
        return f"{self.head}{','.join(self.items)}{_CLOSERS[self.head[-1]]}"


def parse(text: str) -> Tree | None:
    """The tree, if the text is one and nothing else."""
    text = unfenced(text).removesuffix(";")
    if not text.endswith((")", "]", "}")):
        return None
    text = _plain(text)
    found = _read_at(text, opening) if (opening := _OPENING.match(text)) else None
    return found[0] if found and found[1] == len(text) else None


def compare(expected: str, answer: Answer) -> Comparison | None:
    wanted = parse(expected)
    if wanted is None or not _is_data(expected, wanted):
        return None
    asked = {each.text for each, _ in _trees(_plain(answer.question))} - {str(wanted), _UNREAD}
    is_call = len(wanted.head) > 1
    text = _plain(without_comments(answer.ending, expected))
    found = [each for each, tree in _trees(text) if _is_rival(tree, wanted) and each.text not in asked]
    if is_call and "```" in text:
        # A program makes other calls too.
        found = [each for each in found if each.text.startswith(wanted.head)] or found
    if is_call and answer.is_single and _calls_again(text, found, wanted):
        return HEDGED
    if found:
        found = [replace(each, text=_UNREAD) if _CONTINUES.match(text, each.end) else each for each in found]
        comparison = settle(answer, text, found, lambda given: None if given == _UNREAD else given == str(wanted))
        # Another call may do the same, and a point may be written with other numbers.
        is_open = not wanted.items or not any(each.text.startswith(wanted.head) for each in found) or "\\" in text
        return CANNOT_TELL if is_open and not comparison.is_match else comparison
    if not is_call and _is_bare_list(answer.ending, wanted):
        return Comparison(0.8, 0.8)
    # Mathematics knows other ways to write a pair or a set: "x = 2 and y = 5", "2 < x < 5".
    return None if wanted.head in ("(", "{") and formula_of(expected) else replace(CANNOT_TELL, is_evasive=True)


def _plain(text: str) -> str:
    return _DECORATION.sub("", text.translate(_PLAIN)) if '"' not in text else text.replace("−", "-")


def _is_data(text: str, tree: Tree) -> bool:
    """Not a formula such as "sin(2x)" or "(1/2, \\pi)", nor words in brackets."""
    if tree.head == "(" and len(tree.items) < 2:
        return False
    if len(tree.head) > 1 and tree.items and all(re.match(r"\w+ = [^=]", item) for item in tree.items):
        return True
    is_plain = len(tree.head) == 1 and all(re.fullmatch(r"[-\d/\[\](){},]*|\"\w*\"", item) for item in tree.items)
    return (is_plain and "pi" not in text) or not formula_of(text)


def _is_rival(tree: Tree, wanted: Tree) -> bool:
    """Brackets in prose, such as "(see above)" and "[1]", are not offered as an answer."""
    if tree.head == _UNREAD:
        return True
    if len(wanted.head) > 1 or len(tree.head) > 1:
        return len(wanted.head) > 1 and len(tree.head) > 1
    if tree.head == wanted.head:
        return len(tree.items) > 1 or len(wanted.items) < 2 or tree.head == "{" or tree.items[:1] == (str(wanted),)
    return len(tree.items) > 1 and wanted.head != "{"


def _calls_again(text: str, calls: list[Candidate], wanted: Tree) -> bool:
    """Whether the function is tried with one set of arguments straight after another."""
    tries = pairwise(call for call in calls if call.text.startswith(wanted.head))
    return any(one.text != other.text and not text[one.end : other.start].strip(",; \n") for one, other in tries)


def _trees(text: str) -> Iterator[tuple[Candidate, Tree]]:
    place = false_starts = 0
    while false_starts < _MOST_FALSE_STARTS and (opening := _OPENING.search(text, place)):
        if found := _read_at(text, opening):
            tree, place = found
            yield Candidate(opening.start(), place, str(tree)), tree
        else:
            place, false_starts = opening.end(), false_starts + 1
    if false_starts == _MOST_FALSE_STARTS:
        # What was not read may hold the real answer, so nothing before it may stand as the last word.
        yield Candidate(len(text), len(text), _UNREAD), Tree(_UNREAD, ())


def _read_at(text: str, opening: re.Match[str]) -> tuple[Tree, int] | None:
    return _read(opening[0], _TOKEN.finditer(text, opening.end()), 0)


def _read(head: str, tokens: Iterator[re.Match[str]], depth: int) -> tuple[Tree, int] | None:
    items: list[list[str]] = [[]]
    name = ""
    for token in tokens:
        if token[0] in _CLOSERS:
            if name:
                items[-1].pop()
            inner = _read(name + token[0], tokens, depth + 1) if depth < _DEEPEST else None
            if inner is None:
                return None
            items[-1].append(str(inner[0]))
        elif token[0] in _CLOSERS.values():
            return (_tree(head, items), token.end()) if token[0] == _CLOSERS[head[-1]] else None
        elif token[0] == ",":
            items.append([])
        else:
            items[-1].append(_spelling(token, is_argument=len(head) > 1))
        name = token["name"] or ""
    return None


def _tree(head: str, items: list[list[str]]) -> Tree:
    placed: list[str] = []
    unordered: list[str] = []
    for item in filter(None, items):
        is_keyword = len(head) > 1 and item[1:2] == ["="] and item[2:3] != ["="]
        (unordered if head == "{" or is_keyword else placed).append(" ".join(item))
    return Tree(head, (*placed, *sorted(unordered)))


def _spelling(token: re.Match[str], is_argument: bool) -> str:
    """Outside a call, where it would be a variable, a bare word is the same as a quoted one."""
    if token["number"]:
        numerator, _, denominator = token[0].partition("/")
        return str(Fraction(numerator) / int(denominator or 1))
    if token["string"]:
        with suppress(ValueError):
            return json.dumps(json.loads(token[0]))
        return json.dumps(token[0][1:-1].replace("\\'", "'"))
    if token["name"]:
        return _CONSTANTS.get(token[0]) or (token[0] if is_argument else json.dumps(token[0]))
    return token[0]


def _is_bare_list(text: str, wanted: Tree) -> bool:
    """Whether the text ends with the items, without brackets: "In order: apple, fig and pear"."""
    if re.search(r"\b(?:not|never)\b|n't", text):
        return False
    listed = _LIST_OPENER.split(_LIST_MARK.sub("", text))[-1].strip().rstrip(".")
    items = [item.strip("*`$\"' ") for item in _LIST_JOINT.split(listed)]
    spelled = [item if re.fullmatch(_NUMBER, item) else json.dumps(item) for item in items]
    given = parse(f"{wanted.head}{','.join(spelled)}{_CLOSERS[wanted.head]}")
    return str(given).casefold() == str(wanted).casefold()
