"""A contract corrects how a dataset is read, changes limits, and accepts what is known."""

import shutil

import numpy as np
import pytest
import yaml

import earmark
from earmark_audit.any_dataset.result import TITLES
from earmark_audit.contracts import ACCEPTABLE
from tests.support import codes


def audited(root, text, **options):
    (root.parent / "contract.yaml").write_text(text)
    return earmark.audit(root, contract=root.parent / "contract.yaml", **options)


def test_init_keeps_speakers_apart_only_if_they_are(corpus):
    corpus.audit()
    contract = earmark.init(corpus.root)
    assert yaml.safe_load(contract)["counts"]["clips.split.test"] == 4
    corpus.rows[-1]["speaker"] = corpus.rows[0]["speaker"]
    assert [(f.code, f.severity) for f in corpus.audit(contract).findings] == [
        ("split.key", "error")
    ]
    assert corpus.audit(earmark.init(corpus.root)).ok


def test_any_column_can_be_a_split_key_or_take_a_role(corpus):
    for number, row in enumerate(corpus.rows):
        row |= {"said": row.pop("text"), "book": number % (len(corpus.rows) - 1)}
    assert "label.text" in corpus.audit().not_applicable
    report = corpus.audit("dataset: {columns: {text: said}, split_keys: book}")
    assert report["label.text"].examined == len(corpus.rows)
    assert [(f.severity, f.message[:8]) for f in report.findings] == [("error", "book '0'")]
    report = corpus.audit("dataset: {columns: {text: said}}", columns={"text": ""})
    assert "label.text" in report.not_applicable


def test_a_limit_can_be_changed(corpus):
    samples = corpus.read(0)
    corpus.write(0, np.clip(samples * 5 / samples.max(), -1, 1))
    assert codes(corpus.audit()) == {"signal.clipped"}
    assert corpus.audit("limits: {clipped_share: 0.5, min_correlation: 0.9}", strict=True).ok


def test_an_accepted_finding_is_shown_and_covers_no_new_one(sounds):
    known = """accept:
      - {code: split.content, paths: [train/dog/0.wav, "test/dog/[a].wav"], reason: seen}
    """
    assert "accepts split.content for train/dog/0.wav" in audited(sounds, known).as_text()
    (sounds / "test/dog").mkdir()
    shutil.copy(sounds / "train/dog/0.wav", sounds / "test/dog/[a].wav")
    report = audited(sounds, known, strict=True)
    assert [(f["severity"], f["accepted"]) for f in report.as_json()["findings"]] == [
        ("note", "seen")
    ]
    assert report.ok
    assert report.as_text().endswith("1 accepted")
    assert "no longer occurs" not in report.as_text()
    shutil.copy(sounds / "train/dog/0.wav", sounds / "test/dog/a.wav")
    report = audited(sounds, known)
    assert not report.ok
    assert "also about test/dog/a.wav" in report.as_text()
    assert audited(sounds, known.replace("[a]", "*"), strict=True).ok


def test_every_code_of_the_audio_can_be_accepted():
    assert TITLES.keys() <= set(ACCEPTABLE)


def test_tables_beside_a_dataset_add_their_checks(sounds):
    (sounds / "notes.csv").write_text("name\nann\nann\n")
    report = audited(
        sounds,
        "dataset: {layout: folders}\ntables: {people: {path: notes.csv, id: name}}\n"
        "counts: {clips: 4, people: 2}",
    )
    assert (codes(report), report["count.contract"].examined) == ({"link.id"}, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("counts:\n  rows: 4", r"yaml:2: rows is not a count of this dataset; use files"),
        ("dataset:\n  layout: folder", r"yaml:2: .*did you mean 'folders'"),
        ("dataset: {columns: {txt: a}}", "did you mean 'text'"),
        ("limits: {clipped: 1}", "did you mean 'limits.clipped_share'"),
        ("accept: [{code: signal.clip, reason: a}]", "did you mean 'signal.clipped'"),
        ("accept: [{code: bytes.changed, reason: a}]", "'bytes.changed' cannot stand here"),
        ("accept: [{code: signal.clipped}]", "reason"),
    ],
)
def test_a_faulty_contract_is_refused_with_a_remedy(sounds, text, message):
    with pytest.raises(earmark.InputError, match=message):
        audited(sounds, text)


def test_no_contract_spares_a_release_its_recipes_checks(copy_of):
    release = copy_of("rir-bench-hard")
    with pytest.raises(earmark.InputError, match="do not apply to rir-bench-hard"):
        audited(release, "dataset: {layout: folders}")
    with pytest.raises(earmark.InputError, match="does not take --files; add --layout"):
        earmark.audit(release, files=release.parent / "files.csv")
    assert "recipe's checks were not run" in earmark.audit(release, layout="folders").as_text()
