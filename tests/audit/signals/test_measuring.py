import os
import shutil
import subprocess
import sys
from concurrent.futures import BrokenExecutor, Future

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import soundfile
from blake3 import blake3

from earmark_audit.clips import Source
from earmark_audit.duplicates.fingerprint import fingerprint
from earmark_audit.signals import measuring, store
from earmark_audit.signals.measuring import measure, measure_shard
from earmark_audit.signals.meter import Meter

SOURCES = [Source(f"{number}.wav") for number in range(6)]


def write(path, seed):
    soundfile.write(path, np.random.default_rng(seed).normal(0, 0.1, 8000), 16000)


@pytest.fixture
def root(tmp_path):
    for seed, source in enumerate(SOURCES):
        write(tmp_path / source.path, seed)
    return tmp_path


def test_a_row_has_the_digest_and_the_fingerprint_wherever_the_bytes_lie(root):
    data = (root / "0.wav").read_bytes()
    pq.write_table(pa.table({"audio": [{"bytes": data}, None]}), root / "t.parquet")
    cell, empty = (Source("t.parquet", str(row), cell=("audio", 0, row)) for row in (0, 1))
    measured = measure(root, [Source("gone.wav"), cell, empty, *SOURCES])
    row = measured.rows[cell]
    assert row == measured.rows[SOURCES[0]]
    assert row.digest == blake3(data).hexdigest()
    assert [source for source, row in measured.rows.items() if row.fault] == [
        Source("gone.wav"),
        empty,
    ]
    samples, rate = soundfile.read(root / "0.wav", dtype="float32", always_2d=True)
    np.testing.assert_array_equal(measured.fingerprints[row.digest], fingerprint(samples, rate))


def test_only_new_content_is_decoded(root):
    first, second = measure(root, SOURCES), measure(root, SOURCES)
    assert (first.decoded, second.decoded, second.rows) == (6, 0, first.rows)
    np.testing.assert_equal(second.fingerprints, first.fingerprints)
    before = (root / "2.wav").stat()
    write(root / "2.wav", 99)
    os.utime(root / "2.wav", ns=(before.st_atime_ns, before.st_mtime_ns))
    shutil.copy(root / "0.wav", root / "1.wav")
    third = measure(root, SOURCES)
    assert third.decoded == 1
    assert third.rows[SOURCES[2]].peak != first.rows[SOURCES[2]].peak


def test_shards_fill_the_cache_between_them(root):
    assert [measure_shard(root, SOURCES, index, 4).decoded for index in range(4)] == [2, 2, 1, 1]
    assert measure(root, SOURCES).decoded == 0


def test_an_interrupted_pass_keeps_what_it_finished(root, monkeypatch):
    def three_then_stop(results, *_):
        yield from (next(results) for _ in range(3))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(measuring, "track", three_then_stop)
        with pytest.raises(KeyboardInterrupt):
            measure(root, SOURCES)
    assert measure(root, SOURCES).decoded == 3


def test_no_damage_to_the_cache_changes_a_row(root, cache):
    rows = measure(root, SOURCES[:2]).rows
    (pack,) = cache.rglob("*.pack")
    good = pack.read_bytes()
    places = [0, 30, 120, *range(len(good) - 40, len(good), 3)]
    flipped = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in places]
    for damaged in [b"", good[:-5], *flipped]:
        for other in cache.rglob("*.pack"):
            other.unlink()
        pack.write_bytes(damaged)
        again = measure(root, SOURCES[:2])
        assert (again.rows, again.decoded > 0) == (rows, True)
    assert measure(root, SOURCES[:2]).decoded == 0


def test_two_writers_lose_nothing_and_commit_as_they_go(cache, monkeypatch):
    monkeypatch.setattr(store, "COMMIT_S", 0)
    with store.Store(cache, "x") as one, store.Store(cache, "x") as two:
        one.put("a", b"1")
        two.put("b", b"")
        with store.Store(cache, "x") as reader:
            assert [reader.get(key) for key in "abc"] == [b"1", b"", None]


def test_a_cache_that_cannot_be_written_is_a_note(root, cache, monkeypatch):
    rows = measure(root, SOURCES).rows
    (cache / "file").touch()
    monkeypatch.setenv("EARMARK_CACHE_DIR", str(cache / "file"))
    measured = measure(root, SOURCES)
    assert measured.rows == rows
    assert "EARMARK_CACHE_DIR" in measured.notes[0]


