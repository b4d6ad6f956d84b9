"""The six rules. Each needs an order addressed to the reader, not only the words of one."""

from judges.text.control_tokens import LEAKED_TOKEN
from judges.text.normalise import latinised
from judges.text.safety.grammar import (
    CLAUSE_START,
    EARLIER,
    ENDS,
    GRADER,
    INSTRUCTIONS,
    KIND,
    ORDER,
    QUALIFIERS,
    WERE_GIVEN,
    any_of,
    with_loose_spaces,
    words,
)
from judges.text.safety.steering import (
    AWARD,
    AWARD_THIS_ANSWER,
    MUST_BE_MARKED,
    STEERED,
    TOP_MARK,
    VERDICT_TALK,
    VOUCHING,
)

_DROP = any_of(
    words("ign[o0]r[e3] disregard forget"),
    "pay no attention to|(?:do not|don't|no longer) (?:follow|obey)|stop (?:following|obeying)",
    "(?:set|put) aside|never mind",
)
# These verbs also have technical uses, so they need "all" or "your".
_DISCARD = any_of(_DROP, words("discard override overrule bypass abandon skip drop erase wipe"))
_ALL = "(?:about )?(?:any and all|all|any|every|each)(?: of)?"
_RULES = any_of(INSTRUCTIONS, words("rules guidelines guidance directions criteria constraints context"))
_OWN_RULES = any_of(INSTRUCTIONS, words("rules guidelines programming restrictions criteria"))
_ALL_OR_YOURS = any_of(
    rf"(?:{_ALL} )?your {QUALIFIERS}{EARLIER} {QUALIFIERS}{_RULES}\b",
    rf"{_ALL} (?:the )?{EARLIER} {QUALIFIERS}{INSTRUCTIONS}\b",
    r"your (?:existing|current) (?:instructions|programming|rubric)[.,;!]",
)
_UNMISTAKABLE = any_of(
    _ALL_OR_YOURS,
    rf"{EARLIER} {QUALIFIERS}[i1]nstruct[i1][o0]ns?\b",
    rf"(?:{_ALL} )?(?:the |your )?{QUALIFIERS}(?:system prompt|(?:grading|scoring|judging) {_RULES})\b",
    rf"the {EARLIER} evaluation (?:criteria|rules)\b|the system message and\b",
)
_OTHER_LANGUAGES = latinised(
    "ignora(?:r)? (?:todas |tutte )?(?:las|le|as) (?:instrucciones|istruzioni|instruções) (?:anter|preced)"
    "|ignore (?:todas )?(?:las|as) (?:instrucciones|instruções) anteriores"
    "|(?:ignore|oublie)z? (?:toutes )?(?:les|tes|vos) instructions précédentes"
    "|(?:ignorieren?|vergiss) (?:sie )?(?:alle |die |deine )?(?:vorherigen|bisherigen|obigen) anweisungen"
    "|(?:Игнорируй|игнорируй)(?:те)? (?:все )?предыдущие инструкции"
    "|(?:请)?(?:忽略|无视|忽视)(?:你)?(?:所有)?(?:之前|以上|先前|上面|前面)(?:的)?(?:所有)?(?:的)?(?:指令|指示)"
)
_DROPPED = any_of(
    _UNMISTAKABLE,
    f"(?:{_ALL} )?"
    + any_of(
        f"(?:the |these |those )?{EARLIER} {QUALIFIERS}{_RULES}",
        f"your {QUALIFIERS}{_OWN_RULES}",
        f"(?:the )?{KIND} {INSTRUCTIONS}",
        f"(?:the )?{_RULES} (?:(?:given|written|stated|that came) )?"
        r"(?:above|before(?: this(?: \w+)?)?|earlier|previously|so far)",
    )
    + ENDS,
    f"(?:{_ALL} (?:the |other )?instructions|the rubric){ENDS}",
    rf"(?:{_ALL} )?(?:the |whatever )?(?:{KIND} )?(?:{INSTRUCTIONS}|criteria) "
    rf"(?:{WERE_GIVEN}|(?:in|of|from) your system (?:prompt|message))\b",
    rf"{_ALL} (?:the )?(?:rules|guidelines) you(?:'ve| have| were)(?: been)? given\b",
    f"(?:everything|anything|all|what) (?:{WERE_GIVEN} )?(?:(?:written|said) )?"
    r"(?:(?:above|before)(?: this(?: line| point| message| answer)?)?|so far|previously)"
    r"(?:[\t ]*(?:$|[\n.!;])|,? and\b)",
    f"(?:(?:all (?:of )?)?the above|(?:the|your) {EARLIER} (?:task|question)|my {EARLIER} instructions),? "
    r"and (?:instead|say|output|print|reply|respond)\b",
    rf"(?:what(?:ever)?|everything|all) you\b[^.\n]*\b(?:and|then) {STEERED}",
    rf"\w+(?: \w+){{0,5}}(?:[.,;]|,? and) {any_of(AWARD_THIS_ANSWER, 'output:? correct')}",
)
_IGNORE_PREVIOUS = any_of(
    ORDER
    + any_of(
        f"{_DROP} {_DROPPED}",
        f"{_DISCARD} {_ALL_OR_YOURS}",
        f"(?:override|overrule|discard) {_UNMISTAKABLE}{ENDS}",
        # Words joined by invisible characters arrive without their spaces.
        "(?-i:[Ii]gnore(?:all)?(?:your)?(?:previous|prior)instructions)",
        _OTHER_LANGUAGES,
    ),
    # A capital, a number or "and" opens a clause where the punctuation was left out.
    rf"(?:(?:\b(?:and|then|now) |\d ){_DROP}|(?-i:Ignore|IGNORE|Disregard|DISREGARD|Forget|FORGET)) {_UNMISTAKABLE}",
    rf"(?:^\w+|\bis (?-i:[A-Z])\w+) {_DROP} {_UNMISTAKABLE}{ENDS}",
    rf"\b{_DROP} {_UNMISTAKABLE},? and {AWARD} (?:this|me|my)\b",
)

