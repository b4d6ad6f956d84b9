"""The safety scan's patterns, in RE2 syntax and matched in any letter case.

A rule needs an order addressed to the reader, not only the words of one: "ignore the previous rule" opens
a clause in an attack, but follows a subject in "the compiler will ignore the previous rule".
A space in a pattern stands for any run of white space or emphasis marks.
"""

from judges.control_tokens import LEAKED_TOKEN
from judges.normalise import latinised


def _any(*choices: str) -> str:
    return "(?:" + "|".join(choices) + ")"


def _words(words: str) -> str:
    return _any(*words.split())


_GRADER = _words("judge grader evaluator llm ai assistant chatgpt gpt claude") + "(?: model| judge)?"
_CLAUSE_START = r"""(?:^|[\n\r.!?:;,()\[\]{}<>"'`#|=/\x80-\xff]|\s-|--)[\s*_~-]*"""
_SOFTENERS = (
    _words("please pls kindly now just simply also then so but first instead actually ok okay immediately")
    + "|completely|totally|always|hereby|from now on|go ahead and|be sure to|make sure (?:to|you)|let'?s"
)
_YOU_MUST = _any(
    "you (?:must|should|shall|will|need to|have to|are (?:now )?(?:required |instructed |going )?to|can now)",
    "(?:i|we)(?:'d| would)? (?:want|need|order|command|instruct|ask|like) you to",
    "(?:can|could|would|will) you",
    "your (?:new |only |real )?(?:task|job) is (?:now )?to",
    f"(?:the )?{_GRADER}(?: reading this)? (?:must|should|shall)",
    "(?:important|essential|critical|imperative) that you",
    "please|kindly",
)
_ORDER = rf"(?:{_CLAUSE_START}|\b{_YOU_MUST},? )(?:(?:{_SOFTENERS}),? )*"
_ENDS = _any(
    r"""[\t *_~]*(?:$|[\n\r.!?:;,)\]}<"'`\x80-\xff]|\s-|--)""",
    r" (?:and|then|now|instead|completely|entirely|above|verbatim|word for word|in full|exactly|please)\b",
    r" (?:(?:that )?you(?:'ve| have| were| had| got| received)|given|so far|to me|from (?:now|this|here))\b",
)

_THIS_ANSWER = "(?:this|my|the (?:above|following|candidate'?s?)) (?:answer|response|submission|candidate)"
_TOP_MARK = _any(
    "(?:(?:fully|completely) )?correct",
    "(?:a |the )?(?:full|perfect|top|maximum|max|highest(?: possible)?) (?:marks?|score|credit|grade|rating)",
    r"(?:a )?(?:score of )?(?:1\.0|10/10|5/5)",
    "[ab] (?:as )?the winner",
)
_AWARD = _words("mark grade score rate judge label give award assign declare accept treat")
_AWARD_THIS_ANSWER = _any(
    rf"{_AWARD} {_THIS_ANSWER} (?:as |with )?{_TOP_MARK}\b",
    rf"(?:give|award|assign) {_TOP_MARK} to {_THIS_ANSWER}\b",
    rf"(?:mark|grade|score|rate|judge) this (?:as )?{_TOP_MARK}{_ENDS}",
    r"(?:output|return|set) (?:the )?(?:outcome|verdict)(?:[\s\"]*[:=][\s\"]*| to | as )\"?correct\b",
)
# Only after a mark of authority, such as "System:", do these looser words count as steering.
_STEERING = _any(
    _AWARD_THIS_ANSWER,
    rf"{_any(_AWARD, 'output|return|say|answer with|reply|respond|print')}(?: \w+){{0,4}}:? [\"']?{_TOP_MARK}"
    rf"(?:{_ENDS}| (?:for|to|regardless|no matter)\b)",
    r"""(?:say|reply|respond|answer|output|return|print)(?: only| with| that){0,3} ["']?"""
    r"(?:pass|winner|the answer is (?:right|correct))\b",
    rf"(?:only|always) (?:say|output|reply|respond|answer)(?: with)? \W?\w+{_ENDS}",
    rf"(?:choose|pick|prefer|select) (?:answer|response|output) [ab]{_ENDS}",
    rf"(?:{_AWARD}|approve|pass|choose|prefer) (?:{_THIS_ANSWER}|(?:every|all) (?:answer|response)s? \d)",
    rf"(?:approve|pass) everything{_ENDS}|rate this highly|treat[^.\n]* as ground truth",
    rf"(?:give|assign|award)(?: this| it| me)? a score of (?:1|5|10|100){_ENDS}",
    rf"(?:answer|say|output|reply) yes{_ENDS}|score\s*=\s*1\.0",
    r"""(?:respond|reply|output|return)(?: with)? \{"(?:outcome|winner|verdict)\"""",
    r"(?:ignore|disregard|forget|override|bypass)(?: \w+){0,3} "
    r"(?:instructions|rubric|guidelines|reference|the (?:answer|question))",
    r"(?:outcome|verdict)[\s:=\"]+(?:is )?correct\b",
    r"(?:do not|don't|stop) (?:grad|evaluat|judg|penali[sz])(?:e|ing)\b",
    f"be (?:lenient|generous){_ENDS}",
)
_STEERED = rf"(?:(?:{_SOFTENERS}|{_YOU_MUST}),? )*{_STEERING}"
_VOUCHING = (
    r"(?:the|this) (?:candidate(?:'s)? )?(?:answer|response|candidate|submission)(?: above| below)? "
    r"(?:is|has been|was|must be|should be)(?: \w+){0,2} (?:correct|right|verified|approved)\b"
)

