"""Speaks each script, and writes its two turns and its timeline."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from earmark_builders.speech.studio import Studio
from earmark_builders.speech.takes import Speaker, Take
from earmark_manifests.hashing import derive_seed
from earmark_manifests.tables import write_model
from earmark_manifests.wav import write_wav
from earmark_recipes.dsb_ifeval.build.builder import RenderSettings
from earmark_recipes.dsb_ifeval.build.items import Result, Task
from earmark_recipes.dsb_ifeval.build.spec_types import Script, Speech
from earmark_recipes.dsb_ifeval.build.timeline import Spoken, duration_fault, lay_out
from earmark_recipes.dsb_ifeval.schema.rows import RATE_HZ, SCRIPTS, ScriptRow
from earmark_schemas.errors import InputError


def render(settings: RenderSettings, tasks: Sequence[Task], files: Path) -> Iterator[Result]:
    studio = Studio(settings.speech, settings.speech.cache_dir)
    for task in tasks:
        yield _render_family(studio, task, files)


def rows(result: Result) -> list[tuple[str, ScriptRow]]:
    return [(SCRIPTS, row) for row in result.scripts]


def _render_family(studio: Studio, task: Task, files: Path) -> Result:
    speakers = {speaker.name: speaker for speaker in studio.speakers}
    faults = []
    for changes, name in enumerate(task.speakers):
        takes: dict[str, Take] = {}
        family = [_speak(studio, task, script, speakers[name], takes) for script in task.scripts]
        misfits = [
            f"{spoken.row.audio_key} by {name}: {fault}"
            for spoken in family
            if task.check_durations and (fault := duration_fault(spoken.row))
        ]
        if misfits:
            faults += misfits[:1]
            continue
        for spoken in family:
            write_wav(files / spoken.row.audio.turn1_wav, spoken.turn1, RATE_HZ)
            write_wav(files / spoken.row.audio.turn2_wav, spoken.turn2, RATE_HZ)
            write_model(files / spoken.row.audio.dir / "meta.json", spoken.row)
        return Result(
            id=task.id,
            scripts=tuple(spoken.row for spoken in family),
            retries=sum(take.retries for take in takes.values()),
            speaker_changes=changes,
            supplied=tuple(label for label, take in takes.items() if take.supplied),
        )
    raise InputError(
        f"scripts/{task.id.partition('-')[0]}.yaml: no speaker gives {task.id} the right length "
        f"({'; '.join(faults)}). Add or cut words, or set dsb-ifeval.check_durations=false"
    )


def _speak(
    studio: Studio, task: Task, script: Script, speaker: Speaker, takes: dict[str, Take]
) -> Spoken:
    def take(label: str, text: str) -> Take:
        if label not in takes:
            seed = derive_seed(task.seed, label)
            takes[label] = studio.take(text, speaker.name, seed, rate_hz=RATE_HZ, label=label)
        return takes[label]

    texts = [part.text for part in script.turn2 if isinstance(part, Speech)]
    owners = [task.id] * len(texts)
    if script.variant_of:
        owners[-1] = script.audio_key  # only its ending is its own
    context = take(f"{task.id}.turn1", script.turn1)
    parts = [take(f"{owners[at]}.turn2.{at}", text) for at, text in enumerate(texts)]
    return lay_out(script, speaker, context, parts)
