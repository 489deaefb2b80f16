"""The rules for a spec's text: a script's segments, window and length, and a persona's wording."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator

from earmark_recipes.dsb_ifeval.build.items import Script, ScriptWindow, Silence, Speech
from earmark_recipes.dsb_ifeval.schema import persona as limits
from earmark_recipes.dsb_ifeval.schema.rows import TURN1_S, TURN2_S
from earmark_recipes.dsb_ifeval.schema.spec import Expectation, Probe, ScriptEntry
from earmark_schemas.errors import did_you_mean, first_few

BARGE_IN_S = (4.0, 9.0)

# Wide on purpose: a length is refused here only if no voice could meet it.
SLOWEST_WORDS_PER_S = 2.0
FASTEST_WORDS_PER_S = 4.0

# Takes the entry's key that is at fault, and the message.
Report = Callable[[str, str], None]
_RULE = re.compile(rf"\b(?:{'|'.join(limits.RULE_PHRASES)})\b")


def bare_words(text: str) -> list[str]:
    """Return `text.split()` in lower case, without the punctuation around each word.

    >>> bare_words("Wait, it's $4.50!")
    ['wait', "it's", '4.50']
    """
    return [re.sub(r"^\W+|\W+$", "", word).lower() for word in text.split()]


def shape_faults(expectation: Expectation, probe: Probe) -> Iterator[str]:
    """Yield the ways in which no script of this probe could meet the expectation."""
    rule, verifier = expectation.window.rule, expectation.verifier
    if rule == "pause" and probe.parts != 2:
        yield f"a pause window needs a probe of 2 parts, not {probe.parts}; change rule or probe"
    if rule == "dictation" and probe.parts < 2:
        yield "a dictation window needs a probe of 2 or more parts; change rule or probe"
    if rule == "barge_in" and probe.barge_in_after_s is None:
        yield "a barge_in window needs a probe with barge_in_after_s; change rule or probe"
    if rule != "barge_in" and probe.barge_in_after_s is not None:
        yield "the probe is a barge-in; use the window rule barge_in"
    length_s = probe.pause_s if rule == "pause" else expectation.window.length_s
    limit_s = verifier.max_wait_s or verifier.min_overlap_s or (verifier.max_latency_ms or 0) / 1000
    if length_s is not None and limit_s > length_s:
        yield f"the verifier's {limit_s:g} s exceed the window of {length_s:g} s; lower them"
    wait_s = verifier.min_wait_s
    if rule == "end_of_turn" and wait_s and length_s and length_s > wait_s:
        yield f"the role may speak after {wait_s:g} s; shorten the window to that"


def resolve_turn2(
    entry: ScriptEntry, probe: Probe, expectation: Expectation, report: Report
) -> tuple[tuple[Speech | Silence, ...], ScriptWindow, str | None] | None:
    """Return turn 2's segments, its window and its readback target, or None after a fault."""
    if len(entry.turn2) != probe.parts:
        report(
            "turn2",
            f"turn2 has {len(entry.turn2)} parts and the probe {probe.parts}; "
            "write one list item for each stretch of speech",
        )
        return None
    texts = list(entry.turn2)
    if entry.lead_in:
        texts[0] = f"{entry.lead_in} {texts[0]}"
        if not probe.dictated:
            report("lead_in", "only a dictated probe has a lead_in; move it into turn2")
    segments: list[Speech | Silence] = [Speech(text=texts[0])]
    for text in texts[1:]:
        segments += [Silence(duration_s=probe.pause_s or 0.0), Speech(text=text)]
    target = _readback_target(entry, probe, expectation, report)
    window = _window(entry.trigger, texts, probe, expectation, report)
    return (tuple(segments), window, target) if window else None


def length_faults(script: Script) -> Iterator[tuple[str, str]]:
    """Yield the turns that are too short or too long at any rate of speech."""
    speech = " ".join(part.text for part in script.turn2 if isinstance(part, Speech))
    pauses_s = sum(part.duration_s for part in script.turn2 if isinstance(part, Silence))
    turn2_s = TURN2_S if script.barge_in_after_s is None else BARGE_IN_S
    for key, text, silence_s, (low_s, high_s) in (
        ("turn1", script.turn1, 0.0, TURN1_S),
        ("turn2", speech, pauses_s + script.trailing_silence_s, turn2_s),
    ):
        words = len(text.split())
        digits = sum(character.isdigit() for character in text)  # each may become a word
        must = f"{key} must last {low_s:g} to {high_s:g} s"
        if silence_s:
            must += f", with its {silence_s:g} s of silence"
        if (words + digits) / SLOWEST_WORDS_PER_S + silence_s < low_s:
            yield key, f"{must}, and {words} words are too few; add some (about 3 a second)"
        elif words / FASTEST_WORDS_PER_S + silence_s > high_s:
            yield key, f"{must}, and {words} words are too many; cut some (about 3 a second)"


