# Builds, audits and publishes the releases. docs/config.md lists the keys for --config.

from snakemake.utils import min_version

from earmark.rules import RULES
from earmark_builders.spine.workflow import Build
from earmark_manifests.collector import collect_seldom

min_version("9.27")
collect_seldom()

build = Build.from_snakemake(config)


include: RULES / "targets.smk"
include: RULES / "stages.smk"
include: RULES / "delivery.smk"


for recipe in build.workspaces:

    rule:
        name:
            recipe
        input:
            released(recipe),


rule all:
    default_target: True
    input:
        [released(recipe) for recipe in build.config.recipes],


rule plans:
    input:
        lambda wildcards: [build.plan(recipe) for recipe in build.config.recipes],


onstart:
    build.start()


onsuccess:
    build.finish()
