"""Read a reference as its claims, within limits that bound the judge's work."""

import re

from eirel.values.problems import Invalid
from judges.embedded.answers import ARITHMETIC, INFERENCE, conclusion_of
from judges.embedded.forms import code, structure
from judges.text.terms import split_reference

LONGEST_REFERENCE = 20_000
MOST_PARTS = 500
_SENTENCE_END = re.compile(r"\n|(?<=[.!]) ")
_NUMBER = re.compile(r"(?<![\w.])-?\d[\d,]*+(?:[./]\d++)?")
_LAST_FORMULA = re.compile(r"(?:\b(?:is|are|equals|get)|:) \$([^$]++)\$\.?$")


def check_reference(reference: str) -> None:
    read_claims(reference)


def read_claims(reference: str) -> list[list[str]]:
    """The required claims, each as its acceptable alternatives."""
    if len(reference) > LONGEST_REFERENCE:
        raise Invalid(f"expected_answer: the embedded judge takes at most {LONGEST_REFERENCE:,} characters")
    reference = reference.strip()
    if ("\n" in reference or " | " in reference) and (structure.parse(reference) or code.is_listing(reference)):
        return [[reference]]
    claims = split_reference(_final_answer(reference) or reference)
    if sum(map(len, claims)) > MOST_PARTS:
        raise Invalid(f"expected_answer: the embedded judge takes at most {MOST_PARTS} lines and alternatives in all")
    return [[*dict.fromkeys(alternative.strip() for alternative in claim)] for claim in claims]


def _final_answer(reference: str) -> str | None:
    """What a worked solution arrives at."""
    if " | " in reference and "\n" not in reference:
        return None
    if conclusion := conclusion_of(reference):
        return _SENTENCE_END.split(conclusion)[0].strip("* ").removesuffix(".")
    *working, last = _SENTENCE_END.split(reference)
    is_derived = "\n" not in reference or INFERENCE.search(last)
    if is_derived and (formula := _LAST_FORMULA.search(last)):
        return formula[1]
    if working and ARITHMETIC.search(reference) and (is_derived or "<<" in reference or "=" not in last):
        numbers = _NUMBER.findall(last.rpartition("=")[2].rpartition(">>")[2])
        return numbers[0].rstrip(",") if len(numbers) == 1 else None
    return None
