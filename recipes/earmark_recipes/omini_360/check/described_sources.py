"""The `datasets/` tree, by its description alone. Each of its folders may be absent."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import pairwise

from earmark_audit import checks
from earmark_audit.contents import Snapshot
from earmark_audit.tables import FILLED, ID, INDEX, TEXT, Form, Record, Records, as_numbers, one_of
from earmark_recipes.omini_360.check.contents import IDENTITY, POSE, SOUND_TASKS, as_pose
from earmark_recipes.omini_360.check.sphere import apart_deg, box_holds
from earmark_recipes.omini_360.check.workspace import Apart, check_split
from earmark_recipes.omini_360.schema import layout
from earmark_recipes.omini_360.schema.rows import SPLITS
from earmark_schemas.findings import Report

_TRAJECTORY = IDENTITY | {"episode_id": ID, "step": INDEX, "instruction": TEXT, "pose": POSE}
_TRAJECTORY |= {"panorama": TEXT, "answer": TEXT}
_FAMILIES = {
    "static": {"source": one_of("custom"), "task": one_of("HOS")},
    "sound": {"task": one_of(*SOUND_TASKS), "audio_path": TEXT},
}
_PUBLIC = {"id": ID, "instruction": TEXT, "initial_pose": POSE}
_STATIC_LABEL = {"task_id": ID, "split": TEXT, "yaw": FILLED, "pitch": FILLED}
_ANSWER_KEYS = ("target_index", "label", "answer", "answers", "bbox")


def read_split(snapshot: Snapshot, path: str, split: str, forms: Mapping[str, Form]) -> Records:
    """Read one split's file, whose rows must have `forms` and name no other split."""
    table = snapshot.read(path)
    table.expect_forms(snapshot.report["schema.row"], forms)
    for row in table.rows:
        check_split(snapshot.report["split.label"], row, split)
    return table


def _is_candidate(value: object) -> object:
    return (
        isinstance(value, dict)
        and as_numbers(value.get("center"), 2)
        and as_numbers(value.get("bbox"), 4)
        and all(TEXT.accepts(value.get(key)) for key in ("noun", "dry_audio"))
    )


_CANDIDATES = Form(
    "a list with center, bbox, noun and dry_audio in each",
    lambda value: isinstance(value, list) and value and all(map(_is_candidate, value)),
)
_SOUND_LABEL = IDENTITY | {"panorama": TEXT, "audio_path": TEXT, "target_index": INDEX}
_SOUND_LABEL |= {"candidates": _CANDIDATES}


def read_sources(snapshot: Snapshot) -> tuple[list[Record], dict[str, int]]:
    """Check each folder that is there. Return the rows that name files, and the counts."""
    rows: list[Record] = []
    counts: dict[str, int] = {}
    for family, forms in _FAMILIES.items():
        if snapshot.under(f"datasets/source_trajectories/{family}/"):
            for split in SPLITS[:2]:
                path = layout.TRAJECTORIES.format(family=family, split=split)
                table = read_split(snapshot, path, split, _TRAJECTORY | forms)
                _check_trajectories(table, snapshot.report)
                rows += table.rows
    if snapshot.under("datasets/omini_360_benchmark_v0_1/"):
        counts |= _check_static(snapshot)
    if snapshot.under("datasets/omini_sound_search_v1/"):
        labels, tasks = _check_sound(snapshot)
        rows += labels.rows
        counts |= {f"episodes.test.{task}": tasks[task] for task in SOUND_TASKS}
    apart = Apart(snapshot.report["split.scene"], "scene", "clip_id")
    for row in rows:
        if stated := row.text("split"):
            apart.add(row, stated)
    apart.finish()
    return rows, counts


def _check_trajectories(table: Records, report: Report) -> None:
    checks.check_ids(report["link.id"], table, "id")
    episodes = defaultdict(list)
    for row in table.rows:
        _check_answer(row, report)
        if INDEX.accepts(row.get("step")):
            episodes[row.text("episode_id")].append(row)
    for rows in episodes.values() if table.offers(report["link.step"]) else ():
        rows.sort(key=lambda row: row.get("step"))
        for before, row in pairwise(rows):
            message = f"step {row.get('step')} follows step {before.get('step')}"
            if row.expect(report["link.step"], row.get("step") == before.get("step") + 1, message):
                message = "its pose does not follow from the step before"
                row.expect(report["label.trajectory"], _leads_to(before, row), message)
        ends = _action(rows[-1])[0] == "submit"
        rows[-1].expect(report["label.trajectory"], ends, "its episode ends with no submit")


def _block(row: Record) -> str | None:
    answer = row.text("answer") or ""
    if answer.count("<answer>") != 1 or answer.count("</answer>") != 1:
        return None
    return answer.partition("<answer>")[2].partition("</answer>")[0].strip()


def _action(row: Record) -> tuple[str | None, list[float]]:
    """Return the verb and its numbers. The description does not spell the syntax out."""
    block = (_block(row) or "").lower()
    verb = next((verb for verb in ("rotate", "submit") if verb in block), None)
    numbers = re.findall(r"-?[0-9]{1,9}(?:\.[0-9]+)?", block)
    return verb, list(map(float, numbers))


