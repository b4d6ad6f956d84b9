"""Decides how each column of a file is read: as `--map` says, by its own name, or by a usual one. It never guesses."""

from collections.abc import Sequence
from difflib import get_close_matches

from eirel.files.cells import structure_in
from eirel.files.lots import Lot, column_name, split_path
from eirel.values.inputs import tidy_name
from eirel.values.problems import Invalid
from judges.files import names
from judges.files.items import ItemRow
from judges.files.mapping import ABOUT_ANY_ITEM, ANSWER_FIELDS, IGNORE, TEXT_FIELDS, WIDE, Map, Rater, Reading, Takes
from judges.files.metrics import MetricRow, metric_name

ABOUT_A_CALL = ("candidate", "case", "metadata")
# What pandas and R call a column that only counts the rows.
ROW_NUMBERS = {"", "unnamed:_0", "index"}


def known_names(maps: Sequence[Map], takes: Takes) -> set[str]:
    """Those that mark a table's header row."""
    usual = (name for table in (names.USUAL_NAMES, names.WITHOUT_TEXT) for each in table.values() for name in each)
    mapped = (column_name(part) for each in maps for part in (each.column, each.column.partition(".")[0]))
    return {*takes.fields, *usual, *mapped, "question", "answer", "label", "annotator", "judge"} - {""}


