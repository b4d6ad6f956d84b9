"""Tries changes on the open labels, and picks one by cross-validation over cases."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from evals.improving.asking import Asker, OutOfBudget, Verdicts
from evals.improving.lessons import Lesson, Lessons, examples_from
from evals.improving.maps import Map, fitted_maps, with_map
from evals.improving.redrafting import redrafted
from evals.stats.kappa import kappa
from evals.stats.tables import Floats
from judges.definitions.fittings import ScoreMap
from judges.definitions.versions import JudgeVersion

# Each item is judged once however many folds there are, but each fold needs a redraft of its own.
FOLDS = 3
# A prompt has to gain this much more κ than a free map: it costs money, and then costs more on every call.
PROMPT_HANDICAP = 0.01
# A prompt that leaves more of the items without a verdict would be measured on the easy ones.
MIN_ANSWERED = 0.9

# Makes a version from another and some lessons, or None if it has nothing to make one of.
Step = Callable[[JudgeVersion, Sequence[Lesson]], JudgeVersion | None]


@dataclass(frozen=True)
class Option:
    name: str
    # Cross-validated, and less the judge's own on the same items.
    gain: float
    steps: tuple[Step, ...] = ()
    score_map: Map | None = None

    @property
    def merit(self) -> float:
        return self.gain - PROMPT_HANDICAP * len(self.steps)


@dataclass
class Picker:
    # What the changes are made to.
    base: JudgeVersion
    lessons: Lessons
    asker: Asker
    options: list[Option] = field(default_factory=list)
    # What could not be tried, and why.
    remarks: list[str] = field(default_factory=list)
    is_out_of_budget: bool = False

    @property
    def metric(self) -> str:
        return self.lessons.evidence.subject.metric

    def try_maps(self) -> None:
        self.options += self._with_maps("", (), self.lessons)

    def try_prompts(self) -> None:
        if not any(each.is_mistake for each in self.lessons.to_show(self.base)):
            self.remarks.append("No open disagreement has stored text that is short enough to show a model.")
            return
        try:
            gains = [self._try("examples", _add_examples), self._try("a redraft", self._redraft)]
            if min(gains) > 0:
                self._try("a redraft and examples", self._redraft, _add_examples)
        except OutOfBudget:
            self.is_out_of_budget = True

    def pick(self) -> JudgeVersion | None:
        """Fitted to all the lessons. None if nothing beats the judge as it is."""
        for option in sorted(self.options, key=lambda each: -each.merit):
            # With no money left, a new prompt could not be tested.
            if option.merit > 0 and not (option.steps and self.is_out_of_budget):
                try:
                    version = self._make(option.steps, self.lessons.to_show(self.base) if option.steps else [])
                except OutOfBudget:
                    self.is_out_of_budget = True
                    continue
                if version:
                    return with_map(version, self.metric, option.score_map)
        return None

    def _try(self, name: str, *steps: Step) -> float:
        lessons, verdicts, asked = self.lessons, Verdicts(), 0
        shown, subject = lessons.to_show(self.base), self.base.subject(self.metric, lessons.evidence.subject.segment)
        folds = dict(zip(lessons.item_pks, lessons.folds(FOLDS).tolist(), strict=True))
        for fold in range(FOLDS):
            held_out = [pk for pk in lessons.item_pks if folds[pk] == fold]
            stage = f"Trying {name}, part {fold + 1} of {FOLDS}"
            self.asker.report(stage, 0, len(held_out))
            if version := self._make(steps, [each for each in shown if folds[each.item_pk] != fold]):
                verdicts |= self.asker.on_trial(version, subject, held_out, stage)
                asked += len(held_out)
        answered = Lessons.of(lessons.evidence, verdicts)
        if not asked or len(answered.item_pks) < MIN_ANSWERED * asked:
            cause = "too many items got no verdict" if asked else "the model wrote none that could be used"
            self.remarks.append(f"Left out {name}: {cause}.")
            return 0
        gain = self._gain(answered, answered.ratings.judged)
        self.options += [Option(name, gain, steps), *self._with_maps(f"{name}, with ", steps, answered)]
        return gain

    def _with_maps(self, prefix: str, steps: tuple[Step, ...], lessons: Lessons) -> Iterator[Option]:
        for fitted, held_out in fitted_maps(self.base, lessons):
            name = f"a score map of {len(fitted.points)} points" if isinstance(fitted, ScoreMap) else "a pass mark"
            yield Option(prefix + name, self._gain(lessons, held_out), steps, fitted)

    def _gain(self, lessons: Lessons, held_out: Floats) -> float:
        before = self.lessons.ratings[np.isin(self.lessons.item_pks, lessons.item_pks)]
        return (kappa(replace(before, judged=held_out)) or 0) - (kappa(before) or 0)

    def _make(self, steps: Sequence[Step], lessons: Sequence[Lesson]) -> JudgeVersion | None:
        # A map that was fitted to the old prompt says nothing about a new one.
        version: JudgeVersion | None = with_map(self.base, self.metric, None)
        for step in steps:
            version = version and step(version, lessons)
        return version

    def _redraft(self, version: JudgeVersion, lessons: Sequence[Lesson]) -> JudgeVersion | None:
        return redrafted(version, lessons, self.asker)


def _add_examples(version: JudgeVersion, lessons: Sequence[Lesson]) -> JudgeVersion | None:
    if not (examples := examples_from(lessons)):
        return None
    of_other_metrics = tuple(each for each in version.examples if each.metric != examples[0].metric)
    return version.changed(examples=of_other_metrics + examples)
