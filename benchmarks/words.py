"""How many wrong words, transcripts and word times the listener finds, and how fast it is.

The threshold of doubt is the largest gap of a right transcript in LibriSpeech, rounded up. So each
of its speakers is judged by the threshold that the others give. The limits for word times were
chosen on one half of the scripts, and the other half is reported. Exits 1 if a target is missed.
"""

import argparse
import gzip
import json
import math
import random
import re
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

from earmark_audit.clips import Source
from earmark_audit.signals.store import cache_folder
from earmark_audit.words import Emissions, Listener, TimedWord, Verdict, judge
from earmark_audit.words.verdict import DOUBT_NATS, WRONG_NATS
from earmark_schemas.errors import EarmarkError

LIBRISPEECH = Path(__file__).parents[2] / "shared" / "data" / "librispeech"
PROMPTS = "share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz"
PROMPT_SOUNDS = "share/asterisk/sounds/en_US_f_Allison"
SHORTEST_PROMPT = 6
REAL, TELEPHONE = "LibriSpeech", "Asterisk's prompts"
TRIALS = 20
SHIFT_S = 0.3
TIMED_CLIPS = 5
MIN_REPLACED, MIN_WRONG, MAX_FALSE_ALARMS, MIN_SPEED = 0.90, 0.99, 0.02, 12


@dataclass(frozen=True)
class Utterance:
    path: Path
    text: str
    group: str
    """The speaker or the script."""
    times: tuple[TimedWord, ...] = ()

    def heard_by(self, listener: Listener) -> Emissions:
        return listener.hear(self.path.parent, Source(self.path.name))


def librispeech(folder: Path) -> Iterator[Utterance]:
    for table in sorted(folder.rglob("*.trans.txt")):
        for line in table.read_text().splitlines():
            name, text = line.split(" ", 1)
            yield Utterance(table.with_name(f"{name}.flac"), text, name.partition("-")[0])


def prompts(prefix: Path) -> Iterator[Utterance]:
    """Yield the sentences of Debian's asterisk-core-sounds-en-wav: one speaker, at 8 kHz."""
    for line in gzip.decompress((prefix / PROMPTS).read_bytes()).decode().splitlines():
        name, _, text = line.partition(": ")
        path = prefix / PROMPT_SOUNDS / f"{name}.wav"
        if (
            len(text.split()) >= SHORTEST_PROMPT
            and path.exists()
            and not re.search(r"[\[(<]", text)
        ):
            yield Utterance(path, text, "Allison Smith")


def dsb_ifeval(release: Path) -> Iterator[Utterance]:
    for line in (release / "data" / "scripts.jsonl").read_text().splitlines():
        script = json.loads(line)
        group = script["same_as"] or script["variant_of"] or script["audio_key"]
        for turn in (1, 2):
            said = [s for s in script["segments"] if s["turn"] == turn and s["kind"] == "speech"]
            words = [word for segment in said for word in segment["words"]]
            yield Utterance(
                release / script["audio"][f"turn{turn}_wav"],
                " ".join(segment["text"] for segment in said),
                group,
                tuple(TimedWord(w["word"], w["start_s"], w["end_s"]) for w in words),
            )


def second_half(utterances: Sequence[Utterance]) -> list[Utterance]:
    """Scripts, in the order of their names, go to each half in turn."""
    groups = sorted({utterance.group for utterance in utterances})[1::2]
    return [utterance for utterance in utterances if utterance.group in groups]


def thresholds_of_others(listener: Listener, utterances: Sequence[Utterance]) -> dict[str, float]:
    gaps = [(one.group, judge(one.heard_by(listener), one.text).gap_nats) for one in utterances]
    return {
        group: math.ceil(max(gap for other, gap in gaps if other != group)) for group, _ in gaps
    }


def bare(word: str) -> str:
    return re.sub(r"\W", "", word.lower())


def replace_a_word(text: str, pool: Sequence[str], draw: random.Random) -> str:
    """Any word, however short, gives way to one drawn from running text, so mostly a short one."""
    words = text.split()
    at = draw.randrange(len(words))
    words[at] = draw.choice([word for word in pool if bare(word) != bare(words[at])])
    return " ".join(words)


def shift(words: Sequence[TimedWord], by_s: float, only: int | None = None) -> list[TimedWord]:
    return [
        replace(word, start_s=word.start_s + by_s, end_s=word.end_s + by_s)
        if only in (None, at)
        else word
        for at, word in enumerate(words)
    ]


