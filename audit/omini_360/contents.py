"""The well-formed rows of a release, each with the path of its file."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from audit.findings import Report
from audit.release import Release
from manifests.tables import read_model
from schemas.omini_360 import layout
from schemas.omini_360.rows import (
    TRAINING_SPLITS,
    Asset,
    AuxRow,
    Episode,
    PolicyAudit,
    PolicyRow,
    PublicRow,
    Rejection,
)

R = TypeVar("R", Episode, PolicyRow, AuxRow)
POLICY = {str(split): layout.POLICY.format(split=split) for split in TRAINING_SPLITS}
AUX = {str(split): layout.AUX.format(split=split) for split in TRAINING_SPLITS}


@dataclass(frozen=True)
class Contents:
    episodes: list[tuple[str, Episode]]
    policy: list[tuple[str, PolicyRow]]
    auxiliary: list[tuple[str, AuxRow]]
    public: list[PublicRow]
    rejections: list[Rejection]
    assets: list[Asset]
    policy_audit: PolicyAudit | None

    @cached_property
    def episode_by_id(self) -> dict[str, Episode]:
        return {episode.id: episode for _, episode in self.episodes}

    @property
    def split_rows(self) -> list[tuple[str, Episode | PolicyRow | AuxRow]]:
        return [*self.episodes, *self.policy, *self.auxiliary]


def read_contents(release: Release, report: Report) -> Contents:
    check = report["schema.row"]

    def table(paths: Mapping[str, str], model: type[R]) -> list[tuple[str, R]]:
        rows = []
        for split, path in paths.items():
            for row in release.rows(path, model, check):
                check.expect(row.split == split, path, f"{row.id}: says that it is in {row.split}")
                rows.append((path, row))
        return rows

    policy_audit = None
    with check.reading(layout.POLICY_AUDIT):
        policy_audit = read_model(release.file(layout.POLICY_AUDIT), PolicyAudit)
    return Contents(
        episodes=table(layout.EPISODES, Episode),
        policy=table(POLICY, PolicyRow),
        auxiliary=table(AUX, AuxRow),
        public=release.rows(layout.PUBLIC_TEST, PublicRow, check),
        rejections=release.rows(layout.REJECTIONS, Rejection, check),
        assets=release.rows(layout.ASSETS, Asset, check),
        policy_audit=policy_audit,
    )
