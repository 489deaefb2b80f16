"""Each turn says its own script, at its word times. Trigger windows rest on those times."""

import posixpath
import re
from collections.abc import Iterator
from string import ascii_lowercase
from typing import Any

from earmark_audit.checker import check
from earmark_audit.contents import Snapshot
from earmark_audit.tables import Record, as_number
from earmark_audit.words import TimedWord
from earmark_audit.words.gate import Utterance, check_words
from earmark_audit.words.spelling import spell
from earmark_recipes.dsb_ifeval.check import tables
from earmark_recipes.dsb_ifeval.check.links import TURNS, audio_folder
from earmark_recipes.dsb_ifeval.schema.rows import SCRIPTS, ScriptRow

_ROUNDING_S = 0.1
_MIN_LETTERS = 4  # shorter words may be units or abbreviations
_UNITS = "one|first two|twe|second three|thir fou?r fi[vf] six seven eigh nin"
_STEMS = {str(digit): re.compile(stem) for digit, stem in enumerate(_UNITS.split(), 1)}


@check("label.words", needs=tables.SCRIPTS.fields("segments"))
def check_readings(snapshot: Snapshot) -> None:
    """The listener hears the spoken form, so that must be a reading of the written word."""
    for script in snapshot.rows(tables.SCRIPTS):
        words = [word for segment in script.segments for word in segment.words]
        odd = [f"{w.word!r} as {w.spoken!r}" for w in words if not reads_as(w.word, w.spoken)]
        message = f"{script.audio_key}: misreads {', '.join(odd[:3])}"
        snapshot.report["label.words"].expect(not odd, SCRIPTS, message)


def reads_as(written: str, spoken: str) -> bool:
    """Whether a whole number keeps its digits, and a plain word its letters. Others always pass.

    >>> reads_as("1865,", "eighteen sixty five"), reads_as("15", "fifty"), reads_as("left", "right")
    (True, False, False)
    """
    core = written.strip("\"'(),.;:!?")
    if re.fullmatch("[0-9]+", core):
        return "".join(map(_digits, spoken.split())) == core.replace("0", "")
    if re.fullmatch("[A-Z]?[a-z]+", core) and len(core) >= _MIN_LETTERS:
        letters = iter(spoken.lower())  # an abbreviation's letters are among those of its word
        words = spell(core, ascii_lowercase)
        return all(letter in letters for word in words for letter in word.letters)
    return True


def _digits(word: str) -> str:
    """Return the digits, other than zeros, that a number word stands for."""
    if word.startswith(("ten", "eleven")):
        return "1" if word.startswith("ten") else "11"
    unit = next((digit for digit, stem in _STEMS.items() if stem.match(word)), "")
    return f"1{unit}" if "teen" in word or word.startswith("twel") else unit


@check("signal.words", needs=tables.SCRIPTS.fields("segments"))
def hear_words(snapshot: Snapshot) -> None:
    """A recogniser hears each word of a turn, in its spoken form, at its time."""
    rows = snapshot.rows(tables.SCRIPTS)
    check_words(snapshot, (turn for script in rows for turn in _turns(script)))


def _turns(script: ScriptRow) -> Iterator[Utterance]:
    origin = script.same_as or script.variant_of or script.audio_key
    remedy = (
        f"If a build stops here, reword the script, record this part in speech.takes_dir, or add "
        f"dsb-ifeval/{origin} to speech.exclude"
    )
    for turn, path in enumerate((script.audio.turn1_wav, script.audio.turn2_wav), 1):
        words = [word for part in script.segments if part.turn == turn for word in part.words]
        trigger_s = script.ground_truth_timestamps.get("trigger_word_end_s") if turn == 2 else None
        timed = [TimedWord(w.spoken, w.start_s, w.end_s, w.end_s == trigger_s) for w in words]
        yield Utterance(path, timed, remedy=remedy)


@check("signal.words", needs=tables.MANIFEST.fields("audio.turn1_wav"), foreign_only=True)
def hear_words_as_described(snapshot: Snapshot) -> None:
    """The fields of a segment are in the authors' examples only, so a row may lack them."""
    claims: dict[Utterance, None] = {}
    untold = set()
    for row in snapshot.records(tables.MANIFEST).rows:
        for turn, name in enumerate(TURNS, 1):
            stated = row.text(f"audio.turn{turn}_wav") or f"{audio_folder(row)}/{name}"
            path = posixpath.normpath(stated)
            if words := _described_words(row, turn):
                claims[Utterance(path, words)] = None
            else:
                untold.add(path)
    check_words(snapshot, claims)
    if untold:
        needed = f"the fields that hold the text of {len(untold):,} turn(s), such as {min(untold)}"
        snapshot.skip_undescribed("signal.words", needed)


def _described_words(row: Record, turn: int) -> str | tuple[TimedWord, ...]:
    """Return a turn's timed words, or its text where the times cannot be understood."""
    parts = [part for part in _objects(row.get("segments")) if part.get("turn") == turn]
    speech = [part for part in parts if part.get("kind") != "silence"]
    timed = [_timed_words(part) for part in speech]
    if all(timed):
        return tuple(word for words in timed for word in words)
    texts = [
        _text(part, "text") or " ".join(_text(w, "word") for w in _objects(part.get("words")))
        for part in speech
    ]
    return " ".join(texts) if all(map(str.strip, texts)) else ""


def _timed_words(segment: dict[str, Any]) -> list[TimedWord]:
    """Times outside their segment must count from another origin, so they are not used."""
    words = []
    for word in _objects(segment.get("words")):
        text = _text(word, "spoken") or _text(word, "word")
        start_s, end_s = as_number(word.get("start_s")), as_number(word.get("end_s"))
        if not text or start_s is None or end_s is None:
            return []
        words.append(TimedWord(text, start_s, end_s))
    opens_s = as_number(segment.get("start_s")) or 0.0
    return words if words and words[0].start_s >= opens_s - _ROUNDING_S else []


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _text(values: dict[str, Any], key: str) -> str:
    return value if isinstance(value := values.get(key), str) else ""
