"""One call for a room response, whichever engine the config names."""

import math

import numpy as np
from numpy.typing import NDArray

from earmark_builders.acoustics import kernel, reference
from earmark_builders.acoustics.filters import half_band_taps, high_pass, mix_bands, prefilter_taps
from earmark_builders.acoustics.lattice import build_lattice
from earmark_builders.acoustics.room import JITTER_M, OCTAVE_BANDS_HZ, SPEED_OF_SOUND_M_S, Request
from earmark_schemas.acoustics import Engine


def simulate(request: Request, engine: Engine = "numba") -> NDArray[np.float64]:
    """Return the high-passed response as (samples, 1), or (samples, 4) in ACN order and SN3D."""
    image_sum = sum_images(request) if engine == "numba" else reference.sum_images(request)
    return finish(image_sum, request)


def finish(image_sum: NDArray[np.float32], request: Request) -> NDArray[np.float64]:
    """High-pass an engine's output, and turn it from the room's axes to the receiver's."""
    response = high_pass(image_sum, request.rate_hz)
    if not request.ambisonic:
        return response
    w, x, y, z = response.T
    cos, sin = math.cos(math.radians(request.yaw_deg)), math.sin(math.radians(request.yaw_deg))
    return np.stack([w, cos * y - sin * x, z, cos * x + sin * y], axis=1)


def sum_images(request: Request) -> NDArray[np.float32]:
    """Return (samples, 1), or (samples, 4) as pressure and the room's x, y and z."""
    room, n_samples = request.room, request.n_samples
    flat = room.is_flat and not request.ambisonic
    oversampling = kernel.FLAT_OVERSAMPLING if flat else kernel.BANDED_OVERSAMPLING
    cells_per_m = request.rate_hz * oversampling / SPEED_OF_SOUND_M_S

    reflection = np.zeros((6, 1 if flat else kernel.BAND_LANES))
    for wall, absorption in enumerate(room.absorption):
        reflection[wall, : len(OCTAVE_BANDS_HZ)] = np.sqrt(1 - np.array(absorption))
    # Planes across the shortest side leave the smallest table of columns to sort.
    axes = np.argsort(-np.array(room.size_m), kind="stable")
    lattice = build_lattice(
        np.array(room.size_m)[axes] * cells_per_m,
        np.array(request.source_m)[axes] * cells_per_m,
        np.array(request.receiver_m)[axes] * cells_per_m,
        reflection.reshape(3, 2, -1)[axes],
        float(n_samples * oversampling),
    )
    lanes = kernel.sum_images(
        lattice,
        _jitter(request, cells_per_m),
        n_samples,
        prefilter_taps(oversampling),
        half_band_taps(),
    )
    if flat:
        return lanes[:, None] * np.float32(cells_per_m)

    channels = [0, *(1 + np.argsort(axes))] if request.ambisonic else [0]
    bands = lanes.reshape(n_samples, 4, kernel.BAND_LANES)
    mixed = bands[:, :, 0] if room.is_flat else mix_bands(bands, request.rate_hz, room.air_per_m)
    return mixed[:, channels] * np.float32(cells_per_m)


def _jitter(request: Request, cells_per_m: float) -> kernel.Jitter:
    noise = np.zeros(kernel.NOISE_PERIOD, np.float32)
    if request.jitter_seed is not None:
        noise = 2 * np.random.default_rng(request.jitter_seed).random(len(noise), np.float32) - 1
    return kernel.Jitter(
        np.concatenate([noise, noise[: kernel.RUN]]),
        np.float32(request.exact_radius_m * cells_per_m),
        np.float32(JITTER_M * cells_per_m),
    )
