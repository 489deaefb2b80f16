"""The same damage to one row, to half of them and to all: the verdict never gets better."""

import shutil

import pytest

import earmark
from tests.audit.foreign.snapshots import AUX, POLICY, SOUND, TRAJECTORIES
from tests.audit.foreign.writing import drop, edit, remove, resound, update
from tests.support import codes, edit_json

RECORDINGS, VIEWS = "public/test/recordings.jsonl", "public/test/views.jsonl"
RESPONSES = [f"rirs/{'long_t60' if n < 3 else 'far_field'}_{n:04}.wav" for n in range(5)]


def each(path, rows, **values):
    return [update(path, at, **values) for at in range(rows)]


def without(path, rows, key):
    return [edit(path, lambda table, at=at: table[at].pop(key)) for at in range(rows)]


def forget_a_digest(root):
    edit_json(root / POLICY / "audit.json", lambda record: record["files"].pop())


def move_centres(at):
    return edit(
        f"{SOUND}private/labels.jsonl", lambda r: r[at]["candidates"][0].update(center=[0, 0])
    )


STEPS = {
    "wrong hashes": ("dish-base", "bytes.recording", each(RECORDINGS, 6, asset={"x": "0" * 64})),
    "lost hashes": ("dish-base", "bytes.recording", without(RECORDINGS, 6, "asset")),
    "lost ids": ("dish-base", "schema.row", without(RECORDINGS, 6, "recording_id")),
    "lost scenes": ("dish-base", "schema.row", without(VIEWS, 9, "scene_id")),
    "lost gold ids": (
        "dish-base",
        "schema.row",
        without("private/test/gold.jsonl", 18, "sample_id"),
    ),
    "one view id": ("dish-base", "link.id", each(VIEWS, 9, view_id="R02")),
    "prompts": ("dish-base", "link.copy", each("public/test/prompts.jsonl", 18, rendered="No.")),
    "pairs": ("dish-base", "link.pair", each("public/test/pairs.jsonl", 6, members=[])),
    "scripts": ("dsb-ifeval", "link.script", each("data/scripts.jsonl", 3, key="other")),
    "levels": ("dsb-ifeval", "link.level", [drop("data/manifest.jsonl", 1)] * 3),
    "case ids": ("dsb-ifeval", "schema.row", without("data/cases.jsonl", 18, "test_case_id")),
    "lost audio": ("rir-bench-hard", "link.path", list(map(remove, RESPONSES))),
    "second channels": (
        "rir-bench-hard",
        "label.drr",
        [
            update("metadata.parquet", drr_db=9.0),
            resound(RESPONSES[0], lambda s: s[:, None] * [1, 1]),
        ],
    ),
    "lost rows": (
        "rir-bench-hard",
        "link.orphan",
        [edit("metadata.parquet", lambda r: r.pop(0))] * 5,
    ),
    "waveforms": ("omini-360", "bytes.waveform", each(f"{AUX}aux_validation.jsonl", 16, digest="")),
    "table digests": ("omini-360", "bytes.workspace", [forget_a_digest] * 4),
    "turns": (
        "omini-360",
        "label.trajectory",
        each(f"{TRAJECTORIES}sound/train.jsonl", 3, answer="<answer>rotate(-30, 0)</answer>"),
    ),
    "boxes": ("omini-360", "label.box", list(map(move_centres, range(3)))),
}


@pytest.mark.parametrize("case", STEPS)
def test_a_finding_stays_as_the_damage_spreads(theirs, case):
    name, code, steps = STEPS[case]
    root = theirs(name)
    for done, step in enumerate(steps, 1):
        step(root)
        if done in (1, len(steps) // 2, len(steps)):
            assert code in codes(earmark.audit(root)), f"after {done} of {len(steps)}"


def test_losing_every_annotation_is_no_pass(theirs):
    root = theirs("omini-360")
    shutil.rmtree(root / "datasets/hstar_full_test_v1")
    assert earmark.audit(root)["link.annotation"].status == "skipped"
