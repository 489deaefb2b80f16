"""Damage to the tables. Each is sealed again, so checksums cannot notice."""

import shutil
from random import Random

import pyarrow
import pytest
from pyarrow import parquet

import earmark
from earmark_manifests.hashing import sha256_file
from earmark_recipes.dish_bench.check import listening, mixes, talkers
from tests.recipes.dish_bench.cases import BASE, NAME, recorded
from tests.support import codes_after_sealing, edit_json, edit_jsonl, read_jsonl

KW = "extensions/kw_asr_v1/"
INDEX = "data/test-00000-of-00001.parquet"


@pytest.fixture(autouse=True)
def _without_listening(monkeypatch):
    """It is most of an audit's work, and has tests of its own."""
    for module, name in ((listening, "listen"), (talkers, "listen"), (mixes, "check_words")):
        monkeypatch.setattr(module, name, lambda *_: None)


def first(rows, task):
    return next(row for row in rows if row["task_id"] == task)


def answer(task, change):
    return lambda rows: first(rows, task).update(answer=change(first(rows, task)["answer"]))


def every(task, change):
    return lambda rows: [change(row["query"]) for row in rows if row["task_id"] == task]


def without_first_group(rows):
    rows[:] = [row for row in rows if row["query_group_id"] != rows[0]["query_group_id"]]


def one_target_under_two_ids(rows):
    group = first(rows, "TEXT_DOA")["query_group_id"]
    for row in rows:
        if row["query_group_id"] == group:
            row["target_group_id"] = "t_other"


@pytest.mark.parametrize(
    ("code", "table", "change"),
    [
        ("label.answer", "private/gold", answer("TEXT_DOA", lambda a: [a[0] + 0.1, a[1]])),
        ("label.answer", "private/gold", answer("DOA", lambda a: [[-az, el] for az, el in a])),
        ("label.answer", "private/gold", answer("RANGE", lambda a: a + 0.01)),
        ("label.answer", "private/gold", answer("C1_SETLOC", lambda a: [*a, a[0]])),
        ("label.answer", "private/gold", answer("C3_TEXTLOC", lambda a: a[::-1])),
        ("label.answer", "private/gold", answer("DOA_ASR", lambda a: a.rsplit(" ", 1)[0])),
        ("label.answer", "private/gold", answer("C2_REGION_ASR", lambda a: "" if a else "hi")),
        ("label.guard", "public/inputs", every("DOA", lambda q: q.update(source_count=7))),
        (
            "label.guard",
            "public/inputs",
            every("RANGE", lambda q: q.update(azimuth_sector_deg=[-180, 180])),
        ),
        (
            "label.guard",
            "public/inputs",
            every("TEXT_DOA", lambda q: q.update(transcript="unsaid")),
        ),
        ("label.guard", "public/inputs", every("DOA_ASR", lambda q: q.update(doa_deg=[0.0, 80.0]))),
        ("label.target", "public/inputs", one_target_under_two_ids),
        ("label.answer", "private/gold", lambda rows: rows.pop(50)),
        ("label.target", "private/targets", lambda rows: rows[0].update(source_ids=["R01"])),
        (
            "label.prompt",
            "public/prompts",
            lambda rows: rows[0].update(prompt=rows[0]["prompt"].replace("left", "right")),
        ),
        (
            "label.scene",
            "private/sources",
            lambda rows: rows[0]["humans"][0].update(position_m=[-5.0, 1.5, 1.0]),
        ),
        ("schema.row", "public/views", lambda rows: rows[0].update(setting="fog")),
        ("bytes.recording", "public/recordings", lambda rows: rows[0].update(sha256="0" * 64)),
        ("link.id", "private/gold", lambda rows: rows.append(rows[0])),
        ("link.scene", "public/views", lambda rows: rows.pop()),
        ("link.question", "public/inputs", lambda rows: rows[1]["audio"].reverse()),
        ("link.view", "public/inputs", lambda rows: rows.pop()),
        ("link.copy", "public/pairs", lambda rows: rows[0]["sample_ids"].reverse()),
        ("count.coverage", "public/inputs", without_first_group),
        ("leak.answer", "public/inputs", lambda rows: rows[-1]["query"].update(answer=[1, 2, 3])),
        ("leak.id", "public/inputs", lambda rows: rows[-1].update(sample_id="positive_1")),
        ("leak.order", "public/inputs", lambda rows: rows.sort(key=lambda row: row["task_id"])),
    ],
)
def test_a_damaged_table(copy_of, code, table, change):
    root = copy_of(NAME, BASE)
    edit_jsonl(root / f"{table.replace('/', '/test/')}.jsonl", change)
    assert code in codes_after_sealing(root)


