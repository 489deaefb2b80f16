# Input and resource functions. Shards and releases wait for the plan, which decides their names.


def prepared_receipts(wildcards):
    return build.prepared(wildcards.recipe)


def plan_receipt(wildcards):
    return build.plan(wildcards.recipe)


def wait_for_plan(recipe):
    checkpoints.plan.get(recipe=recipe, plan=build.plan_name(recipe))


def shard_receipts(wildcards):
    wait_for_plan(wildcards.recipe)
    return build.shards(wildcards.recipe)


def finished_release(recipe):
    wait_for_plan(recipe)
    return build.release(recipe)


def released(recipe):
    """The receipt is named too, since Snakemake would not remake it for a report that exists."""
    pages = [build.page(recipe)] if build.config.report else []
    return lambda wildcards: [finished_release(recipe), *pages]


def threads_of(stage):
    return lambda wildcards: build.needs(wildcards.recipe, stage).threads


def resources_of(stage):
    """With --retries, each attempt asks for more memory and time."""
    return {
        "mem_mb": lambda wildcards, attempt: attempt * build.needs(wildcards.recipe, stage).mem_mb,
        "runtime": lambda wildcards, attempt: attempt
        * build.needs(wildcards.recipe, stage).runtime,
        "gpu": lambda wildcards: build.needs(wildcards.recipe, stage).gpu,
    }
