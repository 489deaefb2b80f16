import json

import pytest

import earmark
from earmark_schemas.errors import EarmarkError
from tests.recipes.dsb_ifeval.own_spec import write_own_spec


def test_a_release_builds_through_xtts_and_mms_fa(tiny_speech_config, tmp_path, monkeypatch):
    settings = {
        "recipes": ["dsb-ifeval"],
        "out": tmp_path / "out",
        "speech": tiny_speech_config,
        "dsb-ifeval": {"spec": write_own_spec(tmp_path / "spec"), "spec_license": "cc0-1.0"},
    }
    with pytest.raises(EarmarkError, match=r"signal\.words .*hardly any speech"):
        earmark.build(settings)  # random weights say no words

    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "no models"))
    monkeypatch.setenv("EARMARK_CACHE_DIR", str(tmp_path / "nothing heard"))
    release = earmark.build(settings)["dsb-ifeval"]
    stored = json.loads((release / "audit/package_validation.json").read_text())
    assert (stored["ok"], stored["complete"]) == (True, False)
    provenance = json.loads((release / "provenance.json").read_text())
    assert provenance["license"] == "coqui-public-model-license"
    assert "license_link: https://huggingface.co/coqui/" in (release / "README.md").read_text()
    assert {"coqui-tts", "torchaudio"} <= set(provenance["versions"])
    assert not any("Piper" in text or "MMS_FA" in text for text in provenance["exceptions"])
    assert tiny_speech_config["model_dir"] not in json.dumps(provenance)
