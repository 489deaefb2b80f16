"""Perspective views of an equirectangular panorama."""

from pathlib import Path

import numpy as np
import py360convert
from PIL import Image

from .geometry import VIEW_DEG, Pose, shorter_turn


def render_view(
    panorama: Path, pose: Pose, size_px: int = 512, field_deg: float = VIEW_DEG
) -> Image.Image:
    """Return a square view. A panorama spans 360° by 180°, whatever its shape."""
    with Image.open(panorama) as file:
        image = file.convert("RGB")
    # Sampling far more pixels than the view has would alias fine detail.
    surplus = int(image.width * field_deg / 360 / size_px)
    pixels = np.asarray(image.reduce(surplus) if surplus > 1 else image)
    yaw_deg = shorter_turn(0, pose.yaw)
    view = py360convert.e2p(pixels, field_deg, yaw_deg, pose.pitch, (size_px, size_px))
    return Image.fromarray(view)
