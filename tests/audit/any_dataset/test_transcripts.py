"""`earmark audit --words`."""

import re

import pytest

from tests.audit.words.conftest import listener  # noqa: F401 (skips where there is no model)

pytestmark = pytest.mark.usefixtures("three_clips")


@pytest.fixture
def three_clips(corpus):
    """The model is slow, so the others lose their audio and their rows."""
    for row in corpus.rows[3:]:
        (corpus.root / row["file_name"]).unlink()
    del corpus.rows[3:]


@pytest.mark.usefixtures("listener")
def test_clips_are_ranked_by_doubt_and_a_finding_names_the_word_and_the_time(corpus):
    assert corpus.audit(words=True, strict=True).ok
    corpus.rows[0]["text"] = corpus.rows[0]["text"].replace("THOUGHT", "CALLED")
    corpus.rows[2]["text"] = "THE HARBOUR WAS FULL OF FISHING BOATS ALL THROUGH JULY"
    report = corpus.audit(words=True)
    wrong, doubtful = report.findings
    assert [(f.code, f.severity, f.path) for f in (wrong, doubtful)] == [
        ("signal.words", "error", corpus.path(2)),
        ("signal.words", "warning", corpus.path(0)),
    ]
    assert re.search(r"CALLED.* \d\.\d+", doubtful.message)
    assert doubtful.span_s
    assert [row["path"] for row in report.as_json()["words"]] == list(map(corpus.path, (2, 0, 1)))
    assert float(corpus.table(words=True)[corpus.path(2)]["words_doubt"]) == wrong.badness


@pytest.mark.usefixtures("listener")
def test_a_sample_says_that_it_was_one(corpus):
    report = corpus.audit(words_sample=1)
    assert (report.ok, report.complete, report["signal.words"].examined) == (True, False, 1)
    assert "a sample of 1 of 3 clips" in report.as_text()


def test_without_the_model_the_check_is_skipped_with_the_remedy(corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("EARMARK_MODEL_DIR", str(tmp_path / "absent"))
    report = corpus.audit(words=True)
    assert (report.ok, report.complete) == (True, False)
    assert "EARMARK_MODEL_DIR" in report["signal.words"].skip_reason
    assert not corpus.audit(words=True, strict=True).ok
    assert corpus.audit(strict=True).ok


def test_without_transcripts_nothing_is_heard(corpus):
    report = corpus.audit(words=True, columns={"text": ""})
    assert "--column text=NAME" in report["signal.words"].skip_reason
    assert not report.complete
