"""The audit of DiSH-Bench and its KW-ASR extension."""

from collections import Counter

from earmark_audit.release import Release
from earmark_recipes.dish_bench.check import identity, listening, splits
from earmark_recipes.dish_bench.check.questions import check_questions
from earmark_recipes.dish_bench.check.world import World, check_files, read_worlds
from earmark_recipes.dish_bench.schema import Settings, layout
from earmark_schemas.findings import Report

CODES = (
    "schema.row",
    "schema.asset",
    "schema.audio",
    "bytes.recording",
    "link.id",
    "link.scene",
    "link.question",
    "link.view",
    "link.copy",
    "count.config",
    "count.coverage",
    "leak.file",
    "leak.answer",
    "leak.id",
    "leak.order",
    "label.scene",
    "label.guard",
    "label.answer",
    "label.target",
    "label.prompt",
    "signal.head",
    "signal.channels",
    "signal.sync",
    "signal.timing",
)
"""Others apply to some releases only: `split.*` to several splits, `signal.direction` to twenty
recordings, `label.keyword` and `identity.base` to KW-ASR, and `identity.parent` to a revision."""


def check(release: Release, report: Report) -> Counter[str]:
    settings = None
    with report["count.config"].reading("provenance.json"):
        settings = release.settings(Settings)
    if settings is None:
        return Counter()
    options = settings.options
    extended = any(path.startswith((layout.KW_ASR, layout.ARCHIVE)) for path in release.files)
    if extended:
        report.declare(["label.keyword"])
        identity.check_base(release, list(options.split_scenes), report)

    counts: Counter[str] = Counter()
    worlds: list[World] = []
    ids: set[str] = set()
    for split in options.split_scenes:
        own = read_worlds(release, split, options, report)
        counts += check_questions(release, split, own, options, extended, ids, report)
        worlds += own.values()
    check_files(release, worlds, list(options.split_scenes), report)
    splits.check_splits(release, worlds, report)
    identity.check_parent(release, worlds, options.parent is not None, report)
    listening.listen(release, worlds, report)

    rooms = {world.scene.room_id for world in worlds}
    assets = [path for room in rooms for path in layout.room_assets(room).values()]
    counts.update(
        scenes=len(worlds), rooms=len(rooms), assets=sum(p in release.files for p in assets)
    )
    for world in worlds:
        counts.update(recordings=len(world.recordings), views=len(world.views))
        counts.update([f"scenes.robots.{len(world.robots)}", f"scenes.humans.{len(world.humans)}"])
    return counts
