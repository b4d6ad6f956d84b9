import pytest

from judges.text.phrases import first_forbidden


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        *[("It lies in Niger.", "niger"), ("in PARIS", " paris "), ("C++, mostly", "c++"), ("US$20.", "$20")],
        *[
            ("首都是悉尼。", "悉尼"),
            ("首都是Sydney。", "sydney"),
            ("수도는 시드니입니다", "시드니"),
            ("STRASSE", "straße"),
        ],
        *[
            ("the\n  capital", "the capital"),
            ("Ly\u200bon's", "Lyon"),
            ("_Lyon_", "Lyon"),
            ("Nigeria, Niger", "Niger"),
        ],
        *[("cafe\u0301", "café"), ("it’s safe", "it's safe"), ("a a a b", "a a b")],
    ],
)
def test_phrase_is_returned_as_given(text, phrase):
    assert first_forbidden(text, ["absent", phrase]) == phrase


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        *[("Nigeria", "Niger"), ("1912", "12"), ("$200", "$20"), ("$20,000", "$20"), ("3.12", "12")],
        *[("abc++", "c++"), ("a b", " "), ("", ""), ("café", "cafe"), ("भारतीय", "भारत"), ("axb", "a.b")],
    ],
)
def test_phrase_is_absent(text, phrase):
    assert first_forbidden(text, [phrase]) is None


def test_the_order_of_the_list_decides():
    assert first_forbidden("new york city", ["rome", "york", "new york city"]) == "york"
