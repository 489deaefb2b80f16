"""A build in this process: the real stages, without Snakemake and its process for each."""

from pathlib import Path
from pkgutil import resolve_name

from earmark.job import GATES
from earmark_builders.spine.configuration import resolve_config
from earmark_builders.spine.jobs import run_job
from earmark_builders.spine.workflow import Build
from earmark_manifests.tables import write_model


def build_in_process(recipe, settings):
    config = resolve_config(settings)
    build, file = Build(config), config.out / "work" / "config.json"
    write_model(file, config)

    def run(stage, receipt, *inputs):
        handed = {"gate": resolve_name(GATES[stage])} if stage in GATES else {}
        run_job(
            stage, recipe, file, *(Path(path).resolve() for path in (receipt, *inputs)), **handed
        )
        return receipt

    def audit(package):
        return run("audit", package.with_name("audit.json"), package)

    for receipt in build.prepared(recipe):
        run("prepare", receipt)
    plan = run("plan", build.plan(recipe))
    for receipt in build.shards(recipe):
        run("render", receipt, plan)
    last = Path(build.release(recipe)).parent
    first = last.parent if last.name == "extended" else last
    audited = audit(run("package", first / "package.json", plan))
    if last != first:
        audited = audit(run("extend", last / "package.json", audited))
    run("release", last / "release.json", audited, plan)
    return config.out / "releases" / recipe
