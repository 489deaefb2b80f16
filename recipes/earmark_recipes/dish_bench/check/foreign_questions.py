"""The questions of a DiSH-Bench from elsewhere: inputs, prompts, answers, pairs and index."""

import fnmatch
import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import get_args

from earmark_audit.foreign import links
from earmark_audit.foreign.folder import Folder
from earmark_audit.foreign.rows import ID, TEXT, Form, Row, Table, one_of, strings
from earmark_recipes.dish_bench.schema import layout
from earmark_recipes.dish_bench.schema.rows import TaskId
from earmark_schemas.findings import Check

TASKS: tuple[str, ...] = get_args(TaskId)
KEYWORD_TASK = "KW_ASR"
INDEX = "data/test-*.parquet"
_ANSWER_KEYS = ("answer", "answers", "gold", "gold_answer")
_TELLING = re.compile("positive|negative|no_?match|robot_?only|ambiguous", re.IGNORECASE)


def _is_json(value: object) -> bool:
    try:
        json.loads(value if isinstance(value, str) else "")
    except (ValueError, RecursionError):
        return False
    return True


_INDEX_FORMS = {
    "sample_id": ID,
    "task_id": one_of(*TASKS),
    "prompt": TEXT,
    "query_json": Form("JSON in a string", _is_json),
    "audio_paths": Form(
        "one to three paths",
        lambda value: (
            isinstance(value, list) and 1 <= len(value) <= 3 and all(map(TEXT.holds, value))
        ),
    ),
}
_INPUT_FORMS = {"sample_id": ID, "task_id": one_of(*TASKS), "scene_id": ID, "view_id": ID}


@dataclass(frozen=True)
class Questions:
    inputs: Table
    index: Table

    def counts(self) -> dict[str, int]:
        """From the index, whose columns the description names; `link.question` ties the rest."""
        counts = Counter(dict.fromkeys(["inputs.1", "inputs.2", "inputs.3", "kw.edge"], 0))
        counts.update(dict.fromkeys(["kw.cloud", *(f"task.{task}" for task in TASKS)], 0))
        keywords = set()
        for row in self.index.rows:
            task, receivers = row.text("task_id"), len(row.texts("audio_paths"))
            counts.update([f"task.{task}", f"inputs.{receivers}"])
            if task == KEYWORD_TASK:
                counts["kw.edge" if receivers == 1 else "kw.cloud"] += 1
                keywords.add(row.text("sample_id"))
        rows = [r for r in (self.inputs + self.index).rows if r.text("sample_id") in keywords]
        if groups := Table("", rows).keys("query_group_id"):
            counts["kw.groups"] = len(groups)
        return {**counts, "questions": len(self.index.rows)}


def qualify_views(table: Table) -> None:
    for row in table.rows:
        scene, view = row.text("scene_id"), row.text("view_id")
        row.values["view_id"] = f"{scene}/{view}" if scene and view else None


def check_questions(folder: Folder, extended: bool, views_by_scene: bool) -> Questions:
    report = folder.report
    inputs, prompts, pairs = (_public(folder, n, extended) for n in ("inputs", "prompts", "pairs"))
    parts = [layout.BASE, layout.KW_ASR] if extended else [layout.BASE]
    gold = folder.table(*(layout.private("gold", "test", part) for part in parts))
    index = _read_index(folder)
    if views_by_scene:
        qualify_views(index + inputs + gold)

    index.expect_forms(report["schema.row"], _INDEX_FORMS)
    prompts.expect_forms(report["schema.row"], {"sample_id": ID})
    inputs.expect_forms_in_use(report["schema.row"], _INPUT_FORMS)
    gold.expect_forms_in_use(report["schema.row"], {"sample_id": ID})
    for table in (index, inputs, prompts, gold):
        links.check_ids(report["link.id"], table, "sample_id")
    for table in (inputs, prompts, gold):
        links.check_same_ids(report["link.question"], table, index, "sample_id")
    for table in (index, inputs, prompts):
        links.check_no_keys(report["leak.answer"], table, _ANSWER_KEYS)

    shared = ["task_id", "scene_id", "view_id", "query_group_id", "reference_robot_id"]
    links.check_agreement(report["link.copy"], index + inputs + gold, "sample_id", shared)
    _check_prompts(index, prompts, folder)
    _check_groups(inputs, index, pairs, folder)
    for row in index.rows:
        names = " ".join(row.text(key) or "" for key in ("sample_id", "target_group_id"))
        row.expect(report["leak.id"], not _TELLING.search(names), f"its id tells its case: {names}")
    return Questions(inputs, index)


def _public(folder: Folder, name: str, extended: bool) -> Table:
    """The description says what the extension's folder holds, but not under which names."""
    table = folder.table(layout.public(name, "test"))
    if not extended:
        return table
    usual = layout.public(name, "test", layout.KW_ASR)
    others = fnmatch.filter(folder.files, layout.public(f"*{name[:-1]}*", "test", layout.KW_ASR))
    return table + folder.table(*([usual] if usual in others or not others else others))


def _read_index(folder: Folder) -> Table:
    """An extension may keep the index of its own questions apart."""
    index = folder.table(*(fnmatch.filter(folder.files, INDEX) or [INDEX]))
    apart = folder.under(layout.KW_ASR, ".parquet")
    if apart and KEYWORD_TASK not in index.keys("task_id"):
        return index + folder.table(*apart)
    return index


def _check_prompts(index: Table, prompts: Table, folder: Folder) -> None:
    indexed = {row.text("sample_id"): row.text("prompt") for row in index.rows}
    verdicts = [
        links.verdict(row, prompt in strings(row.values), f"has another prompt than {index.path}")
        for row in prompts.rows
        if (prompt := indexed.get(row.text("sample_id")))
    ]
    links.check_convention(folder.report["link.copy"], verdicts, "the field of a prompt's text")


def _check_audio_owners(inputs: Table, index: Table, check: Check) -> None:
    """A view has the same audio in every question, and a recording belongs to one scene."""
    by_id = {row.text("sample_id"): row for row in inputs.rows}
    views, scenes = Table(index.path), Table(index.path)
    for row in index.rows:
        own, paths = by_id.get(row.text("sample_id"), row), row.texts("audio_paths")
        view, scene = (own.text(key) or row.text(key) for key in ("view_id", "scene_id"))
        views.rows.append(Row(row.path, row.line, {"view_id": view, "audio_paths": paths}))
        scenes.rows += (Row(row.path, row.line, {"audio": p, "scene_id": scene}) for p in paths)
    links.check_agreement(check, views, "view_id", ["audio_paths"])
    if scenes.offers(check, "scene_id"):
        links.check_agreement(check, scenes, "audio", ["scene_id"])


def _check_groups(inputs: Table, index: Table, pairs: Table, folder: Folder) -> None:
    check = folder.report["link.group"]
    both = inputs + index
    links.check_agreement(check, both, "query_group_id", ["task_id", "scene_id", "target_group_id"])
    links.check_agreement(check, both, "view_id", ["scene_id"])
    _check_audio_owners(inputs, index, check)
    members = defaultdict(set)
    for row in both.rows:
        if (group := row.text("query_group_id")) and (name := row.text("sample_id")):
            members[group].add(name)
    if pairs.offers(folder.report["link.pair"]):
        paired = {text for row in pairs.rows for text in strings(row.values)}
        verdicts = [
            (group in paired or names & paired, pairs.path, f"lacks the query group {group}")
            for group, names in members.items()
            if len(names) > 1
        ]
        links.check_convention(folder.report["link.pair"], verdicts, "the fields of a pair")
