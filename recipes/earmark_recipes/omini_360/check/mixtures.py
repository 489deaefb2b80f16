"""Whether each auxiliary waveform holds the events that its rows describe."""

from collections.abc import Callable
from functools import lru_cache

from earmark_audit.release import Release
from earmark_manifests.wav import FULL_SCALE, Audio, read_audio, read_pcm
from earmark_recipes.omini_360.check.contents import Contents
from earmark_recipes.omini_360.check.listening import Heard, Samples
from earmark_recipes.omini_360.check.sources import NEEDS_SOURCES, SourceFiles
from earmark_recipes.omini_360.schema.rows import CLIP_S, AuxRow
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Report

MIN_LIKENESS = 0.9
_SOUNDING_WITHIN_DB, _MIN_SOUNDING_SHARE = 35.0, 0.65
_QUIETEST_DB, _LEVEL_TOLERANCE_DB = -60.0, 0.02


def check_mixtures(
    release: Release, files: SourceFiles, contents: Contents, rate_hz: int, report: Report
) -> None:
    @lru_cache(maxsize=4)  # twins follow each other
    def dry(path: str) -> Audio | None:
        file = files.find(path)
        return read_audio(file) if file else None

    if not files.at_hand:
        report["signal.identity"].skip_reason = NEEDS_SOURCES
    # The four questions on a waveform make the same claims, unless one has been altered.
    claims = {(row.audio_path, row.events, row.candidates): row for _, row in contents.auxiliary}
    for row in claims.values():
        ears = None
        with report["schema.audio"].reading(row.audio_path):
            pcm = read_pcm(release.file(row.audio_path), rate_hz, 2)
            if len(pcm) != CLIP_S * rate_hz:
                raise InputError(f"lasts {len(pcm) / rate_hz:.3f} s, not {CLIP_S:.0f} s")
            ears = pcm / FULL_SCALE
        if ears is not None:
            _check_events(row, ears, rate_hz, dry, report)


def _check_events(
    row: AuxRow, ears: Samples, rate_hz: int, dry: Callable[[str], Audio | None], report: Report
) -> None:
    window, path, rest = report["signal.window"], row.audio_path, ears.copy()
    for event, candidate in zip(row.events, row.candidates, strict=True):
        what = f"{row.id}: the {candidate.noun} at {event.onset_s} s"
        first, last = (
            round(s * rate_hz) for s in (event.onset_s, event.onset_s + event.duration_s)
        )
        if not window.expect(last <= len(ears), path, f"{what} runs past the end"):
            continue
        heard, rest[first:last] = Heard(ears[first:last], rate_hz), 0
        sounding, level_db = heard.sounding(_SOUNDING_WITHIN_DB), heard.level_db
        fills = sounding[0] and sounding[-1] and sounding.mean() >= _MIN_SOUNDING_SHARE
        window.expect(fills and level_db > _QUIETEST_DB, path, f"{what} does not fill its window")
        message = f"{what} is at {level_db:.2f} dBFS, not {event.rms_db}"
        window.expect(abs(level_db - event.rms_db) <= _LEVEL_TOLERANCE_DB, path, message)
        message = f"{what} does not come from {list(candidate.center)}"
        report["signal.direction"].expect(heard.comes_from(candidate), path, message)
        with report["schema.audio"].reading(candidate.dry_audio):
            if recording := dry(candidate.dry_audio):
                same = heard.likeness(recording, event.dry_offset_s) >= MIN_LIKENESS
                report["signal.identity"].expect(same, path, f"{what} is not its dry recording")
    window.expect(not rest.any(), path, f"{row.id}: there is sound outside its two windows")
