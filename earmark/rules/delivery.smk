# What follows a release. These rules run the command line, as a user would.

from earmark_builders.spine.needs import PUBLISH


rule page:
    input:
        lambda wildcards: finished_release(wildcards.recipe),
    output:
        build.page("{recipe}"),
    log:
        build.work("{recipe}.page.log"),
    threads: threads_of("page")
    resources:
        **resources_of("page"),
    params:
        release=lambda wildcards: build.release_arguments(wildcards.recipe),
    shell:
        build.earmark_command(
            "report {params.release:q} --output {output:q} --stored-audit > {log:q}"
        )


# It has no output, so it always runs: only the Hub knows whether there is something to do. It runs
# where Snakemake does, since compute nodes often cannot reach the Hub.
rule publish:
    input:
        lambda wildcards: [finished_release(recipe) for recipe in build.to_publish()],
    localrule: True
    threads: PUBLISH.threads
    resources:
        mem_mb=PUBLISH.mem_mb,
        runtime=PUBLISH.runtime,
    params:
        commands=lambda wildcards: build.publish_commands(),
    shell:
        "{params.commands}"
