"""What each job used, noted beside its receipt: for profiling, and for sizing a cluster's jobs."""

import resource
import sys
from pathlib import Path

from manifests.tables import write_model
from schemas.base import Model

SUFFIX = ".usage.json"
_BLOCK_BYTES = 512


class Usage(Model):
    wall_s: float
    cpu_s: float
    peak_mb: float
    """The resident size of its largest process."""
    written_mb: float


def record_usage(folder: Path, stage: str, wall_s: float) -> None:
    used = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    unit_bytes = 1 if sys.platform == "darwin" else 1024
    usage = Usage(
        wall_s=round(wall_s, 2),
        cpu_s=round(sum(part.ru_utime + part.ru_stime for part in used), 2),
        peak_mb=round(max(part.ru_maxrss for part in used) * unit_bytes / 1e6),
        written_mb=round(sum(part.ru_oublock for part in used) * _BLOCK_BYTES / 1e6, 1),
    )
    write_model(folder / f"{stage}{SUFFIX}", usage)
