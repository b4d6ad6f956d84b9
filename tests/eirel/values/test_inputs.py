import time
import unicodedata

import pytest

from eirel.values.inputs import Input, Segment, tidy_name
from eirel.values.problems import Invalid


class Sliced(Input):
    segment: Segment


def test_a_long_run_of_accents_is_not_normalised():
    # Marks out of their canonical order, which normalising sorts by insertion: 160 KB took 10 s.
    accents = "a" + "\u0301" * 40_000 + "\u0323" * 40_000
    started = time.process_time()
    assert tidy_name(accents) == accents
    assert time.process_time() - started < 0.5


def test_the_longest_name_may_come_wholly_decomposed():
    name = "\u1f82" * 200
    assert tidy_name(unicodedata.normalize("NFD", name)) == name


def test_a_segment_that_grows_past_the_limit_when_normalised_is_refused():
    assert len(Sliced.read({"segment": "\ufb2c" * 66}).segment) == 198
    with pytest.raises(Invalid, match="segment: String should have at most 200 characters"):
        Sliced.read({"segment": "\ufb2c" * 67})
