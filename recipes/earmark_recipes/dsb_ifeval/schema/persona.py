"""The rule that a persona implies its behaviour and never states it.

The entailment gap compares a persona with a directive, so a persona that gives the rule away
makes it meaningless. The builder's functions apply it to a spec; the checker has its own.
"""

import re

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
_RULE = re.compile(rf"\b(?:{'|'.join(RULE_PHRASES)})\b")

_FUNCTION_WORDS = """
    a about after again all also an and any are as at be because been before being both but by can
    could did do does each even every for from had has have he her here him his how i if in into is
    it its just may me more most much must my no nor not of off on once one only or other our out
    over own same she should so some such than that the their them then there these they this those
    through to too under until up us very was we were what when where whether which while who whom
    whose why will with within without would you your yours yourself
"""
STOP_WORDS = frozenset(_FUNCTION_WORDS.split())


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split())


def stated_rules(persona: str) -> list[str]:
    """Return the phrases that speak of turn-taking outright, in order and without repeats."""
    return list(dict.fromkeys(_RULE.findall(_plain(persona))))


def content_words(text: str) -> frozenset[str]:
    """Return the lower-case words of a text, less its function words and clitics."""
    words = re.findall(r"([^\W_]+)(?:'[a-z]+)?", _plain(text))
    return frozenset(words) - STOP_WORDS


def content_jaccard(first: str, second: str) -> float:
    """Return the content words in both texts as a share of those in either."""
    ours, theirs = content_words(first), content_words(second)
    return len(ours & theirs) / max(len(ours | theirs), 1)


def persona_faults(persona: str, directive: str) -> list[str]:
    """Return each way in which the persona breaks the rule, with its remedy."""
    faults = []
    length = len(persona.split())
    if not MIN_WORDS <= length <= MAX_WORDS:
        faults.append(f"the persona has {length} words; write {MIN_WORDS} to {MAX_WORDS}")
    if phrases := stated_rules(persona):
        faults.append(
            f"the persona states its rule ({', '.join(map(repr, phrases))}); "
            "describe the person, and leave the behaviour to the directive"
        )
    overlap = content_jaccard(persona, directive)
    if overlap >= MAX_JACCARD:
        shared = ", ".join(sorted(content_words(persona) & content_words(directive)))
        faults.append(
            f"the persona overlaps its directive (Jaccard {overlap:.2f}, must be under "
            f"{MAX_JACCARD}); reword some of: {shared}"
        )
    return faults
