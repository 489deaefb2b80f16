"""Good snapshots from elsewhere raise no finding, and ours cannot pass for one."""

import json

import pytest

import earmark
from earmark_audit.contracts import load_contract
from earmark_schemas.errors import InputError
from tests.audit.foreign import writing
from tests.audit.foreign.snapshots import KW, WRITERS
from tests.audit.foreign.writing import audit_sealed, skipped, write, write_rows
from tests.support import RECIPES, ROOT, codes, recipe_module, run

LISTS = {
    "none": lambda root: None,
    "ours": earmark.seal,
    "theirs": writing.write_their_manifest,
    "sums": writing.write_sums,
    "unknown": lambda root: write_rows(root / "manifest.jsonl", [{"name": "a", "md5": "0"}]),
}


@pytest.mark.parametrize("listing", LISTS)
@pytest.mark.parametrize("name", WRITERS)
def test_a_good_snapshot_has_no_finding_and_is_incomplete(theirs, name, listing):
    root = theirs(name)
    LISTS[listing](root)
    report = earmark.audit(root)
    assert (report.findings, report.ok, report.complete) == ([], True, False)
    assert ("bytes.changed" in skipped(report)) == (listing in ("none", "unknown"))
    assert report.as_text().endswith(
        f"ok: {report.count('passed')} passed, {len(skipped(report))} not checked"
    )


@pytest.mark.parametrize("recipe", RECIPES)
def test_only_what_needs_an_unnamed_field_goes_unchecked(theirs, recipe):
    report = audit_sealed(theirs(recipe), strict=True)
    checker = recipe_module(recipe, "check").CHECKER
    timeline = {"signal.length", "label.window", "signal.silence", "signal.words"}
    timeline = timeline if "dsb" in recipe else set()
    unnamed = checker.codes() - checker.codes(foreign=True) - report.not_applicable.keys()
    assert skipped(report).keys() == {*unnamed, *checker.never_checked, *timeline, "count.summary"}
    assert all("description does not name" in reason for reason in skipped(report).values())
    assert (report.findings, report.ok) == ([], False)
    manual = (ROOT / "docs/other-snapshots.md").read_text()
    own = [code for code in report.checks if not code.startswith(("bytes.", "schema.manifest"))]
    assert [code for code in own if code not in manual] == []


@pytest.mark.parametrize("recipe", RECIPES)
def test_our_own_data_passes_too_and_is_counted_alike(disowned, recipe, tmp_path):
    root = disowned(recipe)
    counts = json.loads((root / "summary.json").read_text())["counts"]
    write(tmp_path / "counts.json", json.dumps({"counts": counts}))
    report = earmark.audit(root, contract=tmp_path / "counts.json")
    assert report.findings == []
    assert report["count.contract"].examined >= 4


@pytest.mark.parametrize(
    ("name", "miss", "uncounted"),
    [
        ("dish-base", "questions: the contract expects 102,368, found 18", "rooms"),
        ("dish-bench", "kw.groups: the contract expects 5,244, found 3", "kw.case.positive"),
        ("dsb-ifeval", "action.TAKE_TURN: the contract expects 168, found 6", ""),
        ("omini-360", "episodes.test.HOS: the contract expects 4,536, found 1", ""),
    ],
)
def test_the_published_contract_compares_what_can_be_counted(theirs, name, miss, uncounted):
    report = earmark.audit(theirs(name), contract="published")
    assert codes(report) == {"count.contract"}
    assert miss in [finding.message for finding in report.findings]
    assert uncounted in skipped(report).get("count.unnamed", "")
    assert ("count.unnamed" in report.checks) == bool(uncounted)


def test_the_base_contract_is_the_published_one_less_kw_asr():
    whole, base = (load_contract("published", "dish-bench", e).counts for e in ("", "base"))
    less = {"questions": whole["task.KW_ASR"], "inputs.1": whole["kw.edge"]}
    assert base == {key: whole[key] - less.get(key, 0) for key in base}


