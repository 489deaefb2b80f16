"""The checks of any audio, as a recipe or a contract calls them."""

import numpy as np
import pytest
import soundfile

from earmark_audit.audio_checks import WRONG_FILE_OR_LABEL, check_audio
from earmark_audit.clips import Clip, Source
from earmark_audit.duplicates.checks import any_repeat
from earmark_schemas.findings import Finding, Report

SPLITS = {"a": "train", "b": "train", "clipped": "train", "mute": "train", "leak": "test"}


@pytest.fixture
def audited(real_data, tmp_path):
    files = sorted(real_data.glob("librispeech/*/*/*/*.flac"))
    first, second = (soundfile.read(file, 48_000)[0] for file in files[:2])
    clipped = np.clip(second * 4 / second.max(), -1, 1)
    for name, samples in zip(SPLITS, [first, first / 2, clipped, first * 0, -first], strict=True):
        soundfile.write(tmp_path / f"{name}.wav", samples, 16_000)

    def run(names, **options):
        report = Report(tmp_path, strict=True)
        clips = [Clip(name, Source(f"{name}.wav"), split=SPLITS[name]) for name in names]
        check_audio(tmp_path, clips, report, **options)
        return report

    return run


def severities(report):
    return {finding.code: finding.severity for finding in report.findings}


def test_as_notes_only_a_wrong_file_fails(audited, tmp_path):
    found = ["signal.clipped", "signal.silent", "split.content"]
    assert severities(audited(SPLITS)) == dict.fromkeys(found, "error")
    report = audited(SPLITS, as_notes=True)
    assert (severities(report), report.ok) == (dict.fromkeys(found, "note"), True)
    assert not audited(SPLITS, as_notes=True, errors=[*WRONG_FILE_OR_LABEL, "split.content"]).ok
    (tmp_path / "mute.wav").write_text("no audio")
    assert severities(audited(SPLITS, as_notes=True))["schema.audio"] == "error"


def test_intended_silences_and_repeats_are_no_findings(audited):
    names, silences = ["a", "b", "mute"], {"signal.silent": lambda clip: clip.id == "mute"}
    assert set(severities(audited(names))) == {"signal.duplicate", "signal.silent"}
    for repeats in (any_repeat, lambda clip: clip.id in "ab"):
        report = audited(names, intended=silences, repeats=repeats)
        assert (report.findings, report.ok) == ([], True)
    assert set(severities(audited(["a", "leak"], repeats=any_repeat))) == {"split.content"}


def test_a_stored_report_holds_no_measured_number(audited):
    findings = audited(SPLITS, as_notes=True, numbers=False).as_json()["findings"]
    assert [f["related"] for f in findings if f["code"] == "split.content"] == [
        ["b.wav", "leak.wav"]
    ]
    assert not any(character.isdigit() for character in str(findings))


def test_an_error_after_many_notes_is_listed_and_fails(tmp_path):
    report = Report(tmp_path)
    check = report.declared("signal.silent")
    for number in range(203):
        check.add(Finding(check.code, "note", f"{number}.wav", "has no sound"))
    check.expect(False, "last.wav", "has no sound")
    assert [(f.severity, f.path or f.message) for f in report.findings[-2:]] == [
        ("error", "last.wav"),
        ("note", "and 3 more"),
    ]
    assert (report.ok, check.faults) == (False, 1)
