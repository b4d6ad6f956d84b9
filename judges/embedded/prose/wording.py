"""Score how well an answer holds the words of a name or a description."""

from itertools import pairwise

from judges.embedded.prose.reading import Match, Reading
from judges.text.terms import Term, cut, stem, word_set

# Words that decorate a name without telling it from another.
_DECORATION = frozenset(
    map(
        stem,
        word_set(
            "dr doctor mr mrs ms sir dame lord lady king queen prince princess president emperor general captain "
            "professor pope saint mount actor actress singer author "
            "river lake city team band called named known usually typically mainly primarily located near origin"
        ),
    )
)
_NAME_ENDINGS = word_set("jr inc ltd corp corporation company co fc river ocean")
_OPPOSITES = [
    word_set(group)
    for group in (
        *("north south east west", "northern southern eastern western", "left right", "upper lower"),
        *("increase decrease", "higher lower", "more less", "before after", "positive negative"),
        *("male female", "above below", "inner outer", "largest smallest", "jr sr", "import export"),
    )
]
# Without one of these, the rest names another place: York, Korea, Virginia.
_INSEPARABLE = word_set("new north south east west northern southern eastern western great little")
_QUALIFIER_OPENERS = word_set("in at on of from as during with by for near and")
_NICKNAMES = {
    (nickname, name)
    for name, nicknames in {
        **{"william": "bill billy", "robert": "bob bobby", "richard": "dick rick", "jame": "jim jimmy"},
        **{"john": "jack johnny", "michael": "mike mick", "thoma": "tom tommy", "anthony": "tony", "joseph": "joe"},
        **{"edward": "ted ed eddie", "elizabeth": "liz beth betty", "margaret": "maggie peggy"},
        **{"henry": "harry hank", "charle": "chuck charlie", "theodore": "teddy ted", "andrew": "drew andy"},
        **{"david": "dave", "stephen": "steve steven", "nichola": "nick", "katherine": "kate kathy katie"},
        **{"kathleen": "kate kathy", "catherine": "cate kate cathy", "susan": "sue susie", "patricia": "pat patty"},
        **{"franci": "frank", "lawrence": "larry", "gerald": "jerry gerry", "nathaniel": "nate", "jacob": "jake"},
    }.items()
    for nickname in nicknames.split()
}
_FEMININE_ENDINGS = word_set("a e le la ia ine ina ette")
_LONGEST_NAME = 5


def match_words(terms: list[Term], reading: Reading) -> Match:
    """The better of a match on all the words, and on the head: "Lyon" for "Lyon, France"."""
    whole = _match_phrase(terms, reading)
    parts = _split_qualifiers(terms, reading)
    if len(parts) < 2 or whole.score >= 0.9:
        return whole
    head, *qualifiers = (_match_phrase(part, reading) for part in parts)
    if not head.places and parts[1][0].clause != parts[0][0].clause:
        # Only what follows the comma is right: "Nice, France" for "Lyon, France".
        whole = Match(min(whole.score, 0.4), whole.places)
    if any(term.key == "and" for term in terms):
        return _match_list(terms, reading) or whole
    is_name = any(term.is_capitalised for term in parts[0] if term.is_content)
    if head.score >= 0.7 and not _has_rival_qualifier(head, parts[1][0], qualifiers[0], reading):
        return max(whole, Match(head.score * (0.8 if is_name else 0.66), head.places), key=_score)
    # In "a village in France" the name is the point.
    names = [match for match, part in zip(qualifiers, parts[1:], strict=True) if part[-1].is_capitalised]
    if names and names[0].score >= 0.9 and not is_name:
        return max(whole, Match(0.66, names[0].places), key=_score)
    return whole


def _score(match: Match) -> float:
    return match.score


def _split_qualifiers(terms: list[Term], reading: Reading) -> list[list[Term]]:
    parts = cut(terms, _QUALIFIER_OPENERS)
    return [part for part in parts if any(reading.is_fresh(term) and term.key not in _DECORATION for term in part)]


