from dataclasses import replace

import numpy as np
import pytest
import soundfile

from earmark_audit.clips import Clip, Source
from earmark_audit.duplicates import compare, index
from earmark_audit.duplicates.checks import Corpus, any_repeat, find_duplicates, find_shared
from earmark_audit.duplicates.limits import DuplicateLimits
from earmark_audit.signals.measuring import measure
from earmark_audit.signals.store import Store

RATE = 8_000


def noise(seed, seconds=2.0):
    return np.random.default_rng(seed).normal(0, 0.1, round(seconds * RATE))


def cut(samples, start_s, end_s):
    return samples[round(start_s * RATE) : round(end_s * RATE)]


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    """Makes a corpus of NAME=samples or NAME=(samples, the clip's fields)."""
    monkeypatch.setenv("EARMARK_CACHE_DIR", str(tmp_path / "cache"))

    def make(folder="data", /, **files):
        (root := tmp_path / folder).mkdir()
        clips = []
        for name, value in files.items():
            samples, fields = value if isinstance(value, tuple) else (value, {})
            soundfile.write(root / f"{name}.wav", samples, RATE)
            clips.append(Clip(name, Source(f"{name}.wav"), **fields))
        measured = measure(root, [clip.source for clip in clips], cores=1)
        return Corpus(root, clips, measured.rows, measured.fingerprints)

    return make


def found(outcome):
    return sorted(
        (fault.code, *sorted(passage.clip.id for passage in fault.passages))
        for fault in outcome.faults
    )


def spans(corpus, *rows):
    source = corpus.clips[0].source
    return replace(corpus, clips=[Clip(i, source, a, b, split) for i, a, b, split in rows])


TRAIN, TEST = {"split": "train"}, {"split": "test"}


def test_a_finding_says_what_is_shared_and_where(dataset):
    shared = noise(0, 3.2)
    a = np.concatenate([noise(1, 0.4), shared, noise(2)])
    b = np.concatenate([noise(3, 1.1), -0.3 * shared, noise(4)])
    (fault,) = find_duplicates(dataset(a=a, b=b, c=noise(5))).faults
    assert (fault.code, fault.path, fault.related) == ("signal.duplicate", "a.wav", ["b.wav"])
    assert "3.2 s shared, from 0.4 s and 1.1 s, correlation 1.00" in fault.message
    times = [time_s for each in fault.passages for time_s in (each.start_s, each.end_s)]
    assert times == pytest.approx([0.4, 3.6, 1.1, 4.3], abs=0.03)


def test_a_copy_longer_than_one_reading_is_one_match(dataset):
    (fault,) = find_duplicates(dataset(a=noise(0, 70), b=0.5 * noise(0, 70))).faults
    assert "70.0 s shared" in fault.message


def test_a_little_shared_sound_is_a_duplicate_only_if_it_is_most_of_a_clip(dataset):
    word = noise(0, 0.5)
    a, b = np.concatenate([noise(1), word]), np.concatenate([word, noise(2)])
    corpus = dataset(a=a, b=b)
    assert not found(find_duplicates(corpus))
    assert found(find_duplicates(corpus, DuplicateLimits(min_shared_s=0.4)))
    assert found(find_duplicates(dataset("padded", a=a, b=np.pad(word, 3 * RATE))))


def test_identical_files_need_no_comparison_and_silent_ones_are_left_out(dataset):
    silence = np.zeros(RATE)
    outcome = find_duplicates(dataset(a=noise(0), b=noise(0), c=noise(0), d=silence, e=silence))
    assert found(outcome) == [("signal.duplicate", "a", "b", "c")]
    assert (outcome.compared, outcome.examined) == (0, 3)


def test_many_copies_are_one_finding_and_one_comparison_each(dataset):
    copies = {f"c{n}": (noise(0, 1) * (1 + n / 100), TRAIN) for n in range(60)}
    outcome = find_duplicates(dataset(**copies, leak=(-noise(0, 1), TEST)))
    (fault,) = outcome.faults
    assert (fault.code, len(fault.related), outcome.compared) == ("split.content", 60, 60)
    assert {each.clip.split for each in fault.passages[:2]} == {"train", "test"}


def test_two_excerpts_of_one_file_are_not_copies_of_each_other(dataset):
    long = noise(0, 10)
    corpus = dataset(a=(cut(long, 1, 3), TRAIN), b=(cut(long, 3, 6), TEST), long=(long, TRAIN))
    assert found(find_duplicates(corpus)) == [
        ("signal.duplicate", "a", "long"),
        ("split.content", "b", "long"),
    ]


@pytest.mark.parametrize("gain", [1, 0.7])
def test_a_copy_in_no_split_does_not_hide_a_leak(dataset, gain):
    corpus = dataset(a=noise(0), b=(gain * noise(0), TRAIN), c=(-noise(0), TEST))
    assert found(find_duplicates(corpus)) == [("split.content", "a", "b", "c")]


def test_intended_repeats_cost_nothing_but_still_may_not_cross_splits(dataset):
    dry = noise(0)
    scenes = {f"s{n}": (dry + 0.1 * noise(n), TRAIN) for n in range(1, 7)}
    outcome = find_duplicates(dataset(**scenes, twin=scenes["s1"]), intended=any_repeat)
    assert (outcome.faults, outcome.compared) == ([], 0)
    leaky = dataset("leaky", **scenes, t=(dry, TEST))
    assert found(find_duplicates(leaky, intended=any_repeat)) == [("split.content", *scenes, "t")]


