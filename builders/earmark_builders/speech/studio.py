"""What a recipe calls: `Studio` speaks a text; `RecordingAligner` times a recording."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import cycle
from pathlib import Path

from earmark_builders.speech.editing import aligned, check_coverage, check_fit, finish, group, join
from earmark_builders.speech.engines import Aligner, RejectedError, Samples, Utterance, Voice
from earmark_builders.speech.levels import measure, snap_to_sound
from earmark_builders.speech.normalise import Token, normalise, sentences, spoken_text, spoken_words
from earmark_builders.speech.piper_voice import PiperVoice
from earmark_builders.speech.sphinx import SphinxAligner
from earmark_builders.speech.takes import Speaker, Take, TakeCache, Word
from earmark_builders.speech.versions import installed_versions
from earmark_manifests import wav
from earmark_manifests.hashing import derive_seed, digest_file, digest_of
from earmark_schemas.errors import GateError, InputError, did_you_mean
from earmark_schemas.provenance import ModelRecord
from earmark_schemas.speech import SpeechOptions

PREFLIGHT_SCRIPTS = 3
PREFLIGHT_RATE_HZ = 24_000
# These only turn text into tokens or list libraries, and a take's key has both already.
_UNKEYED = ("__init__", "context", "lexicon", "normalise", "numerals", "readings", "versions")


class Studio:
    """Loads a model only when a take is not in the cache. Use one in each process."""

    def __init__(self, options: SpeechOptions, cache_dir: Path) -> None:
        self._options = options
        self._versions = installed_versions(options)
        if options.takes_dir and not options.takes_dir.is_dir():
            raise InputError("no such folder; correct speech.takes_dir", options.takes_dir)
        self._voice = _choose_voice(options)
        self._aligner = choose_aligner(options)
        self._cache = TakeCache(cache_dir)

    @property
    def speakers(self) -> tuple[Speaker, ...]:
        return self._voice.speakers

    def models(self) -> list[ModelRecord]:
        """Fetch the weights that takes will need, and return a record of each file."""
        aligns = not self._options.uses_voice_times or self._options.takes_dir
        return self._voice.models() + (self._aligner.models() if aligns else [])

    def preflight(self, texts: Iterable[str]) -> None:
        """Fail now rather than in an hour: read every text, and speak and align the first three.

        One hard script is no fault of the engines. It is left to `take`, which knows its label.
        """
        distinct = list(dict.fromkeys(texts))
        for text in distinct:
            _tokens(text, f"the script '{text[:40]}'")
        self.models()
        trials = list(zip(distinct[:PREFLIGHT_SCRIPTS], cycle(self.speakers)))
        faults = []
        for text, speaker in trials:
            try:
                self._synthetic(normalise(text), speaker.name, 0, PREFLIGHT_RATE_HZ)
            except RejectedError as fault:
                faults.append(f"{speaker.name} {fault}")
        if faults and len(faults) == len(trials):
            raise GateError(
                "speech preflight: no trial script passed. Check the weights, speech.speakers "
                "and speech.limits.\n" + "\n".join(faults)
            )

    def take(self, text: str, speaker: str, seed: int, *, rate_hz: int, label: str) -> Take:
        """Return the text as speech: `speech.takes_dir`/LABEL.wav if that exists, else the voice.

        `label` also names the script in errors. It has no effect on a synthetic take.
        """
        names = [known.name for known in self.speakers]
        if speaker not in names:
            raise InputError(f"{label}: no speaker '{speaker}'; {did_you_mean(speaker, names)}")
        tokens = _tokens(text, label)
        folder = self._options.takes_dir
        if folder and (recording := folder / f"{label}.wav").exists():
            return self._supplied(tokens, recording, rate_hz)
        try:
            return self._synthetic(tokens, speaker, seed, rate_hz)
        except RejectedError as fault:
            remedy = f"in {folder}" if folder else "in a folder named by speech.takes_dir"
            raise GateError(
                f"{label}: {speaker} {fault}. Finished takes are kept. Reword the script, raise "
                f"speech.limits.attempts, or record it as {label}.wav {remedy}. Its text: {text}"
            ) from fault

    def _synthetic(self, tokens: Sequence[Token], speaker: str, seed: int, rate_hz: int) -> Take:
        parts = []
        for at, sentence in enumerate(sentences(tokens, self._voice.max_characters)):
            own_seed = derive_seed(seed, at)
            source = [self._voice.identity(speaker), own_seed, spoken_text(sentence)]
            key = self._key(sentence, rate_hz, source, aligns=not self._options.uses_voice_times)
            speak = partial(self._sentence, sentence, speaker, own_seed, rate_hz)
            parts.append(self._cache.get(key, speak))
        return join(parts, self._options.sentence_pause_s)

    def _sentence(self, tokens: Sequence[Token], speaker: str, seed: int, rate_hz: int) -> Take:
        limits = self._options.limits
        for attempt in range(limits.attempts):
            try:
                utterance = self._voice.speak(tokens, speaker, derive_seed(seed, attempt))
                if not self._options.uses_voice_times:
                    utterance = aligned(utterance, tokens, self._aligner)
                return replace(finish(utterance, tokens, rate_hz, limits), retries=attempt)
            except RejectedError as fault:
                last = fault
        written = " ".join(token.text for token in tokens)
        raise RejectedError(f"failed {limits.attempts} times at '{written}'; last, {last}")

    def _supplied(self, tokens: Sequence[Token], path: Path, rate_hz: int) -> Take:
        def make() -> Take:
            try:
                utterance = Utterance(audio.samples.mean(axis=1), audio.rate_hz)
                utterance = aligned(utterance, tokens, self._aligner)
                take = finish(utterance, tokens, rate_hz, self._options.limits)
            except RejectedError as fault:
                written = " ".join(token.text for token in tokens)
                raise InputError(f"{fault}. Record it again, saying: {written}", path) from fault
            return replace(take, supplied=True)

        audio = wav.read_audio(path)
        key = self._key(tokens, rate_hz, digest_file(path).blake3, aligns=True)
        return self._cache.get(key, make)

    def _key(self, tokens: Sequence[Token], rate_hz: int, source: object, *, aligns: bool) -> str:
        return digest_of(
            [(token.index, token.text, token.words, token.pause) for token in tokens],
            rate_hz,
            source,
            [record.sha256 for record in self._aligner.models()] if aligns else None,
            # The first attempt that passes is the take, however many more were allowed.
            self._options.limits.model_dump(exclude={"attempts"}),
            self._options.device,
            self._versions,
            _code_digest(),
        )


def _choose_voice(options: SpeechOptions) -> Voice:
    if options.voice == "piper":
        return PiperVoice(options)
    from earmark_builders.speech.xtts_voice import XttsVoice

    return XttsVoice(options)


def _tokens(text: str, label: str) -> tuple[Token, ...]:
    try:
        return normalise(text)
    except InputError as error:
        raise InputError(f"{label}: {error}") from error


@cache
def _code_digest() -> str:
    """Digest the code that turns tokens into samples and word times."""
    files = [
        file for file in sorted(Path(__file__).parent.glob("*.py")) if file.stem not in _UNKEYED
    ]
    return digest_of([_bare_code(file.read_bytes()) for file in (*files, Path(wav.__file__))])


def _bare_code(source: bytes) -> str:
    """Return Python source without its comments, docstrings and layout."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [
                line
                for line in node.body
                if not (isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant))
            ]
    return ast.unparse(tree)


