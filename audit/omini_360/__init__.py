"""The audit of Omini-360."""

from collections import Counter

from audit.findings import Report
from audit.omini_360.auxiliary import check_auxiliary
from audit.omini_360.contents import read_contents
from audit.omini_360.integrity import check_integrity
from audit.omini_360.leaks import check_public
from audit.omini_360.links import check_links
from audit.omini_360.mixtures import check_mixtures
from audit.omini_360.policy import check_policy
from audit.omini_360.procedural import check_procedural
from audit.omini_360.sources import SourceFiles, check_records
from audit.release import Release
from schemas.omini_360 import Settings, layout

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
