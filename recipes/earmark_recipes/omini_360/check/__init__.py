"""The audit of Omini-360."""

from collections import Counter

from earmark_audit.release import Release
from earmark_recipes.omini_360.check.auxiliary import check_auxiliary
from earmark_recipes.omini_360.check.contents import read_contents
from earmark_recipes.omini_360.check.integrity import check_integrity
from earmark_recipes.omini_360.check.leaks import check_public
from earmark_recipes.omini_360.check.links import check_links
from earmark_recipes.omini_360.check.mixtures import check_mixtures
from earmark_recipes.omini_360.check.policy import check_policy
from earmark_recipes.omini_360.check.procedural import check_procedural
from earmark_recipes.omini_360.check.sources import SourceFiles, check_records
from earmark_recipes.omini_360.schema import Settings, layout
from earmark_schemas.findings import Report

CODES = (
    "schema.row",
    "schema.audio",
    "bytes.stored",
    "count.stored",
    "count.clips",
    "link.id",
    "link.path",
    "link.episode",
    "link.clip",
    "link.copy",
    "split.identity",
    "split.content",
    "split.flag",
    "leak.public",
    "leak.twin",
    "label.target",
    "label.source",
    "label.replay",
    "label.outcome",
    "label.expert",
    "label.question",
    "signal.window",
    "signal.direction",
    "signal.identity",
)
WITHHELD_CODES = ("bytes.source",)
"""Declared where the release leaves source files out."""
PROCEDURAL_CODES = ("leak.start", "signal.episode", "signal.picture")
"""Declared where we made the sources, and so know what they must show."""


def check(release: Release, report: Report) -> Counter[str]:
    settings = None
    with report["schema.provenance"].reading("provenance.json"):
        settings = release.settings(Settings)
    if settings is None:
        return Counter()
    contents = read_contents(release, report)
    if not all(asset.included for asset in contents.assets):
        report.declare(WITHHELD_CODES)
    files = SourceFiles(release, contents.assets, report)
    check_links(release, contents, settings.options, report)
    check_integrity(release, contents, report)
    check_public(release, contents, report)
    check_records(files, contents, report)
    check_policy(contents, report)
    check_auxiliary(contents, report)
    check_mixtures(release, files, contents, settings.options.sample_rate_hz, report)
    if all(record.role != layout.SOURCES_ROLE for record in release.provenance.inputs):
        report.declare(PROCEDURAL_CODES)
        check_procedural(files, contents, report)

    counts = Counter(f"episodes.{row.split}.{row.task}" for _, row in contents.episodes)
    for (_, split, kind), rows in contents.policy_counts.items():
        counts[f"policy.{split}.{kind}"] += rows
    counts.update(f"aux.{row.split}.rows" for _, row in contents.auxiliary)
    clips = {(row.split, row.clip_id) for _, row in contents.auxiliary}
    counts.update(f"aux.{split}.clips" for split, _ in clips)
    return counts
