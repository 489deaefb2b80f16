# Builds, audits and publishes the releases. docs/config.md lists the keys for --config.

from snakemake.utils import min_version

from builders.spine.recipe import recipe_folder
from builders.spine.workflow import Build
from manifests.collector import collect_seldom
from manifests.pins import SOURCE_ROOT
from schemas.recipes import RECIPES

min_version("9.27")
collect_seldom()

build = Build.from_snakemake(config)


include: SOURCE_ROOT / "builders/spine/targets.smk"
include: SOURCE_ROOT / "builders/spine/rules.smk"
include: SOURCE_ROOT / "earmark/rules/delivery.smk"


for recipe in RECIPES:

    include: recipe_folder(recipe) / "rules.smk"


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
