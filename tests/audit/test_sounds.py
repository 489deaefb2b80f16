"""The checks that every recipe's release gets, and what a recipe can say of them."""

from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from earmark_audit.checker import Checker
from earmark_audit.contents import Snapshot
from earmark_audit.sounds import Sounds
from earmark_schemas.findings import Report

RATE_HZ = 16_000


def noise(seed):
    return np.random.default_rng(seed).normal(0, 0.1, 2 * RATE_HZ)


@pytest.fixture
def audit(tmp_path):
    def run(files, version=1, declared=(), **sounds):
        files = {f"train/{at}.wav": noise(at) for at in range(4)} | files
        for path, samples in files.items():
            (tmp_path / path).parent.mkdir(exist_ok=True)
            soundfile.write(tmp_path / path, samples, RATE_HZ)
        (tmp_path / "text.wav").write_text("no audio")
        report = Report(tmp_path, strict=True)
        report.declare(declared)
        built = SimpleNamespace(format_version=version) if version else None
        listed = dict.fromkeys([*files, *sounds.pop("also", ())])
        Checker([], lambda _: {}, sounds=Sounds(**sounds)).run(Snapshot(report, listed, {}, built))
        return report

    return run


def found(report):
    return [(each.code, each.severity, each.path) for each in report.findings]


FAULTS = {
    "signal.clipped": ("train/x.wav", np.clip(8 * noise(9), -1, 1)),
    "signal.silent": ("train/x.wav", 0 * noise(9)),
    "signal.duplicate": ("train/.0.wav", noise(0) / 2),
    "split.content": ("test/x.wav", noise(0) / 2),
}


@pytest.mark.parametrize("code", FAULTS)
@pytest.mark.parametrize(("version", "severity"), [(None, "note"), (1, "note"), (2, "error")])
def test_a_fault_counts_from_format_2(audit, code, version, severity):
    report = audit(dict([FAULTS[code]]), version)
    assert found(report) == [(code, severity, FAULTS[code][0])]
    assert report.ok == (severity == "note")


def test_a_file_that_is_no_audio_fails_in_any_format(audit):
    assert found(audit({}, also=["text.wav"])) == [("schema.audio", "error", "text.wav")]


def test_what_is_intended_is_so_only_for_its_kind(audit):
    files = {"pauses/x.wav": 0 * noise(0), "train/x.wav": 0 * noise(0)}
    report = audit(files, 2, kinds={"pauses/*": ["signal.silent"]})
    assert found(report) == [("signal.silent", "error", "train/x.wav")]


def test_intended_repeats_are_not_sought_but_leaks_are(audit):
    report = audit({"train/x.wav": noise(0) / 2}, 2, repeats=True)
    assert report.ok
    assert not {"signal.duplicate", "split.content"} & report.checks.keys()
    report = audit({"test/x.wav": noise(0) / 2}, 2, repeats=True)
    assert found(report) == [("split.content", "error", "test/x.wav")]


def test_a_leak_under_a_recipes_own_code_counts_in_format_1(audit):
    report = audit({"test/x.wav": noise(0) / 2}, 1, ["split.audio"], split_code="split.audio")
    assert found(report) == [("split.audio", "error", "test/x.wav")]


def test_a_recipes_own_code_passes_where_there_is_one_split(audit):
    assert audit({}, 1, ["split.audio"], split_code="split.audio")["split.audio"].status == "passed"


def test_the_stored_report_has_no_measurement_and_ignores_the_cache(audit, tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_CACHE_DIR", f"{tmp_path}-cache")
    files = dict([FAULTS["signal.clipped"], FAULTS["split.content"]])
    cold = audit(files).as_json()
    assert audit(files).as_json() == cold
    # Other figures, and the same faults.
    files["train/x.wav"] = np.clip(9 * noise(9), -1, 1)
    files["test/x.wav"] = resample_poly(resample_poly(noise(0), 3, 4), 4, 3)
    assert audit(files).as_json() == cold
