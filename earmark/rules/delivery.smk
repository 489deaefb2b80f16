# What follows a release. These rules run the command line, as a user would.


rule page:
    input:
        release_receipt,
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
        build.front_door("report {params.release:q} --output {output:q} --stored-audit > {log:q}")


# Its output does not last, since only the Hub knows whether it is done. It runs where Snakemake
# does, since compute nodes often cannot reach the Hub.
rule upload:
    input:
        release_receipt,
    output:
        temp(touch(build.work("{recipe}/uploaded"))),
    log:
        build.work("{recipe}.upload.log"),
    localrule: True
    threads: threads_of("upload")
    resources:
        **resources_of("upload"),
    params:
        release=lambda wildcards: build.release_arguments(wildcards.recipe),
        repo_id=lambda wildcards: build.workspaces[wildcards.recipe].options.repo_id,
    shell:
        build.front_door("publish {params.release:q} {params.repo_id:q} | tee {log:q}")
