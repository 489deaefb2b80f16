"""Real speech and real sounds, in every layout, audited with no flag."""

import re

import pytest

import earmark
from tests.audit.layouts.writers import COPIES, WRITERS, speech

KNOWN_PAIR = {"2-28314-A", "2-30322-A"}


@pytest.mark.parametrize(("layout", "source"), COPIES, ids=lambda v: getattr(v, "__name__", v))
def test_a_sound_dataset_passes_and_meets_its_own_contract(layout, source, real_data, tmp_path):
    root, contract = tmp_path / "dataset", tmp_path / "contract.yaml"
    items = WRITERS[layout](root, source(real_data))
    report = earmark.audit(root)
    facts = report.as_json()["dataset"]
    assert (facts["layout"], facts["files"]) == (layout, len(items))
    assert facts["hours"] * 3600 == pytest.approx(sum(i.info.duration for i in items), rel=0.01)
    assert (report.ok, report.complete) == (True, True), report.as_text()
    if source is speech:
        assert report.findings == []
    else:
        [pair] = [f for f in report.findings if f.related]
        named = set(re.findall(r"\d-\d+-[AB]", " ".join([pair.path, *pair.related])))
        assert (pair.code, named) == ("signal.duplicate", KNOWN_PAIR)

    contract.write_text(earmark.init(root))
    held = earmark.audit(root, contract=contract)
    assert (held.findings, held["count.contract"].status) == (report.findings, "passed")
    (root / report.dataset.sources[-1].path).unlink()
    assert earmark.audit(root, contract=contract)["count.contract"].status == "failed"
