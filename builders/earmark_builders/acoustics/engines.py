"""One call for a room response, whichever engine the config names."""

import math

import numpy as np
from numpy.typing import NDArray

from earmark_builders.acoustics import native, reference
from earmark_builders.acoustics.filters import high_pass
from earmark_builders.acoustics.room import Request
from earmark_schemas.acoustics import Engine


def simulate(request: Request, engine: Engine = "numba") -> NDArray[np.float64]:
    """Return the high-passed response as (samples, 1), or (samples, 4) in ACN order and SN3D."""
    sum_images = native.sum_images if engine == "numba" else reference.sum_images
    return finish(sum_images(request), request)


def finish(image_sum: NDArray[np.float32], request: Request) -> NDArray[np.float64]:
    """High-pass an engine's output, and turn it from the room's axes to the receiver's."""
    response = high_pass(image_sum, request.rate_hz)
    if not request.ambisonic:
        return response
    w, x, y, z = response.T
    cos, sin = math.cos(math.radians(request.yaw_deg)), math.sin(math.radians(request.yaw_deg))
    return np.stack([w, cos * y - sin * x, z, cos * x + sin * y], axis=1)
