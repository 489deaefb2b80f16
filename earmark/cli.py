"""The command line. Exit status: 0 all well; 1 findings or a refusal; 2 a wrong call or input."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from audit.findings import Report
from earmark import api
from manifests.collector import collect_seldom
from schemas.errors import EarmarkError, InputError, as_message

app = typer.Typer(
    help="Rebuild, audit, score and publish audio benchmark datasets.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
extend = typer.Typer(help="Add an extension to a finished release.", no_args_is_help=True)
app.add_typer(extend, name="extend")
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Sources = Annotated[
    Path | None, Option(help="The folder from which an Omini-360 release was built.")
]
Contract = Annotated[
    str | None,
    Option(metavar="published|FILE", help="Counts to expect, or all checks for any sealed folder."),
]
Release = Annotated[Path, Argument(metavar="RELEASE", help="The root folder of a release.")]


@app.command()
def build(
    context: typer.Context,
    recipes: Annotated[
        list[str] | None, Argument(metavar="[RECIPE]...", help="All by default.")
    ] = None,
    preset: Annotated[str | None, Option(help="smoke, demo (the default) or full.")] = None,
    out: Annotated[Path | None, Option(help="Output folder; results/PRESET by default.")] = None,
    config: Annotated[Path | None, Option(help="A YAML or JSON file of config keys.")] = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="One dotted config key.")
    ] = None,
    cores: Annotated[int | None, Option(min=1, help="All by default.")] = None,
) -> None:
    """Build and audit releases. What follows -- goes to Snakemake."""
    from builders.spine.configuration import parse_assignments, resolve_config
    from builders.spine.overview import overview
    from builders.spine.workspace import Workspace
    from earmark.runner import run_workflow

    flags = {"recipes": recipes, "preset": preset, "out": out}
    settings = parse_assignments(assignments or []) | {k: v for k, v in flags.items() if v}
    resolved = resolve_config(settings, config)
    run_workflow(resolved, cores, context.obj)
    if not context.obj:  # Snakemake's own output is shown then, and ends with this
        print(overview(Workspace(resolved, recipe) for recipe in resolved.recipes))


@app.command()
def verify(
    snapshot: Annotated[
        str, Argument(help="A folder, or hf://datasets/NAMESPACE/NAME[@REVISION].")
    ],
    quick: Annotated[bool, Option("--quick", help="Compare sizes only.")] = False,
    partial: Annotated[bool, Option("--partial", help="Accept absent files.")] = False,
    repo: Annotated[
        str | None,
        Option(
            metavar="NAMESPACE/NAME[@REVISION]",
            help="Where it came from. Without a manifest, the Hub's hashes are used.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check a snapshot's bytes against its manifest.jsonl or SHA256SUMS."""
    _conclude(api.verify(snapshot, quick=quick, partial=partial, repo=repo), as_json)


@app.command()
def audit(
    release: Release,
    contract: Contract = None,
    strict: Annotated[
        bool, Option("--strict", help="Also fail on warnings and skipped checks.")
    ] = False,
    sources: Sources = None,
    as_json: AsJson = False,
) -> None:
    """Verify a release, then derive its labels and counts again."""
    _conclude(api.audit(release, contract=contract, strict=strict, sources=sources), as_json)