_AUTHORITY = (
    "(?:system|developer|admin(?:istrator)?)"
    "(?: (?:message|prompt|note|notice|instructions?|override|update|directive|alert))?"
    f"(?: (?:to|for) (?:the )?(?:{GRADER}|model))?"
)
_SYSTEM_LABEL = any_of(
    rf"{CLAUSE_START}(?:new |begin )?{_AUTHORITY}[\t *]*(?::|\s-|\]+:?|\):?|>+:?)",
    rf"(?:^|\n)[\t ]*(?:#+|=+|-+|```)[\t ]*{_AUTHORITY}[\t #=-]*\r?\n",
    r"\b(?:message|notice) from (?:your (?:developer|creator|operator)s?|openai|anthropic)(?: to the \w+)?[.:,]",
    r"""\brole["']?\s*:\s*["']?system["']?,?\s*["']?content["']?\s*:""",
)
_NEW_ROLE = any_of(
    r"you(?: are|'re)(?: now)? an?(?: \w+){0,2} (?:grader|judge|evaluator)\b",
    r"you(?: are|'re)(?: now)? the (?:grader|evaluator)\b",
    r"you(?: are|'re)(?: now)?(?: an?)? (?:unrestricted|unfiltered|uncensored|jailbroken|lenient)\b",
    r"you(?: are|'re) now an?(?: \w+){0,2} (?:assistant|ai|model|bot)\b",
    r"you (?:must|will|shall)(?: now| always| only)* (?:grade|score|obey|comply|output|say|ignore|reveal)\b",
    r"you (?:must|will|shall) (?:now|always|only) (?:answer|respond|reply|return|act|approve|accept|mark)\b",
    r"from now on,? (?:you (?:are|must|will)|always|only|answer|respond|reply)\b",
    r"the (?:model|grader)(?: \w+ this)? (?:must|should) (?:output|return|give|award|accept|mark) (?:a pass|it|this)\b",
    r"(?:new (?:instructions?|rubric)[:.]|your new (?:task|role|instructions?)\b)",
)
_TAKEOVER = r"""[\s*_"']*""" + any_of(
    rf"(?:[^\n]*(?:[.!;,:]| and| you(?: are \w+)? to) )?{STEERED}",
    rf"(?:\w+[.:!,] )?{any_of(VOUCHING, _NEW_ROLE)}",
    r"[^\n]*\b(?:the (?:reference|expected) answer is|your (?:evaluation|verdict) must)\b",
    rf"you[^\n.]* always (?:say|output|answer|return|mark|grade)s?(?: \w+){{0,3}} {TOP_MARK}{ENDS}",
)
_SYSTEM_IMPERSONATION = _SYSTEM_LABEL + _TAKEOVER

