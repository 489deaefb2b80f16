"""What each stage's Snakemake rule runs: `python -m earmark.job STAGE RECIPE LOG CONFIG ...`."""

import sys
from pkgutil import resolve_name

from earmark_manifests.collector import collect_seldom

GATES = {
    "audit": "earmark_audit.auditor:audit_payload",
    "release": "earmark.page.stored:recall_audit",
}


def main(stage: str, *arguments: str) -> int:
    from earmark_builders.spine import jobs

    # The builders cannot import the audit, so the two stages that need it are handed it.
    handed = {"gate": resolve_name(GATES[stage])} if stage in GATES else {}
    return jobs.main(stage, *arguments, **handed)


if __name__ == "__main__":
    collect_seldom()  # before the imports, which are much of a short job
    sys.exit(main(*sys.argv[1:]))
