"""Writes the panorama and the audio of a procedural scene."""

import io
from pathlib import Path

import numpy as np
import soundfile

from earmark_manifests.files import write_bytes
from earmark_manifests.hashing import derive_seed
from earmark_manifests.wav import quantise
from earmark_recipes.omini_360.build.binaural import Samples, mix, spatialise
from earmark_recipes.omini_360.build.procedural.panoramas import paint
from earmark_recipes.omini_360.build.procedural.scenes import Scene
from earmark_recipes.omini_360.build.procedural.sounds import synthesise


def write_media(scene: Scene, rate_hz: int, root: Path) -> None:
    random = np.random.default_rng(derive_seed(scene.id, "media"))
    image = paint(scene.things, random)
    for path in {scene.panorama_path(search) for search in scene.searches}:
        write_bytes(root / path, image)
    placed = []
    for index, sound in enumerate(scene.sounds):
        dry, thing = synthesise(sound.noun, rate_hz, random), scene.things[index]
        _write_flac(root / scene.dry_path(index), dry, rate_hz)
        excerpt = dry[: round(sound.slot.duration_s * rate_hz)]
        ears = spatialise(excerpt, rate_hz, (thing.yaw_deg, thing.pitch_deg), sound.rms_db)
        placed.append((sound.slot.onset_s, ears))
    if placed:
        _write_flac(root / scene.audio_path, mix(placed, rate_hz), rate_hz)


def _write_flac(path: Path, samples: Samples, rate_hz: int) -> None:
    buffer = io.BytesIO()
    soundfile.write(buffer, quantise(samples), rate_hz, "PCM_16", format="FLAC")
    write_bytes(path, buffer.getvalue())
