"""Each code has a fault planted in real audio, and must be found on just that file."""

import csv
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from earmark_audit.clips import Clip, Source
from earmark_audit.signals.checks import check
from earmark_audit.signals.measuring import measure
from earmark_audit.signals.verdict import ERRORS, WARNINGS, Limits

RATE = 16000


def measured(root, sources):
    return measure(root, sources, cores=1).rows


def found(verdict):
    return [(fault.code, fault.path) for fault in verdict.faults]


@pytest.fixture(scope="module")
def speech(real_data, tmp_path_factory):
    root, clips = real_data / "librispeech", []
    for table in sorted(root.rglob("*.trans.txt")):
        for line in table.read_text().splitlines():
            name, text = line.split(" ", 1)
            source = Source(str(table.with_name(f"{name}.flac").relative_to(root)))
            speaker = name.split("-")[0]
            split = "test" if speaker in ("367", "533") else "train"
            seconds = round(soundfile.info(root / source.path).duration, 2)
            clips.append(Clip(name, source, 0, None, split, text, speaker, None, seconds, RATE))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EARMARK_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        return root, clips, measured(root, [clip.source for clip in clips])


@pytest.fixture
def plant(speech, tmp_path):
    """Change some utterances, and check them among the first `among`."""
    root, clips, rows = speech

    def plant(change, which=(3,), among=60, suffix=".flac", rate=RATE, limits=None, **form):
        changed = clips[:among]
        for at in which:
            sound = change(soundfile.read(root / clips[at].source.path)[0])
            soundfile.write(tmp_path / f"{at}{suffix}", sound, rate, **form)
            changed[at] = replace(clips[at], source=Source(f"{at}{suffix}"), rate_hz=rate)
        known = rows | measured(tmp_path, [changed[at].source for at in which])
        return check(changed, {clip.source: known[clip.source] for clip in changed}, limits)

    return plant


def clipped(sound):
    return np.clip(4 * sound / abs(sound).max(), -1, 1)


def dithered(sound):
    return sound + np.random.default_rng(0).triangular(-1, 0, 1, len(sound)) / 32768


def telephone(sound):
    return resample_poly(resample_poly(sound, 1, 2), 2, 1)


def dropout(sound):
    at = abs(sound).argmax()
    return np.r_[sound[:at], np.zeros(800), sound[at + 800 :]]


def test_clean_librispeech_has_no_warning_and_no_note(speech):
    verdict = check(*speech[1:])
    assert (verdict.faults, verdict.notes, verdict.unchecked) == ([], [], [])
    assert {*ERRORS, *WARNINGS} - set(verdict.examined) == {"signal.channel", "leak.shortcut"}


def test_esc10_has_its_known_values(real_data):
    root = real_data / "esc10"
    table = list(csv.DictReader((root / "metadata.csv").read_text().splitlines()))
    clips = [Clip(r["file_name"], Source(r["file_name"]), label=r["category"]) for r in table]
    rows = measured(root, [clip.source for clip in clips])
    assert rows[Source("5-186924-A-12.flac")].full_scale_samples == 1704
    assert round(rows[Source("1-100032-A-0.flac")].silence_share, 2) == 0.93
    louder = rows[Source("2-30322-A-12.flac")].rms_db - rows[Source("2-28314-A-12.flac")].rms_db
    assert louder == pytest.approx(3.1, abs=0.3)
    assert found(check(clips, rows)) == [
        ("signal.bandwidth", "1-17367-A-10.flac"),
        ("signal.clipped", "5-186924-A-12.flac"),
        ("signal.clipped", "2-107351-B-20.flac"),
    ]


@pytest.mark.parametrize("folder", ["foa", "rirs", "duplex"])
def test_sound_fields_impulse_responses_and_gated_voices_are_no_signal_faults(real_data, folder):
    root = real_data / folder
    sources = [Source(str(path.relative_to(root))) for path in root.rglob("*.wav")]
    verdict = check([], measured(root, sources))
    assert verdict.examined["signal.dropout"] == len(sources) > 0
    assert [fault for fault in verdict.faults if fault.code != "schema.format"] == []


