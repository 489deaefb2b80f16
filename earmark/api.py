"""What the commands do, as functions. Each imports what it needs, so that none waits for all."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from audit import snapshot
from audit.findings import Report
from manifests import manifest
from manifests.origin import URL_PREFIX, parse_address
from schemas.errors import InputError

if TYPE_CHECKING:
    from audit.diff import Diff
    from earmark.hub.publishing import Publication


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


def verify(
    root: str | Path,
    *,
    quick: bool = False,
    partial: bool = False,
    strict: bool = False,
    repo: str | None = None,
) -> Report:
    """Compare a folder, or hf://datasets/NAMESPACE/NAME[@REVISION], with its manifest.

    `quick` compares sizes only; `partial` accepts absent files; `strict` refuses extra ones.
    `repo` is where the folder came from; the Hub's hashes stand in for a manifest that it lacks.
    """
    if str(root).startswith(URL_PREFIX):
        from earmark.hub.remote import verify_remote

        if repo:
            raise InputError("--repo goes with a folder; leave it out")
        return verify_remote(parse_address(str(root)), quick=quick, partial=partial, strict=strict)
    if repo:
        from earmark.hub.remote import verify_download

        origin = parse_address(repo)
        return verify_download(Path(root), origin, quick=quick, partial=partial, strict=strict)
    return snapshot.verify(root, quick=quick, partial=partial, strict=strict)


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

    return audit_release(Path(root), _inputs(sources), contract, strict)


def diff(old: str | Path, new: str | Path) -> "Diff":
    """Compare two folders: their files, and the rows or samples of those that changed."""
    from audit.diff import compare_folders

    return compare_folders(Path(old), Path(new))


def reproduce(
    release: str | Path,
    *,
    sample: int | None = None,
    seed: int = 0,
    inputs: Mapping[str, str | Path] | None = None,
) -> Report:
    """Rebuild a seeded sample of a release's items from its provenance, and compare the bytes.

    `inputs` has, by role, the files and folders of the user's that the release was built from.
    """
    from earmark.reproduction import reproduce_release

    paths = {role: Path(path).expanduser().resolve() for role, path in (inputs or {}).items()}
    return reproduce_release(Path(release), sample, seed, paths)


def publish(
    release: str | Path,
    repo_id: str,
    *,
    dry_run: bool = False,
    public: bool = False,
    tag: str | None = None,
    overwrite: bool = False,
    contract: str | Path | None = None,
    sources: str | Path | None = None,
    reports: str | Path | None = None,
) -> "Publication":
    """Audit a release, and make it the whole of a Hub dataset's `main` in one step.

    `overwrite` accepts a repository that holds something else. The upload proof goes to `reports`.
    """
    from earmark.hub.publishing import Request, publish_release

    request = Request(
        release=Path(release),
        repo_id=repo_id,
        dry_run=dry_run,
        public=public,
        tag=tag,
        overwrite=overwrite,
        contract=contract,
        inputs=_inputs(sources),
        reports=Path(reports) if reports else None,
    )
    return publish_release(request)


def report(
    release: str | Path,
    output: str | Path,
    *,
    stored_audit: bool = False,
    sources: str | Path | None = None,
) -> Report:
    """Audit a release, write one HTML page on it, and return the audit that the page shows.

    `stored_audit` shows the release's own audit, once its files verify, in place of a new one.
    """
    from earmark.page.writing import write_page

    return write_page(Path(release), Path(output), _inputs(sources), stored_audit)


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
    from earmark.scoring import score_release

    return score_release(Path(release), Path(predictions), Path(output), strict, scorer_args)


def _inputs(sources: str | Path | None) -> dict[str, Path]:
    from schemas.omini_360.layout import SOURCES_ROLE

    if sources and not Path(sources).is_dir():
        raise InputError("no such folder; correct --sources", sources)
    return {SOURCES_ROLE: Path(sources).resolve()} if sources else {}
