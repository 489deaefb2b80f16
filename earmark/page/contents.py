"""All that a page says of a release, apart from its audit."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from earmark_audit.page import Showcase
from earmark_audit.page.parts import Gap, Item, Picture, attempt
from earmark_audit.page.verified import VerifiedRelease
from earmark_manifests.manifest import manifest_digest, manifest_path
from earmark_schemas.errors import InputError
from earmark_schemas.provenance import Provenance, Summary
from earmark_schemas.recipe import registry


@dataclass
class Contents:
    title: str = "Dataset snapshot"
    about: str = ""
    digest: str | None = None
    headline: list[tuple[str, str]] = field(default_factory=list)
    provenance: Provenance | None = None
    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    """By all but the last part of their dotted keys."""
    distributions: Sequence[Picture | Gap] = ()
    items: Sequence[Item | Gap] = ()
    gaps: list[Gap] = field(default_factory=list)


def gather_contents(root: Path, inputs: Mapping[str, Path]) -> Contents:
    contents = Contents(digest=manifest_digest(root) if manifest_path(root).is_file() else None)
    try:
        release = VerifiedRelease(root, inputs)
        contents.provenance = release.record("provenance.json", Provenance)
    except InputError:
        reason = "they need the manifest and provenance.json of a release that Earmark built"
        contents.gaps.append(Gap("Counts, pictures and sounds", reason))
    else:
        _fill(contents, release, contents.provenance.recipe)
    return contents


def _fill(contents: Contents, release: VerifiedRelease, name: str) -> None:
    recipe = registry().recipes.get(name)
    contents.title, contents.about = (recipe.title, recipe.summary) if recipe else (name, "")
    showcase: Showcase | None = recipe.load("page") if recipe and recipe.page else None
    summary = attempt("Counts", release.record, "summary.json", Summary)
    if isinstance(summary, Gap):
        contents.gaps.append(summary)
    else:
        contents.counts = _grouped(summary.counts)
        for label, pattern in showcase.HEADLINE.items() if showcase else ():
            total = sum(n for key, n in summary.counts.items() if fnmatchcase(key, pattern))
            contents.headline.append((f"{total:,}", label))
    size = _size_text(sum(entry.bytes for entry in release.listed.values()))
    contents.headline.append((size, f"in {len(release.listed):,} files"))

    if showcase:
        charts = attempt("Distributions", showcase.distributions, release)
        items = attempt("Items", showcase.items, release)
        contents.distributions = [charts] if isinstance(charts, Gap) else charts
        contents.items = [items] if isinstance(items, Gap) else items


def _grouped(counts: Mapping[str, int]) -> dict[str, dict[str, int]]:
    groups: dict[str, dict[str, int]] = defaultdict(dict)
    for key, count in counts.items():
        group, _, name = key.rpartition(".")
        groups[group][name] = count
    return dict(sorted(groups.items()))


def _size_text(size: int) -> str:
    unit, scale = ("GB", 10**9) if size >= 10**9 else ("MB", 10**6)
    return f"{size / scale:,.1f} {unit}"
