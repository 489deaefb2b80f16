"""Word times for speech that a person recorded."""

from earmark_builders.speech.checks import check_coverage, check_fit
from earmark_builders.speech.edges import settle
from earmark_builders.speech.editing import aligned, group
from earmark_builders.speech.engines import Aligner, RejectedError, Samples, Utterance
from earmark_builders.speech.levels import measure
from earmark_builders.speech.normalise import normalise, spoken_words
from earmark_builders.speech.sphinx import SphinxAligner
from earmark_builders.speech.takes import Word
from earmark_builders.speech.versions import installed_versions
from earmark_schemas.errors import InputError
from earmark_schemas.provenance import ModelRecord
from earmark_schemas.speech import SpeechOptions


def choose_aligner(options: SpeechOptions) -> Aligner:
    if options.recording_aligner == "pocketsphinx":
        return SphinxAligner()
    from earmark_builders.speech.ctc import MmsAligner, Wav2Vec2Aligner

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
