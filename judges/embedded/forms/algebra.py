"""The algebra process: reads pairs of formulas, one to a line, and says whether each pair is equivalent.

This file is run as a program and never imported, so that no other process loads SymPy.
"""

import json
import logging
import re
import resource
import signal
import sys
import time
import warnings
from typing import Any

import sympy
from math_verify import LatexExtractionConfig, LatexNormalizationConfig, parse, verify
from sympy.parsing import sympy_parser

MOST_MEMORY = 512 << 20
_DECIMAL = re.compile(r"-?\d*\.(\d+)")
_NESTED_LIST = re.compile(r"\[\[(.+)\]\]")
_MEMBERSHIP = re.compile(r"^[a-z] *\\in\b")
_IMPLIED_PRODUCT = re.compile(r"(?<![a-zA-Z\\_])([a-ei-z]{1,2}(?:\^\{\w+\})?) *\(")
_FEWEST_ROUNDED_DIGITS = 3
# Dropping units would read "2t" and "2m" as 2.
_LATEX = LatexExtractionConfig(
    normalization_config=LatexNormalizationConfig(units=False, malformed_operators=True, nits=False, boxed="all")
)


def _read_atom(text: str, *_: Any, **__: Any) -> Any:
    return sympy.Symbol(text) if text.isidentifier() else sympy.Rational(text)


def _refuse_code(*_: Any, **__: Any) -> None:
    raise ValueError("text is never evaluated")


def _read(latex: str) -> Any:
    for joint, combine in ((r"\lor", sympy.Or), (r"\land", sympy.And)):
        if joint in latex:
            return combine(*map(_read, latex.split(joint)))
    if rows := _NESTED_LIST.fullmatch(latex.replace(" ", "")):
        latex = r"\begin{pmatrix}" + rows[1].replace("],[", r"\\").replace(",", "&") + r"\end{pmatrix}"
    # The parser would take "n(n+1)" for a call of n.
    latex = _IMPLIED_PRODUCT.sub(r"\1 \\cdot (", _MEMBERSHIP.sub("", latex))
    (expression,) = parse(
        rf"$\boxed{{{latex}}}$", [_LATEX], "no_fallback", "first_match", parsing_timeout=0, raise_on_error=True
    )
    return expression


def is_equivalent(wanted: str, given: str) -> bool | None:
    pair = expected, offered = _read(wanted), _read(given)
    if all(map(_is_real_number, pair)):
        difference = (expected - offered).doit()
        return bool(_is_rounded(given, difference) or _is_rounded(wanted, difference) or difference.equals(0))
    if any(map(_is_inequality, pair)) and len(expected.free_symbols | offered.free_symbols) == 1:
        expected, offered = (each.as_set() if _is_inequality(each) else each for each in pair)
        if not all(isinstance(each, sympy.Set) for each in (expected, offered)):
            return False
        return bool(expected.symmetric_difference(offered).is_empty)
    # math-verify takes a pair and a set for the same, and so the two orders of a pair.
    if isinstance(offered, sympy.FiniteSet) != isinstance(expected, sympy.FiniteSet) and "=" not in wanted + given:
        return False
    if verify(expected, offered, timeout_seconds=None, raise_on_error=True):
        return True
    # With other letters, the answer may have named its own variables.
    return False if offered.free_symbols <= expected.free_symbols else None


def _is_inequality(expression: Any) -> bool:
    return isinstance(expression, sympy.And | sympy.Or | sympy.Rel) and not expression.has(sympy.Eq)


def _is_real_number(expression: Any) -> bool:
    return isinstance(expression, sympy.Expr) and not expression.free_symbols and bool(expression.is_finite)


def _is_rounded(written: str, difference: Any) -> bool:
    """Whether a decimal is the other value, to all of its three or more digits."""
    decimal = _DECIMAL.fullmatch(written)
    if not decimal or len(written.replace(".", "").lstrip("-0")) < _FEWEST_ROUNDED_DIGITS:
        return False
    return bool(abs(difference).evalf(40) * 2 * 10 ** len(decimal[1]) <= 1)


def main() -> None:
    # SymPy hands any string that it meets, such as a number's digits, to Python's `eval`. Here it cannot.
    sympy_parser.parse_expr, sympy_parser.eval_expr = _read_atom, _refuse_code
    logging.disable()
    warnings.simplefilter("ignore")
    replies, sys.stdout = sys.stdout, sys.stderr
    # The parser and the simplifier load much on first use, which is no answer's fault.
    is_equivalent(r"\frac{\sqrt{x}}{2} + \sin(x)", "(x+1)^{2}")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    print("ready", file=replies, flush=True)
    for line in sys.stdin:
        wanted, given, seconds = json.loads(line)
        start = time.process_time()
        # The signal has no handler, so it ends the process even inside a long multiplication.
        signal.setitimer(signal.ITIMER_PROF, max(seconds, 0.001))
        try:
            verdict = is_equivalent(wanted, given)
        except Exception:
            verdict = None
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps([verdict, time.process_time() - start]), file=replies, flush=True)


if __name__ == "__main__":
    main()
