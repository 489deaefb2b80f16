# snakemake all --workflow-profile slurm      (docs/clusters.md)
executor: slurm
jobs: 100
# A compute node's files can take a while to show on the login node.
latency-wait: 60

# The rest is as in the default profile, which this one replaces.
nolock: true
rerun-incomplete: true
rerun-triggers: [mtime]
scheduler: greedy
quiet: [rules, host]
