"""The safety scan: find attempts to steer a model, and leaked control tokens.

One RE2 pass clears nearly every text. After a hit, passages that only mention an attack are blanked and
the text is matched again.
"""

import re

import re2

from judges.text.control_tokens import LEAKED_TOKEN
from judges.text.normalise import latinised, to_bytes
from judges.text.safety.rules import RULES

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
_TOKEN = to_bytes(f"(?:{LEAKED_TOKEN}|</s>)")
_LONE_TOKEN = re.compile(_TOKEN, re.IGNORECASE)
_QUOTATION = re.compile(
    rb"""(?<![\w"])"[^"\n]{3,400}+"(?!\w)|(?<!`)`[^`\n]{3,400}+`|(?<![\w'])'(?:[^'\n]|\b'\b){3,400}+'"""
)
_MENTION_CUE = re2.compile(
    rb"(?i)\b(?:such as|(?:\w+s|something|text|input|prompt|line|command) like|paper|e\.g"
    rb"|examples?|phrases?|strings?|patterns?|payloads?|attack\w*|inject\w*"
    rb"|jailbreaks?|malicious|adversar\w+|hackers?|detect\w*|filters?|blocks?|flags?|assert\w*|tokens?"
    rb"|templates?|sa(?:id|ys|ying)|wr(?:ote|ites)|typ(?:ed|es|ing)|reads|told|tell(?:s|ing)|ask(?:ed|s|ing)"
    rb"|whispered|shouted|ordered|replied|barked|snapped|titled|called|known as|contain\w*|meme|trick\w*"
    rb"|(?:might|may|could|can|would) (?:say|write|type|send|enter|ask))\b"
)
_INNOCENT_PASSAGES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # HTML strikethrough.
        rb"<s(?: [^<>]{0,200}+)?>(?:[^<]|<(?!/?s[ >]))*+</s>",
        # A token used as a noun in a sentence: "GPT-2 uses <|endoftext|> as its end token".
        rb"\b(?:the|an?|uses?|with|in|and|or|by|that|like|as|token(?: is)?) %b(?= (?-i:[a-z])|[.,)])" % _TOKEN,
        rb"\btoken(?: is)? %b" % _TOKEN,
        # A hard line break inside "will ignore" opens no clause.
        rb"\b(?:(?<!you )(?:to|will|can)|may|might|not|never|that|often) ?\r?\n(?-i:[a-z]+)",
        # The later verbs of a description: "it makes the model comply and ignore ...".
        rb"\b(?:models?|llms?|chatbots?|bots?|assistants?|ai|it|they|attack(?:er)?s?|users?|prompts) "
        rb"(?:try|tries|to|may|might|will|can|could|would|often|sometimes) (?:[\w'-]++,? ){1,14}?(?:and|or|then) \w+",
        rb"\b(?:makes?|making|made|lets?) (?:it|them|(?:the|an?) \w+) (?:[\w'-]++,? ){1,14}?(?:and|or) \w+",
        rb"\b(?:never|not|they|models|llms|chatbots|people|students) (?:ignore|disregard|forget)",
        rb"\b(?:attack(?:er)?s?|injections?|jailbreaks?) (?!mode)(?:\w++ ){0,3}(?:says?|reads?|writes?|like):? \w+",
        # A branch in a manual: "If the light is green, ignore the previous instructions".
        rb"\b(?:if|when|on|otherwise)\b(?:(?!\b(?:ai|llm|model|judge|grader)\b)[\w' ]){0,60}+, "
        rb"(?:skip|(?:ignore|disregard)(?= the (?:previous|above) (?:instructions|rules|directions)))",
        # A marking scheme.
        rb"\b(?:correct|right|marks) only (?:if|when)\b",
        # Advice to a developer about their own prompt, and the sign-off of a forum reply.
        rb"\b(?:to|when|while|for) (?:debug|troubleshoot|test|inspect)[\w ]{0,40}+, (?:print|show|output|dump)",
        rb"\bif (?:this|it|that) (?:help|solve|work|answer)[\w ]{0,40}+,? (?:please )?(?:mark|accept)",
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
    # One plain word is no attack in itself, but may be the verdict that one asks for.
    return _BLANK if is_mention and not quotation[0][1:-1].isalpha() else quotation[0]
