"""One list of rules, on a release of ours and on somebody else's snapshot."""

import json

import numpy as np
import pytest

from earmark_audit.checker import Checker, check
from earmark_audit.checks import listed_files, unique_ids
from earmark_audit.contents import Snapshot
from earmark_audit.tables import ID, NUMBER, TEXT, Table
from earmark_manifests.tree import list_files
from earmark_manifests.wav import write_wav
from earmark_schemas.base import Model
from earmark_schemas.findings import Report
from earmark_schemas.provenance import Provenance


class Tone(Model):
    id: str
    path: str
    seconds: float
    peak: float


TONES = Table("tones.jsonl", Tone, {"id": ID, "path": TEXT, "seconds": NUMBER})


@check("schema.audio", conventions=["signal.length"], needs=TONES.fields("path", "seconds"))
def length(snapshot):
    for tone in snapshot.rows(TONES):
        if audio := snapshot.audio(tone.path, channels=1):
            same = len(audio.samples) == tone.seconds * audio.rate_hz
            snapshot.report["signal.length"].expect(same, tone.path, "has another length")


@check("label.peak", needs=TONES.fields("peak"))
def peak(snapshot):
    for tone in snapshot.rows(TONES):
        snapshot.report["label.peak"].expect(tone.peak <= 1, tone.path, "is past full scale")


@check("split.audio", unless=lambda snapshot: "there is one split")
def splits(snapshot):
    raise AssertionError


CHECKER = Checker(
    [unique_ids(TONES, "id"), listed_files(TONES, "path", "audio/"), length, peak, splits],
    lambda snapshot: {"tones": len(snapshot.rows(TONES))},
)
BOTH = pytest.mark.parametrize("ours", [True, False])


def audited(root, ours, **first):
    rows = [{"id": n, "path": f"audio/{n}.wav", "seconds": 0.5, "peak": 0.0} for n in "ab"]
    for row, hiss in zip(rows, np.random.default_rng(0).normal(0, 999, (2, 4000)), strict=True):
        write_wav(root / row["path"], hiss.astype(np.int16), 8000)
    rows[0] |= first
    (root / "tones.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    built = Provenance.model_construct() if ours else None
    report = Report(root)
    CHECKER.run(Snapshot(report, dict.fromkeys(list_files(root)), built=built))
    return report


def statuses(report, status):
    return {code for code, own in report.checks.items() if own.status == status}


def test_every_rule_runs_on_our_release(tmp_path):
    report = audited(tmp_path, ours=True)
    signals = ("silent", "clipped", "bandwidth", "dropout", "offset", "duplicate")
    shared = {"schema.row", "schema.format", *(f"signal.{code}" for code in signals)}
    assert statuses(report, "passed") == shared | CHECKER.codes() - {"split.audio"}
    assert (report.complete, report.as_json()["not_applicable"]) == (
        True,
        {"split.audio": "there is one split"},
    )
    assert "not applicable split.audio: there is one split" in report.as_text()


def test_a_rule_is_skipped_where_the_description_lacks_its_field(tmp_path):
    report = audited(tmp_path, ours=False, peak="loud", more=1)
    assert (report.findings, statuses(report, "skipped")) == ([], {"label.peak"})
    assert report["label.peak"].skip_reason.endswith("does not name `peak` in tones.jsonl")


@BOTH
def test_a_promise_is_an_error_and_a_convention_only_on_ours(tmp_path, ours):
    assert statuses(audited(tmp_path, ours, id="b"), "failed") == {"link.id"}
    report = audited(tmp_path, ours, seconds=0.25)
    assert [(f.code, f.severity == "error") for f in report.findings] == [("signal.length", ours)]


@BOTH
def test_a_rule_that_lacked_a_file_does_not_pass(tmp_path, ours):
    report = audited(tmp_path, ours, path="audio/lost.wav")
    assert statuses(report, "failed") == {"link.path", "link.orphan", "schema.audio"}
    assert report["signal.length"].status == "skipped"
    assert report["signal.length"].skip_reason == "audio/lost.wav could not be read in full"


@BOTH
def test_a_rule_that_lacked_a_row_does_not_pass(tmp_path, ours):
    report = audited(tmp_path, ours, seconds="long")
    assert "schema.row" in statuses(report, "failed")
    assert not statuses(report, "passed") & CHECKER.codes()


def test_a_rule_cannot_need_a_field_that_rows_lack():
    with pytest.raises(ValueError, match="Tone has no field 'pitch'"):
        TONES.fields("pitch")


def test_our_rows_stream_past_and_are_not_kept(tmp_path):
    audited(tmp_path, ours=True, seconds="long")
    snapshot = Snapshot(Report(tmp_path), {TONES.path: None}, built=Provenance.model_construct())
    assert [(row.line, row.get("id")) for row in snapshot.each(TONES)] == [(2, "b")]
    assert snapshot.unread == [TONES.path]
    (tmp_path / TONES.path).write_text("")
    assert list(snapshot.each(TONES)) == []
