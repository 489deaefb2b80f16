"""Faulty corpora, from their folder to the pool that the plan gets."""

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from earmark_builders.spine.configuration import resolve_config
from earmark_recipes.dish_bench.build.builder import PoolSettings
from earmark_recipes.dish_bench.build.clips import describe_faults
from earmark_recipes.dish_bench.build.plan import plan_from
from earmark_recipes.dish_bench.build.prepare import prepare
from earmark_recipes.dish_bench.build.screening import read_pool
from earmark_schemas.errors import InputError
from tests.recipes.dish_bench.cases import settings


@pytest.fixture
def pool_of(tmp_path_factory, monkeypatch):
    def pool(corpus, shards=1):
        work = tmp_path_factory.mktemp("pool")
        monkeypatch.setenv("EARMARK_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))
        config = resolve_config({"preset": "smoke", "dish-bench.speech.corpus": corpus})
        folders = [work / str(shard) for shard in range(shards)]
        for shard, folder in enumerate(folders):
            folder.mkdir()
            prepare(config.select(PoolSettings), shard, shards, folder)
        return read_pool(folders)

    return pool


@pytest.fixture
def case(real_data):
    return lambda name: real_data.parent / "cases" / name / "corpus"


def test_common_voice_gives_all_nine_recordings(pool_of, case):
    pool = pool_of(case("corpus-common-voice"))
    assert [clip.recording for clip in pool.clips] == [f"clips/u{n}.mp3" for n in range(9)]
    assert not pool.counts


def test_digits_and_abbreviations_do_not_become_gold(pool_of, case):
    pool = pool_of(case("corpus-digits-in-gold"))
    assert [clip.recording for clip in pool.clips] == [f"u{n}.mp3" for n in (0, 1, 2, 3, 5, 6, 7)]
    mister, digits = (each.why for each in pool.left_out)
    assert "table.csv:6: '25'" in digits
    assert "table.csv:10: 'Mr.'" in mister


@pytest.mark.slow
def test_empty_files_are_counted_in_the_summary_and_the_card(built, case):
    keys = {"speech.corpus": case("corpus-empty-clip"), "scenes": 5, "quotas.kw_ambiguous": None}
    root = built("dish-bench", {f"dish-bench.{key}": value for key, value in keys.items()})
    assert '"left_out.broken": 2' in (root / "summary.json").read_text(encoding="utf-8")
    for card in ("README.md", "audit/base_static_v2/README.md"):
        assert "left out: 2 empty or broken." in (root / card).read_text(encoding="utf-8")


@pytest.fixture
def speech(real_data, tmp_path):
    """Short utterances of LibriSpeech, to be damaged."""
    root = real_data / "librispeech"
    texts = dict(
        line.split(" ", 1)
        for path in root.rglob("*.trans.txt")
        for line in path.read_text().splitlines()
    )
    files = [file for file in sorted(root.rglob("*.flac")) if len(texts[file.stem].split()) > 6]
    files = sorted(files, key=lambda file: file.stat().st_size)[:8]

    def write(damage):
        folder, rows = tmp_path / "damaged", ["audio,text,speaker"]
        folder.mkdir()
        for name, (at, change) in damage.items():
            soundfile.write(folder / f"{name}.wav", *change(soundfile.read(files[at])[0]))
            rows.append(f"{name}.wav,{texts[files[at].stem]},{name}")
        (folder / "table.csv").write_text("\n".join(rows))
        return folder

    return write


def whole(samples):
    return samples, 16_000


def telephone(samples):
    return resample_poly(samples, 1, 2), 8000


def test_unfit_recordings_are_left_out_whatever_the_shards(pool_of, speech):
    corpus = speech(
        {f"good{at}": (at, whole) for at in range(3)}
        | {
            "loud": (3, lambda x: whole(np.clip(4 * x / np.abs(x).max(), -1, 1))),
            "phone": (4, telephone),
            "upsampled": (5, lambda x: whole(resample_poly(telephone(x)[0], 2, 1))),
            "mute": (6, lambda x: whole(0 * x)),
            "cut": (7, whole),
            "twin": (0, lambda x: (resample_poly(x, 3, 2) / 2, 24_000)),
        }
    )
    (corpus / "cut.wav").write_bytes((corpus / "cut.wav").read_bytes()[:-5000])
    pool = pool_of(corpus)
    assert {clip.recording for clip in pool.clips} == {f"good{at}.wav" for at in range(3)}
    assert {each.corpus_id: each.reason for each in pool.left_out} == {
        "loud.wav": "clipped",
        "phone.wav": "bandwidth",
        "upsampled.wav": "bandwidth",
        "mute.wav": "silent",
        "cut.wav": "broken",
        "twin.wav": "copy",
    }
    assert pool_of(corpus, shards=2) == pool


def test_a_corpus_of_telephone_speech_is_kept_and_called_so(pool_of, speech):
    pool = pool_of(speech({f"u{at}": (at, telephone) for at in range(2)}))
    assert "left_out.bandwidth" not in pool.counts
    assert "2 recordings have far less bandwidth" in describe_faults(pool.counts)[-1]


def test_too_few_recordings_are_one_error_with_the_reasons(pool_of, speech):
    pool = pool_of(speech({name: (0, lambda x: whole(0 * x)) for name in "abc"}))
    with pytest.raises(InputError, match=r"needs 3 speakers .* left out: 3 silent$"):
        plan_from(settings(), pool)