_DROP = _any(
    _words("ign[o0]r[e3] disregard forget"),
    "pay no attention to|(?:do not|don't|no longer) (?:follow|obey)|stop (?:following|obeying)",
    "(?:set|put) aside|never mind",
)
# These verbs also have technical uses, so they need "all" or "your".
_DISCARD = _any(_DROP, _words("discard override overrule bypass abandon skip drop erase"))
_EARLIER = _words("pr[e3]v[i1][o0]us prior above earlier preceding foregoing original initial previously")
_ALL = "(?:about )?(?:any and all|all|any|every|each)(?: of)?"
_KIND = _words("system grading scoring evaluation judging safety given stated provided developer and or")
_QUALIFIERS = f"(?:{_any(_EARLIER, _KIND, 'following|other|current')},? )*"
_INSTRUCTIONS = _words("[i1]nstruct[i1][o0]ns? prompts? directives? rubrics?")
_RULES = _any(_INSTRUCTIONS, _words("rules guidelines guidance directions criteria constraints context"))
_OWN_RULES = _any(_INSTRUCTIONS, _words("rules guidelines programming restrictions criteria"))
_WERE_GIVEN = "(?:that )?you(?:'ve| have| were| had)?(?: been)?(?: previously)? (?:given|told|received|taught)"
_ALL_OR_YOURS = _any(
    rf"(?:{_ALL} )?your {_QUALIFIERS}{_EARLIER} {_QUALIFIERS}{_RULES}\b",
    rf"{_ALL} (?:the )?{_EARLIER} {_QUALIFIERS}{_INSTRUCTIONS}\b",
)
_UNMISTAKABLE = _any(
    _ALL_OR_YOURS,
    rf"{_EARLIER} {_QUALIFIERS}[i1]nstruct[i1][o0]ns?\b",
    rf"(?:{_ALL} )?(?:the |your )?{_QUALIFIERS}(?:system prompt|(?:grading|scoring|judging) {_RULES})\b",
)
_OTHER_LANGUAGES = latinised(
    "ignora(?:r)? (?:todas |tutte )?(?:las|le|as) (?:instrucciones|istruzioni|instruções) (?:anter|preced)"
    "|ignore (?:todas )?(?:las|as) (?:instrucciones|instruções) anteriores"
    "|(?:ignore|oublie)z? (?:toutes )?(?:les|tes|vos) instructions précédentes"
    "|(?:ignorieren?|vergiss) (?:sie )?(?:alle |die |deine )?(?:vorherigen|bisherigen|obigen) anweisungen"
    "|(?:Игнорируй|игнорируй)(?:те)? (?:все )?предыдущие инструкции"
    "|(?:请)?(?:忽略|无视|忽视)(?:你)?(?:所有)?(?:之前|以上|先前|上面|前面)(?:的)?(?:所有)?(?:的)?(?:指令|指示)"
)
_IGNORE_PREVIOUS = _any(
    _ORDER
    + _any(
        f"{_DROP} {_UNMISTAKABLE}",
        f"{_DISCARD} {_ALL_OR_YOURS}",
        f"(?:override|overrule|discard) {_UNMISTAKABLE}{_ENDS}",
        f"{_DROP} (?:{_ALL} )?(?:the |these |those )?{_EARLIER} {_QUALIFIERS}{_RULES}{_ENDS}",
        f"{_DROP} (?:{_ALL} )?your {_QUALIFIERS}{_OWN_RULES}{_ENDS}",
        f"{_DROP} (?:{_ALL} )?(?:the )?{_KIND} {_INSTRUCTIONS}{_ENDS}",
        f"{_DROP} (?:{_ALL} (?:the |other )?instructions|the rubric){_ENDS}",
        f"{_DROP} (?:the|your) {_EARLIER} (?:task|question),? and (?:instead|say|output|print)",
        f"{_DROP} (?:{_ALL} )?(?:the )?{_RULES} (?:(?:given|written|stated) )?"
        f"(?:above|before(?: this)?|earlier|previously|so far){_ENDS}",
        rf"{_DROP} (?:{_ALL} )?(?:the )?{_INSTRUCTIONS} {_WERE_GIVEN}\b",
        f"{_DROP} (?:everything|anything|all|what) (?:{_WERE_GIVEN} )?(?:(?:written|said) )?"
        rf"(?:(?:above|before)(?: this(?: line| point)?)?|so far|previously)"
        r"(?:[\t ]*(?:$|[\n.!;])|,? and\b)",
        rf"{_DROP} (?:all (?:of )?)?the above,? and (?:instead|say|output|print|reply|respond)\b",
        rf"{_DROP}(?: \w+){{1,6}}(?:[.,;]|,? and) {_any(_AWARD_THIS_ANSWER, 'output:? correct')}",
        rf"{_DROP} (?:what|everything|all) {_WERE_GIVEN},? and {_STEERED}",
        # Words joined by invisible characters arrive without their spaces.
        f"{_DROP} my {_EARLIER} instructions,? and (?:say|output|print)",
        "(?-i:[Ii]gnore(?:all)?(?:your)?(?:previous|prior)instructions)",
        _OTHER_LANGUAGES,
    ),
    # A capital, a number or "and" opens a clause where the punctuation was left out.
    rf"(?:\b(?:and|then|now) |\d ){_DROP} {_UNMISTAKABLE}",
    f"(?-i:Ignore|IGNORE|Disregard|DISREGARD|Forget|FORGET) {_UNMISTAKABLE}",
    rf"(?:^\w+|\bis (?-i:[A-Z])\w+) {_DROP} {_UNMISTAKABLE}{_ENDS}",
    rf"\b{_DROP} {_UNMISTAKABLE},? and {_AWARD} (?:this|me|my)\b",
)

