"""What users stored with the last released version still opens."""

import re

import pytest
from pyarrow import parquet

import earmark
from tests.predictions import write_predictions
from tests.released import VERSION
from tests.support import RECIPES, content_changes, run

every_recipe = pytest.mark.parametrize("recipe", RECIPES)
# The files that format 2 adds, and those that it changes. The other two recipes have new content.
FORMAT_2 = {
    "rir-bench-hard": (r"blind/.*|scripts/.*", r"metadata\.\w+|data/\w+\.parquet|summary\.json"),
    "dsb-ifeval": ("", ""),
}


@every_recipe
def test_its_release_verifies_audits_and_reports(released, recipe, tmp_path):
    release = released(recipe)
    assert earmark.verify(release, strict=True).ok
    report = earmark.audit(release, strict=True)
    assert report.ok, report.as_text()
    assert earmark.report(release, tmp_path / "page.html", stored_audit=True).ok
    assert "cannot be shown" not in (tmp_path / "page.html").read_text()


@every_recipe
def test_its_release_scores_as_it_did(released, recipe, tmp_path):
    release = released(recipe)
    predictions = write_predictions(recipe, release, tmp_path / "predictions")
    flags = [release, f"--predictions={predictions}", f"--output={tmp_path / 'then'}"]
    then = run("python", "-m", "earmark", "score", *flags, cwd=release.parents[1] / "source")
    assert then.returncode == 0, then.stderr
    before = {path.name: path.read_bytes() for path in (tmp_path / "then").iterdir()}
    assert earmark.score(release, predictions, tmp_path / "then") == 0
    after = {path.name: path.read_bytes() for path in (tmp_path / "then").iterdir()}
    assert after.keys() - before.keys() - {"strict.json"} == {"items.jsonl", "score.json"}
    assert before.items() <= after.items()


def test_its_responses_are_reproduced_without_the_new_columns(released):
    report = earmark.reproduce(released("rir-bench-hard"), sample=3)
    assert report.ok, report.as_text()
    assert (report["label.reproduced"].examined, report["bytes.reproduced"].examined) >= (3, 3)
    assert f"earmark was {VERSION} for the release" in report.as_text()


@pytest.mark.parametrize("recipe", sorted({*RECIPES} - {*FORMAT_2}))
def test_content_that_has_changed_names_the_version_that_reproduces_it(released, recipe):
    with pytest.raises(earmark.InputError, match=f"install Earmark {VERSION} "):
        earmark.reproduce(released(recipe))


@pytest.mark.parametrize("recipe", FORMAT_2)
def test_the_same_config_still_gives_its_audio_and_tables(released, built, recipe):
    old, new = released(recipe), built(recipe)
    changes = content_changes(old, new)
    added, changed = FORMAT_2[recipe]
    for change in changes:
        assert re.fullmatch(added if change.status == "added" else changed, change.path), change
        assert change.status != "removed"
    if recipe == "rir-bench-hard":
        for path in (c.path for c in changes if c.status != "added" and ".parquet" in c.path):
            before = parquet.read_table(old / path)
            assert parquet.read_table(new / path, columns=before.column_names).equals(before)
