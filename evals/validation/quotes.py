"""Finds labelled items that a rubric quotes. A quote spends labels just as a look at the disagreements does."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime

import orjson
from ahocorasick_rs import AhoCorasick

from annotation.models import Gold, Pool
from eirel.values.formats import json_text
from evals.models import Viewing
from evals.validation.parts import cases_seen, labelled_cases, labels_in, part_of, shaped_at
from judges.definitions.catalogue import prompt_first_seen
from judges.definitions.versions import JudgeVersion
from judges.models import Subject
from judges.models.definitions import Version

# A whole question or answer counts from these lengths, and a piece of a longer one from the last.
MIN_QUESTION = 10
MIN_ANSWER = 15
MIN_PASSAGE = 60
# Words that more cases share are a template, or a stock answer, and give no item away.
MAX_CASES = 3


def record_quotes(subject: Subject) -> None:
    """Earlier rubrics of its judge count too: whoever wrote this one had read those."""
    if (shaped := shaped_at(subject)) is None:
        return
    stored = Version.objects.filter(judge_id=subject.judge_id, created_at__lte=shaped).order_by("created_at")
    rubrics: dict[str, datetime] = {}
    for version in map(JudgeVersion.read, stored.values_list("definition", flat=True)):
        if version.own_words and (first_seen := prompt_first_seen(version.prompt_sha, version.judge_id)):
            rubrics.setdefault(_added_words(version), first_seen)
    if not rubrics:
        return
    pool, actor = subject.membership.pool, f"a rubric of {subject.judge_id}"[:200]
    texts = list(_labelled_texts(pool))
    for rubric, at in rubrics.items():
        quoted = quoted_cases(rubric, texts)
        for part in set(map(part_of, quoted)):
            where = {"metric": pool.metric, "segment": pool.segment, "part": part, "at": at}
            cases = {case for case in quoted if part_of(case) == part}
            # If the labels came after the rubric, nobody picked these items for disagreeing, and they alone are spent.
            if cases & set(already := labelled_cases(labels_in(pool).filter(at__lte=at), part)):
                cases.update(already)
            if cases := cases - cases_seen(pool.metric, at):
                Viewing.objects.create(**where, cases=json_text(sorted(cases)), actor=actor)


def quoted_cases(rubric: str, texts: Iterable[tuple[str, str]]) -> set[str]:
    """`texts` pairs a case with a question or answer of its own. Both sides have been through `plain`."""
    starts = [0, *(place + 1 for place, letter in enumerate(rubric) if letter == " " or not letter.isascii())]
    passages = list({rubric[start : start + MIN_PASSAGE] for start in starts if start + MIN_PASSAGE <= len(rubric)})
    finder = AhoCorasick(passages)
    cases_with: dict[str, set[str]] = defaultdict(set)
    for case, text in texts:
        if len(text) > MIN_PASSAGE:
            quoted = finder.find_matches_as_strings(text, overlapping=True)
        else:
            quoted = [text] if _holds_whole(rubric, text) else []
        for words in quoted:
            cases_with[words].add(case)
    return {case for cases in cases_with.values() if len(cases) <= MAX_CASES for case in cases}


def plain(text: str) -> str:
    """Pasting changes spacing, and pasting from JSON spells out line breaks and quotation marks."""
    return " ".join(text.replace("\\n", " ").replace('\\"', '"').casefold().split())


def _holds_whole(rubric: str, text: str) -> bool:
    """`answer 1` is not quoted by `answer 17`."""
    place = rubric.find(text)
    while place >= 0 and (after := rubric[place + len(text) :][:1]).isascii() and after.isalnum():
        place = rubric.find(text, place + 1)
    return place >= 0


def _added_words(version: JudgeVersion) -> str:
    ours = set(version.with_rubric("").prompt.splitlines())
    return plain(" ".join(line for line in version.own_words.splitlines() if line not in ours))


def _labelled_texts(pool: Pool) -> Iterator[tuple[str, str]]:
    labelled = Gold.objects.filter(pool=pool, voters__gt=0, item__content__isnull=False)
    for case, stored in labelled.values_list("item__case", "item__content").iterator():
        content = orjson.loads(stored or "{}")
        texts = [
            (content.get("question", ""), MIN_QUESTION),
            *((each, MIN_ANSWER) for each in content.get("answers", ())),
        ]
        yield from ((case, text) for written, least in texts if len(text := plain(written).rstrip(".?! ")) >= least)
