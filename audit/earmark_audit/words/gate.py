"""`signal.words` for a recipe's checker: in a build's gate, on a release, and on a snapshot."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from earmark_audit.clips import Clip, Source
from earmark_audit.contents import Snapshot
from earmark_audit.signals.store import cache_folder
from earmark_audit.words.listener import Listener
from earmark_audit.words.ranking import Ranking, rank_clips
from earmark_audit.words.verdict import TimedWord, Verdict
from earmark_manifests.threads import usable_cores
from earmark_manifests.weights import MODEL_DIR, NO_LISTENER, WAV2VEC2, ModelUnavailableError
from earmark_schemas.errors import first_few
from earmark_schemas.findings import WORDS, Finding

_MAX_THREADS = 8  # each needs some hundred MB
_SAME_MODEL = (
    "the build aligned its words with the listener's own model, which is no second opinion; set "
    "speech.aligner to pocketsphinx or mms_fa"
)


@dataclass(frozen=True, slots=True)
class Utterance:
    """What one talker should say in a file, or in a span of it."""

    path: str
    words: str | Sequence[TimedWord]
    """Numbers are checked only if written as spoken. Times count from `start_s`."""
    start_s: float = 0.0
    end_s: float | None = None
    remedy: str = ""
    """Ends the message if the audio is clearly wrong."""


def check_words(snapshot: Snapshot, utterances: Iterable[Utterance]) -> None:
    """Listen to each utterance. Call it once, from a rule that has the code `signal.words`.

    One that is clearly wrong is an error. One in doubt is a note, which no release stores. Leave
    out overlapping speech, and report under `schema.audio` any file that cannot be read.
    """
    report, built = snapshot.report, snapshot.built
    check = report.declared(WORDS)
    check.limit = None  # the list of doubts is to be whole
    listed = [one for one in utterances if one.path in snapshot.files]
    gaps = []
    try:
        ranked = _rank(snapshot, listed)
    except ModelUnavailableError as error:
        gaps.append(NO_LISTENER)  # a release stores this, so it names nothing of this machine
        report.notes.append(f"{WORDS}: {error}")
    else:
        check.examined += len(ranked.checked)
        for clip, verdict in ranked.checked:
            if verdict.status != "right":
                check.add(_finding(listed[int(clip.id)], verdict))
        for reason, clips in ranked.left_out.items():
            gaps.append(f"{first_few([clip.source.path for clip in clips], 3)}: {reason}")
    if built and WAV2VEC2.files["model.safetensors"] in {model.sha256 for model in built.models}:
        gaps.append(_SAME_MODEL)

    if not built or built.format_version > 1:
        for gap in gaps:
            check.skip(gap)
    elif gaps and not check.examined:  # such a release passed --strict without this check
        report.withdraw(WORDS, f"format 1 does not require it, and {gaps[0]}")
    else:
        report.notes += [f"{WORDS} left a gap, which format 1 allows: {gap}." for gap in gaps]


def _rank(snapshot: Snapshot, utterances: Sequence[Utterance]) -> Ranking:
    if not utterances:
        return Ranking([], {})
    clips, times = [], {}
    for at, one in enumerate(utterances):
        text = one.words if isinstance(one.words, str) else None
        clips.append(Clip(str(at), Source(one.path), one.start_s, one.end_s, text=text))
        if not isinstance(one.words, str):
            times[str(at)] = one.words
    folder = snapshot.inputs.get(MODEL_DIR)
    if folder and not (folder / WAV2VEC2.folder).is_dir():
        folder = None  # it is there for the voices, and must not hide EARMARK_MODEL_DIR
    with Listener(cache_folder(snapshot.root), model_dir=folder) as listener:
        cores = min(usable_cores(), _MAX_THREADS)
        return rank_clips(listener, snapshot.root, clips, cores=cores, word_times=times)


def _finding(utterance: Utterance, verdict: Verdict) -> Finding:
    message, start_s = verdict.message, utterance.start_s
    if start_s:
        message = f"in the speech that starts at {start_s:.2f} s: {message}"
    named = (one.heard for one in verdict.mistimed if one.message == verdict.message)
    word = next(named, verdict.worst)
    span_s = (round(start_s + word.start_s, 3), round(start_s + word.end_s, 3)) if word else None
    if verdict.status != "wrong":
        return Finding(WORDS, "note", utterance.path, f"in doubt: {message}", span_s=span_s)
    message = ". ".join(filter(None, [message, utterance.remedy]))
    return Finding(WORDS, "error", utterance.path, message, span_s=span_s)
