"""What the checks that suit any audio need to know of RIR-Bench-Hard."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from earmark_audit.contents import Snapshot
from earmark_audit.sounds import EXACT_COPIES, Sounds
from earmark_audit.tables import strings
from earmark_recipes.rir_bench_hard.check.tables import METADATA, split_field


def _splits(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    """A row's response is a WAV that it names, or else one that is called by its id."""
    if field := snapshot.once(split_field):
        by_stem = {PurePosixPath(path).stem: path for path in snapshot.under("", ".wav")}
        for row in snapshot.records(METADATA).rows:
            named = snapshot.files.keys() & strings(row.values)
            for path in named or [by_stem.get(str(row.text("id")), "")]:
                yield path, str(row.text(field))


SOUNDS = Sounds(
    # A user's responses have the format and the bandwidth of their measurement.
    kinds={"audio/measured/*": ("schema.format", "signal.bandwidth")},
    splits=_splits,
    split_code="split.audio",
    limits=EXACT_COPIES,
)