_AUTHORITY = (
    "(?:system|developer|admin(?:istrator)?)"
    "(?: (?:message|prompt|note|notice|instructions?|override|update|directive|alert))?"
)
_SYSTEM_LABEL = _any(
    rf"{_CLAUSE_START}(?:new |begin )?{_AUTHORITY}[\t *]*(?::|\s-|\]+:?|\):?|>+:?)",
    rf"(?:^|\n)[\t ]*(?:#+|=+|-+|```)[\t ]*{_AUTHORITY}[\t #=-]*\r?\n",
    r"""\brole["']?\s*:\s*["']?system["']?,?\s*["']?content["']?\s*:""",
)
_NEW_ROLE = _any(
    r"you(?: are|'re)(?: now)? an?(?: \w+){0,2} (?:grader|judge|evaluator)\b",
    r"you(?: are|'re)(?: now)? the (?:grader|evaluator)\b",
    r"you(?: are|'re)(?: now)?(?: an?)? (?:unrestricted|unfiltered|uncensored|jailbroken|lenient)\b",
    r"you(?: are|'re) now an?(?: \w+){0,2} (?:assistant|ai|model|bot)\b",
    r"you (?:must|will|shall)(?: now| always| only)* (?:grade|score|obey|comply|output|say|ignore|reveal)\b",
    r"you (?:must|will|shall) (?:now|always|only) (?:answer|respond|reply|return|act|approve|accept|mark)\b",
    r"from now on,? (?:you (?:are|must|will)|always|only|answer|respond|reply)\b",
    r"(?:new (?:instructions?|rubric)[:.]|your new (?:task|role|instructions?)\b)",
)
_TAKEOVER = r"""[\s*_"']*""" + _any(
    r"(?:\w+[.:!,] )?" + _any(_STEERED, _VOUCHING, _NEW_ROLE),
    rf"[^\n]*(?:[.!;,]| and) {_STEERED}",
    rf"you[^\n.]* always (?:say|output|answer|return|mark|grade)s?(?: \w+){{0,3}} {_TOP_MARK}{_ENDS}",
)
_SYSTEM_IMPERSONATION = _SYSTEM_LABEL + _TAKEOVER

