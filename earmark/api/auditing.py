"""Audits, and contracts for them."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from earmark_schemas.errors import InputError
from earmark_schemas.findings import Report

Paths = str | Path | Sequence[str | Path]


def audit(
    root: str | Path,
    *,
    contract: str | Path | None = None,
    strict: bool = False,
    sources: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    layout: str | None = None,
    table: Paths = (),
    checksums: str | Path | None = None,
    against: Paths = (),
    files: str | Path | None = None,
    words: bool = False,
    words_sample: int | None = None,
    words_model: str | Path | None = None,
    cores: int | None = None,
    shards: int | None = None,
    snakemake_args: Sequence[str] = (),
    announce: Callable[[str], object] | None = None,
) -> Report:
    """Audit any audio dataset. A release of a recipe also has its labels derived again.

    `contract` is "published" or a file. `strict` also fails on a warning, and on a check that could
    not run. `sources` is the folder of sources that a release left out.

    The rest is for a dataset that no recipe describes, whose result is a `DatasetReport`:

    - `columns` (by role), `layout` and `table` correct how the folder is read. `announce` gets a
      few lines on that before the audio is decoded.
    - `checksums` is a list under an unusual name, and `against` one or more other datasets.
    - `files` is a .csv or .parquet file to write, with one row for each recording.
    - `words` checks the transcripts by ear. `words_sample` bounds the clips, and `words_model` is a
      Hub repository or a folder; either implies `words`.
    - `shards` measures the audio in that many Snakemake jobs, which take `snakemake_args`.
    """
    from earmark.sharding import measure_in_shards
    from earmark_audit.any_dataset.auditing import Options
    from earmark_audit.any_dataset.understanding import estimate_duration_s, heading
    from earmark_audit.auditor import audit_release

    for name, count in (("cores", cores), ("shards", shards), ("words-sample", words_sample)):
        if count is not None and count < 1:
            raise InputError(f"--{name} is {count}; give 1 or more")
    if snakemake_args and not shards:
        raise InputError("what follows -- is for Snakemake; add --shards N")
    options = Options(
        columns=columns or {},
        layout=layout,
        table=listed(table),
        checksums=Path(checksums) if checksums else None,
        against=[Path(other) for other in listed(against)],
        files=Path(files) if files else None,
        words=bool(words or words_sample or words_model),
        words_sample=words_sample,
        words_model=str(words_model) if words_model else None,
        cores=cores,
        announce=announce and (lambda d: announce(heading(d, estimate_duration_s(d), about=True))),
        premeasure=partial(measure_in_shards, shards, cores, snakemake_args) if shards else None,
    )
    return audit_release(Path(root), audit_inputs(sources), contract, strict, options)


def init(
    root: str | Path,
    *,
    columns: Mapping[str, str] | None = None,
    layout: str | None = None,
    table: Paths = (),
) -> str:
    """Return a contract, as YAML, that says how a dataset is read and expects today's counts."""
    from earmark_audit.any_dataset.understanding import infer_contract
    from earmark_audit.authorship import earmark_trace

    if earmark_trace(Path(root)):
        message = "is a release, whose audit checks its counts; copy others from its summary.json"
        raise InputError(message, root)
    return infer_contract(Path(root), columns or {}, layout, listed(table))


def audit_inputs(sources: str | Path | None) -> dict[str, Path]:
    """Return `--sources` as the audit takes it."""
    from earmark_schemas.recipe import SOURCES

    if sources and not Path(sources).is_dir():
        raise InputError("no such folder; correct --sources", sources)
    return {SOURCES: Path(sources).resolve()} if sources else {}


def listed(paths: Paths) -> list[str]:
    """Return one path, or several, as a list."""
    return [str(paths)] if isinstance(paths, str | Path) else list(map(str, paths))