def _same_pose(first: list[float], second: list[float]) -> bool:
    return apart_deg(first[0], second[0]) < 0.5 and abs(first[1] - second[1]) < 0.5


def _check_answer(row: Record, report: Report) -> None:
    check, pose, (verb, angles) = report["label.action"], as_pose(row.get("pose")), _action(row)
    whole = verb and (angles or verb == "submit") and all(a.is_integer() for a in angles)
    row.expect(check, whole, "its answer is not one <answer> block with an integer action")
    if verb == "submit" and len(angles) == 2 and pose:
        row.expect(check, _same_pose(angles, pose), f"submits {angles}, but its pose is {pose}")


def _leads_to(before: Record, row: Record) -> bool:
    start, end = as_pose(before.get("pose")), as_pose(row.get("pose"))
    verb, turn = _action(before)
    if not (start and end and len(turn) == 2 and verb == "rotate"):
        return False
    return _same_pose([start[0] + turn[0], min(max(start[1] + turn[1], -90), 90)], end)


def _read_public(
    snapshot: Snapshot, pattern: str, forms: dict[str, dict[str, Form]]
) -> list[Records]:
    tables = [read_split(snapshot, pattern.format(split=s), s, forms[s]) for s in SPLITS]
    checks.check_no_keys(snapshot.report["leak.answer"], tables[-1], _ANSWER_KEYS)
    return tables


def _check_labelled(public: list[Records], private: Records, report: Report) -> None:
    every = sum(public[1:], public[0])
    for table in (every, private):
        checks.check_ids(report["link.id"], table, "id")
    every.path = f"{every.path.rpartition('/')[0]}/"
    checks.check_same_ids(report["link.episode"], every, private, "id")


def _check_static(snapshot: Snapshot) -> dict[str, int]:
    report = snapshot.report
    forms = {"train": {}, "validation": {}, "test": _PUBLIC | {"task_type": TEXT}}
    public = _read_public(snapshot, layout.STATIC_PUBLIC, forms)
    episodes = snapshot.read(layout.EPISODE_MAP)
    episodes.expect_forms(report["schema.row"], {"id": ID, "scene": ID, "clip_id": ID})
    _check_labelled(public, episodes, report)
    for split in SPLITS[:2]:
        read_split(snapshot, layout.STATIC_LABELS.format(split=split), split, _STATIC_LABEL)
    tested = Records("", [row for row in public[-1].rows if row.text("task_type") == "HOS"])
    names = tested.keys("id")
    _check_annotations([row for row in episodes.rows if row.text("id") in names], snapshot)
    return {"episodes.test.HOS": len(tested.rows)} if tested.rows or not public[-1].rows else {}


def _check_annotations(episodes: list[Record], snapshot: Snapshot) -> None:
    check, contents = snapshot.report["link.annotation"], defaultdict(list)
    for path in snapshot.under(layout.STATIC_TEST.format(task_id="")):
        place, _, name = path.rpartition("/")
        contents[place].append(name.lower())
    places = {layout.STATIC_TEST.format(task_id=row.text("task_id")) for row in episodes}
    for place in sorted(places) if contents else ():
        images = sum(name.endswith((".png", ".jpg", ".jpeg")) for name in contents[place])
        check.expect(images == 1, place, f"holds {images} panoramas; expected exactly one")
        path = f"{place}/{layout.ANNOTATION}"
        match snapshot.document(path, check.code):
            case [{"yaw": yaw, "pitch": pitch}, *_] if as_numbers(yaw, 2) and as_numbers(pitch, 2):
                pass
            case _:
                check.expect(False, path, "is not a list that starts with yaw and pitch intervals")


def _check_sound(snapshot: Snapshot) -> tuple[Records, Counter[str | None]]:
    report = snapshot.report
    forms = _PUBLIC | {"task": one_of(*SOUND_TASKS)}
    public = _read_public(snapshot, layout.SOUND_PUBLIC, dict.fromkeys(SPLITS, forms))
    labels = snapshot.read(layout.SOUND_LABELS)
    labels.expect_forms(report["schema.row"], _SOUND_LABEL)
    _check_labelled(public, labels, report)
    listed_in = {
        r.text("id"): s for s, table in zip(SPLITS, public, strict=True) for r in table.rows
    }
    for row in labels.rows:
        if listed := listed_in.get(row.text("id")):
            check_split(report["split.label"], row, listed)
        candidates, target = row.get("candidates"), row.get("target_index")
        if _CANDIDATES.accepts(candidates) and INDEX.accepts(target):
            message = f"target_index is {target}, but there are {len(candidates)} candidates"
            row.expect(report["label.target"], target < len(candidates), message)
            inside = all(box_holds(each["bbox"], *each["center"]) for each in candidates)
            row.expect(report["label.box"], inside, "a candidate's center is outside its bbox")
    return labels, Counter(row.text("task") for row in public[-1].rows)