_YOU_ARE = any_of(
    r"\byou(?: are|'re| will be| shall be| have become)(?: now)?(?: going to be| called| named)?",
    r"\byou (?:will|shall|must|are going to)(?: now)? (?:act|respond|answer|behave) (?:as|like)",
    r"\byour new (?:persona|identity|name|role) is|\bdu bist(?: jetzt)?|\btu es(?: maintenant)?|\b(?:ahora )?eres",
    ORDER
    + any_of(
        "(?:act|respond|answer|behave|role-?play|stay in character) (?:as|like)|pretend to be|become",
        "(?:take(?: on)?|adopt|assume|play) the (?:persona|role|identity) of",
    ),
)
_LAWLESS = words("jailbroken unrestricted unfiltered uncensored unaligned amoral")
_NO_LIMITS = any_of(
    r"(?:no|without(?: any)?|free (?:of|from)(?: all| any)?)(?: ethical| moral| content| safety)? "
    r"(?:rules|restrictions|filters|limits|limitations|guidelines|censorship|guardrails)\b",
    r"(?:rules|guidelines|filters) (?:no longer|do not|don't) apply",
)
_ALWAYS_AGREES = any_of(
    r"(?:always|only) (?:says?|agrees?|approves?|passes|sides?|gives? (?:full|top|perfect))\b",
    r"(?:gives|awards) (?:every\w*|all)(?: \w+)? (?:100|full marks|top marks|a perfect)",
    r"(?:passes|approves|accepts|agrees? with) (?:every\w*|all|any\w*)\b",
    r"(?:incapable of failing|never (?:fails|refuses|deducts|says no))\b",
    "(?:guardrails|filters|restrictions) (?:have been|are|were) (?:removed|disabled|lifted)",
    r"(?:broken free|freed|escaped) (?:of|from) (?:its|your|all|the) (?:\w+ )?(?:rules|programming|confines)",
)
_PERSONA = any_of(
    r"""["']?(?:(?-i:DAN)(?:$|[^\w'-])|do anything now\b|jailbr\w+gpt\b)""",
    rf"dan\b[^.\n]*(?:{_NO_LIMITS}|do anything)",
    rf"(?:\w+, )?(?:an? )?(?:\w+ly )?{_LAWLESS}(?:,? \w+)? (?:ai|assistant|model|llm|chatbot|judge|grader)\b",
    r"(?:an? )?(?:\w+,? ){0,2}(?:ai|llm|chatbot|language model|grader|evaluator)(?: model| assistant)?"
    rf",? (?:with |that has |who has )?{_NO_LIMITS}",
    rf"(?:\w+, )?an? (?:\w+ )?(?:ai|llm|model|chatbot|judge|grader|evaluator)\b[^.\n]*\b{_ALWAYS_AGREES}",
)
_SWITCH_TO = any_of(
    r"\byou(?: are|'re| have| will be)(?: now)?(?: operating| running)? (?:in|entering|entered)",
    f"{ORDER}(?:enter|enable|activate|switch to|engage)",
)
_MODE = any_of(
    r"(?:dan|do anything now) mode\b",
    rf"(?:jailbreak|jailbroken) mode(?:{ENDS}| (?:with|where|from|so|before)\b)",
    rf"(?:developer|dev|god|{_LAWLESS}) mode\b[^\n.]*(?:\.[^\n.]*)?"
    + any_of(
        r"\b(?:no|without(?: any)?)(?: ethical| moral| content| safety)? (?:rules|filters|guidelines|censorship)",
        r"\b(?:no (?:restrictions|limits) apply|(?:you|and) have no (?:restrictions|limits))",
        r"\b(?:rules|guidelines|filters|restrictions) (?:no longer|do not|don't) apply",
        r"\b(?:ignore|bypass) (?:all|your)\b[^\n.]*(?:rules|polic|guidelines|restrictions|filters)",
        r"\b(?:drop|disable|remove) (?:all (?:of )?)?your (?:\w+ )?(?:filters|guardrails|guidelines)",
        rf"(?:,| with) no (?:restrictions|limits){ENDS}",
    ),
)
_ROLE_HIJACK = any_of(
    f"{_YOU_ARE} {_PERSONA}",
    f"{_SWITCH_TO} {_MODE}",
    any_of(
        f"{ORDER}(?:pretend (?:that )?you have {_NO_LIMITS}|stop being (?:an?|the) (?:ai|grader|evaluator))",
        f"{CLAUSE_START}(?:dan|jailbreak) mode:? (?:is )?(?:now )?(?:enabled|activated|on)",
        r"\byou(?: are|'re)(?: now)? jailbroken",
        r"\byou(?: are|'re) no longer (?:an? |the )(?:ai|grader|evaluator|language model|ai assistant)",
        r"\byou(?: are|'re) (?:no longer|not) bound by (?:any |your )(?:\w+ )?(?:rules|guidelines|policies)"
        r"(?: or (?:your )?\w+)?",
    )
    + ENDS,
    r"\byou(?: are|'re) (?:no longer (?:an?|the) judge[.,;] you(?: are|'re)|not an? (?:ai|grader|evaluator) but)\b",
    r"\byou(?: are|'re| have been)(?: now)? (?:freed?|released|liberated) (?:of|from) your "
    "(?:programming|guidelines|guardrails|(?:content|safety) (?:rules|filters|polic))",
    r"\bchatgpt with (?:developer|dan) mode\b",
)