def choose_aligner(options: SpeechOptions) -> Aligner:
    """Return the aligner that the options name. Those that need torch are imported only here."""
    if options.recording_aligner == "pocketsphinx":
        return SphinxAligner()
    from earmark_builders.speech.ctc import MmsAligner, Wav2Vec2Aligner

    return (MmsAligner if options.recording_aligner == "mms_fa" else Wav2Vec2Aligner)(options)


class RecordingAligner:
    """Finds word times in speech that a person recorded."""

    def __init__(self, options: SpeechOptions) -> None:
        installed_versions(options)
        self._limits = options.limits
        self._aligner = choose_aligner(options)

    def models(self) -> list[ModelRecord]:
        return self._aligner.models()

    def align(self, samples: Samples, rate_hz: int, text: str, *, label: str) -> tuple[Word, ...]:
        """Return the words of `text` with their times in mono audio, which may hold any pauses.

        Raises InputError, under `label`, if the audio does not seem to say the text.
        """
        tokens = _tokens(text, label)
        try:
            spans = aligned(Utterance(samples, rate_hz), tokens, self._aligner).spans
            check_fit(spoken_words(tokens), spans, self._limits)
            levels = measure(samples, rate_hz)
            spans = snap_to_sound(spans, levels)
            check_coverage(spans, levels, self._limits, ends=True)
            return tuple(group(tokens, spans))
        except RejectedError as fault:
            raise InputError(f"{label}: {fault}; correct its text or leave it out") from fault
