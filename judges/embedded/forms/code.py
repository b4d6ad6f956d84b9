"""Code, commands and identifiers, compared token by token."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from judges.embedded.answers import Answer
from judges.embedded.comparison import UNSURE, Comparison
from judges.embedded.forms.candidates import Candidate, settle
from judges.text.normalise import visible

STRING = r""""(?:[^"\\\n]|\\.){0,2000}+"|(?<!\w)'(?:[^'\\\n]|\\.){0,2000}+'"""
_TOKEN = re.compile(r"\w++|\S")
_FENCED = re.compile(r"```(?:[\w+#-]*+\n)?((?:[^`]|`(?!``))++)```|`([^`\n]++)`")
_SQL = re.compile(
    r"(?is:select\b.{1,500}?\bfrom|insert into|update \w+ set|delete from|(?:create|alter|drop) (?:table|index))\b"
)
_STATEMENT = re.compile(
    r"^\s*(?:def \w+\(|class \w+[:(]|function\b.*\(|(?:for|while|if) ?\(.*[{;]$|(?:for|while|if|with) .*:$|#include"
    r"|(?:const|let|var|int) \w+ ?=|import [\w.]+(?: as \w+)?;?$|from [\w.]+ import |return\b.*[-+*/;(\[]|print\()",
    re.MULTILINE,
)
_COMMAND = re.compile(
    r"(?:sudo|git|docker|kubectl|npm|pip|apt|ls|cd|rm|mv|cp|chmod|chown|grep|curl|ssh|mkdir|systemctl) [^A-Z ]"
    r"|(?:cat|find|echo|tar|ps|kill|python3?|sed|awk|head|tail|sort|touch) (?:\S*[-./*$]|aux)"
    r"|(?:GET|POST|PUT|PATCH|DELETE) /"
)
_FILTER = re.compile(r"(?:grep|sort|uniq|wc|head|tail|awk|sed|cut|tr|xargs|less|tee|jq|sh|bash)\b")
_SYNTAX = re.compile(
    r"&&|\|\||[=!+*&|-]=|=>|::|\w\+\+\w|\w\[|(?<!\w)[a-z_]\w*+\((?!s\))|(?:^| )--?[a-zA-Z][\w-]*+(?:$|[ =])"
    r"|</?[a-z]+>|\\[dws]|\w\.\w++\(|^[a-z_]\w*+ = \S|^lambda\b.*:|^\[.* for .* in |^[a-z-]+: ?[\w#%-]+;|\$\{|^\^"
    r"|^[a-z_]+ (?:[%&^]|<<|>>) \w+$|^(?:not )?[a-z] (?:and|or) (?:not )?[a-z]$"
)
_IDENTIFIER = re.compile(
    r"(?=\S*$)(?:.*(?:\w_|_\w|\w@\w|://|[a-z]{2}\.[a-z]{2}|\d\.\d+\.\d|:\\)|[~.]{0,2}/\w|[#$@.][a-zA-Z]|[a-z]{2,}[A-Z]"
    r"|#?[\dA-Za-z-]*(?:\d[A-Za-z]+\d|[A-Za-z]\d+[A-Za-z])|(?!WW)[A-Z][A-Za-z]{0,3}-?\d[\dA-Z+-]*$|\d+(?:-\d{3,}){2}"
    r"|[A-Z][A-Za-z]{1,3}[+-]$(?<!AB.)|[^\w\s]{2,4}$)"
)
# What, just beside a mention, makes it part of something longer.
_RUNS_IN = re.compile(r"(?:[\w/\\@~!$#=-]|\w[.(\[:]|(?:&&|\|\||[-+*/%<>|]|[=!]=) )\Z")
_RUNS_ON = re.compile(
    r"[\w/\\@(\[+=~^#]|[.:-]\w|\*\w| (?:&&|\|\||[+*/%<>|]|[=!]=|--?\w|- \w\b|if .* else )"
    r"|\s+(?:WHERE|ORDER|GROUP|LIMIT|JOIN|HAVING|AND|OR|DESC|UNION)\b"
)
_SERIAL = re.compile(r"(?=.*\d)[A-Za-z\d][A-Za-z\d-]{0,40}[A-Za-z\d]")
_COMMENT = re.compile(r"(?:^|[ \t])(?:#|//|--) .*", re.MULTILINE)
_MOST_MENTIONS = 200
_SUREST_OF_A_NAME = 0.85


def unfenced(text: str) -> str:
    text = text.strip()
    fenced = _FENCED.fullmatch(text)
    return (fenced[1] or fenced[2]).strip() if fenced else text


def without_comments(text: str, reference: str) -> str:
    """What looks like a comment stays if the reference has one too."""
    return text if _COMMENT.search(reference) else _FENCED.sub(lambda code: _COMMENT.sub("", code[0]), text)


