"""The images that are kept of a scan."""

from collections.abc import Iterator
from pathlib import PurePath

import cv2
import numpy as np

from inspector.findings import Pixels
from inspector.judgement.result import AreaStatus, Ellipse, HoleStatus, Result
from inspector.observation import Ring
from inspector.records.entries import Image, ImageKind

Box = tuple[float, float, float, float]

PREVIEW, THUMBNAIL = "preview.jpg", "thumbnail.jpg"
PREVIEW_PX, THUMBNAIL_PX = 1600, 800
MAX_CROPS = 24
_CROP_PX = 320
_CONTEXT_PX = 48
_REACH_PX = 800
# A whole scan may become training data, so it is compressed far less than a preview.
_JPEG_QUALITY = {ImageKind.PREVIEW: 80, ImageKind.SCAN: 92}
_THUMBNAIL_QUALITY = 60


def rim_box(rim: Ellipse) -> Box:
    """Half-open like a defect's box, in which the centre of pixel i lies at i + 0.5."""
    x, y = rim.x_px + 0.5, rim.y_px + 0.5
    return x - rim.width_px / 2, y - rim.height_px / 2, x + rim.width_px / 2, y + rim.height_px / 2


def contains(outer: Box, inner: Box) -> bool:
    return all(outer[i] <= inner[i] and inner[i + 2] <= outer[i + 2] for i in (0, 1))


def whole(name: str, kind: ImageKind, pixels: Pixels) -> Image:
    return Image(name, kind, (0, 0, pixels.shape[1], pixels.shape[0]))


def crops(result: Result, pixels: Pixels) -> list[Image]:
    """Full-resolution views of what is wrong; else of the corners; else of the scan's middle."""
    height, width = pixels.shape
    corners = result.panel.corners_px if result.panel else [(width / 2, height / 2)]
    images: list[Image] = []
    for box in list(_findings(result)) or [(x, y, x, y) for x, y in corners]:
        if len(images) < MAX_CROPS and not any(contains(crop.box_px, box) for crop in images):
            x0, x1 = _widened(box[0], box[2], width)
            y0, y1 = _widened(box[1], box[3], height)
            images.append(Image(f"crop-{len(images) + 1:02}.png", ImageKind.CROP, (x0, y0, x1, y1)))
    return images


def encode(image: Image, pixels: Pixels) -> memoryview:
    x0, y0, x1, y1 = image.box_px
    shown = _shrunk(pixels) if image.kind == ImageKind.PREVIEW else pixels[y0:y1, x0:x1]
    suffix = PurePath(image.name).suffix
    options = [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY[image.kind]] if suffix == ".jpg" else []
    if image.name == THUMBNAIL:
        shown = _fitted(shown, THUMBNAIL_PX)
        options = [cv2.IMWRITE_JPEG_QUALITY, _THUMBNAIL_QUALITY, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    done, data = cv2.imencode(suffix, shown, options)
    if not done:
        raise OSError(f"cannot encode {x1 - x0} x {y1 - y0} pixels as {image.name}")
    return data.reshape(-1).data


def _findings(result: Result) -> Iterator[Box]:
    # Shapes go first: the holes that a missing piece took with it could use up every crop.
    rings = [deviation.points_px for deviation in result.deviations]
    rings += [r for a in result.areas if a.status == AreaStatus.HIDDEN for r in a.rings_px]
    yield from (_ring_box(ring) for ring in rings if ring)
    for hole in result.holes:
        if hole.status != HoleStatus.OK and (rim := hole.measured_px or hole.expected_px):
            yield rim_box(rim)
    yield from (defect.box_px for defect in result.defects if not defect.allowed)


def _ring_box(ring: Ring) -> Box:
    """Of a long shape, such as a groove, only the stretch at its first point."""
    points = np.array(ring) + 0.5
    points = points.clip(points[0] - _REACH_PX, points[0] + _REACH_PX)
    (x0, y0), (x1, y1) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return x0, y0, x1, y1


def _widened(low: float, high: float, size: int) -> tuple[int, int]:
    length = min(max(round(high - low) + 2 * _CONTEXT_PX, _CROP_PX), size)
    start = min(max(round((low + high - length) / 2), 0), size - length)
    return start, start + length


def _fitted(image: cv2.typing.MatLike, longest_px: int) -> cv2.typing.MatLike:
    factor = min(longest_px / max(image.shape), 1)
    height, width = (max(round(side * factor), 1) for side in image.shape)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)


def _shrunk(pixels: Pixels) -> cv2.typing.MatLike:
    small: cv2.typing.MatLike = pixels
    # OpenCV halves many times faster than it shrinks by any other factor.
    while max(small.shape) > PREVIEW_PX:
        height, width = (max(side // 2, 1) for side in small.shape)
        small = cv2.resize(small[: 2 * height, : 2 * width], (width, height))
    return small