class Planner:
    def __init__(
        self, lot: Lot, headings: dict[str, str], maps: Sequence[Map], takes: Takes, *, is_a_tools: bool
    ) -> None:
        self.lot, self.takes, self.is_a_tools = lot, takes, is_a_tools
        self.reading = Reading(dict(headings))
        self.free = [name for name in headings if name not in {"bundle", ""}]
        self.settled: set[str] = set()
        self._follow([*maps, *(Map(title, title) for title in headings.values() if self._names_a_rater(title, maps))])

    def plan(self) -> Reading:
        reading, takes = self.reading, self.takes
        if takes.items:
            self._find_text()
            self._find_ragas_scores()
        self._find_raters()
        for name in self._other_fields():
            self._find(name)
        reading.ignored = [name for name in self.free if name not in ROW_NUMBERS]
        self._check_spelling()
        self._check_complete()
        return reading

    def _names_a_rater(self, title: str, maps: Sequence[Map]) -> bool:
        found = WIDE.fullmatch(title)
        return bool(found and self.takes.kind(found[1].lower())) and all(each.column != title for each in maps)

    def _follow(self, maps: Sequence[Map]) -> None:
        aliases = {other: name for name, others in names.USUAL_NAMES.items() for other in others}
        for each in sorted(maps, key=lambda each: each.field.lower().startswith("confidence")):
            root = split_path(each.column, self.reading.headings)[0]
            if each.column and root not in self.reading.headings:
                raise Invalid(f"{each}: there is no such column. {self._listing()}")
            self.free = [name for name in self.free if name != root]
            name = each.field if each.field in self.takes.fields else aliases.get(each.field, each.field)
            if wide := WIDE.fullmatch(each.field):
                self._follow_wide(each, wide[1].lower(), metric_name(wide[2] or "").strip(), tidy_name(wide[3]))
            elif name in self.settled:
                raise Invalid(f"{each}: {name} is mapped twice.")
            elif name in self.takes.fields:
                self.settled.add(name)
                self.reading.fields |= {name: each.column} if each.column else {}
            elif name != IGNORE:
                wide_forms = [f"{kind.noun}:NAME" for kind in self.takes.kinds]
                raise Invalid(f"{each}: FIELD is one of {', '.join([*self.takes.fields, *wide_forms, IGNORE])}.")

    def _follow_wide(self, each: Map, noun: str, metric: str, name: str) -> None:
        kind, raters = self.takes.kind("verdict" if noun == "confidence" else noun), self.reading.raters
        if kind is None or not each.column:
            raise Invalid(f"{each}: needs a column, and a command that stores {noun}s, such as `import`.")
        same = [rater for rater in raters if (rater.kind, rater.name, rater.metric) == (kind, name, metric)]
        if noun == "confidence":
            if not same:
                raise Invalid(f"{each}: needs a --map for that judge's verdicts too.")
            same[0].confidence = each.column
        elif same or column_name(each.column) in (column_name(rater.column) for rater in raters):
            raise Invalid(f"{each}: each person or judge needs a column of their own, and only one for each metric.")
        else:
            raters.append(Rater(kind, each.column, name, metric))

    def _find(self, name: str, *more: str) -> bool:
        """A column of the field's own name wins. Failing that, there must be only one with a usual name."""
        fields = self.reading.fields
        if name not in self.settled and name not in fields:
            by_context = names.BESIDE_TEXT if self.reading.has_text else names.WITHOUT_TEXT
            usual: tuple[str, ...] = (*names.USUAL_NAMES.get(name, ()), *by_context.get(name, ()), *more)
            if name == "candidate" and "judge" in self.free:
                usual = ()
            exact = [column for column in (name, *(["req_id"] if name == "item_id" else [])) if column in self.free]
            found = exact[:1] or [column for column in self.free if column in usual]
            if len(found) > 1:
                choices = " or ".join(str(Map(name, self.reading.headings[column])) for column in found)
                raise Invalid(f"The columns {self._quoted(found)} could each be {name}. Choose with {choices}.")
            if found:
                self.free.remove(found[0])
                fields[name] = found[0]
        return name in fields

    def _find_text(self) -> None:
        fields, headings = self.reading.fields, self.reading.headings
        rivals = [column for column in self.free if column in names.ANSWERS]
        has_reference = "expected_answer" in (*self.free, *self.settled)
        plain = next((name for name in ("answer", "answers") if name in self.free), None)
        if plain and rivals and not has_reference and not self.settled & {*ANSWER_FIELDS}:
            own, rival = headings[plain], headings[rivals[0]]
            raise Invalid(
                f"The columns {self._quoted([plain, *rivals])} could each be the answer: in many data sets, "
                f"{own!r} is the reference. Choose with {Map('answer', rival)} {Map('expected_answer', own)}, "
                f"or with {Map(plain, own)}."
            )
        if not self.settled & {*ANSWER_FIELDS}:
            exact = [name for name in ANSWER_FIELDS if name in self.free]
            for name in exact or ANSWER_FIELDS:
                self._find(name)
        if {"answer_a", "answer_b"} & fields.keys():
            self._find("answer_a")
            self._find("answer_b")
        self._find("messages")
        self._find("content_digest")
        if self._find("question") and "messages" not in fields and self._holds_turns(fields["question"]):
            fields["messages"] = fields.pop("question")

    def _holds_turns(self, column: str) -> bool:
        first = next(filter(None, self.lot.at(column)), None)
        # Beside an answer, text that looks like a conversation is still the question.
        if isinstance(first, str) and first.startswith("[{") and not self.reading.fields.keys() & {*ANSWER_FIELDS}:
            first = structure_in(first)
        return isinstance(first, list) and bool(first) and isinstance(first[0], dict)

    def _find_ragas_scores(self) -> None:
        if (kind := self.takes.kind("verdict")) and names.RAGAS_INPUTS & self.reading.headings.keys():
            for column in [name for name in self.free if name.partition("(")[0] in names.RAGAS_SCORES]:
                self.free.remove(column)
                self.reading.raters.append(Rater(kind, column, "ragas", column, scale="0 to 1"))

    def _find_raters(self) -> None:
        fields, takes = self.reading.fields, self.takes
        labels, verdicts = takes.kind("label"), takes.kind("verdict")
        is_wide = any(not rater.scale for rater in self.reading.raters)
        if is_wide and not self.is_a_tools and not self.settled & {"label", "verdict"}:
            return
        has_person, has_judge = bool(labels and self._find("annotator")), bool(verdicts and self._find("judge"))
        if not labels and {"label", "verdict"} <= {*self.free} and not self.settled & {"label", "verdict"}:
            raise Invalid(
                "The columns 'label' and 'verdict' could each be the judge's. Choose with "
                f"{Map('verdict', 'label')} or {Map('verdict', 'verdict')}."
            )
        if labels and not verdicts and not has_person:
            self._refuse_verdicts()
        if not labels and "label" in fields:
            self.settled.add("verdict")
        if verdicts and (
            self._find("verdict") or (has_judge and not has_person and self._find("label", *names.RATINGS))
        ):
            self.reading.raters.append(Rater(verdicts, fields.pop("verdict", "") or fields.pop("label")))
        if labels and self._find("label", *(names.RATINGS if has_person or not takes.items else ())):
            if not has_person and not has_judge:
                self._refuse_verdicts()
            if has_person and has_judge and not self.reading.raters:
                raise Invalid(
                    "The labels could be the annotator's or the judge's. Choose with "
                    f"{Map(IGNORE, fields['judge'])} or {Map(IGNORE, fields['annotator'])}."
                )
            self.reading.raters.append(Rater(labels, fields.pop("label")))

    def _refuse_verdicts(self) -> None:
        """A judge that counted as a second person would be certified against itself."""
        if signs := [name for name in names.SIGNS_OF_VERDICTS if name in self.free]:
            raise Invalid(
                f"This is a file of verdicts, and not of labels: it has the column {signs[0]!r}, and no annotator. "
                "Use import_verdicts, with a column named judge. If people did give them, say who with "
                f"--map annotator=COLUMN, or add {Map(IGNORE, signs[0])}."
            )

    def _other_fields(self) -> list[str]:
        reading = self.reading
        found = [name for rater in reading.raters if not rater.name for name in rater.kind.shape.model_fields]
        found = [name for name in found if name != "label" and not (reading.has_text and name in names.ONLY_IN_EXPORTS)]
        found += ["metric", *MetricRow.model_fields] if reading.raters else []
        if reading.has_text:
            found += [name for name in (*ItemRow.model_fields, *self.takes.extras) if name not in TEXT_FIELDS]
        return [*ABOUT_ANY_ITEM, *found, *(ABOUT_A_CALL if self.takes.items else ())]

    def _check_spelling(self) -> None:
        missing = [name for name in self._other_fields() if name not in (*self.reading.fields, *self.settled)]
        for column in self.reading.ignored:
            close = get_close_matches(column[:100], [name for name in missing if len(name) > 4], 1, 0.88)
            meant = names.LOOKALIKES.get(column, close[0] if close else None)
            if meant in missing and column not in self.takes.fields:
                heading = self.reading.headings[column]
                raise Invalid(
                    f"The column {heading!r} would be ignored. If it is {meant}, add {Map(str(meant), heading)}. "
                    f"If not, add {Map(IGNORE, heading)}."
                )

    def _check_complete(self) -> None:
        reading, takes, fields = self.reading, self.takes, self.reading.fields
        needed = []
        if reading.has_text and not {"messages", "content_digest"} & fields.keys():
            needed += [] if "question" in (*fields, *self.settled) else ["question"]
            needed += [] if fields.keys() & {*ANSWER_FIELDS} else ["answer"]
        elif not reading.has_text and not reading.raters and not (takes.items and "candidate" in fields):
            needed += ["question", "answer"] if takes.items and not {"annotator", "judge"} & {*fields} else ["label"]
        if not reading.has_text and "item_id" not in fields and (not takes.everything or reading.is_long):
            needed += [] if "question" in needed else ["item_id"]
        long_verdicts = any(rater.kind.noun == "verdict" and not rater.name for rater in reading.raters)
        if "judge" not in fields and (long_verdicts or (takes.kind("verdict") and "label" in needed)):
            needed = [name for name in needed if name != "label" or "label" not in self.free] + ["judge"]
        if needed:
            raise Invalid(f"{self._missing(needed)} {self._listing()}")

    def _missing(self, needed: list[str]) -> str:
        if "judge" in needed and "annotator" in self.free:
            return "This is a file of people's labels, not of verdicts: it has an annotator and no judge."
        said = f"The file needs a column named {', and one named '.join(needed)}. To use another, add "
        said += " ".join(f"--map {name}=COLUMN" for name in needed) + "."
        if wide := [f"--map {kind.noun}:NAME=COLUMN" for kind in self.takes.kinds if needed != ["question"]]:
            said += f" For a column of one person's or judge's own, add {' or '.join(wide)}."
        return said + (" If there is no question, add --map question=" + "." if needed == ["question"] else "")

    def _listing(self) -> str:
        return f"The columns are {self._quoted(list(self.reading.headings)[:40])}."

    def _quoted(self, columns: Sequence[str]) -> str:
        return ", ".join(repr(self.reading.headings[column][:60]) for column in columns)