def test_the_published_counts_notice_a_row_that_nothing_else_refers_to(tmp_path):
    values = {"t60_measured": 1.2, "drr_db": -11.1, "c50_db": 1.9, "edt_s": 1.2}
    rows = [{"id": f"long_t60_{n:04}", "valid": n >= 5} | values for n in range(2600)]
    write_rows(tmp_path / "metadata.parquet", rows)
    for name in ("evaluate.py", "baseline_results.csv"):
        write(tmp_path / "eval" / name, "")
    assert codes(audit_sealed(tmp_path, contract="published")) == {"link.path"}  # no audio
    write_rows(tmp_path / "metadata.parquet", rows[:-1])
    assert codes(audit_sealed(tmp_path, contract="published")) == {"link.path", "count.contract"}


def test_an_extension_may_have_its_own_index_and_file_names(theirs):
    root = theirs("dish-bench")
    apart = []
    writing.edit("data/test-00000.parquet", lambda rows: apart.extend(rows[18:]))(root)
    writing.edit("data/test-00000.parquet", lambda rows: rows.__delitem__(slice(18, None)))(root)
    write_rows(root / KW / "index.parquet", apart)
    (root / KW / "public/test/inputs.jsonl").rename(root / KW / "public/test/kw_inputs.jsonl")
    assert earmark.audit(root).findings == []


def test_a_list_may_leave_tables_out(theirs):
    root = theirs("rir-bench-hard")
    write(root / "SHA256SUMS", f"{writing.sha256(root / 'eval/evaluate.py')}  eval/evaluate.py")
    report = earmark.audit(root)
    assert (codes(report), report.ok, report["label.drr"].examined) == ({"bytes.extra"}, True, 5)


@pytest.mark.parametrize("text", [None, "", "{}", "[1]", '{"built_by": "A lab"}'])
@pytest.mark.parametrize("sealed_again", [False, True])
def test_our_release_cannot_lose_its_provenance_and_pass(copy_of, text, sealed_again):
    root = copy_of("rir-bench-hard")
    (root / "provenance.json").unlink() if text is None else write(root / "provenance.json", text)
    report = audit_sealed(root) if sealed_again else earmark.audit(root)
    assert "schema.provenance" in codes(report)
    assert not report.ok


TRACES = ["README.md", "audit/package_validation.json", "schemas/provenance.schema.json"]


@pytest.mark.parametrize("kept", TRACES)
def test_any_one_trace_gives_our_release_away(copy_of, kept, tmp_path):
    root = copy_of("rir-bench-hard")
    for path in {"provenance.json", *TRACES} - {kept}:
        (root / path).unlink()
    write(tmp_path / "easy.yaml", "tables: {rows: {path: metadata.csv}}")
    report = audit_sealed(root, contract=tmp_path / "easy.yaml")
    assert not report.ok
    assert f"{kept} shows that Earmark built this" in report.as_text()
    with pytest.raises(InputError, match="shows that Earmark built it"):
        earmark.score(root, tmp_path / "p.csv", tmp_path / "out")


def test_an_unknown_layout_is_told_what_to_do(theirs, tmp_path):
    write(tmp_path / "metadata.parquet", "")
    with pytest.raises(InputError, match=r"no layout that it knows.*--contract FILE"):
        earmark.audit(tmp_path, contract="published")
    theirs("dsb-ifeval")
    with pytest.raises(InputError, match=r"name dsb-ifeval/ in it \(DSB-IFEval\)"):
        earmark.audit(tmp_path)


def test_auditing_loads_no_builder_and_runs_no_code_of_theirs(theirs, tmp_path):
    script = "import earmark, sys; assert all(earmark.audit(r).ok for r in sys.argv[1:])"
    done = run("python", "-c", f"{script}; print(*sys.modules)", *map(theirs, RECIPES))
    loaded = {name.split(".")[0] for name in done.stdout.split()}
    assert "earmark_audit" in loaded
    assert not loaded & {
        "earmark_builders",
        "numba",
        "snakemake",
        "onnxruntime",
        "torch",
        "pocketsphinx",
    }
    assert not list(tmp_path.rglob("*.ran"))
