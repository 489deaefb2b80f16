"""Word times for speech that a person recorded."""

from builders.speech.checks import check_coverage, check_fit
from builders.speech.edges import settle
from builders.speech.editing import aligned, group
from builders.speech.engines import Aligner, RejectedError, Samples, Utterance
from builders.speech.levels import measure
from builders.speech.normalise import normalise, spoken_words
from builders.speech.sphinx import SphinxAligner
from builders.speech.takes import Word
from builders.speech.versions import installed_versions
from schemas.errors import InputError
from schemas.provenance import ModelRecord
from schemas.speech import SpeechOptions


def choose_aligner(options: SpeechOptions) -> Aligner:
    if options.recording_aligner == "pocketsphinx":
        return SphinxAligner()
    from builders.speech.ctc import MmsAligner, Wav2Vec2Aligner

    return (MmsAligner if options.recording_aligner == "mms_fa" else Wav2Vec2Aligner)(options)


class RecordingAligner:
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
        try:
            tokens = normalise(text)
        except InputError as error:
            raise InputError(f"{label}: {error}") from error
        try:
            spans = aligned(Utterance(samples, rate_hz), tokens, self._aligner).spans
            check_fit(spoken_words(tokens), spans, self._limits)
            levels = measure(samples, rate_hz)
            spans = settle(spans, levels)
            check_coverage(spans, levels, self._limits, ends=True)
            return tuple(group(tokens, spans))
        except RejectedError as fault:
            raise InputError(f"{label}: {fault}; correct its text or leave it out") from fault
