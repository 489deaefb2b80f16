"""What each job used, noted beside its receipt: for profiling, and for sizing a cluster's jobs."""

import re
import resource
from pathlib import Path

from earmark_manifests.tables import write_model
from earmark_schemas.base import Model

SUFFIX = ".usage.json"
_BLOCK_BYTES = 512


class Usage(Model):
    wall_s: float
    cpu_s: float
    peak_mb: float
    """Resident; zero on a system without /proc."""
    written_mb: float


def record_usage(folder: Path, stage: str, wall_s: float) -> None:
    used = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    usage = Usage(
        wall_s=round(wall_s, 2),
        cpu_s=round(sum(part.ru_utime + part.ru_stime for part in used), 2),
        peak_mb=round(_peak_kib() * 1024 / 1e6),
        written_mb=round(sum(part.ru_oublock for part in used) * _BLOCK_BYTES / 1e6, 1),
    )
    write_model(folder / f"{stage}{SUFFIX}", usage)


def _peak_kib() -> int:
    # Not ru_maxrss, which starts from the size of the Snakemake process that forked the job.
    status = Path("/proc/self/status")
    found = re.search(rb"VmHWM:\s*(\d+)", status.read_bytes() if status.exists() else b"")
    return int(found[1]) if found else 0
