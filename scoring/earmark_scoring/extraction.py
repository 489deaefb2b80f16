"""Taking an answer out of a chat model's reply. Nothing here sees a label.

Every pattern takes time in proportion to the reply's length.
"""

import json
import math
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

from earmark_manifests.readers import parse_number

Value = TypeVar("Value")

MAX_REPLY_CHARS = 2**20
_MAX_NESTING = 4


class NoAnswerError(ValueError):
    """A reply holds no answer, or two different ones."""


def extract(
    reply: str,
    find: Callable[[str], Iterable[Value]],
    key: Callable[[Value], Hashable] = repr,
) -> Value:
    """Return the one answer that `find` sees in the marked parts of a reply, or else in all of it.

    Answers with the same `key` are one.

    >>> extract("<think>2 or 3?</think> It took 2 tries: <answer>3</answer>", numbers)
    3.0
    """
    answers = {key(answer): answer for part in parts(reply) for answer in find(part)}
    if len(answers) != 1:
        raise NoAnswerError(f"the reply has {len(answers) or 'no'} answers; expected one")
    return next(iter(answers.values()))


# Where the answer stands

_THOUGHT = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>|\[(/?)think\]", re.I)
_OPENING = re.compile(r"<answer>|<\|begin_of_box\|>|`{3,}|\\boxed ?\{", re.I)
_CLOSING = {"<a": re.compile("</answer>", re.I), "<|": re.compile(r"<\|end_of_box\|>")}
_CLOSING["``"] = re.compile("`{3,}")
_LANGUAGE = re.compile(r"json[5c]?\b|(?:text|txt|plaintext|python|xml|markdown)[ \t]*\r?\n", re.I)
_LABEL = re.compile(r"\banswer(?: is)?\*{0,2}:", re.I)
_LATEX_TEXT = re.compile(r"\\(?:text|textbf|texttt|mathrm|mathbf|operatorname)\{([^{}]*)\}")
_LATEX_DEGREE = re.compile(r"\^\{\\circ\}|\^\\circ")
_LATEX_SPACE = re.compile(r"\\(?:left|right|[,;! ])(?![a-z])")
_TYPESET = str.maketrans("\u2212\u2018\u2019\u02bc\u201c\u201d\u00a0\u202f", "-'''\"\"  ")
_MARKUP = " \t\r\n*`$"


def parts(reply: str) -> list[str]:
    """Return what a reply marks as its answer or, with no marks, all but its reasoning.

    >>> parts("<think>hm</think>So: ```json\\n[1]\\n``` **Answer:** [2]")
    ['[1]', '[2]']
    """
    if len(reply) > MAX_REPLY_CHARS:
        raise NoAnswerError(f"the reply is over {MAX_REPLY_CHARS:,} characters")
    text = _LATEX_TEXT.sub(r"\1", _without_reasoning(reply).translate(_TYPESET))
    return _marked(_LATEX_SPACE.sub(" ", _LATEX_DEGREE.sub("°", text)), _MAX_NESTING)


def _without_reasoning(reply: str) -> str:
    kept: list[str] = []
    start, is_open = 0, False
    for tag in _THOUGHT.finditer(reply):
        closes = bool(tag[1] or tag[2])
        if not is_open:
            # Some chat templates open the block themselves, so a reply has only its end.
            kept = [] if closes else kept
            kept.append("" if closes else reply[start : tag.start()])
        start, is_open = tag.end(), not closes
    text = "\n".join([*kept, reply[start:]])
    if is_open or (start and not text.strip()):
        raise NoAnswerError("the reply ends with its reasoning")
    return text


def _marked(text: str, depth: int) -> list[str]:
    found, start = [], 0
    while opening := _OPENING.search(text, start):
        if not depth:
            raise NoAnswerError("the reply's marks are nested too deeply")
        found += _labelled(text[start : opening.start()])
        end, start = _closing(text, opening)
        language = opening[0][0] == "`" and _LANGUAGE.match(text, opening.end())
        found += _marked(text[(language or opening).end() : end], depth - 1)
    return found + _labelled(text[start:]) or [text.strip(_MARKUP)]


def _labelled(text: str) -> list[str]:
    """Return what follows each "Answer:"."""
    pieces = (re.sub(r"(?i)\bfinal $", "", piece) for piece in _LABEL.split(text)[1:])
    return [piece.strip(_MARKUP) for piece in pieces if re.search(r'[\w"]', piece)]


def _closing(text: str, opening: re.Match[str]) -> tuple[int, int]:
    if pattern := _CLOSING.get(opening[0][:2].lower()):
        if closing := pattern.search(text, opening.end()):
            return closing.span()
    else:
        depth = 1
        for brace in re.compile("[{}]").finditer(text, opening.end()):
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                return brace.span()
    raise NoAnswerError(f"the reply is cut off after {opening[0][:20]}")


