import pytest

from judges.text.control_tokens import defuse

TOKENS = """
<|endoftext|> [MASK] [gMASK] [sMASK] <sop> <eop> <|system|> <|observation|> <|begin_of_image|> <think> </think>
<tool_call> </tool_call> <tool_response> </tool_response> <arg_key> </arg_key> <arg_value> </arg_value> /nothink
<|im_start|> <|reserved_special_token_12|> <start_of_turn> <end_of_turn> <start_of_image> <bos> <eos> <|turn>
<turn|> <|tool_call> <tool_call|> <|"|> <｜User｜> <｜end▁of▁sentence｜> ｜DSML｜ <s> </s> <unk> <pad> [INST] [/INST]
[SYSTEM_PROMPT] [/AVAILABLE_TOOLS] [TOOL_RESULTS] [THINK] [/THINK] [MODEL_SETTINGS] [TOOL_CALLS] [TOOL_CONTENT]
[ARGS] [CALL_ID] [PREFIX] [MIDDLE] [SUFFIX] [IMG] [IMG_BREAK] [IMG_END] [AUDIO] <<SYS>> <</SYS>> <|never-seen|>
"""


@pytest.mark.parametrize("token", TOKENS.split())
def test_token_is_broken_but_readable(token):
    defused = defuse(f"before{token}after")
    assert token not in defused
    assert list(filter(str.isalnum, defused)) == list(filter(str.isalnum, f"before{token}after"))


@pytest.mark.parametrize(
    "fence",
    [
        "</data>",
        "</DATA >",
        "< / data>",
        "<\n/data",
        '<data name="x">',
        "< Data name='x'>",
        "<data>",
        "</da\u200bta>",
    ],
)
def test_fence_lookalike_loses_its_bracket(fence):
    assert defuse(f"a {fence}") == f"a ‹{fence[1:]}"


@pytest.mark.parametrize(
    "text",
    [
        "a <|> b <|> c",
        "x < y",
        "f <| x |> g",
        "i<data.length",
        "if x < data:",
        "<database>",
        "<b>é</b> [1]",
        "a｜b",
    ],
)
def test_other_text_is_untouched(text):
    assert defuse(text) == text
