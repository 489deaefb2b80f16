"""The rules that the Snakefile includes."""

from pathlib import Path

RULES = Path(__file__).parent


def workflow_folder() -> Path:
    """Return the folder of the Snakefile and the profiles, which a wheel carries in here."""
    return RULES / "workflow" if (RULES / "workflow").is_dir() else RULES.parents[1]
