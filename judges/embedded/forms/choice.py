"""Multiple choice: the option that the answer finally picks, by its letter or by its text."""

import re
from dataclasses import replace
from string import ascii_uppercase

from judges.embedded.answers import INFERENCE, RETRACTION, Answer
from judges.embedded.comparison import CANNOT_TELL, HEDGED, SAME, Comparison
from judges.embedded.forms.candidates import Candidate, are_alternatives, is_aside, is_denied, lead_in, may_be_negated
from judges.text.normalise import visible

_LABEL = re.compile(r"(?<![^\s*])[(\[]?([A-Ja-j])(?:[)\]]\.?|[.:](?=\s)| -(?= ))\**\s*")
_REFERENCE = re.compile(r"(?i:option |choice )?\(?([A-Ja-j])(?:\)?\.?|[).:] +(.+))")
_SEVERAL = re.compile(r"[A-J](?:(?:,? and |, ?| )?[A-J])+")
_LETTER = re.compile(
    r"(?<![\w'°.-])(?:[A-J](?![\w'+#-]|\.\w)|(?<=\()[a-j](?=\))|[a-j](?=\)|\W{0,3}$)|(?<=ption )[a-j]\b)", re.MULTILINE
)
# After these, "A" and "I" are letters and not words.
_NOT_A_NOUN = re.compile(r" (?:is|was|or|and|because|since|seems|looks|fits|as|but|which)\b")
_DECLARES = re.compile(
    r"(?:(?:answer|respuesta|r[eé]ponse|antwort|resposta|ответ|(?:correct|right|best|final|my) (?:option|choice|one))s?"
    r"(?: (?!because|since)\w\w+){0,4}?(?: (?:is|are|be|es|est|ist))?"
    r"|pick|choose|select|go(?:ing)? with|leaves|答案[是为]?|正解は|选"
    r"|\\boxed\W{1,2}(?:text\w*|math\w+)?)(?:\W{0,8}(?:option|choice|letter)s?)?\W{0,8}$",
    re.IGNORECASE,
)
_DECLARED = re.compile(
    r"[\W_]{0,6}(?:(?:is|are) (?:the )?(?:correct|right|best|answer)|(?<=[-:(] )correct|(?<=\()correct|[✓✔✅])", re.I
)
_JOINS = re.compile(r"[\s*(),&]{0,6}(?:and)?[\s*(]{0,4}")
_LABELS_TEXT = re.compile(r"[).:*\s(,-]{1,6}")
_MOST_MENTIONS = 200


def options_in(question: str) -> dict[str, str]:
    """The last run of lettered options in the question."""
    labels: list[re.Match[str]] = []
    run: list[re.Match[str]] = []
    for label in _LABEL.finditer(question):
        if label[1] in "Aa":
            run = [label]
        elif run and label[1].upper() == ascii_uppercase[len(run)]:
            labels = run = [*run, label]
    ends = [label.start() for label in labels[1:]] + [len(question)]
    return {
        label[1].upper(): _plain(question[label.end() : end].partition("\n")[0])
        for label, end in zip(labels, ends, strict=False)
    }


def compare(expected: str, answer: Answer, options: dict[str, str]) -> Comparison | None:
    wanted = _letters_of(expected, options)
    if not wanted:
        return None
    text = visible(answer.text)
    if len(wanted) > 1:
        text = re.sub(rf"\b[A-{max(options)}]{{2,}}\b", lambda letters: ", ".join(letters[0]), text)
    mentions = _mentions(text, options)
    if not answer.is_single:
        is_named = wanted <= {each.text for each in mentions if not is_denied(text, each)}
        return Comparison(0.8, 0.6) if is_named else CANNOT_TELL
    if not mentions and not _REFERENCE.fullmatch(expected):
        return None
    picked, confidence = _pick(text, mentions, is_several=len(wanted) > 1)
    if not picked:
        return CANNOT_TELL
    if len(picked) > 1 and (len(wanted) == 1 or are_alternatives(text, *picked[:2])):
        return HEDGED
    if {each.text for each in picked} != wanted:
        return Comparison(0.0, confidence)
    return CANNOT_TELL if may_be_negated(text, picked[0]) else replace(SAME, confidence=confidence)


def _plain(text: str) -> str:
    return " ".join(visible(text).casefold().split()).strip("*$.,; ").removesuffix(" or")


def _letters_of(expected: str, options: dict[str, str]) -> set[str]:
    labelled = _REFERENCE.fullmatch(expected)
    if not options:
        return {labelled[1]} if labelled and not labelled[2] and labelled[1].isupper() else set()
    if labelled and labelled[1].upper() in options:
        return {labelled[1].upper()}
    if by_text := [letter for letter, text in options.items() if text == _plain(expected)]:
        return {by_text[0]}
    letters = set(re.findall("[A-J]", expected))
    return letters if _SEVERAL.fullmatch(expected) and letters <= options.keys() else set()


