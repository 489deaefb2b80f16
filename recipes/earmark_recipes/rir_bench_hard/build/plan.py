"""Draws every row's split, target and rooms from the seed and the row's id alone."""

from collections import Counter
from random import Random

from earmark_builders.acoustics import reference
from earmark_builders.acoustics.calibration import reachable_t60_s
from earmark_builders.spine.builder import Plan
from earmark_manifests.hashing import derive_seed
from earmark_recipes.rir_bench_hard.build.categories import LOW_DRR_DB, draw_geometry
from earmark_recipes.rir_bench_hard.build.items import Geometry, Simulation, Task
from earmark_recipes.rir_bench_hard.build.measured import plan_measured
from earmark_recipes.rir_bench_hard.schema import (
    SIMULATED_CATEGORIES,
    Settings,
    SimulatedCategory,
    Split,
)
from earmark_schemas.errors import InputError

GEOMETRIES = 12
HARD_CATEGORIES = ("long_t60", "low_drr")
HARD_SHARE_OF_RANGE = 0.4  # test_hard draws its targets from this top part


def plan(settings: Settings) -> Plan[Task]:
    options = settings.options
    # Categories alternate, so that shards cost about the same.
    tasks = [
        plan_simulation(settings, category, index)
        for index in range(options.rows_per_category)
        for category in SIMULATED_CATEGORIES
    ]
    measured = plan_measured(options.measured, options.measured_channel) if options.measured else []
    counts = Counter(rows=len(tasks) + len(measured))
    for task in [*tasks, *measured]:
        counts.update([f"category.{task.category}", f"split.{task.split}"])
    return Plan(
        items=[*tasks, *measured],
        counts=counts,
        split_keys=[
            (tuple(sorted(task.origin.geometries[0].size_m)), task.split)
            for task in tasks
            if isinstance(task.origin, Simulation)
        ],
        input_items={"rir-bench-hard.measured": len(measured)},
    )


def split_of(category: SimulatedCategory, index: int) -> Split:
    """A tenth each for validation and test; a quarter of the two hardest for test_hard."""
    if index % 4 == 3 and category in HARD_CATEGORIES:
        return "test_hard"
    held_out: dict[int, Split] = {1: "validation", 2: "test", 13: "validation", 14: "test"}
    return held_out.get(index % 20, "train")


def plan_simulation(settings: Settings, category: SimulatedCategory, index: int) -> Task:
    name, split = f"{category}_{index:04d}", split_of(category, index)
    rng = Random(derive_seed(settings.seed, "rir-bench-hard", name))
    low, high = getattr(settings.options.t60_s, category)
    if split == "test_hard":
        low = high - HARD_SHARE_OF_RANGE * (high - low)
    t60_s = round(rng.uniform(low, high), 3)
    drawn = [draw_geometry(rng, category, t60_s, split == "test_hard") for _ in range(GEOMETRIES)]
    geometries = _reachable(name, drawn, t60_s, category)
    if settings.acoustics.engine == "pyroomacoustics":
        _check_budget(name, geometries, t60_s, settings)
    simulation = Simulation(
        t60_s=t60_s,
        max_drr_db=LOW_DRR_DB if category == "low_drr" else None,
        rate_hz=settings.options.sample_rate_hz,
        jitter_seed=derive_seed(settings.seed, "rir-bench-hard", name, "jitter"),
        geometries=tuple(geometries),
    )
    return Task(id=name, category=category, split=split, origin=simulation)


def _reachable(name: str, drawn: list[Geometry], t60_s: float, category: str) -> list[Geometry]:
    ranges = [reachable_t60_s(geometry.size_m) for geometry in drawn]
    kept = [g for g, (low, high) in zip(drawn, ranges, strict=True) if low <= t60_s <= high]
    if not kept:
        low, high = min(low for low, _ in ranges), max(high for _, high in ranges)
        raise InputError(
            f"{name}: no room of this kind can have a T60 of {t60_s} s; they reach from "
            f"{low:.2f} to {high:.2f} s at most. Change rir-bench-hard.t60_s.{category}"
        )
    return kept


def _check_budget(name: str, geometries: list[Geometry], t60_s: float, settings: Settings) -> None:
    requests = [g.request(0.5, t60_s, settings.options.sample_rate_hz, None) for g in geometries]
    needed_mb = max(map(reference.memory_bytes, requests)) / 1e6
    if needed_mb > settings.acoustics.reference_budget_mb:
        raise InputError(
            f"{name}: pyroomacoustics would need up to {needed_mb:,.0f} MB for a T60 of {t60_s} s, "
            f"over the budget of {settings.acoustics.reference_budget_mb:,} MB. Raise "
            "acoustics.reference_budget_mb, lower rir-bench-hard.t60_s, or use the default engine"
        )