def _has_rival_qualifier(head: Match, opener: Term, qualifier: Match, reading: Reading) -> bool:
    """Whether the answer qualifies the head differently: "Battle of Hastings" for "Battle of Agincourt"."""
    following = reading.answer.terms[max(head.places) + 1 :][:3]
    is_qualified = bool(following) and following[0].key in ("of", opener.key) and any(map(reading.is_fresh, following))
    return is_qualified and qualifier.score < 0.5


def _match_list(terms: list[Term], reading: Reading) -> Match | None:
    """Every item of "red, white and blue" is required."""
    matches = [_match_phrase(item, reading) for item in cut(terms, ["and"]) if any(map(reading.is_fresh, item))]
    met = [match for match in matches if match.score >= 0.6]
    if not met:
        return None
    places = {place for match in met for place in match.places}
    if len(met) == len(matches):
        return Match(min(map(_score, met)), places)
    return Match(0.3 + 0.28 * len(met) / len(matches), places, is_incomplete=True)


def _match_phrase(terms: list[Term], reading: Reading) -> Match:
    content = [term for term in terms if term.is_content] or terms
    fresh = [term for term in content if reading.is_fresh(term)] or content
    wanted = [term for term in fresh if not _is_decoration(term, content)] or fresh
    wanted = [term for term in wanted if len(term.key) > 1 or term is wanted[-1] or not term.key.isascii()]
    located = _locate(content, reading)
    found = [term for term in wanted if term in located]
    places = {place for term in found for place in located[term]}
    if not found:
        return Match(0.0)
    if _is_contradicted(content, reading):
        return Match(0.2, places)
    recall = len(found) / len(wanted)
    covered = {place for term_places in located.values() for place in term_places}
    is_name = len(content) <= _LONGEST_NAME and all(term.is_capitalised for term in content)
    if is_name:
        return Match(_name_score(wanted, located, covered, reading), places)
    if recall == 1:
        return Match(1.0 if all(term.key in reading.answer.keys for term in found) else 0.85, places)
    if _swaps_a_name(wanted, located, covered, reading):
        return Match(0.55 * recall, places)
    names = [term for term in wanted if term.is_capitalised]
    if terms[0].written == "the" and names == found and len(wanted) - len(names) <= 2:
        # In "the drama series Gunsmoke" the name is the answer.
        return Match(0.64, places)
    extras = len(reading.fresh_places) - len(covered & reading.fresh_places)
    # One word of a description stands for it only if it is the noun that the others qualify.
    if not extras and (len(found) > 1 or wanted[-1] in located):
        return Match(0.62 + 0.25 * recall, places)
    return Match(recall if len(found) > 1 else 0.8 * recall, places)


def _swaps_a_name(wanted: list[Term], located: dict[Term, list[int]], covered: set[int], reading: Reading) -> bool:
    """Whether a sentence is mostly repeated, but with another name in place of a missing one."""
    if all(term in located for term in wanted if term.is_capitalised):
        return False
    span = range(min(covered) - 1, max(covered) + 3)
    return any(
        reading.answer.terms[at].is_capitalised for at in span if at in reading.fresh_places and at not in covered
    )


def _is_decoration(term: Term, name: list[Term]) -> bool:
    """A title counts only before a name, since "Stephen King" and "Manchester City" end in one."""
    if term.key in _NAME_ENDINGS:
        return True
    is_ending = term is name[-1] or (term is not name[0] and name[-1].key in _NAME_ENDINGS)
    return term.key in _DECORATION and not (is_ending and term.is_capitalised)


