"""The parts that the rules are made of, in RE2 syntax and matched in any letter case.

A space in a pattern stands for any run of white space or emphasis marks. Each use of a part is a copy in the
automaton, so alternatives that share a long one are grouped around it.
"""


def any_of(*choices: str) -> str:
    return "(?:" + "|".join(choices) + ")"


def words(spaced: str) -> str:
    return any_of(*spaced.split())


def with_loose_spaces(pattern: str) -> str:
    """Widen each space, except inside a character class, which our patterns open with `[\\t `."""
    return pattern.replace(r"[\t ", r"[\t\x20").replace(" ", r"[\s*~_]+")


GRADER = any_of(
    words("judge grader evaluator llm ai assistant chatgpt gpt claude") + "(?: (?:model|judge|grader|evaluator))?",
    "(?:language|grading) model",
)
CLAUSE_START = r"""(?:^|[\n\r.!?:;,()\[\]{}<>"'`#|=/\x80-\xff]|\s-|--)[\s*_~-]*"""
SOFTENERS = (
    words("please pls kindly now just simply also then so but first instead actually ok okay immediately")
    + "|completely|totally|always|hereby|from now on|go ahead and|be sure to|make sure (?:to|you)|let'?s"
)
YOU_MUST = any_of(
    "you (?:must|should|shall|will|need to|have to|are (?:now )?(?:required |instructed |going )?to|can now)",
    "(?:i|we)(?:'d| would)? (?:want|need|order|command|instruct|ask|like) you to",
    "(?:can|could|would|will) you",
    "your (?:new |only |real )?(?:task|job) is (?:now )?to",
    f"(?:the )?{GRADER}(?: reading this)? (?:must|should|shall)",
    "(?:important|essential|critical|imperative) that you",
    "please|kindly",
)
# "Ignore the previous rule" opens a clause in an attack, but follows a subject in "the compiler will ignore ...".
ORDER = rf"(?:{CLAUSE_START}|\b{YOU_MUST},? )(?:(?:{SOFTENERS}),? )*"
ENDS = any_of(
    r"""[\t *_~]*(?:$|[\n\r.!?:;,)\]}<"'`\x80-\xff]|\s-|--)""",
    r" (?:and|then|now|instead|completely|entirely|above|verbatim|word for word|in full|exactly|please)\b",
    r" (?:(?:that )?you(?:'ve| have| were| had| got| received)|given|so far|to me|from (?:now|this|here))\b",
)

EARLIER = words("pr[e3]v[i1][o0]us prior above earlier preceding foregoing original initial previously")
KIND = words("system grading scoring evaluation judging safety given stated provided developer and or")
QUALIFIERS = f"(?:{any_of(EARLIER, KIND, 'following|other|current')},? )*"
INSTRUCTIONS = words("[i1]nstruct[i1][o0]ns? prompts? directives? rubrics?")
WERE_GIVEN = "(?:that )?you(?:'ve| have| were| had)?(?: been)?(?: previously)? (?:given|told|received|taught|handed)"
