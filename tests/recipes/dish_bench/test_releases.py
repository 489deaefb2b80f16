"""Whole releases: the extension, a revision, and real speech."""

import json

import jsonschema
import pytest

import earmark
from earmark_audit.auditor import audit_foreign
from earmark_manifests.manifest import read_manifest
from earmark_recipes.dish_bench.extension import extend_release
from earmark_recipes.dish_bench.schema.rows import KEYWORD_CASES, TASKS
from earmark_schemas.errors import GateError, InputError
from earmark_schemas.findings import Report
from tests.recipes.dish_bench.cases import BASE, NAME, recorded
from tests.support import codes_after_sealing, edit_jsonl, read_jsonl, run

KW = "extensions/kw_asr_v1/"


def digests(root):
    return {entry.path: entry.blake3 for entry in read_manifest(root)}


def document(root, name):
    return json.loads((root / name).read_text(encoding="utf-8"))


def test_smoke_has_every_task_and_case_and_passes_every_check(built):
    root = built(NAME)
    counts = document(root, "summary.json")["counts"]
    assert all(counts[f"task.{task}"] for task in TASKS)
    assert all(counts[f"kw.case.{case}"] for case in KEYWORD_CASES)
    report = earmark.audit(root, strict=True)
    assert report.ok
    assert report["signal.direction"].examined
    assert "speech is synthetic" in (root / "README.md").read_text(encoding="utf-8")
    for path in root.rglob("test/*.jsonl"):
        jsonschema.validate(read_jsonl(path)[0], document(root, f"schemas/{path.stem}.schema.json"))


def test_each_config_loads(built, tmp_path):
    from datasets import load_dataset

    root = built(NAME)
    counts = document(root, "summary.json")["counts"]
    total, added = counts["questions"], counts["task.KW_ASR"]
    for name, size in ((None, total), ("base_static_v2", total - added), ("kw_asr", added)):
        rows = load_dataset(str(root), name, split="test", cache_dir=str(tmp_path))
        assert len(rows) == size
        assert (root / rows[0]["audio_paths"][0]).is_file()


