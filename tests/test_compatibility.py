"""What users stored with the last released version still opens."""

import json
import re

import pytest
from pyarrow import parquet

import earmark
from tests.recipes.dsb_ifeval.score import scripted
from tests.support import RECIPES, content_changes, read_jsonl, run

pytestmark = pytest.mark.parametrize("recipe", RECIPES)
# The files that format 2 adds, and those that it changes.
FORMAT_2 = {
    # Two new columns.
    "rir-bench-hard": ("", r"metadata\.\w+|data/\w+\.parquet"),
    "dish-bench": (r"private/test/(mixes\.jsonl|clips/.*|responses/.*)", r"(.*/)?summary\.json"),
    "dsb-ifeval": ("", ""),
    # Tones that were too like those of another split are retuned.
    "omini-360": ("", r".*(validation|test).*\.(flac|wav)|assets\.jsonl|.*aux.*validation.*"),
}


def write_predictions(recipe, release, place):
    if recipe == "dsb-ifeval":
        place.mkdir()
        scripted.record(release, place, "right", keep=lambda row: row["level"] == "L1")
        return place
    if recipe == "rir-bench-hard":
        place.with_suffix(".csv").write_text("id,t60_measured\nlong_t60_0000,2.0\n")
        return place.with_suffix(".csv")
    if recipe == "dish-bench":
        questions = read_jsonl(release / "public/test/inputs.jsonl")
        rows = [{"sample_id": row["sample_id"], "raw_text": "2.5"} for row in questions[::2]]
    else:
        rows = [{"id": r["id"], "actions": []} for r in read_jsonl(release / "public/test.jsonl")]
    place.with_suffix(".jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return place.with_suffix(".jsonl")


def contains(new, old):
    """Whether every key and value of the old output is still there."""
    if isinstance(old, dict):
        return all(key in new and contains(new[key], value) for key, value in old.items())
    return new == old


def test_its_release_verifies_audits_and_reports(released, recipe, tmp_path):
    release = released(recipe)
    assert earmark.verify(release, strict=True).ok
    report = earmark.audit(release, strict=True)
    assert report.ok, report.as_text()
    assert earmark.report(release, tmp_path / "page.html", stored_audit=True).ok
    assert "cannot be shown" not in (tmp_path / "page.html").read_text()


def test_its_release_scores_as_it_did(released, recipe, tmp_path):
    release = released(recipe)
    predictions = write_predictions(recipe, release, tmp_path / "predictions")
    flags = [release, f"--predictions={predictions}", f"--output={tmp_path / 'then'}"]
    then = run("python", "-m", "earmark", "score", *flags, cwd=release.parents[1] / "source")
    assert then.returncode == 0, then.stderr
    assert earmark.score(release, predictions, tmp_path / "now") == 0
    for old in (tmp_path / "then").iterdir():
        new = tmp_path / "now" / old.name
        if old.suffix == ".json":
            assert contains(json.loads(new.read_text()), json.loads(old.read_text())), old.name
        else:
            assert new.read_text() == old.read_text(), old.name


def test_the_same_config_still_gives_its_audio_pictures_and_tables(released, built, recipe):
    old, new = released(recipe), built(recipe)
    changes = content_changes(old, new)
    added, changed = FORMAT_2[recipe]
    for change in changes:
        assert re.fullmatch(added if change.status == "added" else changed, change.path), change
        assert change.status != "removed"
    if recipe == "rir-bench-hard":
        for path in (change.path for change in changes if change.path.endswith(".parquet")):
            before = parquet.read_table(old / path)
            assert parquet.read_table(new / path, columns=before.column_names).equals(before)
