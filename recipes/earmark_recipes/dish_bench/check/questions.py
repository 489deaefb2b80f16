"""Walks every question of a split once, beside its prompt, its index row and its labels."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, groupby, zip_longest
from typing import Any

from earmark_audit.release import Release
from earmark_manifests.tables import stream_parquet
from earmark_recipes.dish_bench.check import prompts
from earmark_recipes.dish_bench.check.coverage import check_coverage
from earmark_recipes.dish_bench.check.groups import Golds, GroupAuditor, Verdict, link_fault
from earmark_recipes.dish_bench.check.reading import Lookup, stream
from earmark_recipes.dish_bench.check.world import World
from earmark_recipes.dish_bench.schema import layout, rows
from earmark_recipes.dish_bench.schema.options import Guards, Options
from earmark_schemas.findings import Report

Question = tuple[rows.Input, rows.Prompt | None, rows.IndexRow | None]


def check_questions(
    release: Release,
    split: layout.Split,
    worlds: Mapping[str, World],
    options: Options,
    extended: bool,
    ids: set[str],
    report: Report,
) -> Counter[str]:
    """`ids` gathers the sample ids of all splits."""
    counts: Counter[str] = Counter()
    indexes = {layout.BASE: layout.index(split, layout.ARCHIVE if extended else layout.BASE)}
    if extended:
        indexes[layout.KW_ASR] = layout.index(split, layout.KW_ASR)
        _check_joint_index(release, layout.index(split), list(indexes.values()), report)
    verdicts = []
    for part, index in indexes.items():
        verdicts += check_part(
            release, split, part, index, worlds, options.guards, ids, counts, report
        )
    check_coverage(split, worlds, verdicts, options.quotas_of(split), extended, report)
    _check_target_groups(split, verdicts, report)
    return counts


def check_part(
    release: Release,
    split: str,
    part: str,
    index: str,
    worlds: Mapping[str, World],
    guards: Guards,
    ids: set[str],
    counts: Counter[str],
    report: Report,
) -> list[Verdict]:
    """Check the base tasks, or the extension, and add what is there to `counts`."""

    def table(path: str, model: Any, key: str) -> Lookup[Any]:
        return Lookup(stream(release, path, model, report), key, path, report)

    path = layout.public("inputs", split, part)
    notes, model = ("matches", rows.Match) if part else ("targets", rows.Target)
    gold = table(layout.private("gold", split, part), rows.Gold, "sample_id")
    auditor = GroupAuditor(
        split,
        part,
        guards,
        table(layout.public("pairs", split, part), rows.Pair, "query_group_id"),
        table(layout.private(notes, split, part), model, "query_group_id"),
        report,
    )
    scene_lines = lru_cache(maxsize=1)(lambda name: prompts.scene_lines(worlds[name]))
    verdicts, asked_before = [], len(ids)
    last = ("", 0, "")
    questions = _questions(release, split, part, index, worlds, ids, report)
    for _, together in groupby(questions, lambda q: (q[0].scene_id, q[0].query_group_id)):
        group = list(together)
        row = group[0][0]
        place = row.scene_id, rows.TASKS.index(row.task_id), row.query_group_id
        message = f"{row.query_group_id} is not in the order of scene, task and id"
        report["leak.order"].expect(place > last, path, message)
        last = place
        members = [question[0] for question in group]
        golds = [gold.take(member.sample_id) for member in members]
        verdicts.append(auditor.check(members, golds, worlds[row.scene_id]))
        _check_prompts(group, golds, scene_lines(row.scene_id), auditor, index)
        _count(split, group, verdicts[-1], counts)

    for name, got, wanted in (
        ("gold", gold.finish(), len(ids) - asked_before),
        ("pairs", auditor.pairs.finish(), len(verdicts)),
        (notes, auditor.notes.finish(), len(verdicts)),
    ):
        message = f"needs {wanted:,} rows in {name}.jsonl, which has {got:,}"
        report["link.copy"].expect(got == wanted, path, message)
    return verdicts


def _questions(
    release: Release,
    split: str,
    part: str,
    index: str,
    worlds: Mapping[str, World],
    ids: set[str],
    report: Report,
) -> Iterator[Question]:
    """Yield the questions that can be answered. The three tables have one order."""
    path = layout.public("inputs", split, part)
    for row, prompt, indexed in zip_longest(
        stream(release, path, rows.Input, report),
        stream(release, layout.public("prompts", split, part), rows.Prompt, report),
        stream(release, index, rows.IndexRow, report),
    ):
        if row is None:
            report["link.copy"].expect(False, path, "has fewer rows than the prompts or the index")
            continue
        name = row.sample_id
        report["link.id"].expect(name not in ids, path, f"the sample_id {name} is used twice")
        ids.add(name)
        fault = link_fault(row, worlds.get(row.scene_id), part)
        if report["link.question"].expect(not fault, path, f"{name}: {fault}"):
            yield row, prompt, indexed


def _check_prompts(
    group: Sequence[Question],
    golds: Golds,
    scene: tuple[str, str],
    auditor: GroupAuditor,
    index: str,
) -> None:
    report, path = auditor.report, layout.public("prompts", auditor.split, auditor.part)
    question = prompts.question_lines(group[0][0])
    for (row, prompt, indexed), gold in zip(group, golds, strict=True):
        name, expected = row.sample_id, prompts.expected_prompt(row, scene, question)
        own = prompt.prompt if prompt and prompt.sample_id == name else ""
        message = f"{name}: the prompt is absent, out of order, or does not say what its row does"
        report["label.prompt"].expect(own == expected, path, message)
        same = indexed is not None and _is_indexed(row, own, indexed)
        report["link.copy"].expect(same, index, f"{name} differs from its input or prompt")
        for text, where in ((own, path), (indexed.prompt if indexed else "", index)):
            told = text != expected and gold and prompts.gives_away(text, expected, gold.answer)
            report["leak.answer"].expect(not told, where, f"{name}: the prompt holds the answer")


def _is_indexed(row: rows.Input, prompt: str, indexed: rows.IndexRow) -> bool:
    expected = vars(row) | {
        "num_inputs": len(row.audio),
        "robot_ids": tuple(slot.robot_id for slot in row.audio),
        "audio_paths": tuple(slot.path for slot in row.audio),
        "time_window_samples": tuple(slot.time_window_samples for slot in row.audio),
        "query_json": row.query.model_dump_json(),
        "prompt": prompt,
    }
    return all(expected[key] == value for key, value in vars(indexed).items())


def _count(split: str, group: Sequence[Question], verdict: Verdict, counts: Counter[str]) -> None:
    is_keyword = verdict.task_id == "KW_ASR"
    counts.update(["query_groups", *["kw.groups", f"kw.groups.{verdict.case}"] * is_keyword])
    for row, _, _ in group:
        keys = ["questions", f"split.{split}", f"task.{row.task_id}", f"inputs.{len(row.audio)}"]
        counts.update(keys + [f"kw.case.{verdict.case}", f"kw.{row.setting}"] * is_keyword)


def _check_joint_index(release: Release, path: str, parts: Sequence[str], report: Report) -> None:
    check = report["link.copy"]
    with check.reading(path):
        expected = chain.from_iterable(stream_parquet(release.file(part)) for part in parts)
        for number, (got, due) in enumerate(
            zip_longest(stream_parquet(release.file(path)), expected), 1
        ):
            check.expect(got == due, path, f"row {number} is not that of the base or KW-ASR index")
            if got and due and got != due:
                added = [key for key in got if key not in due]
                report["leak.answer"].expect(not added, path, f"row {number} also has {added}")


def _check_target_groups(split: str, verdicts: Sequence[Verdict], report: Report) -> None:
    """In a directional task, one target has one id, whichever robot is the reference."""
    targets: dict[str, set[tuple[object, ...]]] = defaultdict(set)
    for verdict in verdicts:
        if verdict.reference_robot_id:
            whom = () if verdict.task_id == "DOA" else verdict.source_ids
            targets[verdict.target_group_id].add((verdict.scene_id, verdict.task_id, whom))
    ids = Counter(target for own in targets.values() for target in own)
    for name, (target, *others) in targets.items():
        sound = not others and ids[target] == 1
        message = f"{name} is not the one id of one target"
        report["label.target"].expect(sound, layout.public("inputs", split), message)