def is_listing(text: str) -> bool:
    """Whether its lines and bars belong to one program, and do not part claims or alternatives."""
    is_pipeline = "\n" not in text and _COMMAND.match(text) and _FILTER.match(text.rpartition(" | ")[2])
    is_program = "\n" in text and (_STATEMENT.search(text) or _SQL.match(text))
    return bool(is_pipeline or is_program or _FENCED.fullmatch(text))


def compare(expected: str, answer: Answer) -> Comparison | None:
    source = visible(unfenced(expected)).removesuffix(";")
    is_sql = bool(_SQL.match(source)) and (source[:4].isupper() or bool(re.search(r"[*=(_]", source)))
    is_identifier = bool(_IDENTIFIER.match(source))
    is_program = is_sql or _STATEMENT.search(source) or _COMMAND.match(source) or _SYNTAX.search(unfenced(expected))
    if not (source and (is_identifier or is_program or _FENCED.fullmatch(expected))):
        return None
    ignores_case = is_sql or (is_identifier and bool(re.search(r"[\d@]|\.(?:com|org|net)\b", source)))
    wanted = _tokens(source, ignores_case)
    text = without_comments(visible(answer.ending), source)
    mentions = [*islice(_mentions(text, source, ignores_case), _MOST_MENTIONS)]
    found = sorted(mentions + _rivals(text, wanted, mentions, answer, ignores_case), key=lambda each: each.start)
    comparison = settle(answer, text, found, "same".__eq__)
    # Other code may do the same, and a name such as "K2" may be mentioned without being the answer.
    ceiling = UNSURE if not comparison.is_match else 1 if is_program else _SUREST_OF_A_NAME
    return replace(comparison, confidence=min(comparison.confidence, ceiling))


def _tokens(source: str, ignores_case: bool) -> list[str]:
    return _TOKEN.findall((source.casefold() if ignores_case else source).replace("'", '"'))


def _pattern(source: str) -> str:
    """The tokens in a row, with any spacing and either kind of quote."""
    if _SERIAL.fullmatch(source):
        # "R2-D2", "R2D2" and "B 12" are spelled with and without a gap.
        return r"\b" + "[- ]?".join(re.findall(r"\d+|[A-Za-z]+", source)) + r"\b"
    tokens = _tokens(source, ignores_case=False)
    pieces = (rf"\b{token}\b" if re.match(r"\w", token) else re.escape(token) for token in tokens)
    return r"\s*+".join(pieces).replace('"', "[\"']")


def _mentions(text: str, source: str, ignores_case: bool) -> Iterator[Candidate]:
    """Where the source occurs, and whether that is as part of something longer."""
    for mention in re.finditer(_pattern(source), text, re.IGNORECASE if ignores_case else 0):
        start, end = mention.span()
        before, after = text[max(0, start - 3) : start], text[end : end + 80]
        if source.isidentifier():
            # A name is still itself as an attribute or a variable, or when it is called or set.
            before, after = re.split("[.$]", before)[-1], re.split("[(=]", after)[0]
        is_whole = not _RUNS_IN.search(before) and not _RUNS_ON.match(after)
        is_same = is_whole and _fills_its_line(text, start, end, source) and _layout(text[start:end]) == _layout(source)
        yield Candidate(start, end, "same" if is_same else "other")


def _fills_its_line(text: str, start: int, end: int, source: str) -> bool:
    """In a code span, more words after a command or a query change what it does."""
    is_in_code = text.count("`", 0, start) % 2
    rest = re.match(r"[^`\n]*", text[end : end + 200])
    return not (is_in_code and " " in source and rest and rest[0].strip("; "))


def _layout(source: str) -> list[int]:
    """The depth of each line, where indentation is syntax."""
    if ":\n" not in source:
        return []
    indents = [len(line) - len(line.lstrip()) for line in source.splitlines()[1:] if line.strip()]
    return [sorted(set(indents)).index(indent) for indent in indents]


def _rivals(text: str, wanted: list[str], mentions: list[Candidate], answer: Answer, no_case: bool) -> list[Candidate]:
    """Other code spans that are much like the reference. A piece of it, quoted to explain it, is no rival."""
    rivals = []
    for span in [*_FENCED.finditer(text)][-_MOST_MENTIONS:]:
        source = span[1] or span[2]
        tokens = _tokens(source, no_case)
        is_alike = len(wanted) <= 2 * len(tokens) and (len(wanted) == len(tokens) == 1 or set(tokens) & set(wanted))
        is_known = source in answer.question or set(tokens) < set(wanted)
        if is_alike and not is_known and not any(span.start() <= each.start < span.end() for each in mentions):
            rivals.append(Candidate(span.start(), span.end(), "other"))
    return rivals
