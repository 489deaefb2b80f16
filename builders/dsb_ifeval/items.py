"""What passes between the stages of DSB-IFEval."""

from builders.dsb_ifeval.spec_types import Script
from builders.spine.recipe import Item
from schemas.dsb_ifeval.rows import ScriptRow


class Task(Item):
    """A script with its L4b variant and the scripts that repeat it: all must have one voice."""

    scripts: tuple[Script, ...]
    seed: int
    speakers: tuple[str, ...]
    """The first whose turns come out at the right length is released."""
    check_durations: bool


class Result(Item):
    scripts: tuple[ScriptRow, ...]
    retries: int
    speaker_changes: int
    supplied: tuple[str, ...]
    """The labels of takes that the user recorded."""