def test_tables_written_another_way_still_pass(copy_of):
    root = copy_of(NAME, BASE)
    for path in root.glob("p*/test/*.jsonl"):
        edit_jsonl(path, lambda rows: None)
    assert codes_after_sealing(root) == set()


def test_labels_in_another_order_are_still_each_checked(copy_of):
    root = copy_of(NAME, BASE)
    for table in ("private/test/gold", "private/test/targets", "public/test/pairs"):
        edit_jsonl(root / f"{table}.jsonl", Random(0).shuffle)
    assert codes_after_sealing(root) == set()
    edit_jsonl(root / "private/test/gold.jsonl", answer("RANGE", lambda a: a + 0.01))
    assert codes_after_sealing(root) == {"label.answer"}


@pytest.mark.parametrize("place", [0, 10**6])
def test_a_second_answer_to_a_question_or_one_to_none(copy_of, place):
    root = copy_of(NAME, BASE)
    gold = root / "private/test/gold.jsonl"
    original = gold.read_bytes()
    edit_jsonl(gold, lambda rows: rows.insert(place, rows[50] | {"answer": "other"}))
    assert "link.id" in codes_after_sealing(root)
    gold.write_bytes(original)
    edit_jsonl(gold, lambda rows: rows.insert(place, rows[50] | {"sample_id": "q_unasked"}))
    assert codes_after_sealing(root) == {"link.copy"}


def test_a_human_near_a_regions_edge(copy_of):
    root = copy_of(NAME, BASE)
    target = next(
        row
        for row in read_jsonl(root / "private/test/targets.jsonl")
        if (row["task_id"], row["case"], row["source_ids"])
        == ("C2_REGION_ASR", "positive", ["H01"])
    )
    sources = {row["scene_id"]: row for row in read_jsonl(root / "private/test/sources.jsonl")}
    x = sources[target["scene_id"]]["humans"][0]["position_m"][0]

    def move_edge(rows):
        for row in rows:
            if row["query_group_id"] == target["query_group_id"]:
                row["query"]["region"]["min_m"][0] = x - 0.1

    edit_jsonl(root / "public/test/inputs.jsonl", move_edge)
    found = codes_after_sealing(root)
    assert "label.guard" in found
    assert "label.answer" not in found


@pytest.mark.parametrize("task", ["DOA_ASR", "RANGE"])
def test_an_answer_in_a_prompt(copy_of, task):
    root = copy_of(NAME, BASE)
    gold = first(read_jsonl(root / "private/test/gold.jsonl"), task)

    def hint(rows):
        row = next(row for row in rows if row["sample_id"] == gold["sample_id"])
        row["prompt"] += f" Hint: {gold['answer']}"

    edit_jsonl(root / "public/test/prompts.jsonl", hint)
    assert "leak.answer" in codes_after_sealing(root)


def test_an_answer_column_in_the_index(copy_of):
    root = copy_of(NAME)
    table = parquet.read_table(root / INDEX)
    parquet.write_table(
        table.append_column("answer", pyarrow.array(["x"] * len(table))), root / INDEX
    )
    assert codes_after_sealing(root) == {"leak.answer", "link.copy"}


def test_gold_in_a_public_folder(copy_of):
    root = copy_of(NAME, BASE)
    shutil.copy(root / "private/test/gold.jsonl", root / "public/test/notes.jsonl")
    assert codes_after_sealing(root) == {"leak.file"}


def test_a_mesh_of_another_room(copy_of):
    root = copy_of(NAME, BASE)
    shutil.copy(*sorted(root.glob("public/scenes/*/mesh.obj"))[:2])
    assert codes_after_sealing(root) == {"schema.asset"}