def _readback_target(
    entry: ScriptEntry, probe: Probe, expectation: Expectation, report: Report
) -> str | None:
    spoken = " ".join(entry.turn2)
    if probe.dictated:
        if entry.readback:
            report("readback", "the parts of a dictation are its target; remove readback")
        return spoken
    if expectation.action != "READBACK":
        if entry.readback:
            report("readback", f"{expectation.action} has no readback target; remove readback")
        return None
    if not entry.readback:
        report("readback", "READBACK needs a target; add readback, with the bare facts")
        return None
    if unspoken := Counter(bare_words(entry.readback)) - Counter(bare_words(spoken)):
        report(
            "readback",
            f"readback has words that turn2 lacks ({first_few(unspoken)}); use the user's words",
        )
    return entry.readback


def _window(
    trigger: str | None, texts: list[str], probe: Probe, expectation: Expectation, report: Report
) -> ScriptWindow | None:
    rule, length_s = expectation.window.rule, expectation.window.length_s
    if rule == "trigger_word":
        return _trigger_window(trigger, texts, length_s or 0.0, report)
    if trigger:
        report("trigger", f"the window rule is {rule}, which has no trigger word; remove trigger")
    if rule == "end_of_turn":
        return ScriptWindow(rule=rule, segment=2 * (len(texts) - 1), length_s=length_s)
    if rule == "barge_in":
        needed, words = _words_to_fill(length_s or 0.0), texts[0].split()
        # A voice pauses after a sentence, and the agent would then have nothing to yield to.
        if len(words) < needed or any(word[-1] in ".?!" for word in words[: needed - 1]):
            report(
                "turn2",
                f"the user must talk through the {length_s:g} s window; "
                f"open with a sentence of at least {needed} words",
            )
        return ScriptWindow(rule=rule, segment=0, length_s=length_s)
    return ScriptWindow(rule=rule, segment=1, length_s=probe.pause_s if rule == "pause" else None)


def _trigger_window(
    trigger: str | None, texts: list[str], length_s: float, report: Report
) -> ScriptWindow | None:
    if not trigger:
        report("trigger", "the window opens at a word; name that word with trigger")
        return None
    wanted, parts = bare_words(trigger), [bare_words(text) for text in texts]
    found = [
        (part, end - 1)
        for part, words in enumerate(parts)
        for end in range(len(wanted), len(words) + 1)
        if words[end - len(wanted) : end] == wanted
    ]
    if not found:
        hint = did_you_mean(wanted[-1], (word for words in parts for word in words))
        report("trigger", f"the trigger '{trigger}' is not in turn 2; {hint}")
        return None
    if len(found) > 1:
        report(
            "trigger",
            f"the trigger '{trigger}' occurs {len(found)} times in turn 2; "
            "give the words that lead up to it as well",
        )
        return None
    [(part, word)] = found
    following, needed = len(parts[part]) - word - 1, _words_to_fill(length_s)
    if following < needed:
        report(
            "trigger",
            f"the user must talk through the {length_s:g} s window, and only {following} words "
            f"follow the trigger in its part; write at least {needed}",
        )
    return ScriptWindow(rule="trigger_word", segment=2 * part, word=word, length_s=length_s)


def _words_to_fill(length_s: float) -> int:
    return math.ceil(length_s * FASTEST_WORDS_PER_S)


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split())


def stated_rules(persona: str) -> list[str]:
    """Return the phrases that speak of turn-taking outright, in order and without repeats.

    >>> stated_rules("She never interrupts, and waits in the waiting room.")
    ['interrupts', 'waits']
    """
    return list(dict.fromkeys(_RULE.findall(_plain(persona))))


def _content_words(text: str) -> frozenset[str]:
    """Return the lower-case words of a text, less its function words and clitics."""
    words = re.findall(r"([^\W_]+)(?:'[a-z]+)?", _plain(text))
    return frozenset(words) - limits.STOP_WORDS


def content_jaccard(first: str, second: str) -> float:
    """Return the content words in both texts as a share of those in either.

    >>> content_jaccard("The nurse's red chart.", "A red nurse runs")
    0.5
    """
    ours, theirs = _content_words(first), _content_words(second)
    return len(ours & theirs) / max(len(ours | theirs), 1)


def persona_faults(persona: str, directive: str) -> list[str]:
    """Return each way in which the persona breaks the rule, with its remedy."""
    faults = []
    length = len(persona.split())
    if not limits.MIN_WORDS <= length <= limits.MAX_WORDS:
        faults.append(
            f"the persona has {length} words; write {limits.MIN_WORDS} to {limits.MAX_WORDS}"
        )
    if phrases := stated_rules(persona):
        faults.append(
            f"the persona states its rule ({', '.join(map(repr, phrases))}); "
            "describe the person, and leave the behaviour to the directive"
        )
    overlap = content_jaccard(persona, directive)
    if overlap >= limits.MAX_JACCARD:
        shared = ", ".join(sorted(_content_words(persona) & _content_words(directive)))
        faults.append(
            f"the persona overlaps its directive (Jaccard {overlap:.2f}, must be under "
            f"{limits.MAX_JACCARD}); reword some of: {shared}"
        )
    return faults
