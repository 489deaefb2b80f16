"""Damage to the audio, with every stored hash put right."""

import numpy as np
import pytest
from scipy.stats import binom

import earmark
from earmark_audit import foa
from earmark_manifests.hashing import sha256_file
from earmark_manifests.wav import read_audio, read_pcm, write_wav
from earmark_recipes.dish_bench.check.listening import FALSE_ALARM, HIT_RATE, votes_needed
from tests.recipes.dish_bench.cases import BASE, NAME, SHOEBOXES, as_format_1
from tests.support import codes_after_sealing, edit_jsonl, exchange, read_jsonl


@pytest.fixture
def root(copy_of):
    return copy_of(NAME, BASE)


def recordings(root):
    return sorted((root / "public/audio/test").iterdir())


def head_of(root, path):
    return root / "private/test/heads" / path.name


def alter(path, change):
    pcm = change(read_pcm(path, 16_000, 4).astype(float))
    write_wav(path, np.clip(np.rint(pcm), -32768, 32767).astype(np.int16), 16_000)


def put_hashes_right(root):
    def rehash(rows):
        for row in rows:
            row["sha256"] = sha256_file(root / row["path"])

    edit_jsonl(root / "public/test/recordings.jsonl", rehash)


def found(root):
    put_hashes_right(root)
    return codes_after_sealing(root)


CHANNEL_FAULTS = {
    "exchanged Y and X": lambda x: x[:, [0, 3, 2, 1]],
    "mirrored Y": lambda x: x * [1, -1, 1, 1],
    "flipped Z": lambda x: x * [1, 1, -1, 1],
    "N3D": lambda x: x * [1, 3**0.5, 3**0.5, 3**0.5],
}


@pytest.mark.parametrize("fault", CHANNEL_FAULTS)
def test_a_channel_fault_is_found_in_each_recording(root, fault):
    damaged = recordings(root)[1:]
    for path in damaged:
        alter(path, CHANNEL_FAULTS[fault])
    put_hashes_right(root)
    earmark.seal(root)
    named = {f.path for f in earmark.audit(root).findings if f.code == "signal.channels"}
    assert named == {path.relative_to(root).as_posix() for path in damaged}


@pytest.mark.parametrize("fault", ["mirrored Y", "N3D"])
def test_a_renderer_that_is_wrong_throughout(root, fault):
    for path in recordings(root)[:3]:
        for file in (path, head_of(root, path)):
            alter(file, lambda x: CHANNEL_FAULTS[fault](x) / 2)
    assert "signal.head" in found(root)


def test_two_exchanged_recordings(root):
    first, second = recordings(root)[:2]
    exchange(first, second)
    assert "signal.channels" in found(root)
    exchange(head_of(root, first), head_of(root, second))
    assert "signal.head" in found(root)


@pytest.mark.parametrize("change", [lambda x: x * 0.9, lambda x: np.roll(x, 1, axis=0)])
def test_a_receiver_with_its_own_gain_or_clock(root, change):
    alter(recordings(root)[1], change)
    assert "signal.sync" in found(root)


@pytest.mark.slow
def test_later_talkers_are_tested_in_the_smallest_build(built):
    report = earmark.audit(built(NAME, SHOEBOXES), strict=True)
    assert (report.ok, report.complete, report["signal.direction"].status) == (True, True, "passed")
    assert {"split.room", "label.keyword", "identity.parent"} <= report.not_applicable.keys()


@pytest.mark.parametrize("votes", [0, 4, 5, 12, 20, 39])
def test_a_small_pool_has_the_binomial_limit(votes):
    assert votes_needed(votes) == (binom.ppf(FALSE_ALARM, votes, HIT_RATE) if votes else 0)


@pytest.mark.parametrize("settings", [BASE, SHOEBOXES], ids=["smoke", "five scenes"])
def test_later_talkers_in_the_wrong_place_without_dry_clips(copy_of, settings):
    root = as_format_1(copy_of(NAME, settings))
    for path in recordings(root):
        alter(
            path, lambda x: np.vstack([x[: _lead_in_end(x)], x[_lead_in_end(x) :] * [1, -1, 1, 1]])
        )
    assert found(root) == {"signal.direction"}


def _lead_in_end(samples):
    return int((np.abs(samples[:, 0]) > 200).argmax()) + 3600


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x + 100 * (np.arange(len(x)) == 50)[:, None],
        lambda x: x * (np.arange(len(x)) < _lead_in_end(x))[:, None],
        lambda x: x * 0,
    ],
    ids=["early sound", "cut short", "silent"],
)
def test_timing(root, change):
    alter(recordings(root)[0], change)
    assert "signal.timing" in found(root)


def test_a_mono_recording(root):
    write_wav(recordings(root)[0], np.ones(100, np.int16), 16_000)
    assert found(root) == {"schema.audio", "schema.format", "signal.silent"}


def test_own_playback_is_removed_and_others_hear_it(root):
    as_format_1(root)  # without its noise
    humans = {
        row["scene_id"]: row["humans"] for row in read_jsonl(root / "private/test/sources.jsonl")
    }
    alone = [
        (scene["scene_id"], entry)
        for scene in read_jsonl(root / "public/test/scenes.jsonl")
        for entry in scene["playback"]
        if len(scene["robots"]) == 2
        and all(
            h["utterances"][-1]["end_s"] + 1.3 < entry["end_s"] for h in humans[scene["scene_id"]]
        )
    ]
    assert alone
    for name, entry in alone:
        span = slice(round((entry["end_s"] - 0.5) * 16_000), None)
        other, own = (
            read_audio(root / f"public/audio/test/{name}_{r}.wav") for r in ("R01", "R02")
        )
        assert other.samples[span].any()
        assert not own.samples[span].any()


def test_blind_direction_on_a_file_from_elsewhere(real_data):
    audio = read_audio(real_data / "foa" / "castanets_az60_el60.wav")
    waves = foa.plane_waves(audio.samples, audio.rate_hz)
    commonest = waves[foa.support(waves, waves[:256]).argmax()]
    near = waves[waves @ commonest > np.cos(np.radians(foa.CONE_DEG))]
    assert foa.angles_deg(near.mean(axis=0)) == pytest.approx((60, 60), abs=2)
    assert not len(foa.plane_waves(np.zeros((100, 4)), 16_000))