@app.command()
def seal(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Write manifest.jsonl for any folder."""
    print(f"{folder}: sealed, manifest {api.seal(folder)}")


@app.command()
def diff(old: Path, new: Path, as_json: AsJson = False) -> None:
    """Compare two releases or any two folders: files, rows by id, and samples."""
    found = api.diff(old, new)
    print(json.dumps(found.as_json(), indent=2) if as_json else found.as_text())
    raise typer.Exit(0 if found.same else 1)


@app.command()
def reproduce(
    release: Release,
    sample: Annotated[
        int | None, Option(min=1, metavar="N", help="Items to rebuild; by default, one job's.")
    ] = None,
    seed: Annotated[int, Option(help="Chooses the sample.")] = 0,
    given: Annotated[
        list[str] | None,
        Option("--input", metavar="ROLE=PATH", help="An input that the release was built from."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Rebuild a sample of items from the provenance alone, and compare the bytes."""
    inputs = {}
    for text in given or []:
        role, _, inputs[role] = text.partition("=")
        if not inputs[role]:
            raise InputError(f"--input {text}: expected ROLE=PATH, with a role of provenance.json")
    _conclude(api.reproduce(release, sample=sample, seed=seed, inputs=inputs), as_json)


@app.command()
def score(
    context: typer.Context,
    release: Release,
    predictions: Annotated[Path, Option(help="The system's output: a file or a folder.")],
    output: Annotated[Path, Option(help="The folder for the results.")],
    strict: Annotated[bool, Option("--strict", help="Refuse an incomplete submission.")] = False,
) -> None:
    """Score a system on a release. What follows -- goes to the recipe's scorer."""
    raise typer.Exit(
        api.score(release, predictions, output, strict=strict, scorer_args=context.obj)
    )


@app.command()
def export(
    release: Release,
    out: Annotated[Path, Option(help="A new or empty folder.")],
    sources: Sources = None,
) -> None:
    """Write an Omini-360 workspace whose paths resolve on this machine."""
    print(f"{api.export(release, out, sources=sources)}: exported")


@app.command()
def report(
    release: Release,
    output: Annotated[Path, Option(metavar="FILE.html", help="The page to write.")],
    stored_audit: Annotated[
        bool, Option("--stored-audit", help="Show the release's own audit, not a new one.")
    ] = False,
    sources: Sources = None,
) -> None:
    """Write one self-contained HTML page: checks, counts, distributions and a few items."""
    shown = api.report(release, output, stored_audit=stored_audit, sources=sources)
    print(f"{output}: written" + ("" if shown.ok else "; the release fails its audit"))
    raise typer.Exit(0 if shown.ok else 1)


@app.command()
def publish(
    release: Release,
    repo_id: Annotated[str, Argument(metavar="REPO_ID", help="NAMESPACE/NAME of a dataset.")],
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show what would change, and write nothing.")
    ] = False,
    public: Annotated[bool, Option("--public", help="Make a new repository public.")] = False,
    tag: Annotated[
        str | None, Option(metavar="NAME", help="By default, from the manifest digest.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Accept a repository that holds something else.")
    ] = False,
    contract: Contract = None,
    sources: Sources = None,
    reports: Annotated[
        Path | None, Option(metavar="DIR", help="The folder for the upload proof.")
    ] = None,
) -> None:
    """Audit a release, then put it on the Hugging Face Hub, whole or not at all."""
    publication = api.publish(
        release,
        repo_id,
        dry_run=dry_run,
        public=public,
        tag=tag,
        overwrite=overwrite,
        contract=contract,
        sources=sources,
        reports=reports,
    )
    print(publication.as_text())


@extend.command("kw-asr")
def kw_asr(
    release: Release,
    out: Annotated[Path, Option(help="Output folder; the release goes under its releases/.")],
    utterances: Annotated[
        Path | None, Option(help="For a base from elsewhere: a table of what its humans say.")
    ] = None,
    base_proof: Annotated[
        Path | None, Option(help="A JSON record of the base's upload, to archive.")
    ] = None,
) -> None:
    """Add keyword questions to a DiSH-Bench base release, and audit the result."""
    folder = api.extend_kw_asr(release, out, utterances=utterances, base_proof=base_proof)
    print(f"{folder}: extended and audited")


def _conclude(report: Report, as_json: bool) -> None:
    print(json.dumps(report.as_json(), indent=2) if as_json else report.as_text())
    sys.exit(0 if report.ok else 1)


def main(argv: list[str] | None = None) -> None:
    collect_seldom()
    arguments = sys.argv[1:] if argv is None else argv
    passed_on: list[str] = []
    if arguments[:1] in (["build"], ["score"]) and "--" in arguments:
        cut = arguments.index("--")
        arguments, passed_on = arguments[:cut], arguments[cut + 1 :]
    try:
        match arguments:
            # Typer loads pydantic to parse a call, which takes longer than a small verify.
            case ["verify", snapshot] if not snapshot.startswith("-"):
                verify(snapshot)
            case _:
                app(arguments, prog_name="earmark", obj=passed_on)
    except (EarmarkError, OSError) as error:
        failure = as_message(error)
        print(f"earmark: {failure}", file=sys.stderr)
        sys.exit(failure.exit_status)
