"""Find formulas in text, and write them as LaTeX however they were typed."""

import re
from collections.abc import Iterator

from judges.embedded.forms.candidates import Candidate
from judges.text.normalise import visible
from judges.text.numerals import with_powers

_FUNCTIONS = "sqrt|(?:arc)?(?:sin|cos|tan)h?|sec|csc|cot|log|ln|exp|pi|theta|alpha|beta|lambda|infinity|inf"
_SYMBOLS = str.maketrans(
    {"≤": r"\le ", "≥": r"\ge ", "≠": r"\ne ", "×": r"\times ", "·": r"\cdot ", "⋅": r"\cdot ", "÷": "/", "±": r"\pm "}
    | {"π": r"\pi ", "∞": r"\infty ", "∪": r"\cup ", "∈": r"\in ", "≈": r"\approx ", "θ": r"\theta ", "√": r"\sqrt "}
    | {"α": r"\alpha ", "β": r"\beta ", "λ": r"\lambda ", "Θ": r"\Theta ", "Ω": r"\Omega ", "∅": r"\emptyset "}
    | {"½": r"\frac{1}{2}", "¼": r"\frac{1}{4}", "¾": r"\frac{3}{4}", "⇒": ";", "→": ";"}
    | {"₀": "_0", "₁": "_1", "₂": "_2", "₃": "_3"}
)
_GROUP = r"\(((?:[^()]|\([^()]{0,200}+\)){0,200}+)\)"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\(?:left|right|displaystyle|[bB]igg?[lr]?)(?![a-z])|\\!|\^\{?\\circ\}?|°|\\\$", ""),
        # The rows of an aligned derivation are formulas of their own, unlike those of a matrix.
        (r"\\(?:begin|end)\{(?:align|equation)[a-z*]*+\}|\\\\(?=\s*+[^&\n]{0,80}+&=)", ";"),
        (r"&=", "="),
        (r"\{,\}|(?<=\d)\\,(?=\d{3})", ""),
        (r"\\[,;: ](?<!\\\\.)|\\q?quad|~(?=\d)", " "),
        (r"\\(?:implies|Rightarrow|iff|therefore)\b", ";"),
        (r"\\[dt]frac", r"\\frac"),
        (r"\\mathcal\{O\}", "O"),
        (r"\\(?:text|mathrm|textbf|mathbf|mbox|operatorname)\{([^{}]{0,80}+)\}(?:\^\{?\d\}?)?", r" \1 "),
        (r"(?<=[\w)])\*\*(?=[\w(-])|(?<=[\w)]) \*\* (?=[\w(-])", "^"),
        (r" is (greater|less) than or equal to ", r" \\\1e "),
        (r"\\greatere |>=|\\geq(?:slant)?", r"\\ge "),
        (r"\\lesse |<=|\\leq(?:slant)?", r"\\le "),
        (r"(?<=\b[a-z]) (?:is|must be) greater than ", " > "),
        (r"(?<=\b[a-z]) (?:is|must be) less than ", " < "),
        (r"(?<=\b[a-z]) equals ", " = "),
        (r"(?<=\s)!=|\\neq", r"\\ne "),
        (r"\+/-", r"\\pm "),
        (r"(?<=\d) x (?=10\^)", r" \\times "),
        (r"(?<=[)\]]) U (?=[(\[])", r" \\cup "),
        (r"(?:the )?square root of |(?<=\d )root (?=\d)", r"\\sqrt "),
        (rf"(?<![a-zA-Z\\])([a-z]?)({_FUNCTIONS})(?=[xn]?(?![a-zA-Z]))", r"\1\\\2 "),
        (r"\\inf(?:inity)? ", r"\\infty "),
        (rf"(\\sqrt|\^) *{_GROUP}", r"\1{\2}"),
        (r"\\sqrt *(\d++(?:\.\d++)?|[a-zA-Z]|\\pi)", r"\\sqrt{\1}"),
        (r"\^(-?\d++(?:\.\d++)?|-[a-z])", r"^{\1}"),
    )
]
_ATOM = (
    r"\\(?:begin|end)\{\w+\}|\\(?!boxed)[a-zA-Z]++|\\[{}\\%]|\d++(?:\.\d++)?|\.\d++|(?<!\*)\*(?!\*)|[-+/^=<>(){}\[\]|_&%]"
    r"|(?<=[\w)])!(?=[\w$/)*}(\\]| [=*/+-])|(?<=\b[nk\d])!(?=;?$)(?<!\s..)|(?<=\b[fgy])'++"
    # A letter or two are variables, unless they are an English word.
    r"|(?<![a-zA-Z'])(?!(?:[aAI]|[aI]n|[iI][stf]|o[frn]|[tT]o|[sS]o|[bB][ey]|[wW]e|[aA][st]|[nN]o|in) (?![-+*/^=<>\\]))"
    r"(?:[a-zA-Z](?![a-zA-Z]|'[a-z]|\.[a-z]\.)|(?<=[\d+*/^({-])[a-z]{2,3}(?![a-zA-Z])(?<!-[a-z]{3})"
    r"|[a-zA-Z]{2,3}(?=[\^+*/)}=]| [+=] )(?<!is)|(?<=[+=] )[a-z]{2}\b)"
)
_PIECE = re.compile(rf"(?P<atom>{_ATOM})|(?P<space> ++)|(?P<comma>,)|\\[()\[\]]|[a-zA-Z]++|(?s:.)")
_OPERATION = re.compile(
    r"\\[a-zA-Z]|[\^=<>|]|[\w)}] ?[+*] ?[\w(]|[a-z)] ?[-/] ?[\d(]|\d ?[-/] ?[a-z(]|\b[a-z] ?[-/] ?[a-z]\b|[\w)]\(|\d!"
    r"|^[(\[{].*,.*[)\]}]$|^-?\d+(?:[xyzi]|[a-z] ?-.*)$|^-[a-z]$"
)
RELATION = re.compile(r"[<>]|\\(?:[lgn]e|in)\b")
_STEP_NUMBER = re.compile(r"^ *(?:\d+[.)]|[-*]) +(?=\S)", re.MULTILINE)
_UNIT = re.compile(r"(?:(?<=[\d}])|(?<=\\pi)) ++(?:[a-zA-Z]{3,}+|[ck]m|kg|ft|m)(?: [a-z]{3,})?(?:\^\{\d\})? *$")
_PROGRAM = re.compile(r"[=+*-]=|&&|\|\||\+\+|[=-]>|<<|>>|^[a-z]+\[|\\[dws]\W")
_AMOUNT = re.compile(r"-?[\d.,]++(?: *\\times *10\^\{-?\d+\})? ++[a-zA-Z]++(?:/[a-zA-Z]++)?(?:\^\{-?\d\})?")
_SYMBOL = re.compile(r"[\\^=<>|+*/(\[{!²³√π≤≥≠±∞×-]|\d[xyzi]\b|\dpi|\d pi")


