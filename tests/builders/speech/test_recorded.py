import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from earmark_builders.speech.studio import RecordingAligner, Studio
from earmark_manifests.wav import quantise, write_wav
from earmark_schemas.errors import InputError
from earmark_schemas.speech import SpeechOptions
from tests.builders.speech.listening import boundary_errors_s, librispeech

RATE_HZ = 16_000


@pytest.fixture(scope="module")
def align():
    aligner = RecordingAligner(SpeechOptions())
    return lambda samples, text, rate_hz=RATE_HZ: aligner.align(samples, rate_hz, text, label="u1")


@pytest.fixture(scope="module")
def recordings(real_data):
    return librispeech(real_data)


def test_words_of_spliced_recordings_lie_on_their_own_side_of_the_splice(align, recordings):
    for (first, first_text), (second, second_text) in (recordings[:2], recordings[2:4]):
        samples = np.concatenate([first, np.zeros(RATE_HZ), second])
        words = align(samples, f"{first_text} {second_text}")
        assert [word.text for word in words] == f"{first_text} {second_text}".split()
        cut, splice_s = len(first_text.split()), len(first) / RATE_HZ
        assert splice_s - 1 < words[cut - 1].end_s <= splice_s + 0.02
        assert splice_s + 0.98 <= words[cut].start_s < splice_s + 2


def test_times_depend_neither_on_rate_nor_on_what_was_aligned_before(align, recordings):
    first = align(*recordings[0])
    align(*recordings[1])
    assert align(*recordings[0]) == first
    samples, text = recordings[0]
    assert (
        np.median(boundary_errors_s(first, align(resample_poly(samples, 3, 1), text, 48_000)))
        < 0.011
    )


def test_digits_and_unknown_words_are_aligned(align, real_data):
    samples, _ = soundfile.read(next(real_data.rglob("367-130732-0007.flac")))
    plain = (
        "One pound of lobster meat, one teaspoonful of butter, one half pint of cream, "
        "yolks of four eggs, one wine glass of sherry, lobster fat."
    )
    written = (
        "1 lb of lobbster meat, 1 teaspoonful of butter, 1 half pint of cream, "
        "yoaks of 4 eggs, 1 wine glass of sherree, lobster fat."
    )
    words = align(samples, written)
    assert [(word.text, word.spoken) for word in words[:2]] == [("1", "one"), ("lb", "pound")]
    assert boundary_errors_s(words, align(samples, plain)).max() < 0.06


def test_a_wrong_or_partial_text_is_refused(align, recordings):
    (samples, text), (more, other) = recordings[:2]
    with pytest.raises(InputError, match=r"u1: .*(not seem to say|not find).*correct its text"):
        align(samples, other)
    with pytest.raises(InputError, match=r"u1: .*(not in the text|not seem to say)"):
        align(np.concatenate([samples, more]), text)
    with pytest.raises(InputError, match="u1: it is silent"):
        align(np.zeros(RATE_HZ), text)


def test_a_supplied_recording_stands_in_for_the_voice(recordings, tmp_path):
    (samples, text), (other, _) = recordings[:2]
    path = tmp_path / "takes" / "R1.turn2.0.wav"
    write_wav(path, quantise(np.stack([samples, samples / 2], axis=1)), RATE_HZ)
    studio = Studio(SpeechOptions(takes_dir=path.parent), tmp_path / "cache")

    def take():
        return studio.take(text, studio.speakers[0].name, 0, rate_hz=24_000, label="R1.turn2.0")

    made = take()
    assert made.supplied
    assert [word.text for word in made.words] == text.split()
    assert made.words[-1].end_s == made.duration_s < len(samples) / RATE_HZ - 0.3
    assert {record.role for record in studio.models()} == {"voice", "aligner"}

    write_wav(path, quantise(other), RATE_HZ)
    with pytest.raises(InputError, match=r"R1\.turn2\.0\.wav: .*Record it again, saying: "):
        take()