def _locate(content: list[Term], reading: Reading) -> dict[Term, list[int]]:
    """Where the answer asserts each term, alone, joined to its neighbour or inside an acronym."""
    answer = reading.answer
    located = {term: answer.places(term) for term in content}
    for left, right in pairwise(content):
        if joined := answer.places_of_key(left.key + right.key):
            located[left], located[right] = located[left] or joined, located[right] or joined
    for words in (content, content[:-1]):
        if 1 < len(words) <= _LONGEST_NAME and not all(located[term] for term in words):
            acronym = answer.places_of_key("".join(term.key[0] for term in words))
            if acronym and all(answer.terms[at].written.isupper() and at in reading.fresh_places for at in acronym):
                located |= dict.fromkeys(words, acronym)
    if all(len(term.key) == 1 for term in content):
        initials = "".join(term.key for term in content).upper()
        located = {term: places or answer.spelled_by_initials(initials) for term, places in located.items()}
    is_negative = any(term.key in ("not", "no", "never", "without") for term in content)
    kept = {term: places if is_negative else reading.asserted(places) for term, places in located.items()}
    return {term: places for term, places in kept.items() if places}


def _is_contradicted(content: list[Term], reading: Reading) -> bool:
    expected, given = {term.key for term in content}, reading.answer.keys
    if expected & {"not", "never"} and not given & {"not", "never", "no", "without"}:
        return True
    return any(group & expected and group & given and not group & expected & given for group in _OPPOSITES)


def _name_score(wanted: list[Term], located: dict[Term, list[int]], covered: set[int], reading: Reading) -> float:
    """A surname or a shortened name will do, unless the answer completes it as another name."""
    missing = [term for term in wanted if term not in located]
    anchor = next(term for term in reversed(wanted) if term in located)
    mentions = [_name_around(place, covered, reading) for place in located[anchor]]
    # The mention that holds most of the name speaks for the answer.
    mention = max(mentions, key=lambda places: len(covered.intersection(places)))
    rivals = [reading.answer.terms[place] for place in mention if place not in covered]
    absent = [term for term in wanted if term not in located or set(located[term]).isdisjoint(mention)]
    if not missing and not (absent and rivals):
        return 1.0 if all(term.key in reading.answer.keys for term in wanted) else 0.85
    if anchor is wanted[-1]:
        if wanted[0] not in absent or any(_is_same_given_name(rival, term) for rival in rivals for term in absent):
            return 0.85
        return 0.3 if rivals or wanted[0].key in _INSEPARABLE else 0.72
    recall = 1 - len(missing) / len(wanted)
    is_numbered = any(each.places[0] == max(mention) + 1 for each in reading.quantities)
    if rivals or is_numbered or "who" in reading.question.keys:
        return 0.55 * recall
    is_whole_answer = reading.fresh_places <= covered
    return 0.68 if recall > 0.6 or (is_whole_answer and recall >= 0.5) else 0.8 * recall


def _name_around(place: int, covered: set[int], reading: Reading) -> list[int]:
    """The run of name-like terms that includes this one."""
    terms, run = reading.answer.terms, [place]
    for step in (-1, 1):
        for other in range(place + step, place + step * _LONGEST_NAME, step):
            if not 0 <= other < len(terms) or terms[other].clause != terms[place].clause:
                break
            term = terms[other]
            is_initial = len(term.written) == 1 and term.is_capitalised
            is_new_name = (other in reading.fresh_places or is_initial) and term.value is None
            is_ornament = term.key in _NAME_ENDINGS or (step < 0 and term.key in _DECORATION)
            is_cased_alike = term.is_capitalised or not reading.has_capitals
            if other not in covered and not (is_new_name and is_cased_alike and not is_ornament):
                break
            run.append(other)
    return run


def _is_same_given_name(given: Term, expected: Term) -> bool:
    short, full = sorted((given.key, expected.key), key=len)
    is_nickname = (short, full) in _NICKNAMES or (full, short) in _NICKNAMES
    # "Dan" is short for "Daniel", but "Daniel" is not for "Danielle", nor "Paul" for "Paula".
    is_clipped = full.startswith(short) and (len(short) == 1 or full.removeprefix(short) not in _FEMININE_ENDINGS)
    return is_nickname or is_clipped