def as_latex(text: str) -> str:
    text = visible(with_powers(text.translate(_SYMBOLS)))
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text


def formula_of(reference: str) -> str | None:
    """The reference as LaTeX, if it is a formula, or several joined by commas, "and" or "or"."""
    if len(reference) > 1_000 or not _SYMBOL.search(reference):
        return None
    text = re.sub(r"\$|\\[()\[\]](?<!\\\\.)", "", as_latex(reference)).strip().removesuffix(".")
    if _AMOUNT.fullmatch(text) or _PROGRAM.search(text) or "&=" in reference:
        return None
    text = _UNIT.sub("", text).strip()
    text = re.sub(r",? +(and|or) +", lambda joint: joint_for(joint[1], text), text)
    is_symbolic = all(piece.lastgroup for piece in _PIECE.finditer(text))
    return text if is_symbolic and (_OPERATION.search(text) or re.search(r"\\|\$$", reference)) else None


def joint_for(word: str, formula: str) -> str:
    """Between inequalities, "and" and "or" are logic. Between values, both make a list."""
    return rf" \l{word} " if RELATION.search(formula) else ", "


def formulas_in(latex: str) -> Iterator[Candidate]:
    """Each longest run of numbers, variables and symbols. A comma ends one, except inside brackets."""
    start = end = depth = 0
    text = _STEP_NUMBER.sub(lambda mark: ";" * len(mark[0]), latex) + ";"
    for piece in _PIECE.finditer(text):
        is_thousands = piece["comma"] and re.match(r"\d,\d{3}(?!\d)", text[piece.start() - 1 : piece.end() + 4])
        is_remark = piece[0] == "(" and not depth and re.match(r" \([a-zA-Z]{2,} ", text[piece.start() - 1 :][:20])
        if (piece["atom"] and not is_remark) or (piece["comma"] and depth > 0) or is_thousands:
            start, end = start if end else piece.start(), piece.end()
            depth += (piece[0][-1] in "([{") - (piece[0][-1] in ")]}")
        elif not piece["space"] and end:
            if found := _trimmed(text, start, end, depth):
                yield found
            start = end = depth = 0


def _trimmed(text: str, start: int, end: int, depth: int) -> Candidate | None:
    """Without the brackets and dashes that belong to the sentence around it."""
    formula = text[start:end].rstrip("([{-*_=/ ")
    if depth < 0:
        formula = formula[:depth] if not formula[depth:].strip(")]}") else formula
    formula = re.sub(r"^(?:[=*_ ]|\\approx)+", "", formula)
    return Candidate(start, end, formula.strip()) if any(map(str.isalnum, formula)) else None


def split_outside_brackets(formula: str, separator: str) -> list[str]:
    parts, depth, start = [], 0, 0
    for mark in re.finditer(rf"[(\[{{]|[)\]}}]|({separator})", formula):
        if mark[1] is None:
            depth += 1 if mark[0] in "([{" else -1
        elif not depth:
            parts.append(formula[start : mark.start()].strip())
            start = mark.end()
    return [*parts, formula[start:].strip()]
