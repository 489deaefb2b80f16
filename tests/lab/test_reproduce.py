import shutil

import pytest

import earmark
from tests.forgery import alter_one_sample
from tests.support import RECIPES


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_item_is_reproduced_but_for_one_altered_sample(usual, recipe, tmp_path):
    release = shutil.copytree(usual / "releases" / recipe, tmp_path / recipe)
    path = alter_one_sample(release, max(release.rglob("*.wav")))
    report = earmark.reproduce(release, sample=10_000)
    print(report.as_text())
    [changed] = report["bytes.reproduced"].findings
    assert (changed.path, "rebuild: 1 of " in changed.message) == (path, True)
    # Only a row that stores the file's digest may differ too.
    assert all("sha256" in row.message for row in report["label.reproduced"].findings)
    assert report["bytes.reproduced"].examined >= len(list(release.rglob("*.wav")))
    assert not report["bytes.changed"].faults + report["identity.version"].faults