def test_a_quota_that_was_not_met(copy_of):
    root = copy_of(NAME, BASE)
    edit_json(root / "provenance.json", lambda p: p["config"][NAME]["quotas"].update(range=[1, 1]))
    assert codes_after_sealing(root) == {"count.config"}


def test_a_keyword_that_matches_only_inside_an_utterance(copy_of):
    root = copy_of(NAME)
    gold = {
        row["sample_id"]: row["answer"] for row in read_jsonl(root / f"{KW}private/test/gold.jsonl")
    }

    def move_inside(rows):
        chosen = next(row for row in rows if gold[row["sample_id"]])
        for row in rows:
            if row["query_group_id"] == chosen["query_group_id"]:
                row["query"]["wake_phrase"] = " ".join(gold[row["sample_id"]].lower().split()[1:3])

    edit_jsonl(root / f"{KW}public/test/inputs.jsonl", move_inside)
    assert "label.keyword" in codes_after_sealing(root)


@pytest.mark.parametrize(
    ("table", "change"),
    [
        ("gold", lambda rows: next(r for r in rows if not r["answer"]).update(answer="hello")),
        (
            "matches",
            lambda rows: next(r for r in rows if r["case"] == "robot_only").update(case="no_match"),
        ),
    ],
)
def test_a_wrong_keyword_label(copy_of, table, change):
    root = copy_of(NAME)
    edit_jsonl(root / f"{KW}private/test/{table}.jsonl", change)
    assert codes_after_sealing(root) == {"label.keyword"}


def test_an_edited_base_row_under_the_extension(copy_of):
    root, path = copy_of(NAME), "private/test/sources.jsonl"
    edit_jsonl(
        root / path, lambda rows: rows[0]["humans"][0]["utterances"][0].update(corpus_id="x")
    )
    assert codes_after_sealing(root) == {"identity.base"}

    earmark.seal(root)  # and again, with the archived manifest made to agree
    (now,) = (row for row in read_jsonl(root / "manifest.jsonl") if row["path"] == path)
    edit_jsonl(
        root / "audit/base_static_v2/manifest.jsonl",
        lambda rows: next(row for row in rows if row["path"] == path).update(now),
    )
    assert codes_after_sealing(root) == {"identity.base"}


@pytest.mark.slow
def test_splits_that_share_everything(copy_of, real_data):
    root = copy_of(NAME, recorded(real_data))
    scene, sources, recording = (
        read_jsonl(root / f"{table}.jsonl")[0]
        for table in ("public/test/scenes", "private/test/sources", "public/test/recordings")
    )
    human = sources["humans"][0]

    def share_audio(rows):
        shutil.copy(root / recording["path"], root / rows[0]["path"])
        rows[0]["sha256"] = sha256_file(root / rows[0]["path"])

    piece = human["utterances"][0]["corpus_id"].partition("#")[0] + "#90-99"
    seen = set()
    for code, table, change in (
        (
            "split.speaker",
            "private/train/sources",
            lambda r: r[0]["humans"][0].update(person=human["person"]),
        ),
        (
            "split.utterance",
            "private/train/sources",
            lambda r: r[0]["humans"][0]["utterances"][0].update(corpus_id=piece),
        ),
        ("split.audio", "public/train/recordings", share_audio),
        (
            "split.room",
            "public/train/scenes",
            lambda r: r[0].update({k: scene[k] for k in ("room_id", "room_assets")}),
        ),
    ):
        edit_jsonl(root / f"{table}.jsonl", change)
        seen.add(code)
        assert {c for c in codes_after_sealing(root) if c.startswith("split.")} == seen


def test_unreadable_files_are_findings(copy_of):
    root = copy_of(NAME)
    for path in ("private/test/gold.jsonl", f"{KW}public/test/prompts.jsonl", INDEX):
        (root / path).write_bytes(b'\xff{"')
    (root / "public/test/pairs.jsonl").unlink()
    assert {"schema.row", "link.copy", "identity.base"} <= codes_after_sealing(root)
