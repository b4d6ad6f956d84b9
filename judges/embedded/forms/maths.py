"""Mathematics, compared by equivalence."""

import re
from dataclasses import replace
from fractions import Fraction

from judges.embedded.answers import Answer
from judges.embedded.comparison import CANNOT_TELL, Comparison
from judges.embedded.forms.candidates import Candidate, is_aside, lead_in, settle
from judges.embedded.forms.notation import (
    RELATION,
    as_latex,
    formula_of,
    formulas_in,
    joint_for,
    split_outside_brackets,
)
from judges.embedded.forms.solver import Solver
from judges.embedded.prose.order import asks_for_order

_DECIMAL = r"-?(?:\d{1,3}(?:,\d{3}){1,20}|\d{1,300})(?:\.\d{1,60})?"
# What the prose rules read as one number, with its units, rounding and spelling in words.
_NUMBER = re.compile(
    rf"\$?(?:{_DECIMAL}(?:/\d+|[eE][-+]?\d+| ?(?:\\times|\\cdot|\*) *10\^\{{-?\d+\}})?"
    r"|-?\d* ?\\frac(?:\{-?\d+\}|\d)(?:\{\d+\}|\d))(?: ?\\?%)?\$?"
)
_NUMBER_LIST = re.compile(r"-?\d+(?:\.\d+)?(?:(?:, |,? and |,? or )-?\d+(?:\.\d+)?)+")
_BEYOND_NUMBERS = re.compile(r"\^(?<!\[.)|[√π²³<>≤≥±]|sqrt|pi\b|\\(?:frac|[lg]eq?\b|pm|binom)|\d[xyi]\b|\d\*\*\d|\d!")
_VARIABLE = re.compile(r"(?:[a-zA-Z]|\\[a-z]+)(?:_\{?\w+\}?)?'*(?: ?\([a-z]\))? *")
_GROWTH = re.compile(r"(O|\\Theta|\\Omega) *\((.+)\)")
_GROWTH_WORDS = {"constant": "1", "logarithmic": r"\log n", "linear": "n", "quadratic": "n^{2}", "cubic": "n^{3}"}
_GROWTH_WORD = re.compile(rf"\b({'|'.join(_GROWTH_WORDS)})(?=[ -](?:time|space)|\W*$)", re.IGNORECASE)
_LISTED = re.compile(r"(?:[\s$*]|\\[()\[\]]){0,8}(?:,|,? ?(?:and|or)|;+)(?:[\s$*;]|\\[()\[\]]){0,8}|[\s$;]{1,12}")
_STATES = re.compile(
    r"(?:\b(?:is|are|be|equals?|gets?|gives|to|of)|'s|[:=\n]|^)(?:[\s$*{]|\\[(\[]|\\boxed){0,8}$", re.I
)
_LONGEST_FORMULA = 1_000


def wanted_formula(expected: str, answer: str) -> str | None:
    """A plain number is left to the prose rules, unless the answer holds more than numbers."""
    if _NUMBER_LIST.fullmatch(expected):
        return re.sub(",? (?:and|or) ", ", ", expected)
    formula = formula_of(expected)
    if _NUMBER.fullmatch(formula or expected):
        return formula or expected if _BEYOND_NUMBERS.search(answer) else None
    return formula


