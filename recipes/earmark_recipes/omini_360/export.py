"""Writes a release's workspace with the absolute paths that upstream's training code wants."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from earmark_audit.auditor import audit_release, read_provenance
from earmark_audit.authorship import PROVENANCE, earmark_trace, recognise
from earmark_manifests.files import write_json
from earmark_manifests.manifest import manifest_digest
from earmark_manifests.tables import read_model, stream_rows
from earmark_recipes.omini_360.build.workspace import Row, write_tables
from earmark_recipes.omini_360.schema import layout
from earmark_recipes.omini_360.schema.rows import (
    Asset,
    AuxRow,
    Episode,
    PolicyAudit,
    PolicyRow,
    Rejection,
)
from earmark_schemas.errors import EarmarkError, InputError
from earmark_schemas.recipe import SOURCES

M = TypeVar("M", bound=BaseModel)
_PATH_KEYS = ("panorama", "audio_path", "dry_audio")
_LINES_SHOWN = 10


def export_workspace(release: Path, out: Path, sources: Path | None = None) -> Path:
    """Write `out` whole or not at all, and return it.

    Waveforms are copied. Panoramas and source audio stay in the release, or in `sources`.
    """
    release, out = release.resolve(), out.resolve()
    sources = sources.resolve() if sources else None
    _require_free(out, release, sources)
    _require_audited(release, sources)
    places = _asset_places(release, sources)

    def resolve(path: str) -> str:
        return str(out / path if path.startswith(layout.WAVEFORMS) else places[path])

    def rows(paths: Iterable[str], model: type[M]) -> Iterator[M]:
        for path in paths:
            for row in stream_rows(release / path, model):
                yield model.model_validate(_with_paths(row.model_dump(), resolve))

    questions = list(rows(layout.AUX_TABLES.values(), AuxRow))
    tables: list[Iterable[Row]] = [
        rows(layout.EPISODES.values(), Episode),
        rows(layout.POLICY_TABLES.values(), PolicyRow),
        questions,
        rows([layout.REJECTIONS], Rejection),
        read_model(release / layout.POLICY_AUDIT, PolicyAudit).dropped_trajectories,
    ]
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".export-", dir=out.parent) as scratch:
        draft = Path(scratch, "draft")
        (draft / layout.WAVEFORMS).mkdir(parents=True)
        for path in {Path(row.audio_path).relative_to(out) for row in questions}:
            shutil.copyfile(release / path, draft / path)
        write_tables(chain.from_iterable(tables), draft)
        write_json(draft / "export.json", {"manifest_sha256": manifest_digest(release)})
        draft.rename(out)
    return out


def _require_free(out: Path, release: Path, sources: Path | None) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError("already exists; remove it, or choose another --out", out)
    for folder in filter(None, (release, sources)):
        if not folder.is_dir():
            raise InputError("no such folder", folder)
        if out.is_relative_to(folder):
            raise InputError(f"lies inside {folder}, which is only read; choose another --out", out)


def _require_audited(release: Path, sources: Path | None) -> None:
    """A fresh audit.json vouches for the rows. The audit also judges every path used here."""
    if (release / PROVENANCE).is_file():
        recipe = read_provenance(release).recipe
        if recipe != "omini-360":
            raise InputError(f"is a {recipe} release; only omini-360 has a workspace", release)
    elif not earmark_trace(release):
        recognise(release)  # any other dataset could pass an audit of its own
    report = audit_release(release, {SOURCES: sources} if sources else {}, None, False)
    if not report.ok:
        shown = report.excerpt(_LINES_SHOWN)
        raise EarmarkError(f"{release}: the audit failed, so nothing was exported\n{shown}")


def _asset_places(release: Path, sources: Path | None) -> dict[str, Path]:
    places = {}
    for asset in stream_rows(release / layout.ASSETS, Asset):
        if asset.included:
            places[asset.path] = release / asset.path
        elif sources:
            places[asset.path] = sources / asset.path.removeprefix(layout.SOURCES)
        elif asset.kind != "record":
            remedy = "give the folder that it was built from as --sources"
            raise InputError(f"does not include its panoramas and audio; {remedy}", release)
    return places


def _with_paths(value: Any, resolve: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {
            key: resolve(inner) if key in _PATH_KEYS and inner else _with_paths(inner, resolve)
            for key, inner in value.items()
        }
    if isinstance(value, list | tuple):
        return [_with_paths(inner, resolve) for inner in value]
    return value
