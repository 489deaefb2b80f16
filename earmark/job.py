"""What each stage's Snakemake rule runs: `python -m earmark.job STAGE RECIPE LOG CONFIG ...`."""

import sys

from earmark_manifests.collector import collect_seldom


def main(stage: str, *arguments: str) -> int:
    from earmark_builders.spine import jobs

    if stage != "audit":
        return jobs.main(stage, *arguments)
    from earmark_audit.auditor import audit_payload

    return jobs.main(stage, *arguments, gate=audit_payload)


if __name__ == "__main__":
    collect_seldom()  # before the imports, which are much of a short job
    sys.exit(main(*sys.argv[1:]))