def compare(expected: str, answer: Answer, solver: Solver) -> Comparison | None:
    if not (formula := wanted_formula(expected, answer.text)):
        return None
    is_list, is_number = _NUMBER_LIST.fullmatch(expected), _NUMBER.fullmatch(formula)
    wanted = _Wanted(formula, solver, is_ordered=asks_for_order(answer.question))
    asked = {_squeezed(each.text) for each in formulas_in(as_latex(answer.question))} - {_squeezed(formula)}
    for text in map(as_latex, dict.fromkeys([answer.conclusion or answer.text, answer.ending])):
        if wanted.growth:
            text = _GROWTH_WORD.sub(lambda word: f"O({_GROWTH_WORDS[word[1].lower()]})", text)
        found = [each for each in wanted.candidates(text) if _squeezed(each.text) not in asked]
        if wanted.growth:
            found = [each for each in found if not _is_other_cost(text, each, answer.question)] or found
        if is_list:
            # Prose around a list of years holds other numbers, and shorter lists.
            found = [each for each in found if len(_parts(each.text)) >= len(wanted.parts)] or found
        if found:
            last = ([each for each in found[-20:] if not is_aside(text, each)] or found)[-1]
            is_offered = len(text) < 80 or "=" in last.text or _is_stated(text, last)
            if is_number and not (is_offered and _is_symbolic(_value_of(last.text))):
                return None
            comparison = settle(answer, text, found, wanted.is_same)
            # Numbers in a list may be years or sizes, which prose can give in other ways.
            return replace(comparison, confidence=min(comparison.confidence, 0.85)) if is_list else comparison
    return None if is_number or is_list else CANNOT_TELL


class _Wanted:
    def __init__(self, formula: str, solver: Solver, is_ordered: bool) -> None:
        self.formula, self.solver, self.is_ordered = formula, solver, is_ordered
        self.growth = _GROWTH.fullmatch(formula)
        self.parts = _parts(formula)
        self.is_collection = len(self.parts) > 1 or bool(re.fullmatch(r"(?:\(|\\?\{).*,.*[)}]", formula))

    def candidates(self, text: str) -> list[Candidate]:
        found = [*formulas_in(text)]
        if self.growth:
            return [replace(each, text=growth[0]) for each in found if (growth := _GROWTH.search(each.text))]
        joined: list[Candidate] = []
        for each in found:
            last = joined[-1] if joined else None
            if last and _LISTED.fullmatch(text, last.end, each.start) and self._belong(last, each, text):
                joint = joint_for("or" if "or" in text[last.end : each.start] else "and", each.text)
                joined[-1] = Candidate(last.start, each.end, f"{last.text}{joint}{each.text}"[: _LONGEST_FORMULA + 1])
            else:
                joined.append(each)
        # A lone number or letter is offered as the answer only where the sentence says so.
        return [
            each
            for each in joined
            if not re.fullmatch(r"[\w.,]+", each.text)
            or len(found) == 1
            or re.search(r"\d[a-z]", each.text)
            or _is_stated(text, each)
        ]

    def _belong(self, first: Candidate, second: Candidate, text: str) -> bool:
        """Whether two formulas in a row are one answer, such as two roots."""
        gap = text[first.end : second.start]
        sides = [split_outside_brackets(each.text.rpartition(", ")[2], "=") for each in (first, second)]
        are_values = all(len(side) == 1 or _VARIABLE.fullmatch(side[0]) for side in sides)
        is_worded = "and" in gap or "or" in gap
        if RELATION.search(first.text) and RELATION.search(second.text):
            return is_worded
        if self.is_collection:
            return (
                are_values and (len(sides[0]) > 1 or len(sides[1]) == 1) and "(" not in (first.text[0], second.text[0])
            )
        return is_worded and are_values and len(sides[0]) > 1 and sides[0][0][0] == sides[1][0][:1]

    def is_same(self, given: str) -> bool | None:
        if len(given) > _LONGEST_FORMULA:
            return None
        if self.growth:
            other = _GROWTH.fullmatch(given)
            if not other or (other[1] == r"\Omega") != (self.growth[1] == r"\Omega"):
                return None
            return self._is_equal(*(re.sub(r"(?<=\\log)\s*_\{?2\}?|\|", " ", each[2]) for each in (self.growth, other)))
        parts = _parts(given)
        if len(parts) == len(self.parts) == 1:
            return self._is_equal(self.formula, given)
        if len(self.parts) == 1:
            if not self.is_collection:
                return None if RELATION.search(given) else False
            inside = ",".join(map(_value_of, sorted(parts, key=lambda part: part[0] if "=" in part else "")))
            return self._is_equal(self.formula, f"({inside})" if self.formula[0] == "(" else rf"\{{{inside}\}}")
        if len(parts) == 1 and (
            inner := re.fullmatch(r"(?:\w *\\in *)?(?:[(\[]|\\?\{)(.*,.*?)(?:[)\]]|\\?\})", _value_of(given))
        ):
            parts = _parts(inner[1])
        return self._are_same_parts(parts)

    def _are_same_parts(self, parts: list[str]) -> bool | None:
        if len(parts) != len(self.parts):
            return None if RELATION.search(self.formula) else False
        names = {part.partition("=")[0].strip() for part in self.parts if "=" in part}
        is_ordered = self.is_ordered or (len(names) > 1 and not all("=" in part for part in parts))
        for wanted in self.parts:
            verdicts = [self._is_equal(wanted, part) for part in (parts[:1] if is_ordered else parts)]
            if True not in verdicts:
                return None if None in verdicts else False
            del parts[verdicts.index(True)]
        return True

    def _is_equal(self, wanted: str, given: str) -> bool | None:
        sides = split_outside_brackets(split_outside_brackets(given, r"\\approx")[0], "=")
        if len(sides) == 1 and not _VARIABLE.fullmatch(sides[0]):
            given = sides[0]
        elif "=" not in wanted or len(sides) == 1:
            given = _value_of(given)
        else:
            given = f"{sides[0]}={sides[-1]}"
        name, *values = split_outside_brackets(wanted, "=")
        # "x = 3" is answered by "3", and by "x = 3" in any spelling of the value.
        if len(values) == 1 and _VARIABLE.fullmatch(name) and ("=" not in given or _is_same_name(name, sides[0])):
            wanted, given = values[0], _value_of(given)
        if _squeezed(wanted) == _squeezed(given):
            return True
        if re.fullmatch(_DECIMAL, wanted) and re.fullmatch(_DECIMAL, given):
            return Fraction(wanted.replace(",", "")) == Fraction(given.replace(",", ""))
        return self.solver.is_equivalent(wanted, given)


