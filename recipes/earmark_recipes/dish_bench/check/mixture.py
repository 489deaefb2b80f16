"""Judges one scene's recordings against its dry clips and its room responses.

Each response must be that of its two places in the room (responses.py, or for a mesh
earmark_audit.mesh), and each recording the sum of the clips through those responses, and of its
noise (noise.py). Only rounding to 16 bits may be left over.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median

import numpy as np
from numpy.typing import NDArray

from earmark_audit import foa
from earmark_audit.contents import Snapshot
from earmark_audit.mesh.pool import Pool
from earmark_audit.mesh.responses import faults as mesh_faults
from earmark_audit.mesh.room import StoredRoom
from earmark_manifests.wav import FULL_SCALE, Pcm, read_pcm
from earmark_recipes.dish_bench.check import geometry, noise, responses, rooms
from earmark_recipes.dish_bench.check.mixes import Played
from earmark_recipes.dish_bench.check.world import World
from earmark_recipes.dish_bench.schema import layout, rows
from earmark_recipes.dish_bench.schema.layout import CHANNELS, RATE_HZ
from earmark_schemas.errors import InputError, first_few

MAX_RESIDUAL_DB = 20.0
"""Over what rounding explains, in any block."""
MAX_GAIN_MISS = 0.002
BLOCK = 1600
MAX_SNR_MISS_DB = 0.01
MAX_T60_MISS_S = 0.001
"""Both are stored rounded."""
_ONE_M = layout.RESPONSE_AT_1_M * FULL_SCALE

Verdict = tuple[str, str, str]
"""A code, a path, and the fault or ""."""


def hear(snapshot: Snapshot, played: Played, pool: Pool) -> list[Verdict]:
    """Judge a scene's recordings, and the response of each talker at each receiver."""
    world, verdicts, measures = played.world, list[Verdict](), Pool()
    path, first_gain, longest_s = "", 0.0, rooms.longest_response_s(world.room)
    energies, decays_s = np.zeros(2), list[float]()
    try:
        dry = []
        for turn, sound in played.turns:
            path = layout.clip(world.split, sound.clip_blake3)
            clip = read_pcm(snapshot.file(path), RATE_HZ, 1)[:, 0]
            if (samples := round(turn.end_s * RATE_HZ) - sound.start_sample) != len(clip):
                message = f"lasts {len(clip):,} samples, and not the {samples:,} of its label"
                return [("link.mix", path, f"{message} in {world.scene.scene_id}")]
            dry.append((sound, clip * np.float32(10 ** (sound.gain_db / 20))))
        for robot_id, recording in sorted(world.recordings.items()):
            own = [(sound, clip) for sound, clip in dry if sound.source_id != robot_id]
            path = layout.responses(world.split, recording.recording_id)
            stored = _read_responses(
                snapshot.file(path), {sound.source_id for sound, _ in own}, longest_s
            )
            by_source = {n: (pcm.T / _ONE_M).astype(np.float32, "C") for n, pcm in stored.items()}
            decays_s += (responses.t30_s(pcm[:, 0]) for pcm in stored.values())
            audio = read_pcm(snapshot.file(path := recording.path), RATE_HZ, len(CHANNELS))
            if len(audio) != world.scene.n_samples:
                raise InputError(f"expected {world.scene.n_samples:,} samples, got {len(audio):,}")
            audio -= (added := noise.at_receiver(snapshot, world, robot_id))
            energies += [np.square(pcm[:, 0], dtype=np.float64).sum() for pcm in (audio, added)]
            verdicts += _judge_places(world, robot_id, by_source, measures)
            gain, over_db, at = residual(audio, own, by_source)
            fault = (
                _mixture_fault(played, robot_id, over_db, at) if gain > 0 else "lacks its talkers"
            )
            if not fault and abs(gain / (first_gain := first_gain or gain) - 1) > MAX_GAIN_MISS:
                fault = f"has {gain / first_gain:.3f} times the gain of the scene's other receiver"
            verdicts.append(("signal.mixture", path, fault))
    except InputError as error:
        verdicts.append(("schema.audio", path, error.reason))
    pool.early += measures.early
    pool.late += measures.late
    if isinstance(world.room, StoredRoom) and not any(fault for _, _, fault in verdicts):
        excess, text = measures.moved_object(world.room)
        fault = f"in {world.scene.scene_id}, {text}" if excess > 1 else ""
        verdicts.append(("signal.room", world.scene.room_assets["mesh"], fault))
    if not any(fault for _, _, fault in verdicts):  # Else the figures say nothing of the labels.
        fault = _conditions_fault(world, median(decays_s), noise.snr_db(world, *energies.tolist()))
        verdicts.append(("label.conditions", layout.private("conditions", world.split), fault))
    return verdicts


