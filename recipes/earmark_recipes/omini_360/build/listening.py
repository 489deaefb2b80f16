"""The signal checks on a user's sources, which a release need not include."""

from collections.abc import Sequence

from earmark_audit.clips import Clip, Source
from earmark_audit.duplicates.checks import any_repeat
from earmark_audit.duplicates.limits import DuplicateLimits
from earmark_audit.intake import describe, find_copies, review, tell
from earmark_recipes.omini_360.build.source_tree import Tree
from earmark_recipes.omini_360.schema import COPY, layout
from earmark_recipes.omini_360.schema.rows import Episode


def listen(tree: Tree, episodes: Sequence[Episode]) -> None:
    """Tell of faulty recordings, and of like sounds in two splits. Refuse an exact copy there."""
    heard = {(e.audio_path, e.split) for e in episodes if e.audio_path}
    dry = {(c.dry_audio, e.split) for e in episodes for c in e.label.candidates}
    clips = []
    for uses in (heard, dry):
        names = [(path.removeprefix(layout.SOURCES), split) for path, split in sorted(uses)]
        # One sound may serve several episodes of a split.
        notes = review((tree.files[name] for name, _ in names), ignore=["signal.duplicate"])
        tell(layout.SOURCES_ROLE, notes)
        clips += [Clip(name, Source(name), split=split) for name, split in names]
    alike = find_copies(tree.root, clips, any_repeat)
    tell(layout.SOURCES_ROLE, [*describe((f.code, f.message) for f in alike.faults), *alike.gaps])
    suspects = [passage.clip for fault in alike.faults for passage in fault.passages]
    limits = DuplicateLimits.model_validate(COPY)
    for fault in find_copies(tree.root, suspects, any_repeat, limits).faults:
        tree.fault(tree.place(fault.path), fault.message)
    tree.raise_faults()
