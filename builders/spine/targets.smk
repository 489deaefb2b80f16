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


def release_receipt(wildcards):
    wait_for_plan(wildcards.recipe)
    return build.release(wildcards.recipe)


def released(recipe):
    """The receipt is named too, since Snakemake would not remake it for a report that exists."""

    def receipt_and_report(wildcards):
        wait_for_plan(recipe)
        return [build.release(recipe), build.page(recipe)]

    return receipt_and_report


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
