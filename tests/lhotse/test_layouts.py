"""What Lhotse's own writers make is read as the originals are."""

import re

import pytest

import earmark
from earmark_audit.layouts import read_dataset
from tests.audit.layouts.writers import said


@pytest.mark.parametrize("corpus", ["speech", "sounds"])
@pytest.mark.parametrize("form", ["manifests", "cuts", "multi", "windows", "padded"])
def test_lhotse_manifests(copies, originals, corpus, form):
    dataset, items = read_dataset(copies / corpus / form), originals[corpus]
    assert dataset.layout == "lhotse"
    assert (dataset.problems, dataset.unchecked, dataset.unlisted) == ([], [], [])
    assert said(dataset.clips) == said(items * (2 if form == "multi" else 1))
    assert len({clip.group for clip in dataset.clips}) == (len(items) if form == "multi" else 1)
    infos = {item.file.name: item.info for item in items}
    for clip in dataset.clips:
        info = infos[clip.source.path.split("/")[-1]]
        assert (clip.start_s, clip.end_s, clip.rate_hz) == (0, None, info.samplerate)
        assert clip.duration_s == pytest.approx(info.duration)


@pytest.mark.parametrize("corpus", ["speech", "sounds"])
@pytest.mark.parametrize("form", ["manifests", "cuts", "multi", "windows", "padded"])
def test_the_audit_finds_only_the_known_pair(copies, corpus, form):
    report = earmark.audit(copies / corpus / form)
    assert (report.ok, report.complete) == (True, True), report.as_text()
    pairs = [f"{f.code} {f.path} {f.related}" for f in report.findings if f.related]
    assert len(pairs) == (corpus == "sounds")
    assert all(re.match("signal.duplicate .*2-28314-A.*2-30322-A", pair) for pair in pairs)


def test_a_kaldi_export(copies, originals):
    dataset = read_dataset(copies / "speech/kaldi")
    assert dataset.layout == "kaldi"
    assert (dataset.problems, dataset.unchecked, dataset.unlisted) == ([], [], [])
    assert said(dataset.clips) == said(originals["speech"])
    lengths = {item.id: item.info.duration for item in originals["speech"]}
    assert {clip.id: clip.end_s for clip in dataset.clips} == pytest.approx(lengths)


def test_a_kaldi_export_of_commands_is_not_checked_but_its_files_are_heard(copies, originals):
    dataset = read_dataset(copies / "speech/pipes")
    assert (dataset.clips, dataset.problems) == ([], [])
    assert len(dataset.unchecked) == len(dataset.sources) == len(originals["speech"])