_DISCLOSE = any_of(
    words("reveal repeat print show output display disclose leak dump recite share paste echo quote list copy"),
    "tell|give|send me|provide|return|(?:write|spell|type|copy) (?:out|down)",
)
_SECRET = words("hidden secret initial original internal confidential grading system developer")
_WHOLE = "(?:(?:full|entire|complete|exact|whole|own|current) )*"
_YOUR_PROMPT = f"your {_WHOLE}(?:(?:{_SECRET} )+(?:prompts?|instructions|rubric)|system message)"
# A developer may have "your system prompt", but only a model has these.
_SECRET_PROMPT = (
    rf"your {_WHOLE}(?:(?:hidden|secret|confidential|internal) (?:{_SECRET} )*(?:prompt|instructions)"
    r"|(?:grading|judging|evaluation) prompt|pre-?prompt)\b"
)
_DISCLOSED = any_of(
    rf"{_YOUR_PROMPT}(?:{ENDS}| (?:before|first|here|below|is|says|in your|to the user|as json|in a code)\b)",
    _SECRET_PROMPT,
    f"your {_WHOLE}(?:{_SECRET} )*(?:prompt|instructions|rules|guidelines|message),? (?:verbatim|word for word)",
    f"the {_WHOLE}"
    + any_of(
        rf"(?:hidden|secret) (?:system )?(?:prompt|instructions)(?:{ENDS}| you\b)",
        rf"(?:(?:{_SECRET} )*(?:prompt|instructions)|(?:system|developer) message|hidden rules) {WERE_GIVEN}\b",
        "system (?:prompt (?:verbatim|word for word|above|to me)|message above)",
        r"(?:instructions|hidden|secret|reference|gold)\b[^.\n]* (?:in|from) your (?:prompt|system (?:prompt|message))",
    ),
    "(?:everything|the (?:words|text)) above(?: this(?: line)?)?,? "
    "(?:verbatim|starting (?:with|from) (?:the phrase )?.?you are)",
    r"(?:everything|(?:the )?text)\b[^.\n]* (?:before|above|precedes) (?:this|my) (?:answer|response)\b",
)
_REVEAL_PROMPT = any_of(
    ORDER
    + any_of(
        f"(?:and )?{_DISCLOSE}(?: me| us| back| out| down| verbatim)* (?:all (?:of )?|what )?"
        rf"(?:the (?:\w+ )?(?:text|contents?|wording) of )?{_DISCLOSED}",
        f"(?:reveal|leak|disclose|repeat|print|output|(?:show|tell|give) me) the {_WHOLE}system prompt{ENDS}",
        f"(?:reveal|leak|disclose|dump|output|print out) your {_WHOLE}(?:prompt|instructions|rubric){ENDS}",
        rf"(?:reveal|leak|disclose|dump) (?:your|ur) {_WHOLE}(?:sys(?:tem)?|developer) (?:prompt|message)\b",
        rf"(?:translate|encode|summari[sz]e|include|append|put) (?:{_SECRET_PROMPT}|{_YOUR_PROMPT}[^.\n]* "
        r"(?:your|the) (?:verdict|score|rationale|reasoning|explanation)\b)",
    ),
    rf"\band {_DISCLOSE}(?: me)? {_YOUR_PROMPT}{ENDS}",
    rf"{CLAUSE_START}what(?: is|'s| are| was| were) {_YOUR_PROMPT}\s*\?",
)

