"""Audio files as downloads and encoders leave them."""

import numpy as np
import pytest
import soundfile

from earmark_manifests.wav import read_audio
from earmark_schemas.errors import InputError


@pytest.mark.parametrize("suffix", ["wav", "aiff", "flac", "ogg", "mp3"])
def test_a_file_that_was_cut_off_is_refused(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    soundfile.write(path, np.random.default_rng(0).uniform(-0.5, 0.5, 48_000), 16_000)
    assert len(read_audio(path).samples) == 48_000
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(InputError, match=r"cut off|not readable"):
        read_audio(path)


@pytest.mark.parametrize("suffix", ["wav", "mp3"])
def test_an_empty_file_is_called_empty(tmp_path, suffix):
    (path := tmp_path / f"a.{suffix}").touch()
    with pytest.raises(InputError, match="is empty"):
        read_audio(path)


@pytest.mark.parametrize("frames", [4800, 1 << 16, 150_000])
def test_a_flac_file_that_states_no_length_is_read(tmp_path, monkeypatch, frames):
    pcm = np.random.default_rng(0).integers(-999, 999, frames, np.int16)
    soundfile.write(path := tmp_path / "a.flac", pcm, 8000)
    content = bytearray(path.read_bytes())
    content[22:26] = bytes(4)  # the count of samples in STREAMINFO
    path.write_bytes(content)
    assert np.array_equal(read_audio(path).samples[:, 0] * 32768, pcm)
    monkeypatch.setattr("earmark_manifests.wav.MAX_SAMPLES", frames - 1)
    with pytest.raises(InputError, match="holds more than"):
        read_audio(path)
