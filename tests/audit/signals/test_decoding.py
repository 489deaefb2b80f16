import io
import os
import struct
import tarfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from earmark_audit.clips import Source
from earmark_audit.signals import decoding
from earmark_audit.signals.decoding import (
    Audio,
    AudioError,
    Cells,
    UnsupportedAudioError,
    decode,
    read_span,
)

RATE = 16000
SOUND = (np.random.default_rng(0).integers(-8000, 8000, (3 * RATE, 2)) / 32768).astype("float32")


def encoded(container, encoding=None, samples=SOUND):
    file = io.BytesIO()
    soundfile.write(file, samples, RATE, encoding, format=container)
    return file.getvalue()


def whole(root, source, cells=None):
    with decode(root, source, cells) as audio:
        return np.concatenate(list(audio.blocks()))


@pytest.fixture
def read(tmp_path):
    def read(data, name="a.flac"):
        (tmp_path / name).write_bytes(data)
        return whole(tmp_path, Source(name))

    return read


@pytest.mark.parametrize(
    "container", ["WAV", "WAVEX", "RF64", "W64", "AIFF", "AU", "NIST", "FLAC", "OGG", "MP3"]
)
def test_a_whole_file_is_read_and_a_cut_one_is_an_error(read, container, monkeypatch, capfd):
    monkeypatch.setattr(decoding, "BLOCK_SAMPLES", 10_000)
    data = encoded(container)
    expected = soundfile.read(io.BytesIO(data), dtype="float32")[0]
    np.testing.assert_allclose(read(data), expected, atol=1e-6)
    for keep in (len(data) // 2, len(data) - 400):
        with pytest.raises(AudioError, match=r"a\.flac: .*cut off"):
            read(data[:keep])
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        ("Nicht gefunden: größe\n".encode(), "is text"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "git lfs pull"),
        (bytes(5000), "is not audio"),
        (encoded("WAV", samples=SOUND[:0]), "no samples"),
        (encoded("WAV", "FLOAT", np.r_[np.zeros(8000), np.nan]), "NaN at 0.500 s"),
        (encoded("WAV", "DOUBLE", np.r_[0, -np.inf]), "infinity"),
    ],
    ids=range(7),
)
@pytest.mark.parametrize("name", ["a.flac", "a.mp3"])
def test_a_broken_file_is_named_for_what_it_is(read, data, message, name, capfd):
    descriptors = len(os.listdir("/dev/fd"))  # noqa: PTH208
    with pytest.raises(AudioError, match=message) as caught:
        read(data, name)
    assert not isinstance(caught.value, UnsupportedAudioError)
    assert capfd.readouterr().err == ""
    assert len(os.listdir("/dev/fd")) == descriptors  # noqa: PTH208


@pytest.mark.parametrize("head", [b"\0\0\0\x20ftypM4A ", b"\xff\xf1\x50\x80"])
def test_aac_is_not_called_broken(read, head):
    with pytest.raises(UnsupportedAudioError, match="AAC"):
        read(head + bytes(500), "a.m4a")


def with_sizes(size):
    data = bytearray(encoded("WAV"))
    struct.pack_into("<I", data, 4, min(size + 36, 2**32 - 1))
    struct.pack_into("<I", data, 40, size)
    return data


def test_an_mp3_that_counts_its_xing_frame_is_whole(read):
    data = bytearray(encoded("MP3"))
    at = data.index(b"Xing") + 8
    struct.pack_into(">I", data, at, struct.unpack_from(">I", data, at)[0] + 1)
    assert len(read(data)) >= len(SOUND)


def test_a_flac_that_is_damaged_in_the_middle(read):
    data = bytearray(encoded("FLAC"))
    data[len(data) // 2] ^= 0x10
    with pytest.raises(AudioError, match="cut off or damaged"):
        read(data)


def test_the_short_flac_that_was_refused_as_too_long(real_data):
    assert len(whole(real_data.parent, Source("cases/flac-unknown-length/rirs/room.flac"))) == 4800


def test_a_header_that_claims_4_gb(read):
    with pytest.raises(AudioError, match=r"192,000 bytes of samples where .* 4,000,000,000"):
        read(with_sizes(4_000_000_000))


@pytest.mark.parametrize("size", [0xFFFFFFFF, 0x7FFFF000, 0x80000000])
def test_a_wav_written_to_a_pipe_is_read_to_its_end(read, size):
    np.testing.assert_array_equal(read(with_sizes(size)), SOUND)


def test_a_wav_that_states_no_samples_is_an_error_since_loaders_believe_it(read):
    assert not len(soundfile.read(io.BytesIO(with_sizes(0)))[0])
    with pytest.raises(AudioError, match="never finished"):
        read(with_sizes(0))


def test_a_flac_of_unknown_length_is_read_to_its_end(read, tmp_path):
    data = bytearray(encoded("FLAC"))
    data[22:26] = bytes(4)
    np.testing.assert_array_equal(read(data), SOUND)
    np.testing.assert_array_equal(read_span(tmp_path, Source("a.flac"), 2, 9)[0], SOUND[2 * RATE :])


@pytest.mark.parametrize("container", ["WAV", "FLAC"])
def test_files_members_and_cells_give_the_same_samples_and_spans(tmp_path, container):
    data, other = encoded(container), encoded(container, samples=SOUND[:99])
    (tmp_path / "a").write_bytes(data)
    with tarfile.open(tmp_path / "s.tar", "w") as tar:
        tar.add(tmp_path / "a", "a")
        tar.add(tmp_path / "a", "b")
    with tarfile.open(tmp_path / "s.tar") as tar:
        member = tar.getmember("a")
    rows = [{"bytes": data if i == 37 else other, "path": "x"} for i in range(40)]
    pq.write_table(pa.table({"audio": rows}), tmp_path / "t.parquet", row_group_size=20)
    cells = Cells()
    for source in (
        Source("a"),
        Source("s.tar", "a", byte_range=(member.offset_data, member.size)),
        Source("t.parquet", "x", cell=("audio", 1, 17)),
    ):
        np.testing.assert_array_equal(whole(tmp_path, source, cells), SOUND)
        np.testing.assert_array_equal(read_span(tmp_path, source, 1, 1.5)[0], SOUND[16000:24000])
        assert read_span(tmp_path, source, 5, 6)[0].shape == (0, 2)
    assert len(whole(tmp_path, Source("t.parquet", cell=("audio", 1, 2)), cells)) == 99
    for source in (
        Source("gone"),
        Source("s.tar", "c", byte_range=(512, 10**9)),
        Source("t.parquet", "y", cell=("audio", 1, 20)),
        Source("a", "z", cell=("audio", 0, 0)),
    ):
        with pytest.raises(AudioError, match=source.name):
            whole(tmp_path, source)


SMALL = [encoded(kind, samples=SOUND[:900]) for kind in ("WAV", "W64", "AIFF", "FLAC", "OGG")]


@given(st.sampled_from(SMALL), st.dictionaries(st.integers(0, 90), st.integers(0, 255), max_size=6))
def test_a_damaged_header_gives_samples_or_a_message(data, changes):
    damaged = bytes(changes.get(at, byte) for at, byte in enumerate(data))
    try:
        with Audio(decoding._Cell(damaged), "a") as audio:
            outcome = sum(map(len, audio.blocks()))
    except AudioError as error:
        outcome = error.reason
    assert outcome
