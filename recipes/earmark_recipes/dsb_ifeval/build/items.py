"""What passes between the stages of DSB-IFEval."""

from earmark_builders.spine.builder import Item
from earmark_recipes.dsb_ifeval.build.spec_types import Script
from earmark_recipes.dsb_ifeval.schema.rows import ScriptRow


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