def test_only_clips_with_the_same_key_may_repeat(dataset):
    corpus = dataset(a1=noise(0), a2=-noise(0), b1=noise(1), c1=-noise(1))
    outcome = find_duplicates(corpus, intended=lambda clip: clip.id[0])
    assert found(outcome) == [("signal.duplicate", "b1", "c1")]


@pytest.mark.parametrize("gain", [1, 0.5])
@pytest.mark.parametrize(
    ("first", "second", "conflicts"),
    [
        ({"label": "dog"}, {"label": "cat"}, True),
        ({"label": "dog"}, {"label": "dog"}, False),
        ({"text": "go on"}, {"text": "go in"}, True),
        ({"text": "GO ON"}, {"text": "Go on!"}, False),
        ({"text": "go on"}, {"text": ""}, False),
    ],
)
def test_whole_copies_must_agree(dataset, gain, first, second, conflicts):
    outcome = find_duplicates(dataset(a=(noise(0), first), b=(gain * noise(0), second)))
    assert (("label.conflict", "a", "b") in found(outcome)) == conflicts


def test_an_excerpt_may_have_another_transcript(dataset):
    corpus = dataset(a=(noise(0), {"text": "go on"}), b=(noise(0, 1.5), {"text": "go"}))
    assert found(find_duplicates(corpus)) == [("signal.duplicate", "a", "b")]


@pytest.mark.parametrize(
    ("second", "code"),
    [
        ((0, 4, "test"), "split.content"),
        ((3.7, 8, "test"), "split.content"),
        ((1, 2, "test"), "split.content"),
        ((3.99, 8, "test"), None),
        ((5, None, "test"), None),
        ((2, 6, "train"), None),
        ((0.1, 4, "train"), "signal.duplicate"),
    ],
)
def test_spans_of_one_recording(dataset, second, code):
    outcome = find_duplicates(spans(dataset(r=noise(0, 8)), ("a", 0, 4, "train"), ("b", *second)))
    assert found(outcome) == ([(code, "a", "b")] if code else [])
    assert outcome.compared == 0


def test_spans_are_compared_by_their_own_sound(dataset):
    recording = np.concatenate([noise(0), noise(1), noise(0)])
    rows = ("a", 0, 2, "train"), ("b", 2, 4, "test"), ("c", 4, 6, "test")
    outcome = find_duplicates(spans(dataset(r=recording), *rows))
    assert found(outcome) == [("split.content", "a", "c")]
    assert outcome.faults[0].passages[1].start_s == pytest.approx(4, abs=0.03)


def test_against_another_dataset_only_cross_pairs_are_sought(dataset):
    ours = dataset(z=noise(0), same=noise(1), x=noise(2), y=-noise(2))
    long = np.concatenate([noise(3), noise(0)])
    other = dataset("other", long=long, same=noise(1), p=noise(4), q=-noise(4))
    outcome = find_shared(ours, replace(other, prefix="other/"))
    assert {(fault.code, fault.path, *fault.related) for fault in outcome.faults} == {
        ("split.content", "z.wav", "other/long.wav"),
        ("split.content", "same.wav", "other/same.wav"),
    }
    assert (outcome.compared, outcome.examined) == (1, 4)


def test_impulse_responses_that_share_their_direct_sound_are_not_copies(dataset):
    click = np.pad(noise(0, 0.01) * 5, (400, RATE - 480))
    decay = np.pad(np.exp(-np.arange(RATE - 480) / 600), (480, 0))
    rooms = {f"r{n}": click + 0.6 * decay * noise(n, 1) for n in range(1, 5)}
    assert np.corrcoef(rooms["r1"], rooms["r2"])[0, 1] > 0.9
    outcome = find_duplicates(dataset(**rooms, copy=0.5 * rooms["r1"]))
    assert found(outcome) == [("signal.duplicate", "copy", "r1")]


def test_the_comparison_itself_rejects_hum():
    time_s = np.arange(4 * RATE) / RATE
    hum = sum(0.1 / n * np.sin(2 * np.pi * 60 * n * time_s + n * n) for n in range(1, 30))

    def sound(samples):
        column = samples.astype(np.float32)[:, None]
        return compare.Sound("", 0, 4, None, lambda a, b: (cut(column, a, b), RATE))

    def match(shared):
        a, b = (sound(shared + 0.05 * noise(seed, 4)) for seed in (1, 2))
        return compare.compare(a, b, index.Candidate(0, 1, 0, 0, 4), DuplicateLimits())

    assert not match(hum)
    assert match(noise(0, 4))


def test_a_second_run_reads_no_audio_and_a_lost_file_is_a_gap(dataset, tmp_path):
    corpus = dataset(a=noise(0), b=-noise(0))
    with Store(tmp_path, "pairs") as cache:
        first = find_duplicates(corpus, cache=cache)
    (corpus.root / "b.wav").unlink()
    with Store(tmp_path, "pairs") as cache:
        assert first.faults
        assert find_duplicates(corpus, cache=cache) == first
        stricter = find_duplicates(corpus, DuplicateLimits(min_correlation=0.9), cache=cache)
    assert not stricter.faults
    assert "a.wav and b.wav were not compared" in stricter.gaps[0]


def test_partitions_of_the_index_change_nothing(dataset, monkeypatch):
    corpus = dataset(a=noise(0, 5), b=cut(noise(0, 5), 1.003, 3), c=noise(1, 0.3), d=-noise(1, 0.3))
    prints = list(corpus.fingerprints.values())
    whole = list(index.propose(prints, range(4)))
    monkeypatch.setattr(index, "_KEYS_A_PART", 300)
    assert len(whole) == 2
    assert list(index.propose(prints, range(4))) == whole


def test_an_empty_dataset_has_no_faults(dataset):
    assert find_duplicates(dataset()).faults == []
