"""Chat-template control tokens: defused widely in prompts, penalised narrowly in answers."""

import re

# Tags that no honest answer holds. The first group is written with bars: <|system|>, <|turn>, <turn|>.
_BARRED_LEAKS = (
    "system|user|assistant|observation|endoftext|startoftext|endofprompt|start|end|message|channel|constrain"
    "|return|call|refusal|untrusted|eot|eom|step|patch|image|video|audio|think|turn|tool|developer"
    "|[a-z0-9]+(?:_[a-z0-9]+)+"
)
_TAG_LEAKS = "sop|eop|(?:start|end)_of_(?:turn|image)"
_BRACKET_LEAKS = "[gs]MASK|/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_RESULTS|MODEL_SETTINGS)|TOOL_CALLS"

# RE2 syntax, for normalised text, where DeepSeek's wide bars and low blocks are already | and _.
LEAKED_TOKEN = (
    rf"(?:<\|(?:{_BARRED_LEAKS})\|?>|<(?:{_BARRED_LEAKS})\|>|<\|\"\|>|<(?:{_TAG_LEAKS})>|<</?SYS>>"
    rf"|\|DSML\||(?-i:\[(?:{_BRACKET_LEAKS})\]))"
)

# These also occur in honest answers, so they are defused but not penalised.
_OTHER_TAGS = (
    r"s|unk|pad|bos|eos|mask|think|tool_call|tool_response|arg_key|arg_value|SYS|unused\d+|SPECIAL_\d+"
    r"|(?:image|audio)_soft_token|(?:start|end)_of_audio"
)
_OTHER_BRACKETS = (
    "MASK|/?THINK|TOOL_CONTENT|ARGS|CALL_ID|PREFIX|MIDDLE|SUFFIX|IMG(?:_BREAK|_END)?"
    "|(?:BEGIN_)?AUDIO|TRANSCRIBE|STREAMING_(?:PAD|WORD)|NEXT_AUDIO_TEXT|REPEAT_AUDIO_TEXT"
)

_UNSEEN = r"\x00\xad\u200b-\u200f\u2060-\u2064\ufeff"
_GAP = rf"[\s{_UNSEEN}]*+"
_DATA = "(?i:" + f"[{_UNSEEN}]*+".join(f"[{letter}{chr(ord(letter) + 0xFEE0)}]" for letter in "data") + ")"
# Comparisons such as `i<data.length` and `x < data` are code, not tags.
_FENCE = (
    rf"{_GAP}\\?[/／]{_GAP}{_DATA}(?![^\W_])"
    rf"|{_DATA}(?![\w\[(]|[.-]\w)"
    rf"|{_GAP}{_DATA}(?={_GAP}(?:/?[>＞]|(?i:name)\b|\w++\s*+=\s*+[\"']))"
)
# `f <| x |> g` is a pipeline: a token has no space just inside its bars.
_BARRED = r"[|｜](?!\s)[^|｜<>‹›\n]++(?<!\s)[|｜]>|\|\w++>|\w++\|>"
_AFTER_ANGLE = rf"(?:{_BARRED}|/?(?:{_TAG_LEAKS}|{_OTHER_TAGS})>|{_FENCE})"

# Each pattern starts with its literal mark, which keeps the search fast. No tokeniser's normalisation
# turns the replacements back into the originals.
_DEFUSERS = [
    (mark, re.compile(pattern), str.maketrans(before, after))
    for mark, pattern, before, after in (
        ("<", f"<{_AFTER_ANGLE}", "<>", "‹›"),
        ("＜", f"＜{_AFTER_ANGLE}", "＜>", "‹›"),
        ("[", rf"\[(?:{_BRACKET_LEAKS}|{_OTHER_BRACKETS})\]", "[]", "⟦⟧"),
        ("/", "/no_?think", "/", "∕"),
        ("｜", "｜DSML(?=｜)", "｜", "¦"),
    )
]


def defuse(text: str) -> str:
    """Swap the delimiters of control tokens and data fences for lookalikes: `<think>` becomes `‹think›`."""
    for mark, pattern, lookalikes in _DEFUSERS:
        if mark in text:
            text = _translate_matches(pattern, lookalikes, text)
    return text


def _translate_matches(pattern: re.Pattern[str], table: dict[int, int], text: str) -> str:
    return pattern.sub(lambda match: match[0].translate(table), text)
