"""What a job asks of a cluster. docs/performance.md has what the `full` preset's jobs used."""

from dataclasses import dataclass, replace

from earmark_builders.spine.workspace import Workspace


@dataclass(frozen=True)
class Needs:
    threads: int = 1
    mem_mb: int = 2000
    runtime: int = 15
    """In minutes."""
    gpu: int = 0


PUBLISH = Needs(runtime=24 * 60)
_USUAL = {
    "package": Needs(runtime=30),
    "extend": Needs(runtime=30),
    "audit": Needs(threads=2, mem_mb=4000, runtime=60),
}
_PIPER = Needs(mem_mb=2500, runtime=30)
# Estimates from the size of the weights, which were never run.
_TORCH_ON_CPU = Needs(mem_mb=8000, runtime=6 * 60)
_TORCH_ON_GPU = Needs(mem_mb=8000, runtime=60, gpu=1)


def needs_of(workspace: Workspace, stage: str) -> Needs:
    builder, config = workspace.builder, workspace.config
    needs = _USUAL.get(stage, Needs())
    if stage in builder.speech_stages:
        on_torch = _TORCH_ON_GPU if config.speech.device.startswith("cuda") else _TORCH_ON_CPU
        needs = on_torch if config.speech.uses_torch else _PIPER
    simulates = stage == "render" and "acoustics" in builder.render_settings.model_fields
    if simulates and config.acoustics.engine == "pyroomacoustics":
        mem_mb = needs.mem_mb + config.acoustics.reference_budget_mb
        needs = replace(needs, mem_mb=mem_mb, runtime=12 * 60)
    return replace(needs, threads=builder.threads.get(stage, needs.threads))