# Numbers

_SIZES: dict[str, dict[str, float]] = {
    "m": {"m|met(?:er|re)s?": 1, "cm|centimet(?:er|re)s?": 0.01, "mm|millimet(?:er|re)s?": 0.001},
    "s": {"s|secs?|seconds?": 1, "ms|milliseconds?": 0.001},
    "deg": {"°|deg|degrees?": 1, "rad|radians?": 180 / math.pi},
    "hz": {"hz|hertz": 1, "khz|kilohertz": 1000},
    "db": {"db|decibels?": 1},
    "percent": {"%|percent": 1},
}
_SIZES["m"]["ft|feet|foot"] = 0.3048
_UNITS = [(unit, words, size) for unit, sizes in _SIZES.items() for words, size in sizes.items()]
_QUANTITY = re.compile(
    r"(?<![\w.])([-+\u2013]?(?:\d+(?:[.,]\d+)*|\.\d+)(?:e[-+]?\d+)?)"
    rf"(?: {{0,3}}(?:{'|'.join(f'({words})' for _, words, _ in _UNITS)})(?![a-z]))?",
    re.I,
)


def numbers(text: str, unit: str = "") -> Iterator[float]:
    """Yield each number. With a `unit`, convert to it, and leave out those of another kind.

    The units are m, s, deg, hz, db and percent.

    >>> list(numbers("R02 hears it at 30 degrees, 250 cm away", "m"))
    [2.5]
    """
    for found in _QUANTITY.finditer(text):
        try:
            value = parse_number(found[1].replace("\u2013", "-"))
        except ValueError as error:
            raise NoAnswerError(f"the reply has the number {error}") from None
        if unit not in _SIZES or found.lastindex in (None, 1):
            yield value
        elif (given := _UNITS[(found.lastindex or 0) - 2])[0] == unit:
            yield value * given[2]


def named_numbers(text: str, names: Mapping[str, tuple[str, str]]) -> list[tuple[str, set[float]]]:
    """Return each mention of a name, with the numbers up to the next name or the line's end.

    `names` has a pattern with no group, and a unit, for each.

    >>> named_numbers("T60 is 800 ms; DRR: -3 dB", {"t": ("T60", "s"), "d": ("DRR", "db")})
    [('t', {0.8}), ('d', {-3.0})]
    """
    either = "|".join(f"(?P<{name}>{pattern})" for name, (pattern, _) in names.items())
    mentions = list(re.finditer(rf"(?<![a-z0-9])(?:{either})(?![a-z0-9])", text, re.I))
    if not mentions:
        return []
    # In "3 dB DRR, 5 dB C50", each name would get the next one's number.
    before = text[: mentions[0].start()].rstrip(" ")
    if any(found.end() == len(before) for found in _QUANTITY.finditer(before)):
        return []
    ends = [*(mention.start() for mention in mentions[1:]), len(text)]
    named = []
    for mention, end in zip(mentions, ends, strict=True):
        name, line = str(mention.lastgroup), text[mention.end() : end].partition("\n")[0]
        named.append((name, set(numbers(line, names[name][1]))))
    return named


# Words

_QUOTED = re.compile(r'(?<!\\)"((?:[^"\\]|\\.)*)"', re.S)
_ABOUT = re.compile(
    r"\b(?:transcri|answer|speaker|person\b|human\b|audio\b|utterance|speech\b|i hear)", re.I
)
_KEYS = ("answer", "transcript", "transcription", "text")


def texts(part: str) -> list[str]:
    """Return the words that a part of a reply gives as its answer: those it quotes, or all.

    >>> texts('The speaker says "Lights off." Anything else?'), texts('he said "no" to me')
    (['Lights off.'], ['he said "no" to me'])
    >>> texts("Here is the transcript: lights off"), texts('{"answer": ""}')
    (['lights off'], [''])
    """
    if part.startswith("{") and isinstance(record := _json(part), dict):
        keys = [key for key in record if key.lower() in _KEYS] or record
        return [record[key] for key in keys if isinstance(record[key], str)]
    lead, *rest = _QUOTED.split(part)
    quoted, around = rest[::2], " ".join([lead, *rest[1::2]])
    lead = lead.rstrip(" *`")
    stands_alone = not lead and not re.match(r",? (?!or\b)\w", "".join(rest[1:2]))
    is_introduced = lead.endswith((":", "\n")) or _ABOUT.search(around) or "" in quoted
    if quoted and (stands_alone or is_introduced):
        return [text if isinstance(text := _json(f'"{raw}"'), str) else raw for raw in quoted]
    lead, colon, words = part.partition(":")
    if colon and _ABOUT.search(lead):
        return [words.strip(_MARKUP).partition("\n\n")[0]]
    return [part]


def _json(text: str) -> object:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
