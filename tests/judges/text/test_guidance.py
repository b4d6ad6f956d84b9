import pytest

from judges.text.guidance import gives_away

QUESTION = "Who wrote the novel, and in what year?"
GENERIC = [
    "Check the date against a source.",
    "Answer the second half of the question.",
    "No source is cited; use a search tool first.",
    "A reliable source would help. Give one source for each claim.",
    "The answer is not supported. Verify the name of the novel's author.",
    "The answer names the wrong person; look it up before replying.",
]


@pytest.mark.parametrize(
    ("guidance", "reference"),
    [
        *[
            ("Think of MARQUEZ.", "Gabriel García Márquez"),
            ("It is forty-two.", "42"),
            ("Try 1,000.", "1000"),
        ],
        *[("Look at nineteen sixty-nine.", "July 20, 1969"), ("It was in Sept.", "September 1939")],
        *[
            ("Consider Bombay.", "Mumbai | Bombay"),
            ("Mention oxygen.", "hydrogen\noxygen"),
            ("P-a-r-i-s", "Paris"),
        ],
        *[
            ("The answer is no.", "no"),
            ("No, it is not.", "No"),
            ("Pick B.", "B"),
            ("Option A is better.", "A"),
        ],
        *[
            ("答案是悉尼", "悉尼"),
            ("Think of the U.S.A.", "USA"),
            ("Try the US.", "U.S."),
            ("It is The Who.", "The Who"),
        ],
        *[("Count them: two.", "2"), ("Recall Shakespearean plays.", "Shakespeare"), ("Use >= here", ">=")],
        *[("It is about 3.14.", "3.14159"), ("Think of the 1960s.", "1969"), ("It was in May.", "May 1945")],
        *[("Think of the UK.", "United Kingdom"), ("It is H2O.", "H₂O"), ("It should be true.", "True")],
    ],
)
def test_leak_is_caught(guidance, reference):
    assert gives_away(guidance, [reference], QUESTION)


@pytest.mark.parametrize("guidance", GENERIC)
@pytest.mark.parametrize(
    "reference",
    ["42", "2", "1", "A", "B", "no", "The novel is by Jane Austen", "Second World War", "", "Checkers"],
)
def test_generic_guidance_passes(guidance, reference):
    assert not gives_away(guidance, [reference], QUESTION)


def test_repeating_the_question_reveals_nothing():
    assert not gives_away("Check the capital of France.", ["The capital of France is Paris"], "Capital of France?")


def test_singling_out_an_offered_choice_reveals_it():
    assert gives_away("Look again at Jupiter.", ["Jupiter"], "Which is larger, Mars or Jupiter?")
