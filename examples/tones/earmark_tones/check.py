"""The audit. It measures each label again from the audio, and imports nothing from the builder."""

import numpy as np

from earmark.recipe import Checker, Snapshot, Sounds, Table, check, listed_files, unique_ids
from earmark_tones.schema import LABELS, RATE_HZ, Tone

TONES = Table(LABELS, Tone)
TOLERANCE_HZ = 0.2


@check("schema.audio", "signal.pitch", needs=TONES.fields("path", "pitch_hz"))
def check_pitch(snapshot: Snapshot) -> None:
    """The strongest frequency of each file must be its label."""
    for tone in snapshot.rows(TONES):
        if audio := snapshot.audio(tone.path, channels=1, rate_hz=RATE_HZ):
            spectrum = np.abs(np.fft.rfft(audio.samples[:, 0], 10 * RATE_HZ))
            heard_hz = spectrum.argmax() / 10
            snapshot.report["signal.pitch"].expect(
                abs(heard_hz - tone.pitch_hz) <= TOLERANCE_HZ,
                tone.path,
                f"is labelled {tone.pitch_hz} Hz, but sounds at {heard_hz} Hz",
            )


CHECKER = Checker(
    [unique_ids(TONES, "id"), listed_files(TONES, "path", under="audio/"), check_pitch],
    count=lambda snapshot: {"tones": len(snapshot.rows(TONES))},
    # Low tones are narrow, and two may draw the same pitch.
    sounds=Sounds(kinds={"audio/*": ["signal.bandwidth"]}, repeats=True),
)
