"""The reference engine: the same requests, answered by pyroomacoustics."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark_builders.acoustics.room import JITTER_M, JITTER_RAMP, OCTAVE_BANDS_HZ, WALLS, Request

BYTES_PER_IMAGE = 156
BYTES_PER_BANDED_IMAGE = 464


def covering_order(request: Request) -> int:
    """Return a reflection order that holds every image within the request's radius."""
    per_m = math.sqrt(sum(side**-2 for side in request.room.size_m))
    return math.ceil(request.radius_m * per_m) + 3


def image_count(order: int) -> int:
    """Count the images up to a reflection order: the lattice points of an octahedron.

    >>> image_count(1), image_count(2)
    (7, 25)
    """
    return (2 * order + 1) * (2 * order * order + 2 * order + 3) // 3


def memory_bytes(request: Request) -> int:
    """Estimate the memory that pyroomacoustics needs, which lists every image."""
    simple = request.room.is_flat and not request.ambisonic
    each = BYTES_PER_IMAGE if simple else BYTES_PER_BANDED_IMAGE
    return image_count(covering_order(request)) * each


def sum_images(request: Request, order: int | None = None) -> NDArray[np.float32]:
    """Return (samples, 1), or (samples, 4) as pressure and the room's x, y and z."""
    import pyroomacoustics as pra

    pra.constants.set("num_threads", 1)  # its bytes vary with the thread count
    pra.constants.set("rir_hpf_enable", False)
    room = _shoebox(pra, request, covering_order(request) if order is None else order)
    room.image_source_model()
    if request.jitter_seed is not None:
        _jitter(room.sources[0], request)
    room.compute_rir()

    hidden_delay = pra.constants.get("frac_delay_length") // 2
    response = np.zeros((request.n_samples, len(room.rir)), np.float32)
    for channel, (samples,) in enumerate(room.rir):
        heard = samples[hidden_delay : hidden_delay + request.n_samples]
        response[: len(heard), channel] = heard
    return response


def _shoebox(pra: Any, request: Request, order: int) -> Any:
    shoebox, bands_hz = request.room, list(OCTAVE_BANDS_HZ)
    materials = {
        name: pra.Material(
            wall[0]
            if shoebox.is_flat
            else {"coeffs": np.broadcast_to(wall, len(bands_hz)), "center_freqs": bands_hz}
        )
        for name, wall in zip(WALLS, shoebox.absorption, strict=True)
    }
    room = pra.ShoeBox(shoebox.size_m, fs=request.rate_hz, materials=materials, max_order=order)
    if shoebox.air_per_m is not None:
        room.air_absorption = room.octave_bands(list(shoebox.air_per_m), bands_hz)
    room.add_source(request.source_m)
    if request.ambisonic:
        # Its spherical harmonics are N3D, and take gigabytes; figures of eight are SN3D.
        patterns = [pra.directivities.Omnidirectional()]
        patterns += [pra.directivities.FigureEight(axis) for axis in np.eye(3)]
        positions = np.tile(np.array(request.receiver_m)[:, None], 4)
        room.add_microphone_array(pra.MicrophoneArray(positions, room.fs, directivity=patterns))
    else:
        room.add_microphone(request.receiver_m)
    return room


def _jitter(source: Any, request: Request) -> None:
    """The library's own randomisation would move the direct sound and early reflections too."""
    offsets = source.images - np.array(request.receiver_m, np.float32)[:, None]
    distance_m = np.sqrt((offsets * offsets).sum(axis=0))
    reach_m = np.clip(JITTER_RAMP * (distance_m - request.exact_radius_m), 0, JITTER_M)
    noise = 2 * np.random.default_rng(request.jitter_seed).random(len(reach_m), np.float32) - 1
    source.images += offsets * (noise * reach_m / distance_m)