def trials(
    listener: Listener, utterances: Sequence[Utterance], thresholds: dict[str, float]
) -> dict[str, list[Verdict]]:
    draw = random.Random(0)
    pool = [word for utterance in utterances for word in utterance.text.split()]
    verdicts: dict[str, list[Verdict]] = {}
    for one in utterances:
        heard = one.heard_by(listener)
        others = [other.text for other in utterances if bare(other.text) != bare(one.text)]
        # The texts nearest in length, since one that cannot fit the audio is too easy.
        others.sort(key=lambda text: abs(len(text) - len(one.text)))
        cases = {
            "right transcript": [one.text],
            "one word replaced": [replace_a_word(one.text, pool, draw) for _ in range(TRIALS)],
            "another transcript": others[: TRIALS // 2],
        }
        if one.times:
            signs = (-SHIFT_S, SHIFT_S)
            cases["right word times"] = [one.times]
            cases[f"all times off by {SHIFT_S} s"] = [shift(one.times, by) for by in signs]
            cases[f"one time off by {SHIFT_S} s"] = [
                shift(one.times, by, draw.randrange(len(one.times))) for by in signs * 3
            ]
        nats = thresholds.get(one.group, DOUBT_NATS)
        with mock.patch("earmark_audit.words.verdict.DOUBT_NATS", nats):
            for name, transcripts in cases.items():
                verdicts.setdefault(name, []).extend(judge(heard, text) for text in transcripts)
    return verdicts


def share(verdicts: Sequence[Verdict], *statuses: str) -> float:
    return sum(verdict.status in statuses for verdict in verdicts) / len(verdicts)


def report(title: str, verdicts: dict[str, list[Verdict]]) -> list[str]:
    """Print the table of one corpus, and return the targets that it misses."""
    print(f"\n{title:<26}{'trials':>7}{'in doubt or wrong':>19}{'clearly wrong':>15}")
    found = {name: share(some, "doubtful", "wrong") for name, some in verdicts.items()}
    for name, some in verdicts.items():
        print(f"{name:<26}{len(some):>7}{found[name]:>19.1%}{share(some, 'wrong'):>15.1%}")
    right = verdicts["right transcript"]
    print(f"largest gap of a right transcript: {max(v.gap_nats for v in right):.1f} nats")
    met = {
        "replaced words": found["one word replaced"] >= MIN_REPLACED,
        "wrong transcripts": found["another transcript"] >= MIN_WRONG,
        "false alarms": title not in (REAL, TELEPHONE)
        or found["right transcript"] <= MAX_FALSE_ALARMS,
        "false failures": not share(right + verdicts.get("right word times", []), "wrong"),
    }
    return [f"{title}: {target}" for target, passed in met.items() if not passed]


def speed(utterances: Sequence[Utterance]) -> float:
    """Seconds of audio for a second of one core: decoding, the model and the alignment."""
    audio_s = cpu_s = 0.0
    with Listener(None) as uncached:
        for at, one in enumerate(utterances[:: max(len(utterances) // (TIMED_CLIPS + 1), 1)]):
            start = time.process_time()
            heard = one.heard_by(uncached)
            judge(heard, one.text)
            if at:  # the first loads the model
                cpu_s += time.process_time() - start
                audio_s += heard.duration_s
    return audio_s / cpu_s


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="a release of DSB-IFEval")
    parser.add_argument("--librispeech", type=Path, default=LIBRISPEECH)
    parser.add_argument("--prefix", type=Path, default=Path("/usr"), help="of Asterisk's prompts")
    arguments = parser.parse_args()
    real = list(librispeech(arguments.librispeech))
    if not real:
        parser.error(f"{arguments.librispeech} has no *.trans.txt; pass --librispeech")
    corpora = {REAL: real, "DSB-IFEval": second_half(list(dsb_ifeval(arguments.release)))}
    if (arguments.prefix / PROMPTS).exists():
        corpora[TELEPHONE] = list(prompts(arguments.prefix))
    else:
        print("For telephone speech too, install Debian's asterisk-core-sounds-en-wav.")

    print(f"in doubt over {DOUBT_NATS:g} nats, clearly wrong over {WRONG_NATS:g}")
    missed = []
    with Listener(cache_folder(arguments.release)) as listener:
        thresholds = thresholds_of_others(listener, real)
        print(f"for each speaker of {REAL}, by the others: {thresholds}")
        for title, utterances in corpora.items():
            missed += report(title, trials(listener, utterances, thresholds))
    times = speed(real)
    print(f"\n{times:.1f} times as fast as real time on one core")
    if times < MIN_SPEED:
        missed.append("speed")
    for target in missed:
        print(f"MISSED {target}")
    return 1 if missed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (EarmarkError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
