"""The rule that a persona implies its behaviour and never states it.

The entailment gap compares a persona with a directive, so a persona that gives the rule away
makes it meaningless. The builder's functions apply it to a spec; the checker has its own.
"""

MIN_WORDS = 60
MAX_WORDS = 120
MAX_JACCARD = 0.15  # exclusive

# Any mention counts, not just an imperative: "she never interrupts" states the rule as well.
RULE_PHRASES = (
    r"interrupt\w*|interject\w*|yield\w*|back-?channel\w*|overlap\w*|turn-taking",
    r"wait(?:s|ed|ing)?(?! (?:room|list|area|staff|table)s?\b)",
    r"read-?backs?|(?:read|repeat|say|echo)(?:s|es|ing)?(?: [\w']+){0,4} back",
    r"(?:cut|cuts|cutting|jump|jumps|jumping|butt|butts|chime|chimes|chiming|step|steps) in",
    r"barg(?:e|es|ing)[ -]in|cut(?:s|ting)? (?:them|people|the \w+) off",
    r"(?:talk|speak)(?:s|ing)? over",
    r"(?:stop|keep|continue)(?:s|ping|ing)? (?:talking|speaking)",
    r"(?:stay|remain|keep|be|fall)(?:s|ing)? (?:silent|quiet)|say nothing",
    r"(?:do not|don't|never) (?:speak|talk|respond|reply)",
    r"(?:respond|reply|answer|speak)s? (?:immediately|at once|right away|within)",
    r"(?:take|hold|give up|cede)s? (?:the floor|the turn|your turn)",
    r"let (?:them|people|the \w+) finish",
    r"mm-?hmm|uh-huh",
    r"(?:milli)?seconds",
)

_FUNCTION_WORDS = """
    a about after again all also an and any are as at be because been before being both but by can
    could did do does each even every for from had has have he her here him his how i if in into is
    it its just may me more most much must my no nor not of off on once one only or other our out
    over own same she should so some such than that the their them then there these they this those
    through to too under until up us very was we were what when where whether which while who whom
    whose why will with within without would you your yours yourself
"""
STOP_WORDS = frozenset(_FUNCTION_WORDS.split())
