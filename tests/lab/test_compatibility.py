import earmark
from tests.released import build_released
from tests.support import content_changes


def test_the_last_released_version_speaks_the_same_bytes(usual, tmp_path):
    recipe = "dsb-ifeval"
    old = build_released(recipe, tmp_path)
    changes = content_changes(old, usual / "releases" / recipe)
    assert [c for c in changes if c.status != "added" and c.path.endswith(".wav")] == []
    report = earmark.reproduce(old, sample=2)
    assert report.ok, report.as_text()
