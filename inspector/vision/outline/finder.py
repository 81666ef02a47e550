"""From a scan to an outline, or to the reason why there is none."""

import numpy as np

from inspector.errors import NotInspectableError
from inspector.findings import Floats, Outline, Pixels, Scale
from inspector.reasons import Cause
from inspector.vision.outline import company
from inspector.vision.outline.box import SMALLEST_PANEL_MM, Sighting, sight
from inspector.vision.outline.overview import RIM, Map, Overview, shrink
from inspector.vision.outline.side import measure_side
from inspector.vision.outline.strip import Facing

_DARKEST_FACE = 12
_SATURATED = 253
_MOST_SATURATED_SHARE = 0.15
_LEAST_MARGIN_PX = 1.0
_MOST_OUT_OF_SQUARE_DEG = 2.5
_MOST_OUT_OF_PARALLEL_DEG = 1.0
_SIDE_NAMES = ("top", "right", "bottom", "left")


def find_outline(pixels: Pixels, scale: Scale) -> Outline:
    """The four sides of the one whole panel in a scan. Raises NotInspectableError otherwise."""
    if min(pixels.shape) < 32 or min(np.multiply(pixels.shape[::-1], scale)) < SMALLEST_PANEL_MM:
        raise _no_panel()
    view = shrink(pixels, scale)
    _require_lit(view.brightest, "scan")
    sighting = sight(view)
    if sighting is None:
        _require_unsaturated(view.gray, "scan")
        raise _no_panel()
    box = sighting.box
    gray = box.upright.image(view.gray, outside=-1)
    top, bottom, left, right = box.bounds()
    panel = np.sort(gray[top : bottom + 1 : 2, left : right + 1 : 2], axis=None)
    # Cut-outs and shadows are darker than the face, and may be most of the box.
    face = max(float(panel[len(panel) * 3 // 4]), 0)
    _require_unsaturated(panel, "panel")
    _require_no_blind_stripe(view.gray, box.corners())
    if company.runs_off(sighting, gray, face):
        raise _cut()
    if company.is_split(sighting, view, face):
        raise _cut() if _margin(box.corners(), view.gray.shape) < RIM else _several()
    _require_lit(face, "panel")

    sides = [_side(Facing.of(pixels, scale, side), side, sighting, view, face) for side in range(4)]
    corners = _corners(sides)
    if _margin(corners, pixels.shape) < _LEAST_MARGIN_PX:
        raise _cut()
    if company.has_neighbour(sighting, view):
        raise _several()
    _require_rectangle(corners * scale)
    return Outline((sides[0], sides[1], sides[2], sides[3]), corners)


def _side(facing: Facing, side: int, sighting: Sighting, view: Overview, face: float) -> Floats:
    corners = sighting.box.corners()
    ends = facing.from_scan(view.to_pixels(corners[[side, (side + 1) % 4]]))
    points = measure_side(facing, ends, face, view)
    if points is None:
        if sighting.contrasts[-1] < 2.5 * sighting.edges.faintest:
            raise _no_panel()
        if _margin(corners, view.gray.shape) < RIM + 1:
            raise _cut()
        raise _doubt(f"The edge at the {_SIDE_NAMES[side]} of the scan cannot be made out")
    if company.meets_border(sighting, view, facing, points):
        raise _cut()
    if company.faces_outwards(view, facing, points, face):
        raise _several()
    return facing.to_scan(points)


def _margin(corners: Floats, shape: tuple[int, ...]) -> float:
    return float(min(corners.min(), (np.array(shape[::-1]) - 1 - corners).min()))


def _corners(sides: list[Floats]) -> Floats:
    frames = [points.T[:: -1 if side % 2 else 1] for side, points in enumerate(sides)]
    lines = []
    for side, (along, across) in enumerate(frames):
        # The stub beside a large notch tells where its side lies, but hardly its direction.
        stub = np.ptp(along) < 0.3 * np.ptp(frames[side - 2][0])
        x, y = frames[side - 2 if stub else side]
        slope = (x - x.mean()) @ y / (len(x) * x.var())
        height = across.mean() - slope * along.mean()
        lines.append((1, -slope, height) if side % 2 else (-slope, 1, height))
    meeting = np.cross(np.roll(lines, 1, axis=0), lines)
    return np.asarray(-meeting[:, :2] / meeting[:, 2:])


def _require_unsaturated(gray: Map, subject: str) -> None:
    saturated = float(np.mean(gray >= _SATURATED))
    if saturated > _MOST_SATURATED_SHARE:
        raise NotInspectableError(
            Cause.BAD_EXPOSURE,
            f"{saturated:.0%} of the {subject} is blown out, which hides holes and defects. "
            "Shorten the exposure for this part.",
        )


def _require_no_blind_stripe(gray: Map, corners: Floats) -> None:
    """A stripe that is black or white over the panel and the belt alike is no part of the panel."""
    for lines, places, name in ((gray, corners[:, 1], "rows"), (gray.T, corners[:, 0], "columns")):
        _, first, last, _ = np.sort(places).clip(0)
        crossing = lines[round(first) + 2 : round(last) - 1]
        if not len(crossing):
            continue
        darkest, brightest = crossing.min(axis=1), crossing.max(axis=1)
        is_black = brightest.min() < min(_DARKEST_FACE, np.median(darkest) / 2)
        if is_black or darkest.max() >= _SATURATED:
            raise NotInspectableError(
                Cause.BAD_EXPOSURE,
                f"Some {name} of the scan are {'black' if is_black else 'blown out'} from end to "
                "end, which hides a stripe of the panel. Check the lamp and the camera's window.",
            )


def _require_lit(level: float, subject: str) -> None:
    if level < _DARKEST_FACE:
        raise NotInspectableError(
            Cause.BAD_EXPOSURE,
            f"The {subject} is black (gray level {level:.0f} of 255; it takes "
            f"{_DARKEST_FACE}). Check the lamp, the lens cover and the exposure for this part.",
        )


def _require_rectangle(corners_mm: Floats) -> None:
    sides = (np.roll(corners_mm, -1, axis=0) - corners_mm) @ [1, 1j]
    skews = np.angle(sides / 1j ** np.arange(4), deg=True)
    tapered = np.abs(skews[:2] - skews[2:]).max() > _MOST_OUT_OF_PARALLEL_DEG
    if tapered or np.ptp(skews) > _MOST_OUT_OF_SQUARE_DEG:
        raise _doubt(f"The edges found are {np.ptp(skews):.1f} degrees off a rectangle")


def _no_panel() -> NotInspectableError:
    return NotInspectableError(
        Cause.NO_PANEL,
        "The scan shows no panel's edges. Check that the sensor is clean and that the scan starts "
        "before the panel and ends after it.",
    )


def _cut() -> NotInspectableError:
    return NotInspectableError(
        Cause.PANEL_CUT,
        "A panel is cut by the border of the scan. Feed panels inside the camera's view, and "
        "check the margins before and after them.",
    )


def _several() -> NotInspectableError:
    return NotInspectableError(
        Cause.SEVERAL_PANELS,
        "The scan holds more than one panel. Feed panels one at a time, with a larger gap.",
    )


def _doubt(finding: str) -> NotInspectableError:
    return NotInspectableError(
        Cause.NO_OUTLINE,
        f"{finding}. Check that the panel lies straight, that nothing lies on or against it, and "
        "that it stands out from the belt.",
    )
