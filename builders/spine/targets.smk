# Input functions. Shards and releases wait for the plan, which decides their names.


def prepared_receipts(wildcards):
    return build.prepared(wildcards.recipe)


def plan_receipt(wildcards):
    return build.plan(wildcards.recipe)


def wait_for_plan(recipe):
    checkpoints.plan.get(recipe=recipe, plan=build.plan_name(recipe))


def shard_receipts(wildcards):
    wait_for_plan(wildcards.recipe)
    return build.shards(wildcards.recipe)


def released(recipe):
    def release_receipt(wildcards):
        wait_for_plan(recipe)
        return build.release(recipe)

    return release_receipt
