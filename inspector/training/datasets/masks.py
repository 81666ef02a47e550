"""Image and mask folders: masks/NAME for holes, masks/KIND/NAME for each kind of defect."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from inspector.findings import Defect, Floats, Pixels
from inspector.training.datasets.intake import Intake, Label
from inspector.training.datasets.shapes import Box, fit_rim, is_cut
from inspector.training.samples import Sample

_CLUTTER = {"thumbs.db", "desktop.ini"}
_LEAST_BLOB_PX = 4
"""A smaller one is a slip of the brush."""
_ROUND_IOU = 0.85


def read_mask_folders(images: Path, masks: Path, intake: Intake) -> None:
    image_files = _by_name(_entries(images), intake)
    mask_files: dict[str, list[tuple[Label | None, Path]]] = defaultdict(list)
    hole_masks = [entry for entry in _entries(masks) if not entry.is_dir()]
    groups: list[tuple[Label | None, list[Path]]] = [("hole", hole_masks)]
    groups += [(intake.label(e.name, e), _entries(e)) for e in _entries(masks) if e.is_dir()]
    for label, files in groups:
        for name, file in _by_name(files, intake).items():
            name = name if name in image_files else name.removesuffix("_mask")
            mask_files[name].append((label, file))
            if name not in image_files:
                intake.report(file, f"no image of this name is in {images}")

    labelled, of_defects = False, any(label != "hole" for label, _ in groups)
    for name, file in image_files.items():
        if hole_masks and not any(label == "hole" for label, _ in mask_files[name]):
            intake.report(file, f"has no mask in {masks}; an image without holes needs a black one")
        if (pixels := intake.image(file)) is None:
            continue
        sample = Sample(pixels, intake.scale(), name=file.name, surface_labelled=of_defects)
        for label, mask_file in mask_files[name]:
            mask = _read_mask(mask_file, pixels, intake)
            labelled = labelled or mask is None or bool(mask.any())
            if mask is None or label is None:
                continue
            if label == "hole":
                sample = _with_holes(sample, mask)
            else:
                found = (Defect(label, 1.0, box) for box, _ in _blobs(mask))
                sample = replace(sample, defects=(*sample.defects, *found))
        intake.add(sample)
    if image_files and not labelled:
        intake.report(masks, "no mask marks anything; draw white on black, and save with 8 bits")


def _entries(folder: Path) -> list[Path]:
    return sorted(
        entry
        for entry in folder.iterdir()
        if not entry.name.startswith(".") and entry.name.lower() not in _CLUTTER
    )


def _by_name(files: list[Path], intake: Intake) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for file in files:
        if (first := named.setdefault(file.stem.lower(), file)) != file:
            intake.report(file, f"has the same name as {first.name}; rename one")
    return named


def _read_mask(file: Path, image: Pixels, intake: Intake) -> Pixels | None:
    """As 0 and 255, whether it was saved as 0 and 1, in one colour, or with soft edges."""
    if (levels := intake.image(file)) is None:
        return None
    if levels.shape != image.shape:
        sizes = [f"{shape[1]} x {shape[0]} px" for shape in (levels.shape, image.shape)]
        intake.report(file, f"the mask has {sizes[0]}, but its image has {sizes[1]}")
        return None
    top = int(levels.max())
    marked = levels > top // 2
    faint = (levels > top // 8) & ~marked
    if cv2.erode(faint.view(np.uint8), np.ones((5, 5))).any():
        intake.report(file, "has areas of several shades; a mask has one shade, on black")
        return None
    if np.concatenate([marked[0], marked[-1], marked[:, 0], marked[:, -1]]).mean() > 0.9:
        intake.report(file, "marks the image's whole border, as if inverted; draw white on black")
        return None
    return marked.view(np.uint8) * np.uint8(255)


def _blobs(mask: Pixels) -> Iterator[tuple[Box, Pixels]]:
    """The box of each connected area, and the area within that box with its gaps filled."""
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][::-1]:
        left, top, width, height = cv2.boundingRect(contour)
        blob = np.zeros((height, width), np.uint8)
        cv2.drawContours(blob, [contour], 0, 1, cv2.FILLED, offset=(-left, -top))
        if blob.sum() >= _LEAST_BLOB_PX:
            yield (left, top, left + width, top + height), blob


def _with_holes(sample: Sample, mask: Pixels) -> Sample:
    rims, partial, unsure = [], set(), set()
    for index, (box, blob) in enumerate(_blobs(mask)):
        rim = fit_rim(_edge_points(blob) + box[:2], box, mask.shape, sample.scale)
        rims.append(rim)
        moved = replace(rim, x_px=rim.x_px - box[0], y_px=rim.y_px - box[1])
        fitted = Sample(blob, sample.scale, rims=(moved,)).hole_mask()
        if is_cut(box, mask.shape):
            partial.add(index)
        elif (fitted & blob).sum() < _ROUND_IOU * (fitted | blob).sum():
            unsure.add(index)
    return replace(
        sample,
        rims=tuple(rims),
        mask=mask,
        partial_rims=frozenset(partial),
        unsure_rims=frozenset(unsure),
    )


def _edge_points(blob: Pixels) -> Floats:
    """The middle of every pixel side that parts the blob from its surroundings."""
    rows, columns = np.nonzero(np.diff(blob, axis=1, prepend=0, append=0))
    sides = np.column_stack([columns, rows + 0.5])
    rows, columns = np.nonzero(np.diff(blob, axis=0, prepend=0, append=0))
    return np.vstack([sides, np.column_stack([columns + 0.5, rows])])
