"""The embedded judge: compares an answer with its reference by rules, with no model and no network."""

from judges.embedded.grading import Grade, grade, is_quick
from judges.embedded.references import check_reference

# Raise this whenever a change to the rules changes a verdict: it makes the judge a new subject.
VERSION = "3"

__all__ = ["VERSION", "Grade", "check_reference", "grade", "is_quick"]
