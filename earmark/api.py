"""What the commands do, as functions. Each imports what it needs, so that none waits for all."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from audit.findings import Report
from audit.snapshot import verify
from manifests import manifest
from schemas.errors import EarmarkError, InputError, first_few

__all__ = ["audit", "build", "export", "extend_kw_asr", "score", "seal", "verify"]


def build(
    settings: Mapping[str, object] | None = None,
    *,
    config_file: str | Path | None = None,
    cores: int | None = None,
    snakemake_args: Sequence[str] = (),
) -> dict[str, Path]:
    """Build and audit releases, and return their folders by recipe. Keys may be dotted."""
    from builders.spine.configuration import resolve_config
    from earmark.runner import run_workflow

    config = resolve_config(settings or {}, Path(config_file) if config_file else None)
    return run_workflow(config, cores, snakemake_args)


def audit(
    root: str | Path,
    *,
    contract: str | Path | None = None,
    strict: bool = False,
    sources: str | Path | None = None,
) -> Report:
    """Verify a release, then derive its labels and counts again.

    `contract` is "published" or a file of expected counts. `strict` also fails on a warning, and
    on a check that could not run. `sources` is the folder that an Omini-360 release was built from.
    """
    from audit.auditor import audit_release
    from schemas.omini_360.layout import SOURCES_ROLE

    if sources and not Path(sources).is_dir():
        raise InputError("no such folder; correct --sources", sources)
    inputs = {SOURCES_ROLE: Path(sources).resolve()} if sources else {}
    return audit_release(Path(root), inputs, contract, strict)


def extend_kw_asr(
    release: str | Path,
    out: str | Path,
    *,
    utterances: str | Path | None = None,
    base_proof: str | Path | None = None,
) -> Path:
    """Add KW-ASR to a DiSH-Bench base release, and return OUT/releases/dish-bench.

    A base that Earmark did not build needs `utterances`, a table of what its humans say.
    `base_proof` is a JSON record of the base's upload, to be archived with its manifest.
    """
    from builders.dish_bench.extend_release import extend_release

    table, proof = (Path(file) if file else None for file in (utterances, base_proof))
    return extend_release(Path(release), Path(out), table, proof)


def export(release: str | Path, out: str | Path, *, sources: str | Path | None = None) -> Path:
    """Write an Omini-360 release's workspace with absolute paths, and return its folder."""
    from builders.omini_360.export import export_workspace

    return export_workspace(Path(release), Path(out), Path(sources) if sources else None)


def seal(root: str | Path) -> str:
    """Write manifest.jsonl for any folder, and return its digest."""
    manifest.seal(Path(root))
    return manifest.manifest_digest(Path(root))


def score(
    release: str | Path,
    predictions: str | Path,
    output: str | Path,
    *,
    strict: bool = False,
    scorer_args: Sequence[str] = (),
) -> int:
    """Run the installed copy of a release's scorer, never its own, and return the exit status."""
    from audit.auditor import PROVENANCE, read_provenance
    from builders.spine.recipe import load_recipe

    root = Path(release)
    if root.is_dir() and not (root / PROVENANCE).is_file():
        raise InputError(
            f"has no {PROVENANCE}, so Earmark did not build it; use its own scorer", root
        )
    # A score against edited labels would still name this release.
    if damaged := [f.path for f in verify(root, partial=True).findings if f.severity == "error"]:
        raise EarmarkError(
            f"{root}: files differ from the manifest ({first_few(damaged)}); see `earmark verify`"
        )
    scorer = load_recipe(read_provenance(root).recipe).score
    return scorer(root, Path(predictions), Path(output), strict, scorer_args)