@pytest.mark.parametrize("at", [3, 27, 55])
@pytest.mark.parametrize(
    ("code", "change"),
    [
        ("signal.silent", np.zeros_like),
        ("signal.silent", lambda sound: dithered(0 * sound)),
        ("signal.silent", lambda sound: 0 * sound + 0.25),
        ("signal.silent", lambda sound: dithered(sound / sound.std() / 2000)),
        ("signal.clipped", clipped),
        ("signal.clipped", lambda sound: dithered(0.3 * clipped(sound))),
        ("signal.bandwidth", telephone),
        ("signal.dropout", dropout),
        ("signal.offset", lambda sound: sound + 0.1),
    ],
)
def test_a_planted_signal_fault(plant, code, change, at):
    assert found(plant(change, [at])) == [(code, f"{at}.flac")]


def test_a_dropout_has_its_time(plant, speech):
    root, clips, _ = speech
    at = abs(soundfile.read(root / clips[3].source.path)[0]).argmax() / RATE
    assert plant(dropout).faults[0].span_s == pytest.approx((at, at + 0.05), abs=2 / RATE)
    assert not plant(dropout, limits=Limits(dropout_s=0.06)).faults


@pytest.mark.parametrize(
    ("gain", "words"), [(0, "no sound in channel 2"), (1, "a copy of"), (-1, "the inverse of")]
)
def test_a_planted_channel_fault(plant, gain, words):
    def stereo(sound):
        return np.c_[sound, np.roll(sound, 5) if done.pop() else gain * sound]

    done = [True, True, False, True]
    verdict = plant(stereo, range(4), among=4)
    assert found(verdict) == [("signal.channel", "1.flac")]
    assert words in verdict.faults[0].message


def test_a_source_straight_ahead_nulls_and_copies_channels_of_a_sound_field(plant):
    assert not plant(lambda sound: np.outer(sound, [1, 0, 0, 1]), [0], among=1).faults
    assert plant(lambda sound: np.outer(sound, [1, 1, 0, 1]), [0], among=1).faults


@pytest.mark.parametrize(
    ("change", "form", "words"),
    [
        (lambda sound: resample_poly(sound, 1, 2), {"rate": 8000}, "8,000 Hz"),
        (lambda sound: np.c_[sound, np.roll(sound, 5)], {}, "2 channels"),
        (np.copy, {"subtype": "PCM_24"}, "PCM_24"),
        (np.copy, {"suffix": ".wav", "format": "FLAC"}, "named .wav"),
    ],
)
def test_a_planted_format(plant, change, form, words):
    (fault,) = plant(change, **form).faults
    assert (fault.code, fault.path[:2]) == ("schema.format", "3.")
    assert words in fault.message


@pytest.mark.parametrize(
    ("change", "form"),
    [
        (np.copy, {"suffix": ".mp3", "compression_level": 0.85, "bitrate_mode": "CONSTANT"}),
        (np.copy, {"suffix": ".ogg"}),
        (np.copy, {"suffix": ".wav", "subtype": "PCM_U8"}),
        (np.copy, {"suffix": ".wav", "subtype": "ULAW"}),
        (lambda sound: np.round(sound * 128) / 128, {}),
        (lambda sound: np.where(np.arange(len(sound)) < len(sound) * 0.6, sound, 0), {}),
    ],
)
def test_codecs_coarse_samples_and_padding_raise_no_alarm(plant, change, form):
    assert plant(change, range(6), among=6, **form).faults == []


@pytest.mark.parametrize(
    ("code", "change"),
    [("signal.bandwidth", telephone), ("signal.dropout", dropout), ("signal.clipped", clipped)],
)
def test_what_most_files_share_is_said_once(plant, code, change):
    verdict = plant(change, range(6), among=8)
    assert verdict.faults == []
    assert [(said, text[:6]) for said, text in verdict.notes] == [(code, "6 of 8")]
    assert len(plant(change, range(6), among=8, limits=Limits(common_share=1)).faults) == 6


