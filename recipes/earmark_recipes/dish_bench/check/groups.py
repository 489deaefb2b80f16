"""One query group: its questions against their scene, and its labels against the derived ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from earmark_manifests.hashing import digest_of
from earmark_recipes.dish_bench.check import answers
from earmark_recipes.dish_bench.check.tables import Lookup
from earmark_recipes.dish_bench.check.world import World
from earmark_recipes.dish_bench.schema import layout, rows
from earmark_recipes.dish_bench.schema.options import Guards
from earmark_recipes.dish_bench.schema.wording import OUTPUT_SCHEMAS
from earmark_schemas.findings import Report

# One for each question of a group.
Golds = Sequence[rows.Gold | None]


class Verdict(NamedTuple):
    """What a group turned out to be. It is all that is kept of it."""

    scene_id: str
    task_id: rows.TaskId
    reference_robot_id: str | None
    target_group_id: str
    source_ids: tuple[str, ...]
    case: str


def link_fault(row: rows.Input, world: World | None, part: str) -> str | None:
    """Say why a question cannot be answered as it stands, or return None."""
    if world is None or (view := world.views.get(row.view_id)) is None:
        return "its scene or view is unknown"
    if (row.task_id == "KW_ASR") != (part == layout.KW_ASR):
        return f"{row.task_id} does not belong in this file"
    if [key for key, value in row.query if value is not None] != [answers.QUERY_KEYS[row.task_id]]:
        return f"its query must have the one key {answers.QUERY_KEYS[row.task_id]}"
    frames = view.robot_ids if row.task_id in rows.DIRECTIONAL_TASKS else (None,)
    if row.reference_robot_id not in frames:
        return "its reference robot does not fit its task and view"
    if (row.setting, row.output_schema) != (view.setting, OUTPUT_SCHEMAS[row.task_id]):
        return "its setting or output_schema is wrong"
    bound = [(s.robot_id, s.recording_id, s.path, s.time_window_samples) for s in row.audio]
    recordings = (world.recordings[robot] for robot in view.robot_ids)
    if bound != [(r.robot_id, r.recording_id, r.path, (0, r.n_samples)) for r in recordings]:
        return "its audio is not the whole recordings of its view"
    return None


@dataclass(frozen=True)
class GroupAuditor:
    """Checks the groups of one part of one split."""

    split: str
    part: str
    guards: Guards
    pairs: Lookup[rows.Pair]
    notes: Lookup[rows.Target] | Lookup[rows.Match]
    report: Report

    def check(self, group: Sequence[rows.Input], golds: Golds, world: World) -> Verdict:
        row, report = group[0], self.report
        name, path = row.query_group_id, layout.public("inputs", self.split, self.part)
        reference, views = row.reference_robot_id, tuple(member.view_id for member in group)
        due = [v for v, view in world.views.items() if reference in (None, *view.robot_ids)]
        whole = list(views) == due and all(_asked(other) == _asked(row) for other in group)
        report["link.view"].expect(whole, path, f"{name} is not one query in each of its views")
        for fault in _id_faults(group):
            report["leak.id"].expect(fault is None, path, f"{name}: {fault}")
        pair = rows.Pair(
            query_group_id=name,
            target_group_id=row.target_group_id,
            task_id=row.task_id,
            scene_id=row.scene_id,
            reference_robot_id=reference,
            view_ids=views,
            sample_ids=tuple(member.sample_id for member in group),
        )
        pairs = layout.public("pairs", self.split, self.part)
        report["link.copy"].expect(
            self.pairs.take(name) == pair, pairs, f"{name} differs from the inputs"
        )

        chosen = answers.select(row, world, self.guards)
        is_keyword = row.task_id == "KW_ASR"
        guard = report["label.keyword" if is_keyword else "label.guard"]
        guard.expect(not chosen.fault, path, f"{name} ({row.task_id}): {chosen.fault}")
        sources = tuple(chosen.source_ids)
        self._check_gold(group, golds, world, sources)
        if is_keyword:
            case = self._check_match(row, world)
        else:
            case = self._check_target(row, sources, views)
        return Verdict(row.scene_id, row.task_id, reference, row.target_group_id, sources, case)

    def _check_target(
        self, row: rows.Input, source_ids: tuple[str, ...], view_ids: tuple[str, ...]
    ) -> str:
        name = row.query_group_id
        target = rows.Target(
            query_group_id=name,
            task_id=row.task_id,
            scene_id=row.scene_id,
            case="positive" if source_ids else "empty_region",
            source_ids=source_ids,
            view_ids=view_ids,
        )
        self.report["label.target"].expect(
            self.notes.take(name) == target,
            layout.private("targets", self.split),
            f"{name}: expected the case {target.case} with {list(source_ids)}",
        )
        return target.case

    def _check_gold(
        self, group: Sequence[rows.Input], golds: Golds, world: World, chosen: Sequence[str]
    ) -> None:
        row, path = group[0], layout.private("gold", self.split, self.part)
        check = self.report["label.keyword" if row.task_id == "KW_ASR" else "label.answer"]
        accepted = None
        for member, gold in zip(group, golds, strict=True):
            if (
                gold
                and gold.answer != accepted
                and answers.is_right(gold.answer, row, world, chosen)
            ):
                accepted = gold.answer
            right = gold is not None and (gold.task_id, gold.answer) == (row.task_id, accepted)
            check.expect(
                right,
                path,
                f"{member.sample_id} ({row.task_id}): the answer does not follow from "
                f"{row.scene_id}, where the query selects {', '.join(chosen) or 'nobody'}",
            )

    def _check_match(self, row: rows.Input, world: World) -> str:
        keyword = str(row.query.wake_phrase)
        found = answers.match_keyword(world, keyword)
        deaf = [
            name
            for name, view in world.views.items()
            if found.case == "robot_only"
            and all(ear == mouth for ear in view.robot_ids for mouth in found.robots)
        ]
        expected = rows.Match(
            query_group_id=row.query_group_id,
            scene_id=row.scene_id,
            wake_phrase=keyword,
            case=found.case,
            human_utterances=found.humans,
            robot_ids=found.robots,
            inaudible_view_ids=tuple(deaf),
        )
        self.report["label.keyword"].expect(
            self.notes.take(row.query_group_id) == expected,
            layout.private("matches", self.split, self.part),
            f"{row.query_group_id}: {keyword!r} starts utterances of "
            f"{[*found.humans, *found.robots]}, which is the case {found.case}",
        )
        return found.case


def _asked(row: rows.Input) -> tuple[object, ...]:
    return row.scene_id, row.task_id, row.reference_robot_id, row.target_group_id, row.query


def _id_faults(group: Sequence[rows.Input]) -> Iterator[str | None]:
    """An id that public fields determine can carry no hint."""

    def is_digest(name: str, kind: str, *fields: object) -> bool:
        return name == f"{kind}_{digest_of(kind, *fields)[:16]}"

    row, name = group[0], group[0].query_group_id
    query = row.query.model_dump(mode="json")
    sound = is_digest(name, "g", row.scene_id, row.task_id, row.reference_robot_id, query)
    yield None if sound else "the id is not the digest of the public query"
    if row.reference_robot_id is None:  # only these tasks have negatives to hide
        sound = is_digest(row.target_group_id, "t", name)
        yield None if sound else "target_group_id is not the digest of query_group_id"
    for member in group:
        sound = is_digest(member.sample_id, "q", name, member.view_id)
        yield None if sound else f"{member.sample_id} is not the digest of its group and view"
