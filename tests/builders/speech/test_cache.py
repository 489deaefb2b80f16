import multiprocessing
import os
import time

import numpy as np
import pytest

from earmark_builders.speech.takes import Take, TakeCache, Word

KEYS = [f"{at:064x}" for at in range(6)]


def make(key, log):
    with log.open("a") as file:
        file.write(f"{key}\n")
    time.sleep(0.02)  # so that other jobs come by meanwhile
    pcm = np.random.default_rng(int(key, 16)).integers(-32768, 32768, 999, np.int16)
    return Take(pcm, 24_000, (Word("Café,", "cafe", 0.0, 1 / 3, 2),), retries=1, supplied=True)


def content(take):
    return take.pcm.tobytes(), take.rate_hz, take.words, take.retries, take.supplied


def get(folder, key):
    return content(TakeCache(folder).get(key, lambda: make(key, folder / "log")))


def get_all(folder, barrier):
    barrier.wait()
    assert all(get(folder, key) == content(make(key, folder / "other")) for key in KEYS)


def die_while_making(folder):
    TakeCache(folder).get(KEYS[0], lambda: os._exit(9))


def run_all(target, arguments, count=1):
    jobs = [multiprocessing.Process(target=target, args=arguments) for _ in range(count)]
    for job in jobs:
        job.start()
    for job in jobs:
        job.join()
    return [job.exitcode for job in jobs]


def test_parallel_jobs_make_each_take_once(tmp_path):
    assert run_all(get_all, (tmp_path, multiprocessing.Barrier(4)), 4) == [0] * 4
    assert sorted((tmp_path / "log").read_text().split()) == KEYS


def test_a_killed_job_blocks_no_other(tmp_path):
    assert run_all(die_while_making, (tmp_path,)) == [9]
    assert get(tmp_path, KEYS[0]) == content(make(KEYS[0], tmp_path / "other"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda own, other: b"",
        lambda own, other: own[:-2],
        lambda own, other: own[:-1] + bytes([own[-1] ^ 1]),
        lambda own, other: own.replace(b"0.333", b"0.334"),
        lambda own, other: other,
    ],
    ids=["empty", "truncated", "a sample", "a word time", "another key's entry"],
)
def test_a_damaged_entry_is_made_again(tmp_path, damage):
    good, _ = (get(tmp_path, key) for key in KEYS[:2])
    own, other = sorted(tmp_path.rglob("*.take"))
    own.write_bytes(damage(own.read_bytes(), other.read_bytes()))
    assert get(tmp_path, KEYS[0]) == get(tmp_path, KEYS[0]) == good
    assert (tmp_path / "log").read_text().split() == [*KEYS[:2], KEYS[0]]
