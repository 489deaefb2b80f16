"""Reads the audio of a snapshot, in whatever encoding it has."""

from collections.abc import Iterator, Sequence

from earmark_audit.foreign.folder import Folder
from earmark_manifests.progress import track
from earmark_manifests.wav import Audio, read_audio
from earmark_schemas.errors import InputError


def read_sounds(
    folder: Folder, paths: Sequence[str], channels: int | None = None, rate_hz: int | None = None
) -> Iterator[tuple[str, Audio]]:
    """Yield the files that have the stated form; the others are findings."""
    for path in track(paths, "Listening", len(paths)):
        audio = None
        with folder.report["schema.audio"].reading(path):
            audio = _conforming(read_audio(folder.report.root / path), channels, rate_hz)
        if audio:
            yield path, audio


def _conforming(audio: Audio, channels: int | None, rate_hz: int | None) -> Audio:
    if channels not in (None, audio.channels):
        raise InputError(f"expected {channels} channel(s), got {audio.channels}")
    if rate_hz not in (None, audio.rate_hz):
        raise InputError(f"expected {rate_hz} Hz, got {audio.rate_hz}")
    if not len(audio.samples):
        raise InputError("holds no samples")
    return audio
