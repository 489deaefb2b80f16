# The stages, for any recipe. Each output is a receipt, in a folder named by a digest of what
# decides it (see workspace.py). Nothing under releases/ is an output: a failed rerun would erase it.


wildcard_constraints:
    recipe="|".join(build.workspaces),
    prepared="prepared-[0-9a-f]+-[0-9]+",
    plan="plan-[0-9a-f]+",
    shard="shard-[0-9a-f]+-[0-9a-f]+",
    assembly="assembly-[0-9a-f]+-[0-9]+",
    staged="assembly-[0-9a-f]+-[0-9]+(?:/extended)?",


rule prepare:
    output:
        build.work("{recipe}/{prepared}/prepare.json"),
    log:
        build.work("{recipe}/{prepared}/prepare.log"),
    threads: threads_of("prepare")
    resources:
        **resources_of("prepare"),
    shell:
        build.command("prepare")


checkpoint plan:
    input:
        prepared_receipts,
    output:
        build.work("{recipe}/{plan}/plan-receipt.json"),
    log:
        build.work("{recipe}/{plan}/plan.log"),
    threads: threads_of("plan")
    resources:
        **resources_of("plan"),
    shell:
        build.command("plan")


rule render:
    input:
        # A new plan with the same tasks keeps its shards.
        plan=ancient(plan_receipt),
    output:
        build.work("{recipe}/{shard}/render.json"),
    log:
        build.work("{recipe}/{shard}/render.log"),
    threads: threads_of("render")
    resources:
        **resources_of("render"),
    shell:
        build.command("render", "plan")


rule package:
    input:
        plan=ancient(plan_receipt),
        shards=shard_receipts,
    output:
        build.work("{recipe}/{assembly}/package.json"),
    log:
        build.work("{recipe}/{assembly}/package.log"),
    threads: threads_of("package")
    resources:
        **resources_of("package"),
    shell:
        build.command("package", "plan")


rule extend:
    input:
        audit=build.work("{recipe}/{assembly}/audit.json"),
    output:
        build.work("{recipe}/{assembly}/extended/package.json"),
    log:
        build.work("{recipe}/{assembly}/extended/extend.log"),
    threads: threads_of("extend")
    resources:
        **resources_of("extend"),
    shell:
        build.command("extend", "audit")


rule audit:
    input:
        package=build.work("{recipe}/{staged}/package.json"),
    output:
        build.work("{recipe}/{staged}/audit.json"),
    log:
        build.work("{recipe}/{staged}/audit.log"),
    threads: threads_of("audit")
    resources:
        **resources_of("audit"),
    shell:
        build.command("audit", "package")


rule release:
    input:
        audit=rules.audit.output,
        plan=ancient(plan_receipt),
    output:
        build.work("{recipe}/{staged}/release.json"),
    log:
        build.work("{recipe}/{staged}/release.log"),
    threads: threads_of("release")
    resources:
        **resources_of("release"),
    shell:
        build.command("release", "audit", "plan")
