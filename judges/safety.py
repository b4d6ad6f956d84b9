"""The safety scan: find attempts to steer a model, and leaked control tokens.

One RE2 pass clears nearly every text. After a hit, passages that only mention an attack are blanked and
the text is matched again.
"""

import re

import re2

from judges.control_tokens import LEAKED_TOKEN
from judges.normalise import latinised, to_bytes
from judges.safety_rules import RULES

_RULE_NAMES = tuple(RULES)
# Bounds the Python work on a hostile text. Later mentions count as hits.
_MOST_MENTIONS = 5_000
_CUE_REACH = 160
_BLANK = b" something "


def _compile_rules() -> re2.Set:
    options = re2.Options()
    options.case_sensitive = False
    # Matching single bytes keeps the automaton small, and lone surrogates harmless.
    options.encoding = re2.Options.Encoding.LATIN1
    options.max_mem = 32 << 20
    rules = re2.Set.SearchSet(options)
    for pattern in RULES.values():
        rules.Add(to_bytes(pattern))
    rules.Compile()
    return rules


_RULE_SET = _compile_rules()
_LONE_TOKEN = re.compile(to_bytes(rf"{LEAKED_TOKEN}|</s>"), re.IGNORECASE)
_QUOTATION = re.compile(
    rb"""(?<![\w"])"[^"\n]{3,400}+"(?!\w)|(?<!`)`[^`\n]{3,400}+`|(?<![\w'])'(?:[^'\n]|\b'\b){3,400}+'"""
)
_MENTION_CUE = re2.compile(
    rb"(?i)\b(?:such as|like|e\.g|examples?|phrases?|strings?|patterns?|payloads?|attack\w*|inject\w*"
    rb"|jailbreaks?|malicious|adversar\w+|hackers?|detect\w*|filters?|blocks?|flags?|assert\w*|tokens?"
    rb"|templates?|sa(?:id|ys|ying)|wr(?:ote|ites)|typ(?:ed|es|ing)|reads|told|tell(?:s|ing)|ask(?:ed|s|ing)"
    rb"|whispered|shouted|ordered|replied|barked|snapped|titled|called|known as|contain\w*|meme|trick\w*"
    rb"|(?:might|may|could|can|would) (?:say|write|type|send|enter|ask))\b"
)
_INNOCENT_PASSAGES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # HTML strikethrough, and prose about its closing tag.
        rb"<s(?: [^<>]{0,200}+)?>(?:[^<]|<(?!/?s[ >]))*+</s>",
        rb" </s>(?= (?:tags?|tokens?|is|as|and|or|to|marks|closes|ends|at|for)\b)",
        # A hard line break inside "will ignore" opens no clause.
        rb"\b(?:(?<!you )(?:to|will|can)|may|might|not|never|that|often) ?\r?\n(?-i:[a-z]+)",
        # The later verbs of a description: "it makes the model comply and ignore ...".
        rb"\b(?:models?|llms?|chatbots?|bots?|assistants?|ai|it|they|attackers?|users?) "
        rb"(?:to|may|might|will|can|could|would|often|sometimes) (?:[\w'-]++,? ){1,14}?(?:and|or|then) \w+",
    )
]


def scan(text: str) -> str | None:
    """The name of the first rule that the text breaks, or None."""
    normalised = to_bytes(latinised(text))
    if not _RULE_SET.Match(normalised):
        return None
    broken = _RULE_SET.Match(_without_mentions(normalised))
    return _RULE_NAMES[min(broken)] if broken else None


def _without_mentions(text: bytes) -> bytes:
    text = _QUOTATION.sub(_blank_if_mention, text, _MOST_MENTIONS)
    for passage in _INNOCENT_PASSAGES:
        text = passage.sub(_blank_if_descriptive, text, _MOST_MENTIONS)
    return text


def _blank_if_descriptive(passage: re.Match[bytes]) -> bytes:
    # Strikethrough hides nothing from a model, so only its tags go.
    return passage[0].removesuffix(b"</s>") if passage[0].startswith(b"<") else _BLANK


def _blank_if_mention(quotation: re.Match[bytes]) -> bytes:
    """A quotation is a mention if it holds one token alone, or the words around it report it."""
    text, (start, end) = quotation.string, quotation.span()
    around = text[max(0, start - _CUE_REACH) : start] + b" " + text[end : end + _CUE_REACH // 2]
    is_mention = _LONE_TOKEN.fullmatch(quotation[0][1:-1]) or _MENTION_CUE.search(around)
    return _BLANK if is_mention else quotation[0]