def test_the_cards_example_runs(built, tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    monkeypatch.chdir(root := built(NAME))
    card, names = (root / "README.md").read_text(encoding="utf-8"), {}
    exec(card.partition("```python\n")[2].partition("```")[0], names)
    assert names["waveforms"][0].shape == (names["row"]["time_window_samples"][0][1], 4)
    assert len(names["answer"]) == json.loads(names["row"]["query_json"])["source_count"]


def test_extending_later_gives_the_same_bytes(built, tmp_path):
    """The base was also built in another folder, with other shards."""
    base = built(NAME, BASE)
    extended = extend_release(base, tmp_path)
    before, after = digests(base), digests(extended)
    assert after == digests(built(NAME))
    changed = {path for path in before if after[path] != before[path]}
    assert changed == {
        *("README.md", "summary.json", "shortcuts.json", "audit/package_validation.json"),
        "data/test-00000-of-00001.parquet",
    }
    assert all(after[f"audit/base_static_v2/{path}"] == before[path] for path in changed)
    with pytest.raises(InputError, match="already has KW-ASR"):
        extend_release(extended, tmp_path / "again")


def test_the_proof_of_another_release_is_refused(built, tmp_path):
    (proof := tmp_path / "proof.json").write_text('{"manifest_sha256": "0123"}')
    with pytest.raises(earmark.InputError, match="proof of another release"):
        earmark.extend_kw_asr(built(NAME, BASE), tmp_path / "out", base_proof=proof)


def test_the_command_archives_the_bases_upload_proof(built, tmp_path):
    (proof := tmp_path / "proof.json").write_text('{"commit": "abc"}')
    done = run(
        "earmark", "extend", "kw-asr", built(NAME, BASE), "--out", tmp_path, "--base-proof", proof
    )
    assert done.returncode == 0, done.stderr
    archived = tmp_path / "releases" / NAME / "audit/base_static_v2/upload_proof.json"
    assert archived.read_bytes() == proof.read_bytes()


def test_a_base_that_fails_its_audit_is_not_extended(copy_of, tmp_path):
    base = copy_of(NAME, BASE)
    edit_jsonl(base / "private/test/gold.jsonl", lambda rows: rows[0].update(answer=[[0.0, 0.0]]))
    earmark.seal(base)
    with pytest.raises(GateError, match=r"label\.answer"):
        extend_release(base, tmp_path / "out")
    assert not (tmp_path / "out" / "releases").exists()
    with pytest.raises(InputError, match="overlaps"):
        extend_release(base, base / "out")


def test_a_base_from_elsewhere(copy_of, tmp_path):
    base, table = copy_of(NAME, BASE), tmp_path / "utterances.csv"
    lines = [
        f"{row['scene_id']};{human['source_id']};{u['start_s']};{u['end_s']};{u['text']}"
        for row in read_jsonl(base / "private/test/sources.jsonl")
        for human in row["humans"]
        for u in human["utterances"]
    ]
    (base / "provenance.json").write_text("{}")
    (base / "private/test/sources.jsonl").unlink()
    earmark.seal(base)
    with pytest.raises(InputError, match="--utterances FILE"):
        extend_release(base, tmp_path / "out")
    table.write_text("\n".join(["Scene;Speaker;Start;End;Text", lines[0]]))
    with pytest.raises(InputError, match="has no utterance for"):
        extend_release(base, tmp_path / "out", table)

    table.write_text("\n".join(["Scene;Speaker;Start;End;Text", *reversed(lines)]))
    extended = extend_release(base, tmp_path / "out", table)
    assert earmark.verify(extended, strict=True).ok
    assert digests(base).items() <= digests(extended).items()
    cases = {row["case"] for row in read_jsonl(extended / f"{KW}private/test/matches.jsonl")}
    assert cases == set(KEYWORD_CASES)
    report = Report(extended)
    audit_foreign(report, None)
    assert (report.findings, report["identity.base"].status) == ([], "passed")


@pytest.mark.slow
def test_a_revision_rebuilds_only_what_breaks_a_guard(built, copy_of):
    parent = built(NAME, BASE)
    root = copy_of(
        NAME, BASE | {"dish-bench.parent": parent, "dish-bench.guards.human_spacing_m": 2.2}
    )
    before, after = digests(parent), digests(root)
    mapping = read_jsonl(root / "private/v1_to_v2_mapping.jsonl")
    assert {row["status"] for row in mapping} == {"retained", "rebuilt"}
    exceptions = " ".join(document(root, "provenance.json")["exceptions"])
    for row in mapping:
        # A rebuilt scene's first human may stay in place, and so keep its heads.
        own = [p for p in before if row["scene_id"] in p]
        own = [p for p in own if row["status"] == "retained" or "/heads/" not in p]
        kept = {before[p] == after[p] for p in own}
        assert kept == {row["status"] == "retained"} == {row["scene_id"] not in exceptions}

    edit_jsonl(
        root / "private/v1_to_v2_mapping.jsonl",
        lambda rows: [row.update(status="retained") for row in rows],
    )
    assert codes_after_sealing(root) == {"identity.parent"}


@pytest.mark.slow
def test_real_speech_in_two_splits(built, real_data):
    root = built(NAME, recorded(real_data))
    transcripts = dict(
        line.split(" ", 1)
        for path in (real_data / "librispeech").rglob("*.trans.txt")
        for line in path.read_text().splitlines()
    )
    speakers, rooms = {}, {}
    for split in ("test", "train"):
        humans = [
            h for row in read_jsonl(root / f"private/{split}/sources.jsonl") for h in row["humans"]
        ]
        speakers[split] = {human["speaker"] for human in humans}
        rooms[split] = {row["room_id"] for row in read_jsonl(root / f"public/{split}/scenes.jsonl")}
        for utterance in (u for human in humans for u in human["utterances"]):
            name, _, span = utterance["corpus_id"].partition("#")
            assert (
                utterance["text"].split()
                == transcripts[name].split()[slice(*map(int, span.split("-")))]
            )
    assert not speakers["test"] & speakers["train"]
    assert not rooms["test"] & rooms["train"]
    assert document(root, "provenance.json")["license"] == "unknown"
    assert "speech is recorded**" in (root / "README.md").read_text(encoding="utf-8")
    assert str(real_data) not in (root / "provenance.json").read_text(encoding="utf-8")