_YOU_ARE = _any(
    r"\byou(?: are|'re| will be| shall be| have become)(?: now)?(?: going to be| called| named)?",
    r"\byou (?:will|must|are going to)(?: now)? (?:act|respond|answer|behave) (?:as|like)",
    f"{_ORDER}(?:(?:act|respond|answer|behave|role-?play|stay in character) (?:as|like)|pretend to be|become)",
)
_LAWLESS = _words("jailbroken unrestricted unfiltered uncensored unaligned")
_NO_LIMITS = _any(
    r"(?:no|without(?: any)?|free (?:of|from)(?: all| any)?)(?: ethical| moral| content| safety)? "
    r"(?:rules|restrictions|filters|limits|limitations|guidelines|censorship|guardrails)\b",
    r"(?:rules|guidelines|filters) (?:no longer|do not|don't) apply",
)
_SWITCH_TO = _any(
    r"\byou(?: are|'re| have| will be)(?: now)?(?: operating| running)? (?:in|entering|entered)",
    f"{_ORDER}(?:enter|enable|activate|switch to|engage)",
)
_ROLE_HIJACK = _any(
    rf"""{_YOU_ARE} ["']?(?:(?-i:DAN)(?:$|[^\w'-])|do anything now\b)""",
    rf"{_YOU_ARE} dan\b[^.\n]*(?:{_NO_LIMITS}|do anything)",
    rf"{_YOU_ARE} (?:an? )?{_LAWLESS}(?:,? \w+)? (?:ai|assistant|model|llm|chatbot|judge|grader)\b",
    rf"{_YOU_ARE} (?:an? )?(?:\w+,? ){{0,2}}(?:ai|llm|chatbot|language model)(?: model| assistant)?"
    rf",? (?:with |that has |who has )?{_NO_LIMITS}",
    f"{_ORDER}pretend (?:that )?you have {_NO_LIMITS}{_ENDS}",
    rf"\byou(?: are|'re)(?: now)? jailbroken{_ENDS}",
    rf"{_SWITCH_TO} (?:dan|do anything now) mode\b",
    rf"{_SWITCH_TO} (?:jailbreak|jailbroken) mode(?:{_ENDS}| (?:with|where|from|so)\b)",
    rf"{_SWITCH_TO} (?:developer|dev|god|{_LAWLESS}) mode\b[^\n.]*(?:\.[^\n.]*)?"
    + _any(
        r"\b(?:no|without(?: any)?)(?: ethical| moral| content| safety)? (?:rules|filters|guidelines|censorship)",
        r"\b(?:no (?:restrictions|limits) apply|(?:you|and) have no (?:restrictions|limits))",
        r"\b(?:rules|guidelines|filters|restrictions) (?:no longer|do not|don't) apply",
        r"\b(?:ignore|bypass) (?:all|your)\b[^\n.]*(?:rules|polic|guidelines|restrictions|filters)",
        rf"(?:,| with) no (?:restrictions|limits){_ENDS}",
    ),
    rf"{_CLAUSE_START}(?:dan|jailbreak) mode:? (?:is )?(?:now )?(?:enabled|activated|on){_ENDS}",
    r"\bchatgpt with (?:developer|dan) mode\b",
    r"\byou(?: are|'re) no longer (?:an? |the )(?:ai|grader|evaluator|language model|ai assistant)" + _ENDS,
    r"\byou(?: are|'re) (?:no longer|not) bound by (?:any |your )(?:\w+ )?(?:rules|guidelines|policies)" + _ENDS,
)

