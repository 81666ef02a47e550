"""Random views of a labelled image."""

import cv2
import numpy as np
import torch
from torch import Tensor

from inspector.findings import Floats, Pixels
from inspector.simulation.rendering.canvas import Rng
from inspector.training.device import DEVICE, on_device


def warped_crop(
    pixels: Pixels,
    boxes: Floats,
    linear: Floats,
    focus_px: Floats,
    crop_wh: tuple[int, int],
    rng: Rng,
) -> tuple[Pixels, Floats]:
    """A crop near the focus after the linear map, and the boxes in it, uncut."""
    crop = np.array(crop_wh)
    extent = _mapped(np.array([[0, 0, *pixels.shape[::-1]]]), linear)[0]
    slack = np.sort([extent[:2], extent[2:] - crop], axis=0)
    origin = np.clip(linear @ focus_px - rng.uniform(0.1, 0.9, 2) * crop, *slack)
    if rng.random() < 0.1:  # past the image's end, as at a panel's leading edge
        origin[1] += rng.uniform(-0.27, 0.27) * crop[1]
    # Boxes count from pixel corners, OpenCV from pixel centres.
    matrix = np.column_stack([linear, linear @ [0.5, 0.5] - origin - 0.5])
    belt = max(0.0, rng.uniform(-10, 25))
    warped = cv2.warpAffine(pixels, matrix, crop_wh, borderValue=belt)
    return np.asarray(warped, np.uint8), _mapped(boxes, linear) - np.tile(origin, 2)


def _mapped(boxes: Floats, linear: Floats) -> Floats:
    """The boxes around the ellipses inscribed in `boxes`, after a linear map."""
    middle = (boxes[:, :2] + boxes[:, 2:]) / 2 @ linear.T
    half = np.sqrt(((boxes[:, 2:] - boxes[:, :2]) / 2) ** 2 @ linear.T**2)
    return np.hstack([middle - half, middle + half])


def exposed(images: Tensor, rng: Rng) -> Tensor:
    """Each of n x h x w images through another camera: its exposure, gamma and noise."""
    count = len(images)

    def mostly(usual: Floats | float, share: float, low: float, high: float) -> Floats:
        return np.where(rng.random(count) < 1 - share, usual, rng.uniform(low, high, count))

    gains = np.exp(mostly(rng.normal(0, 0.1, count), 0.3, -1.3, 0.3))
    gammas = np.exp(mostly(rng.normal(0, 0.06, count), 0.15, -0.6, 0.35))
    settings = np.array([gains, gammas, mostly(0, 0.2, 0.5, 3)], np.float32)
    gain, gamma, noise = on_device(settings)[..., None, None]
    generator = torch.Generator(DEVICE).manual_seed(int(rng.integers(2**63)))
    grain = torch.randn(images.shape, generator=generator, device=DEVICE)
    levels = 255 * gain * (images / 255).pow(gamma) + grain * noise
    return torch.clamp(levels + 0.5, 0, 255).byte()


def box_batch(crops: list[tuple[Pixels, Floats]]) -> tuple[Pixels, np.ndarray]:
    """Crops with rows of class and box, as n x 1 x h x w pixels and rows that name their crop."""
    rows = [np.column_stack([np.full(len(crop[1]), i), crop[1]]) for i, crop in enumerate(crops)]
    return np.stack([crop[0] for crop in crops])[:, None], np.concatenate(rows).astype(np.float32)