def test_errors_and_silent_files_are_never_a_note(plant):
    broken = plant(lambda s: s * np.nan, range(6), among=8, suffix=".wav", subtype="FLOAT")
    assert [(f.code, f.error) for f in broken.faults] == [("schema.audio", True)] * 6
    assert len(plant(np.zeros_like, range(6), among=8).faults) == 6


def test_a_codec_that_cannot_be_decoded_is_not_checked(tmp_path):
    (tmp_path / "a.m4a").write_bytes(b"\0\0\0\x20ftypM4A " + bytes(99))
    verdict = check([], measured(tmp_path, [Source("a.m4a")]))
    assert not verdict.faults
    assert not verdict.examined
    assert verdict.unchecked[0][1].startswith("a.m4a is MP4")


@pytest.mark.parametrize(
    ("code", "change"),
    [
        ("label.duration", lambda clip, _: {"duration_s": clip.duration_s + 0.2}),
        ("label.duration", lambda clip, _: {"duration_s": float("nan")}),
        ("label.duration", lambda clip, _: {"rate_hz": 22050}),
        ("label.duration", lambda clip, _: {"recording_s": clip.duration_s - 0.2}),
        ("label.duration", lambda clip, _: {"end_s": clip.duration_s + 1, "duration_s": None}),
        ("label.duration", lambda clip, _: {"start_s": 99, "duration_s": None}),
        ("label.duration", lambda clip, _: {"start_s": 2, "end_s": 1, "duration_s": None}),
        ("label.text", lambda clip, _: {"text": " . "}),
        ("label.text", lambda clip, _: {"text": clip.text * 4}),
        ("label.text", lambda clip, _: {"text": "A"}),
        ("split.key", lambda clip, _: {"split": "test"}),
        ("split.text", lambda clip, other: {"text": other.text.title() + "!"}),
    ],
)
def test_a_planted_label(speech, code, change):
    _, clips, rows = speech
    clip = clips[3]
    other = min(
        (other for other in clips if other.split != clip.split and other.text.count(" ") > 7),
        key=lambda other: abs(other.duration_s - clip.duration_s),
    )
    changed = [*clips[:3], replace(clip, **change(clip, other)), *clips[4:]]
    (fault,) = check(changed, rows).faults
    assert (fault.code, fault.error) == (code, code in ERRORS)
    assert clip.source.name in (fault.path, *fault.related)
    assert len(fault.related) == code.startswith("split")


def test_a_random_split_is_a_note_unless_the_key_is_declared(speech):
    _, clips, rows = speech
    mixed = [replace(clip, split="ab"[at % 2]) for at, clip in enumerate(clips)]
    verdict = check(mixed, rows)
    assert (verdict.faults, [code for code, _ in verdict.notes]) == ([], ["split.key"])
    assert [f.error for f in check(mixed, rows, declared_keys=["speaker"]).faults] == [True] * 6
    assert check(clips, rows, declared_keys=["room"]).unchecked


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("duration", lambda row: {"duration_s": 30.0}),
        ("level", lambda row: {"active_db": row.active_db + 22}),
        ("format", lambda row: {"encoding": "PCM_24"}),
        ("bandwidth", lambda row: {"bandwidth_hz": 5000.0}),
    ],
)
def test_a_planted_shortcut(speech, name, change):
    _, clips, rows = speech
    clips = [Clip(clip.id, clip.source, label="ab"[at % 2]) for at, clip in enumerate(clips)]
    rows = rows | {c.source: replace(rows[c.source], **change(rows[c.source])) for c in clips[::2]}
    leaks = [fault for fault in check(clips, rows).faults if fault.code == "leak.shortcut"]
    assert [fault.message.split()[0] for fault in leaks] == [name]


def test_random_labels_have_no_shortcut(speech):
    _, clips, rows = speech
    rng = np.random.default_rng(0)
    for count in rng.integers(20, 61, 50):
        labelled = [Clip(c.id, c.source, label=str(rng.integers(2))) for c in clips[:count]]
        verdict = check(labelled, rows)
        assert (verdict.faults, verdict.examined["leak.shortcut"]) == ([], count)
