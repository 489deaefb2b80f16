"""Judges each recording against its own dataset. `check` also runs the checks of the rows."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import PurePosixPath
from statistics import median_high

from earmark_audit.clips import Clip, Source
from earmark_audit.signals import labels
from earmark_audit.signals.meter import LOSSY, Measurement
from earmark_audit.signals.shortcuts import check_shortcuts
from earmark_audit.signals.verdict import Fault, Limits, Verdict
from earmark_schemas.errors import first_few

Files = Sequence[tuple[str, Measurement]]
_WAVE = ("WAV", "WAVEX", "RF64")
_CONTAINERS = {
    ".wav": _WAVE,
    ".flac": ("FLAC",),
    ".mp3": ("MP3",),
    ".ogg": ("OGG",),
    ".oga": ("OGG",),
    ".opus": ("OGG",),
    ".aif": ("AIFF",),
    ".aiff": ("AIFF",),
    ".aifc": ("AIFF",),
    ".au": ("AU",),
    ".caf": ("CAF",),
    ".w64": ("W64",),
    ".sph": ("NIST",),
    ".m4a": (),
    ".aac": (),
    ".webm": (),
}
_SIGNAL_CODES = ("silent", "clipped", "bandwidth", "dropout", "offset")
_PADDED_SHARE = 0.1


def check(
    clips: Sequence[Clip],
    rows: Mapping[Source, Measurement],
    limits: Limits | None = None,
    declared_keys: Collection[str] = (),
) -> Verdict:
    """Run every check that needs only clips and measurements. The worst faults of a code lead.

    `declared_keys` names the keys, of `Clip.keys` or "speaker", that must not be in two splits.
    """
    verdict = Verdict(limits or Limits())
    files = [(source.name, row) for source, row in rows.items()]
    _check_decoding(files, verdict)
    whole = [(name, row) for name, row in files if not row.fault]
    _check_formats(whole, verdict)
    _check_signals(whole, verdict)
    heard = [(clip, rows[clip.source]) for clip in clips if not rows[clip.source].fault]
    labels.check_durations(heard, verdict)
    labels.check_texts(heard, verdict)
    labels.check_keys(clips, declared_keys, verdict)
    labels.check_shared_texts(clips, verdict)
    check_shortcuts(heard, verdict)
    verdict.examined = +verdict.examined
    verdict.faults.sort(key=lambda fault: (fault.code, -fault.badness, fault.path))
    return verdict


def _check_decoding(files: Files, verdict: Verdict) -> None:
    unsupported: dict[str, list[str]] = {}
    for name, row in files:
        if row.fault and row.unsupported:
            unsupported.setdefault(row.fault, []).append(name)
            continue
        verdict.examined["schema.audio"] += 1
        if row.fault:
            verdict.faults.append(Fault("schema.audio", name, row.fault, error=True))
    for reason, names in unsupported.items():
        which = f"each of {len(names):,} files ({first_few(names, 3)})" if names[1:] else names[0]
        verdict.unchecked.append(("schema.audio", f"{which} {reason}"))


def _check_formats(files: Files, verdict: Verdict) -> None:
    if not files:
        return
    verdict.examined["schema.format"] += len(files)
    aspects: dict[str, Callable[[Measurement], str]] = {
        "rate": lambda row: f"{row.rate_hz:,} Hz",
        "channel count": lambda row: f"{row.channels} channel{'s' if row.channels > 1 else ''}",
        "encoding": lambda row: (
            f"{'WAV' if row.container in _WAVE else row.container} {row.encoding}"
        ),
    }
    for aspect, of in aspects.items():
        values = [of(row) for _, row in files]
        counts = Counter(values)
        usual, most = counts.most_common(1)[0]
        rest = f"where {most:,} of {len(files):,} files have {usual}"
        odd = [
            Fault("schema.format", name, f"has {value}, {rest}", most / counts[value])
            for (name, _), value in zip(files, values, strict=True)
            if value != usual
        ]
        verdict.warn(odd, len(files), f"files differ in {aspect} from the commonest, {usual}")
    belied = [
        Fault("schema.format", name, f"is {row.container}, though it is named {suffix}")
        for name, row in files
        if (suffix := PurePosixPath(name).suffix.lower()) in _CONTAINERS
        and row.container not in _CONTAINERS[suffix]
    ]
    verdict.warn(belied, len(files), "files are not of the format that their suffix names")


def _check_signals(files: Files, verdict: Verdict) -> None:
    verdict.examined.update({f"signal.{code}": len(files) for code in _SIGNAL_CODES})
    # Never a note: no dataset is meant to be mostly files with nothing in them.
    verdict.faults += [
        Fault("signal.silent", name, "has no sound", 200) for name, row in files if row.silent
    ]
    files = [(name, row) for name, row in files if not row.silent]
    if not files:
        return
    _check_levels(files, verdict)
    _check_bandwidths(files, verdict)
    _check_channels([(name, row) for name, row in files if row.channels > 1], verdict)
    for find, trait in (
        (_clipped, "files are clipped"),
        (_dropout, "files have digital silence that cuts into sound, as from a gate or from edits"),
        (_offset, "files have a DC offset"),
    ):
        found = [fault for name, row in files if (fault := find(name, row, verdict.limits))]
        verdict.warn(found, len(files), trait)
    padded = sum(row.silence_share > _PADDED_SHARE for _, row in files)
    if verdict.is_common(padded, len(files)):
        fact = f"{padded:,} of {len(files):,} files are over a tenth digital silence."
        verdict.notes.append(("signal.silent", fact))


def _check_levels(files: Files, verdict: Verdict) -> None:
    levels = [(name, row.active_db) for name, row in files if row.active_db is not None]
    # The upper median, so that of two files the quiet one is judged against the loud one.
    usual = median_high(level for _, level in levels)
    for name, level in levels:
        if (below := usual - level) > verdict.limits.quiet_db:
            message = f"is at {level:.0f} dB, {below:.0f} dB below the dataset's median level"
            verdict.faults.append(Fault("signal.silent", name, message, below))


def _check_bandwidths(files: Files, verdict: Verdict) -> None:
    measured = [(name, row, row.bandwidth_hz) for name, row in files if row.bandwidth_hz]
    if not measured:
        return
    share = verdict.limits.bandwidth_share
    narrow = [(name, row, hz) for name, row, hz in measured if hz < share * row.rate_hz / 2]
    usual = median_high(hz for _, _, hz in measured)
    if common := verdict.is_common(len(narrow), len(measured)):
        fact = (
            f"{len(narrow):,} of {len(measured):,} files have far less bandwidth than their rate "
            f"allows; the median is {usual / 1000:.1f} kHz."
        )
        verdict.notes.append(("signal.bandwidth", fact))
    # With too few files for a note, the rate alone is the measure.
    alone = not common and len(narrow) > len(measured) / 2
    for name, row, hz in narrow:
        expected = row.rate_hz / 2 if alone else min(usual, row.rate_hz / 2)
        if hz < share * expected:
            cause = "coded at a low bit rate" if row.encoding in LOSSY else "filtered"
            message = (
                f"has no sound above {hz / 1000:.1f} kHz, where {expected / 1000:.1f} kHz is "
                f"expected: it was upsampled, or {cause}"
            )
            verdict.faults.append(Fault("signal.bandwidth", name, message, expected / hz))


def _clipped(name: str, row: Measurement, limits: Limits) -> Fault | None:
    share = row.clipped_samples / (row.frames * row.channels)
    if share <= limits.clipped_share or row.clipped_at_s is None:
        return None
    message = f"has {row.clipped_samples:,} samples ({share:.2%}) clipped"
    if row.peak < 0.99:
        message += f", though its peak is only {row.peak:.2f}"
    span = max(row.clipped_at_s - 0.05, 0), min(row.clipped_at_s + 0.05, row.duration_s)
    return Fault("signal.clipped", name, message, share, span_s=span)


def _dropout(name: str, row: Measurement, limits: Limits) -> Fault | None:
    start, end = max(row.dropouts_s, key=lambda span: span[1] - span[0], default=(0.0, 0.0))
    if round(end - start, 4) < limits.dropout_s:
        return None
    message = f"has {(end - start) * 1000:,.0f} ms of digital silence within sound at {start:.2f} s"
    if row.dropout_count > 1:
        message += f", the longest of {row.dropout_count:,}"
    lost = sum(end - start for start, end in row.dropouts_s)
    return Fault("signal.dropout", name, message, lost, span_s=(start, end))


def _offset(name: str, row: Measurement, limits: Limits) -> Fault | None:
    size = abs(row.dc_offset) / max(row.peak, 1)  # a float file can have any scale
    if size <= limits.dc_offset:
        return None
    return Fault("signal.offset", name, f"has a DC offset of {row.dc_offset:+.3f}", size)


def _check_channels(files: Files, verdict: Verdict) -> None:
    verdict.examined["signal.channel"] += len(files)
    dead, copied, inverted = [], [], []
    for name, row in files:
        # In a sound field, one source makes channels copies, and its direction can null some.
        if row.ambisonic:
            continue
        if row.dead_channels:
            message = f"has no sound in channel {first_few(row.dead_channels)}"
            dead.append(Fault("signal.channel", name, message, 3))
        for channel, other in row.inverted_channels[:1]:
            message = f"channel {channel} is the inverse of channel {other}; they cancel in mono"
            inverted.append(Fault("signal.channel", name, message, 2))
        for channel, other in row.copied_channels[:1]:
            message = f"channel {channel} is a copy of channel {other}"
            copied.append(Fault("signal.channel", name, message, 1))
    for faults, trait in (
        (dead, "one without sound"),
        (copied, "one that is a copy of another"),
        (inverted, "one that is the inverse of another"),
    ):
        verdict.warn(faults, len(files), f"files with several channels have {trait}")