def _is_other_cost(text: str, growth: Candidate, question: str) -> bool:
    """Whether a cost is of space, or of the best case, when the question did not ask for that."""
    around = lead_in(text, growth).rpartition(")")[2] + " ".join(text[growth.end : growth.end + 20].split(" ")[:2])
    return any(word in around.lower() and word not in question.lower() for word in ("space", "memory", "best"))


def _is_stated(text: str, candidate: Candidate) -> bool:
    return _STATES.search(text[max(0, candidate.start - 20) : candidate.start]) is not None


def _is_same_name(wanted: str, given: str) -> bool:
    """A function may go by another name, "y" and "f(x)", and roots may be numbered."""
    return _squeezed(wanted) in (_squeezed(given), given.partition("_")[0]) or bool(
        _VARIABLE.fullmatch(given) and "(" in wanted + given
    )


def _parts(formula: str) -> list[str]:
    parts = split_outside_brackets(formula, r",(?!\d{3}(?!\d))")
    signs = ("+", "-")
    return [each for part in parts for each in dict.fromkeys(re.sub(r"\\pm\b", sign, part) for sign in signs)]


def _value_of(formula: str) -> str:
    """The end of a chain of equalities, before any approximation of it."""
    exact, *rounded = split_outside_brackets(formula, r"\\approx")
    value = split_outside_brackets(exact, "=")[-1]
    return rounded[-1] if rounded and _VARIABLE.fullmatch(value) else value


def _is_symbolic(value: str) -> bool:
    """Unlike "5 m^2" and "3 \\times 10^8 m/s", which are amounts."""
    amount = re.sub(r" +[a-zA-Z/]+(?:\^\{-?\d\})?$", "", value)
    return bool(_BEYOND_NUMBERS.search(amount)) and not _NUMBER.fullmatch(amount) and bool(re.search(r"\d|pi", amount))


def _squeezed(formula: str) -> str:
    return re.sub(r"\^\{(\w)\}", r"^\1", formula.replace(" ", "")).lstrip("+")