def _conditions_fault(world: World, t60_s: float, snr_db: float) -> str:
    stated = world.conditions
    if stated and abs(stated.t60_s - t60_s) > MAX_T60_MISS_S:
        return f"{stated.scene_id} has a T60 of {t60_s:.3f} s, not of {stated.t60_s} s"
    if stated and not abs(stated.snr_db - snr_db) <= MAX_SNR_MISS_DB:
        return f"{stated.scene_id} has an SNR of {snr_db:.2f} dB, not of {stated.snr_db} dB"
    return ""


def _read_responses(file: Path, sources: set[str], longest_s: float) -> dict[str, Pcm]:
    pcm = read_pcm(file, RATE_HZ, len(CHANNELS))
    length, rest = divmod(len(pcm), len(sources))
    if rest or not layout.MIN_RESPONSE_S <= length / RATE_HZ <= longest_s:
        raise InputError(f"does not hold the responses of {first_few(sorted(sources))}")
    return dict(zip(sorted(sources), np.split(pcm, len(sources)), strict=True))


def _judge_places(
    world: World, robot_id: str, by_source: Mapping[str, NDArray[np.float32]], pool: Pool
) -> Iterator[Verdict]:
    path, pose = world.recordings[robot_id].path, geometry.poses(world.robots[robot_id])[0]
    room, codes = world.room, ["signal.distance", "signal.direction", "signal.room"]
    for name, response in by_source.items():
        source_m, heard = world.positions[name], response.astype(np.float64)
        if isinstance(room, StoredRoom):
            places = source_m, pose.position_m, pose.front
            faults = mesh_faults(heard, RATE_HZ, room, *places, step=1 / _ONE_M, pool=pool)
        elif room and responses.can_model(room, source_m, pose.position_m):
            faults = responses.faults(heard, room, source_m, pose)
        else:
            yield "signal.room", path, f"{name} and {robot_id} are not two places in a usual room"
            continue
        found, fault = next(faults, (None, ""))
        for code in ["label.sight", *codes] if isinstance(room, StoredRoom) else codes:
            yield code, path, f"{name} {fault}" if code == found else ""


def _mixture_fault(played: Played, robot_id: str, over_db: float, at: int) -> str:
    if over_db <= MAX_RESIDUAL_DB:
        return ""
    from_s, to_s = at / RATE_HZ, (at + BLOCK) / RATE_HZ
    talkers = {t.source_id for t, _ in played.turns if t.start_s < to_s and from_s < t.end_s}
    due = " and ".join(sorted(talkers - {robot_id})) or "nobody"
    return (
        f"from {from_s:.1f} s, when it should hear {due}, it is not the sum of its clips through "
        f"their responses: {over_db:.0f} dB more is left than rounding explains"
    )


def residual(
    audio: Pcm,
    dry: Sequence[tuple[rows.Sound, NDArray[np.float32]]],
    by_source: Mapping[str, NDArray[np.float32]],
) -> tuple[float, float, int]:
    """Return the least-squares gain, the worst block's residual in dB, and that block's start.

    The residual is over what rounding explains: 1/12 for the recording, and for each tap of a
    response 1/12 times the square of the dry sample that meets it.
    """
    from scipy import fft

    taps = next(iter(by_source.values())).shape[1]
    ends = (sound.start_sample + len(clip) + taps for sound, clip in dry)
    blocks = -(-max(len(audio), *ends) // BLOCK)
    model, rest = np.zeros((2, len(CHANNELS), blocks * BLOCK), np.float32)
    power = np.zeros(blocks * BLOCK, np.float32)
    for sound, clip in dry:
        start, length = sound.start_sample, len(clip) + taps - 1
        size = fft.next_fast_len(length, real=True)
        wet = fft.irfft(fft.rfft(clip, size) * fft.rfft(by_source[sound.source_id], size), size)
        model[:, start : start + length] += wet[:, :length]
        power[start : start + len(clip)] += clip * clip
    rest[:, : len(audio)] = audio.T
    model[:, len(audio) :] = 0  # A long response outlasts its scene.

    def by_block(first: NDArray[np.float32], second: NDArray[np.float32]) -> foa.Array:
        pair = (signal.reshape(-1, blocks, BLOCK) for signal in (first, second))
        return np.asarray(np.einsum("cbn,cbn->cb", *pair), np.float64)

    gain = float(by_block(rest, model).sum() / (by_block(model, model).sum() or 1))
    model *= np.float32(gain)
    rest -= model
    meeting = np.convolve(power.reshape(blocks, -1).sum(axis=1), np.ones(taps // BLOCK + 2))
    rounding = BLOCK * (1 + (gain / _ONE_M) ** 2 * meeting[:blocks]) / 12
    over = by_block(rest, rest).max(axis=0) / rounding
    return gain, 10 * math.log10(over.max() + 1e-12), int(over.argmax()) * BLOCK
