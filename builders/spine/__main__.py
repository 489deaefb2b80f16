"""What every Snakemake rule runs: `python -m builders.spine STAGE RECIPE LOG CONFIG ...`."""

import sys

from manifests.collector import collect_seldom

if __name__ == "__main__":
    collect_seldom()  # before the imports, which are much of a short job
    from builders.spine.jobs import main

    sys.exit(main(*sys.argv[1:]))