def _mentions(text: str, options: dict[str, str]) -> list[Candidate]:
    """Each naming of an option, as its letter. A letter with its own text beside it is one mention."""
    found = [
        Candidate(letter.start(), letter.end(), letter[0].upper())
        for letter in _LETTER.finditer(text)
        if (not options or letter[0].upper() in options) and not _is_word(text, letter)
    ]
    if named := {option: letter for letter, option in options.items() if len(option) > 1 or option.isdigit()}:
        texts = "|".join(f"(?P<{named[each]}>{re.escape(each)})" for each in sorted(named, key=len, reverse=True))
        pattern = re.compile(rf"(?<![a-z\d.-])(?:{texts})(?:e?s)?(?![a-z\d]|[.,]\d)", re.IGNORECASE)
        found += [Candidate(each.start(), each.end(), each.lastgroup or "") for each in pattern.finditer(text)]
    mentions: list[Candidate] = []
    for each in sorted(found, key=lambda each: (each.start, -each.end)):
        last = mentions[-1] if mentions else None
        if last and last.text == each.text and _LABELS_TEXT.fullmatch(text, last.end, each.start):
            mentions[-1] = replace(last, end=each.end)
        elif not last or each.start >= last.end:
            mentions.append(each)
    return mentions[:1] + mentions[1:][-_MOST_MENTIONS:]


def _is_word(text: str, letter: re.Match[str]) -> bool:
    """ "A shark" and "I pick" name no option."""
    if letter[0] not in "AI" or not re.match(r" [\w\"]", text[letter.end() : letter.end() + 2]):
        return False
    is_labelled = text[max(0, letter.start() - 7) : letter.start()].lower() in ("option ", "choice ")
    return not (is_labelled or _NOT_A_NOUN.match(text, letter.end()))


def _pick(text: str, mentions: list[Candidate], is_several: bool) -> tuple[list[Candidate], float]:
    """The mentions that the answer settles on, and how plainly it does so."""
    groups = _groups(text, mentions, is_several)
    denied = {
        each.text: group[0].start
        for group in groups
        if is_denied(text, Candidate(group[0].start, group[-1].end, ""))
        for each in group
    }
    standing = [group for group in groups if denied.get(group[0].text, -1) < group[0].start]
    if not standing:
        return [], 0
    for group in reversed(standing):
        before = text[max(0, group[0].start - 60) : group[0].start]
        if _DECLARES.search(before) or _DECLARED.match(text, group[-1].end):
            later = [each for each in standing if RETRACTION.search(text, group[-1].end, each[0].start)]
            return (later[-1], 0.7) if later else (group, 0.97)
    main = [group for group in standing if not is_aside(text, group[0])] or standing
    if len({frozenset(each.text for each in group) for group in main}) == 1:
        return main[0], 0.97 if len(text) - (main[0][-1].end - main[0][0].start) < 30 else 0.85
    if is_several:
        return [each for group in main for each in group], 0.6
    first, last = main[0], main[-1]
    if RETRACTION.search(text, first[-1].end, last[0].start) or INFERENCE.search(lead_in(text, last[0])):
        return last, 0.75
    if len(bold := [group for group in main if text[: group[0].start].count("**") % 2]) == 1:
        return bold[0], 0.8
    # An answer that opens with its pick may go on to discuss the others, but a list of them all is no pick.
    is_opening = not any(map(str.isalnum, text[: first[0].start])) and text[first[-1].end :].lstrip("*)")[:1] in ".\n"
    is_listing = any(not lead_in(text, group[0]).strip("*-( ") for group in main[1:]) and first[0].text == "A"
    return (first, 0.75) if is_opening and not is_listing else ([], 0)


def _groups(text: str, mentions: list[Candidate], is_several: bool) -> list[list[Candidate]]:
    """Mentions that are named in one breath: "B or C", "A, C and D", and a letter with another option's text."""
    groups: list[list[Candidate]] = []
    for each in mentions:
        last = groups[-1][-1] if groups else None
        gap = text[last.end : each.start] if last else "\n"
        is_mislabelled = last and last.end - last.start == 1 and each.end - each.start > 1 and gap in (". ", ") ", ": ")
        is_joined = (is_several or "\n" not in gap) and _JOINS.fullmatch(gap)
        if last and (is_joined or is_mislabelled or are_alternatives(text, last, each)):
            groups[-1] += [each] if each.text != last.text else []
        else:
            groups.append([each])
    return groups
