"""Whether every scene has the queries that it must, and the split those that its quotas ask."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from earmark_recipes.dish_bench.check.groups import Verdict
from earmark_recipes.dish_bench.check.world import World
from earmark_recipes.dish_bench.schema import layout
from earmark_recipes.dish_bench.schema.options import Quotas
from earmark_schemas.errors import first_few
from earmark_schemas.findings import Report

_SETS = ("DOA", "C1_SETLOC")


def check_coverage(
    split: str,
    worlds: Mapping[str, World],
    verdicts: Sequence[Verdict],
    quotas: Quotas,
    extended: bool,
    report: Report,
) -> None:
    path = layout.public("inputs", split)
    asked: dict[str, Counter[str]] = defaultdict(Counter)
    drawn: Counter[tuple[str, int]] = Counter()
    for verdict in verdicts:
        if quota := _quota(verdict):
            drawn[quota, len(worlds[verdict.scene_id].robots)] += 1
        else:
            whom = () if verdict.task_id in _SETS else verdict.source_ids
            query = " ".join(filter(None, [verdict.task_id, verdict.reference_robot_id, *whom]))
            asked[verdict.scene_id][query] += 1

    for name, world in worlds.items():
        due = Counter(["C1_SETLOC", *(f"DOA {robot}" for robot in world.robots)])
        for human in world.humans:
            due.update([f"C2_REGION_ASR {human}", f"C3_TEXTLOC {human}"])
            due.update(f"TEXT_DOA {robot} {human}" for robot in world.robots)
        odd = (due - asked[name]) + (asked[name] - due)
        report["count.coverage"].expect(not odd, path, f"{name} lacks or repeats {first_few(odd)}")
    for quota, wanted in quotas:
        if wanted and (extended or not quota.startswith("kw_")):
            got = drawn[quota, 2], drawn[quota, 3]
            message = f"quotas.{quota} is {list(wanted)}, found {list(got)}"
            report["count.config"].expect(got == wanted, path, message)


def _quota(verdict: Verdict) -> str | None:
    task = verdict.task_id
    if task == "KW_ASR":
        return f"kw_{verdict.case}"
    if task in ("RANGE", "DOA_ASR"):
        return task.lower()
    return "empty_region" if (task, verdict.case) == ("C2_REGION_ASR", "empty_region") else None
