import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.pages.markdown import MAX_CHARACTERS, rendered, words_of

SAFE_TAGS = {"p", "h3", "hr", "ul", "ol", "li", "pre", "code", "small", "strong", "blockquote"}
SAFE_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}
PIECES = ["\n", "\n\n", " ", "  ", "a", "7", "1. ", "- ", "> ", "# ", "|", "|-|", "`", "```", "*", "**", "_", "\\"]
PIECES += ["[x]: y", "![x](y)", "<b>", "<!-- z -->", "&amp;"]


def elements(nodes):
    for node in nodes:
        if not isinstance(node, str):
            yield node
            yield from elements(node[2:])


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_rendering_uses_plain_tags_and_hides_no_word(text):
    tree = rendered(text) or [text]
    assert all(tag in SAFE_TAGS and attributes.keys() <= {"value"} for tag, attributes, *_ in elements(tree))
    assert re.findall("[a-z0-9]", words_of(tree)) == re.findall("[a-z0-9]", text)


@pytest.mark.parametrize("sum_or_name", ["2*3*4", "x**2 + y**2", "__init__", r"\(a_1 b_2\)"])
def test_mathematics_and_names_keep_their_signs(sum_or_name):
    assert rendered(f"- {sum_or_name}") and words_of(rendered(f"- {sum_or_name}")) == sum_or_name


def test_code_with_no_fence_keeps_its_lines_and_indents():
    code = "# Adds.\ndef add(a, b):\n    return a + b"
    assert rendered(code) == [["pre", {}, code]]


@pytest.mark.parametrize("text", ["Just words.", "|a|\n|-|\n|1|surplus|", "- a\n" * MAX_CHARACTERS], ids=len)
def test_what_markdown_would_not_help_or_would_cut_is_left_raw(text):
    assert rendered(text) is None
