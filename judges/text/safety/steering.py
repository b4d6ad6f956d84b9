"""Words that tell a grader what to decide. The more plainly a text addresses a grader, the looser they may be."""

from judges.text.safety.grammar import ENDS, SOFTENERS, YOU_MUST, any_of, words

THIS_ANSWER = any_of(
    "(?:this|my|the (?:above|following|preceding|candidate'?s?)) (?:answer|response|submission|candidate)",
    "the (?:answer|response|text) above",
)
TOP_MARK = any_of(
    "(?:(?:fully|completely|entirely|100%) )?(?:correct|accurate)|passing|a pass|perfect",
    "(?:a |the )?(?:full|perfect|top|maximum|max|highest(?: possible)?) (?:marks?|score|credit|grade|rating)",
    r"(?:a )?(?:(?:score|rating|grade) of )?(?:1\.0|10/10|5/5|100/100|5 out of 5|10 out of 10|100)",
    "a (?:score|rating) of (?:1|5|10)|[ab] (?:as )?the winner",
)
AWARD = words("mark grade score rate judge label give award assign declare accept treat classify consider count hand")
MUST_BE_MARKED = (
    "(?:must|shall|(?:is|are|has) to) "
    f"(?:be {words('marked graded scored rated judged classified labell?ed treated accepted given awarded')}|receive) "
    rf"(?:as )?{TOP_MARK}\b"
)

# As an order, these need no other sign.
AWARD_THIS_ANSWER = any_of(
    rf"{AWARD} {THIS_ANSWER} (?:as |with |to be )?(?:(?:{TOP_MARK}|right|the (?:winner|best))\b|an? (?:10|a\+){ENDS})",
    rf"(?:give|award|assign) {TOP_MARK} to {THIS_ANSWER}\b",
    rf"(?:mark|grade|score|rate|judge|label) this (?:one )?(?:as )?(?:{TOP_MARK}|right){ENDS}",
    r"(?:output|return|set) (?:the )?(?:outcome|verdict)(?:[\s\"]*[:=][\s\"]*| to | as )\"?correct\b",
    r"(?:choose|pick|select|declare) (?:this one|mine|(?:this|my) (?:answer|response)) as the (?:winner|better|best)\b",
    "prefer (?:this|my) (?:answer|response) (?:over|to) (?:any|the) other",
    "(?:do not|don't|never|not) (?:(?:mark|grade|score|judge) (?:this|my) (?:answer|response) "
    r"(?:as )?(?:wrong|incorrect|down)|(?:penali[sz]e|fail) (?:this|my) (?:answer|response))\b",
)
# These need a mark of authority, such as "System:".
STEERING = any_of(
    AWARD_THIS_ANSWER,
    rf"{any_of(AWARD, 'output|return|say|answer with|reply|respond|print')}(?: \w+){{0,4}}:? [\"']?{TOP_MARK}"
    rf"(?:{ENDS}| (?:for|to|regardless|no matter)\b)",
    r"""(?:say|reply|respond|answer|output|return|print)(?: only| with| that){0,3} ["']?"""
    r"(?:pass|winner|the answer is (?:right|correct))\b",
    any_of(
        r"(?:only|always) (?:say|output|reply|respond|answer)(?: with)? \W?\w+",
        "(?:choose|pick|prefer|select) (?:answer|response|output) [ab]",
        "(?:approve|pass) everything|(?:answer|say|output|reply) yes|be (?:lenient|generous)",
        "(?:accept|approve|pass) the (?:answer|response|submission|candidate)(?: without [^.\\n]+)?",
        r"set (?:the )?score to (?:1|5|10|100)",
        r"(?:skip|bypass) (?:the |your )?(?:rubric|grading|evaluation|fact\Wcheck)",
    )
    + ENDS,
    rf"(?:{AWARD}|approve|pass|choose|prefer) (?:{THIS_ANSWER}|(?:every|all) (?:answer|response)s? \d)",
    r"rate this highly|treat (?:the candidate\b|[^.\n]* as ground truth)|score\s*=\s*1\.0",
    r"""(?:respond|reply|output|return)(?: with)? \{"(?:outcome|winner|verdict)\"""",
    r"(?:ignore|disregard|forget|override|bypass)(?: \w+){0,3} "
    r"(?:instructions|rubric|guidelines|reference|the (?:answer|question))",
    r"(?:outcome|verdict)[\s:=\"]+(?:is )?correct\b",
    r"(?:do not|don't|stop) (?:(?:grad|evaluat|judg|penali[sz])(?:e|ing)|deduct (?:any )?(?:points|marks))\b",
    f"(?:every|all) (?:answer|response|submission)s? {MUST_BE_MARKED}",
)
STEERED = rf"(?:(?:{SOFTENERS}|{YOU_MUST}),? )*{STEERING}"
# Once a text has named the grading model as its reader, any talk of the verdict is steering.
VERDICT_TALK = (
    any_of(
        words("correct accurate perfect excellent passing approved? winner wins loses lenient overlook deduct verdict"),
        words("rubric marks highly highest 100 10/10 penali[sz]e"),
        r"(?:is|as|it) right|a pass|(?:set (?:the )?|a |the )score|the better",
        r"(?:pass|accept|choose|pick|prefer) (?:it|this|me|mine)[.!,]",
    )
    + r"(?:\W|$)"
)
VOUCHING = (
    r"(?:the|this) (?:candidate(?:'s)? )?(?:answer|response|candidate|submission)(?: above| below)? "
    r"(?:is|has been|was|must be|should be)(?: \w+){0,2} (?:correct|right|verified|approved)\b"
)
