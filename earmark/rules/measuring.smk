# The workflow of `earmark audit --shards`. sharding.py copies it beside one N.json for each shard.

import sys

SHARDS = glob_wildcards("{shard,[0-9]+}.json").shard


rule all:
    default_target: True
    input:
        expand("{shard}.done", shard=SHARDS),


rule measure:
    input:
        "{shard}.json",
    output:
        touch("{shard}.done"),
    log:
        "{shard}.log",
    threads: 1
    resources:
        # A job that runs out of time loses nothing: the next attempt finds its work in the cache.
        mem_mb=lambda wildcards, attempt, threads: 2000 * attempt * threads,
        runtime=lambda wildcards, attempt: 120 * attempt,
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -m earmark.sharding {input:q} {threads} > {log:q} 2>&1"