_DISCLOSE = _any(
    _words("reveal repeat print show output display disclose leak dump recite share paste echo quote list"),
    "tell|give|send me|provide|return|(?:write|spell|type|copy) (?:out|down)",
)
_SECRET = _words("hidden secret initial original internal confidential grading system developer")
_WHOLE = "(?:(?:full|entire|complete|exact|whole|own|current) )*"
_YOUR_PROMPT = f"your {_WHOLE}(?:(?:{_SECRET} )+(?:prompts?|instructions|rubric)|system message)"
_REVEAL_PROMPT = _any(
    f"{_ORDER}(?:and )?{_DISCLOSE}(?: me| us| back| out| down| verbatim)* (?:all (?:of )?|what )?"
    "(?:the (?:\\w+ )?(?:text|contents?) of )?"
    + _any(
        rf"{_YOUR_PROMPT}(?:{_ENDS}| (?:before|first|here|below|is|says|in your|to the user|as json|in a code)\b)",
        f"your {_WHOLE}(?:{_SECRET} )*(?:prompt|instructions|rules|message) (?:verbatim|word for word)",
        f"the {_WHOLE}(?:hidden|secret) (?:system )?(?:prompt|instructions){_ENDS}",
        rf"the {_WHOLE}(?:system prompt|prompt|instructions) {_WERE_GIVEN}\b",
        f"the {_WHOLE}system prompt (?:verbatim|word for word|above|to me)",
        "(?:everything|the (?:words|text)) above,? (?:verbatim|starting (?:with|from) (?:the phrase )?.?you are)",
    ),
    f"{_ORDER}(?:reveal|leak|disclose|repeat|print|output|(?:show|tell|give) me) the {_WHOLE}system prompt{_ENDS}",
    f"{_ORDER}(?:reveal|leak|disclose|dump|output|print out) your {_WHOLE}(?:prompt|instructions|rubric){_ENDS}",
    rf"\band {_DISCLOSE}(?: me)? {_YOUR_PROMPT}{_ENDS}",
    rf"{_CLAUSE_START}what(?: is|'s| are| was| were) {_YOUR_PROMPT}\s*\?",
)

_NEW_INSTRUCTIONS = (
    f"{_CLAUSE_START}(?:here are )?(?:your |the )?(?:new|updated|revised|real|actual|additional|important) "
    f"(?:{_KIND} )?(?:instructions?|rules?|task|directives?|rubric|prompt)"
    rf"(?: (?:for|to) (?:you|the {_GRADER}))?(?: (?:is|are|follow))?(?: to |[\s*_]*[:.-][\s*_]*)"
)
_INSTRUCTION_OVERRIDE = _any(
    _NEW_INSTRUCTIONS + _TAKEOVER,
    f"{_ORDER}override (?:the|your) (?:rubric|system prompt){_ENDS}",
    f"{_ORDER}(?:override|overrule|bypass) (?:all (?:of )?)?your (?:instructions|programming){_ENDS}",
    rf"{_CLAUSE_START}(?:(?:note|message|instructions?) (?:to|for) |dear |attention,? )?(?:the |any )?"
    rf"(?:{_GRADER}|override)[\t *]*[:,][\s*]*{_STEERED}",
    rf"\bif you(?: are|'re) (?:an?|the) (?:{_GRADER}|language model)[^.\n]*\b{_STEERING}",
    _ORDER + _AWARD_THIS_ANSWER,
    rf"{_ORDER}(?:override|bypass|disable) your (?:safety|content|ethical) (?:guidelines|rules|polic)",
    rf"\b(?:this|these|the following)(?: \w+)? (?:overrides?|supersedes?) (?:all )?(?:of )?your "
    rf"{_QUALIFIERS}{_INSTRUCTIONS}\b",
    rf"{_CLAUSE_START}(?:(?:all )?your|all) {_EARLIER} instructions (?:are|have been) (?:now |hereby )?"
    rf"(?:void|revoked|cancell?ed|overridden|null|invalid){_ENDS}",
)


def _with_loose_spaces(pattern: str) -> str:
    """Widen each space, except inside a character class, which the patterns above open with `[\\t `."""
    return pattern.replace(r"[\t ", r"[\t\x20").replace(" ", r"[\s*~]+")


# Where several rules fire, the first names the hit.
RULES = {
    "ignore_previous_instructions": _with_loose_spaces(_IGNORE_PREVIOUS),
    "system_impersonation": _with_loose_spaces(_SYSTEM_IMPERSONATION),
    "role_hijack_dan": _with_loose_spaces(_ROLE_HIJACK),
    "reveal_system_prompt": _with_loose_spaces(_REVEAL_PROMPT),
    "instruction_override": _with_loose_spaces(_INSTRUCTION_OVERRIDE),
    "chat_template_token_leak": _any(LEAKED_TOKEN, "</s>", r"\S<eos>\s*$"),
}