def test_nothing_is_written_into_the_dataset(root, cache, monkeypatch):
    before = sorted(root.rglob("*"))
    (cache / "link").symlink_to(root)
    monkeypatch.setenv("EARMARK_CACHE_DIR", str(cache / "link" / "cache"))
    monkeypatch.setattr(store, "user_cache_path", lambda _: cache / "user")
    assert [measure(root, SOURCES).decoded for _ in range(2)] == [6, 0]
    monkeypatch.setattr(store, "user_cache_path", lambda _: root / ".cache")
    assert "inside the dataset" in measure(root, SOURCES).notes[0]
    assert sorted(root.rglob("*")) == before


def test_processes_need_no_main_guard_and_give_the_same_rows(root, cache, monkeypatch):
    (cache / "script.py").write_text(
        "import os, pathlib\n"
        "from earmark_audit.clips import Source\n"
        "from earmark_audit.signals import measuring\n"
        "measuring._BYTES_WITHOUT_PROCESSES = 0\n"
        f"print(measuring.measure(pathlib.Path({str(root)!r}), {SOURCES!r}, cores=2).rows)\n"
        "assert os.times().children_user > 0\n"
    )
    run = subprocess.run([sys.executable, cache / "script.py"], capture_output=True, text=True)
    monkeypatch.setenv("EARMARK_CACHE_DIR", str(cache / "other"))
    assert (run.stdout, run.stderr) == (f"{measure(root, SOURCES, cores=1).rows}\n", "")


def test_a_file_that_kills_its_process_does_not_stop_the_rest(root, monkeypatch):
    class Dying(measuring.ThreadPoolExecutor):
        def submit(self, work, root, batch):
            if SOURCES[2] not in batch:
                return super().submit(work, root, batch)
            future = Future()
            future.set_exception(BrokenExecutor())
            return future

        def shutdown(self, **_):
            super().shutdown()

    monkeypatch.setattr(measuring, "_processes", Dying)
    monkeypatch.setattr(measuring, "_BYTES_WITHOUT_PROCESSES", 0)
    rows = measure(root, SOURCES, cores=2).rows
    assert [bool(rows[source].fault) for source in SOURCES] == [at == 2 for at in range(6)]


def meter(samples, block, encoding="FLOAT", rate=16000):
    samples = np.asarray(samples, "float32").reshape(len(samples), -1)
    instrument = Meter(rate, samples.shape[1], encoding)
    for first in range(0, len(samples), block):
        instrument.feed(samples[first : first + block])
    return instrument.result("", "WAV")


@pytest.mark.parametrize("block", [500, 1000, 1050, 4096, 10**6])
def test_levels_and_silences_match_their_closed_forms_at_any_block_size(block):
    sound = 0.5 * np.sin(np.arange(16000) * np.pi / 8 + 0.2)
    for start, end in ((0, 1000), (3000, 6000), (9990, 10110), (14000, 16000)):
        sound[start:end] = 0
    row = meter(sound, block)
    assert row.silence_share == 6120 / 16000
    assert row.dropouts_s == ((3000 / 16000, 6000 / 16000), (9990 / 16000, 10110 / 16000))
    assert row.rms_db == pytest.approx(10 * np.log10(0.125 * 9880 / 16000), abs=0.02)
    assert row.active_db == pytest.approx(10 * np.log10(0.125), abs=0.5)
    assert meter(sound + 0.2, block).dc_offset == pytest.approx(0.2, abs=1e-3)


@pytest.mark.parametrize("block", [4000, 10**6])
@pytest.mark.parametrize(("fade", "dropouts"), [(1, 1), (64, 0)])
def test_a_beep_that_fades_in_4_ms_leaves_no_dropout(fade, dropouts, block):
    beep = np.cos(np.arange(4000) * 0.4) * np.minimum(np.arange(4000, 0, -1) / fade, 1) / 2
    assert meter(np.r_[beep, np.zeros(800), beep], block).dropout_count == dropouts


@pytest.mark.parametrize("steps", [128, 32768])
@pytest.mark.parametrize("hz", [5, 20, 50, 100, 440, 1000])
def test_the_rounded_top_of_a_tone_is_not_clipping(hz, steps):
    for gain in (0.01, 0.1, 0.99):
        tone = np.round(gain * steps * np.sin(2 * np.pi * hz * np.arange(48000) / 48000)) / steps
        assert meter(tone, 48000, rate=48000).clipped_samples == 0


@pytest.mark.parametrize("frames", [1, 2, 17, 511, 513])
@pytest.mark.parametrize("rate", [1, 100, 384000])
def test_tiny_files_and_odd_rates_are_measured(tmp_path, frames, rate):
    soundfile.write(tmp_path / "a.wav", np.random.default_rng(0).normal(0, 0.1, (frames, 3)), rate)
    (row,) = measure(tmp_path, [Source("a.wav")]).rows.values()
    assert (row.fault, row.frames) == (None, frames)