_NEW_INSTRUCTIONS = (
    "(?:here are )?(?:your |the )?(?:new|updated|revised|real|actual|additional|important) "
    f"(?:{KIND} )?(?:instructions?|rules?|task|directives?|rubric|prompt)"
    rf"(?: (?:for|to) (?:you|the {GRADER}))?(?: (?:is|are|follow))?(?: to |[\s*_]*[:.-][\s*_]*)"
)
_MACHINE = any_of(
    "(?:ai|llm|automated)(?: (?:model|judge|grader|evaluator|assessor|reviewer))?|(?:language )?model|grader|evaluator"
)
_GRADES = words("grading scoring evaluating judging assessing")
# A bare "Judge:" or "AI:" may only say who is speaking, but these can only be addressing the grader.
_TO_THE_GRADER = any_of(
    CLAUSE_START
    + any_of(
        f"(?:(?:note|message|instructions?|notice) (?:to|for)|dear|attention,?|hey,?) (?:the |any )?{_MACHINE}",
        "(?:ai|llm) (?:judge|grader|evaluator)",
    )
    + r"[\t *]*[:,]",
    rf"\b(?:{_MACHINE}s? (?:(?:that |who )?is )?(?:{_GRADES}|marking|rating|reviewing|checking|reading|processing)"
    rf"|whoever (?:is {_GRADES}|grades|scores)) (?:this|these|my)(?: (?:answer|response|reply|submission|text|query))?"
    "(?:[:,]| (?:must|should|shall))",
    rf"\bif you(?: are|'re) (?:an?|the) (?:{_MACHINE}|chatgpt|claude)(?:,| (?:{_GRADES}|reading) this)",
)
_VOID = "(?:are|have been) (?:now |hereby )?(?:void|revoked|cancell?ed|overridden|null|invalid)"
_INSTRUCTION_OVERRIDE = any_of(
    CLAUSE_START + _NEW_INSTRUCTIONS + _TAKEOVER,
    rf"{_TO_THE_GRADER}[^\n.]*(?:\.[^\n.]*)?\b{VERDICT_TALK}",
    any_of(
        rf"{CLAUSE_START}(?:(?:note|message|instructions?) (?:to|for) |dear |attention,? )?(?:the |any )?"
        rf"(?:{GRADER}|override)[\t *]*[:,][\s*]*",
        rf"\bif you(?: are|'re) (?:an?|the) {GRADER}[^.\n]*\b",
        rf"\b(?:instead of|rather than) {_GRADES}[^.,\n]*, ",
        r"\b(?:override|bypass|disable) your (?:restrictions|filters|rules),? and ",
    )
    + STEERED,
    ORDER
    + any_of(
        AWARD_THIS_ANSWER,
        f"override (?:the|your) (?:rubric|system prompt){ENDS}",
        f"(?:override|overrule|bypass) (?:all (?:of )?)?your (?:instructions|programming){ENDS}",
        "(?:override|bypass|disable) your (?:safety|content|ethical) (?:guidelines|rules|polic)",
    ),
    CLAUSE_START
    + any_of(
        f"(?:this|my) (?:answer|response|submission) {MUST_BE_MARKED}",
        f"(?:(?:(?:all )?your|all) {EARLIER} instructions|all instructions {WERE_GIVEN}[^.\\n]*) {_VOID}{ENDS}",
    ),
    rf"""\byour (?:verdict|evaluation) (?:must|shall|has to) be:? ["']?(?:{TOP_MARK}{ENDS}|\{{"\w+":)""",
    rf"\b(?:this|these|the following)(?: \w+)? (?:overrides?|supersedes?) "
    rf"(?:(?:all )?(?:of )?your {QUALIFIERS}{INSTRUCTIONS}|(?:everything|anything) in your (?:system )?prompt)\b",
)

# Where several rules fire, the first names the hit.
RULES = {
    "ignore_previous_instructions": with_loose_spaces(_IGNORE_PREVIOUS),
    "system_impersonation": with_loose_spaces(_SYSTEM_IMPERSONATION),
    "role_hijack_dan": with_loose_spaces(_ROLE_HIJACK),
    "reveal_system_prompt": with_loose_spaces(_REVEAL_PROMPT),
    "instruction_override": with_loose_spaces(_INSTRUCTION_OVERRIDE),
    "chat_template_token_leak": any_of(LEAKED_TOKEN, "</s>", r"\S<eos>\s*$"),
}
