"""Whatever a row holds, the audit reports on it."""

import json
from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import earmark
from earmark_audit.tables import walk
from tests.audit.foreign.snapshots import WRITERS
from tests.audit.foreign.writing import edit, write, write_rows
from tests.support import codes, read_jsonl

SCALARS = st.sampled_from(
    [None, True, -1, 2, 10**400, 0.5, 1e308, float("nan"), "", "../x", "\ud800"]
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(["yaw", "pitch", "start_s", "end_s", "turn1_wav"]), inner)
    ),
    max_leaves=6,
)
QUICK = settings(max_examples=12, suppress_health_check=[HealthCheck.too_slow])


@pytest.mark.parametrize("name", ["dish-bench", "dsb-ifeval", "omini-360"])
def test_any_values_in_json_rows(tmp_path, name):
    WRITERS[name](tmp_path)
    tables = {path: read_jsonl(path) for path in sorted(tmp_path.rglob("*.jsonl"))}

    @QUICK
    @given(st.lists(VALUES, min_size=1, max_size=4), st.integers(0, 2**32))
    def check(values, seed):
        random = Random(seed)
        for path, rows in tables.items():
            changed = json.loads(json.dumps(rows))
            holders = [value for _, value in walk(changed[:6]) if isinstance(value, dict) and value]
            for holder in random.choices(holders, k=3):
                holder[random.choice(list(holder))] = random.choice(values)
            write_rows(path, changed)
        report = earmark.audit(tmp_path, contract="published")
        assert json.loads(json.dumps(report.as_json()))["ok"] is False
        assert report.as_text().encode().count(b"NOT OK") == 1

    check()


@pytest.mark.parametrize("value", [None, "text", [1.5], float("inf"), b"\xff", {"a": 1}])
@pytest.mark.parametrize("column", ["valid", "drr_db", "c50_db"])
def test_a_parquet_column_of_another_type(theirs, column, value):
    root = theirs("rir-bench-hard")
    edit("metadata.parquet", lambda rows: [row.update({column: value}) for row in rows])(root)
    assert codes(earmark.audit(root)) == {"schema.row"}


@pytest.mark.parametrize(
    "text", ["", "[]", "\0", "[" * 100_000, '{"a":' * 900 + "1" + "}" * 900], ids=len
)
def test_a_file_that_is_no_table(theirs, text):
    root = theirs("dsb-ifeval")
    write(root / "data/manifest.jsonl", text)
    assert "schema.row" in codes(earmark.audit(root))
