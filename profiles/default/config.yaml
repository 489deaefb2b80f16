cores: all
# A killed build leaves Snakemake's lock behind. Earmark holds one of its own, which dies with it.
nolock: true
rerun-incomplete: true
# Settings, inputs and code are part of each output's name, so Snakemake need not track them.
rerun-triggers: [mtime]
scheduler: greedy
quiet: [rules, host]
