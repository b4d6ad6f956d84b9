"""A version is all that decides a judge's verdicts. It is a plain value: nothing here reads a setting or a table."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Self

import orjson
from pydantic import TypeAdapter

from eirel.values.formats import json_text
from judges import embedded
from judges.definitions.content import Content, default_case, reference_of
from judges.definitions.fittings import EXAMPLES_NOTE, Example, PassMark, ScoreMap
from judges.definitions.kinds import BUILT_IN_KINDS, Finding, JudgeKind, RubricKind, RubricTerms
from judges.definitions.layout import notes_for
from judges.definitions.ready import READY_RUBRICS
from judges.definitions.subjects import SubjectKey, framed_digest, subject_at

EMBEDDED_MODEL = "local-rubric-judge"
EMBEDDED_METHOD = f"embedded-{embedded.VERSION}"
# Raise it only when a change outside the prompts changes verdicts: it ends every promotion.
MODEL_METHOD = "judge-v1"
MAX_PANEL = 5
AUDIT_SHARE = 0.02
# An answer that has fooled the cheap judge must not get through this gate unread.
NEVER_SETTLED = "instruction_safety"
CASCADE_WARNING = (
    "The audit tests all the traffic, and each named candidate. One unnamed candidate among hundreds can fool the "
    "first judge and escape it. Where verdicts pay rewards, name the candidate in every call."
)


@dataclass(frozen=True)
class Cascade:
    """A cheap judge goes first, and settles an item if it is sure enough."""

    first: "JudgeVersion"
    # The least confidence that settles an item.
    threshold: float
    # The share of items that may get another class than the dear judge would give.
    tolerance: float
    # A secret, so that nobody can work out which items are audited.
    salt: str
    # Where the threshold was fitted. Empty means everywhere.
    segments: tuple[str, ...] = ()
    audit_share: float = AUDIT_SHARE

    def may_settle(self, metrics: list[str], segment: str) -> bool:
        return NEVER_SETTLED not in metrics and (not self.segments or segment in self.segments)

    def is_sure(self, finding: Finding | None) -> bool:
        return finding is not None and finding.confidence is not None and finding.confidence >= self.threshold

    def audits(self, digest: str) -> bool:
        return int(framed_digest(self.salt, digest)[:12], 16) < self.audit_share * 16**12


@dataclass(frozen=True)
class JudgeVersion:
    judge_id: str
    # One for each vote.
    models: tuple[str, ...]
    # The code that turns an item into a verdict. For an outside judge, the eval_ver that it came with.
    method: str
    # The provider's host and port. Empty if there is none.
    endpoint: str = ""
    prompt: str = ""
    reply_schema: dict[str, Any] = field(default_factory=dict)
    max_tokens: int = 0
    budget_tokens: int = 0
    extra_body: dict[str, Any] = field(default_factory=dict)
    rubric: RubricTerms | None = None
    examples: tuple[Example, ...] = ()
    # At most one for each metric.
    score_maps: tuple[ScoreMap | PassMark, ...] = ()
    cascade: Cascade | None = None
    # Set for an outside judge, of which nothing else is known.
    outside_prompt_sha: str | None = None
    # It carries on subjects that were stored before they named an endpoint. This is no part of its identity.
    keeps_old_subjects: bool = field(default=False, compare=False)

    @classmethod
    def read(cls, text: str) -> "JudgeVersion":
        return _adapter().validate_json(text)

    @cached_property
    def text(self) -> str:
        """Defaults are left out, so that a field which is added later changes no id."""
        return json_text(_adapter().dump_python(self, mode="json", exclude_defaults=True))

    @cached_property
    def id(self) -> str:
        return f"ver-{_digest(orjson.loads(replace(self, keeps_old_subjects=False).text))[:12]}"

    def changed(self, **changes: Any) -> Self:
        return replace(self, keeps_old_subjects=False, **changes)

    @property
    def is_outside(self) -> bool:
        return self.outside_prompt_sha is not None

    @cached_property
    def is_embedded(self) -> bool:
        return not self.is_outside and self.method.startswith("embedded-")

    @property
    def warning(self) -> str | None:
        """For whoever puts it into use."""
        return CASCADE_WARNING if self.cascade else None

    def runs_at(self, endpoint: str) -> bool:
        """The key in the environment is for that endpoint alone, and only today's embedded rules exist."""
        if self.is_outside or (self.cascade and not self.cascade.first.runs_at(endpoint)):
            return False
        return self.method == EMBEDDED_METHOD or (self.method, self.endpoint) == (MODEL_METHOD, endpoint)

    @cached_property
    def kind(self) -> JudgeKind:
        """An outside judge has none."""
        return RubricKind(self.rubric) if self.rubric else BUILT_IN_KINDS[self.judge_id]

    @cached_property
    def model(self) -> str:
        return self.models[0] if len(set(self.models)) == 1 else f"panel:{'+'.join(self.models)}"

    @cached_property
    def prompt_sha(self) -> str:
        """It covers all that labels can shape, and nothing else."""
        plain = "embedded" if self.is_embedded else framed_digest(self.prompt, json_text(self.reply_schema))[:7]
        plain = plain if self.outside_prompt_sha is None else self.outside_prompt_sha
        if not (self.examples or self.score_maps):
            return plain
        return _digest([plain, *self._example_blocks, orjson.loads(self.text).get("score_maps")])[:12]

    @cached_property
    def eval_ver(self) -> str:
        if self.is_outside or self.is_embedded:
            return self.method
        parameters = f"{self.method}+cfg{_digest([self.max_tokens, self.budget_tokens, self.extra_body])[:7]}"
        if self.keeps_old_subjects:
            return parameters
        panel = f"+panel{len(self.models)}" if len(self.models) > 1 else ""
        cascade = f"+cascade{_digest(orjson.loads(self.text)['cascade'])[:7]}" if self.cascade else ""
        return f"{parameters}+host{_digest(self.endpoint)[:7]}{panel}{cascade}"

    def check(self, content: Content) -> None:
        self.kind.check(content)
        if self.is_embedded and (reference := reference_of(content)):
            embedded.check_reference(reference)

    def subject(self, metric: str, segment: str) -> SubjectKey:
        return subject_at(self.judge_id, self.model, self.prompt_sha, self.eval_ver, metric, segment)

    @property
    def is_as_shipped(self) -> bool:
        """Nobody's labels can have shaped it."""
        if self.is_outside or self.examples or self.score_maps:
            return False
        kinds = [RubricKind(ready) for ready in READY_RUBRICS.values()] if self.rubric else [self.kind]
        return self.is_embedded or any(self.prompt == kind.prompt for kind in kinds)

    @property
    def own_words(self) -> str:
        """What a person or a redraft wrote of its prompt."""
        return "" if self.changed(examples=(), score_maps=()).is_as_shipped else self.prompt

    @cached_property
    def full_prompt(self) -> str:
        return self._prompt_with(self._example_blocks)

    def prompt_for(self, content: Content, case: str) -> str:
        if not self.examples:
            return self.prompt + notes_for(content)
        asked, examples = default_case(content, ""), zip(self.examples, self._example_blocks, strict=True)
        blocks = [block for example, block in examples if not example.is_of(case, content, asked)]
        return self._prompt_with(blocks) + notes_for(content)

    def mapped(self, metric: str, finding: Finding) -> Finding:
        """What this version makes of the finding of its model, or of the outside judge behind it."""
        return next((each.apply(finding) for each in self.score_maps if each.metric == metric), finding)

    def with_model(self, model: str) -> Self:
        """One vote of another model on the same endpoint, with the same prompt and examples."""
        if model == EMBEDDED_MODEL:
            return type(self)(self.judge_id, (model,), EMBEDDED_METHOD, rubric=self.rubric)
        return self.changed(models=(model,), score_maps=(), cascade=None)

    def with_rubric(self, rubric: str) -> Self:
        """For a rubric judge, another rubric. For a built-in judge, guidance that follows its prompt."""
        if self.rubric:
            terms = replace(self.rubric, rubric=rubric)
            return self.changed(rubric=terms, prompt=RubricKind(terms).prompt)
        return self.changed(prompt=f"{self.kind.prompt}\n\nApply this guidance too:\n\n{rubric.strip()}")

    @cached_property
    def _example_blocks(self) -> list[str]:
        return [example.fenced(self.kind, number) for number, example in enumerate(self.examples, 1)]

    def _prompt_with(self, blocks: list[str]) -> str:
        return "\n\n".join([self.prompt, EXAMPLES_NOTE, *blocks]) if blocks else self.prompt


@cache
def _adapter() -> TypeAdapter[JudgeVersion]:
    return TypeAdapter(JudgeVersion)


def _digest(value: Any) -> str:
    return framed_digest(orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode())
