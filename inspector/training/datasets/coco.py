"""COCO files, as CVAT, Label Studio and the records' export write them."""

import os
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import unquote

import numpy as np
from pycocotools import mask as coco_masks
from pydantic import BeforeValidator, ConfigDict, Field

from inspector.findings import Defect, Floats, Pixels, Rim
from inspector.settings import validate
from inspector.training.datasets.intake import Entry, Intake, MmPerPx, label_named
from inspector.training.datasets.shapes import Box, fit_rim, is_cut
from inspector.training.samples import Sample

_SLACK_PX = 1.0
"""Tools that store shapes in per cent overshoot the border by a rounding error."""
_Count = Annotated[int, Field(ge=0, lt=2**31)]
_NONE_IF_EMPTY = BeforeValidator(lambda value: value or None)


class _Named(Entry):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    id: str


class _Category(_Named):
    name: str


class _Image(_Named):
    file_name: str
    width: int | None = None
    height: int | None = None
    mm_per_px: MmPerPx | None = None
    checked: list[str] | None = None
    """From the records' export: what the station inspected, and so labelled."""


class _Runs(Entry):
    """A run-length coded mask, which is how CVAT exports what was drawn with the brush."""

    counts: list[_Count] | str
    size: tuple[_Count, _Count]

    def box(self) -> Box:
        """The stated box of a mask is often a pixel short, so the runs decide."""
        coded = self.model_dump()
        if isinstance(self.counts, list):
            coded = coco_masks.frPyObjects(coded, *self.size)
        x, y, width, height = coco_masks.toBbox(coded).tolist() if all(self.size) else [0] * 4
        return x, y, x + width, y + height


class _Attributes(Entry):
    rotation: float = 0.0
    """CVAT's, in degrees; it exports a turned rectangle's box as it was before the turn."""


class _Annotation(Entry):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    image_id: str
    category_id: str
    bbox: Annotated[tuple[float, float, float, float] | None, _NONE_IF_EMPTY] = None
    segmentation: Annotated[list[list[float]] | _Runs | None, _NONE_IF_EMPTY] = None
    attributes: Annotated[_Attributes | None, _NONE_IF_EMPTY] = None

    def vertices(self) -> Floats:
        polygons = self.segmentation if isinstance(self.segmentation, list) else []
        pairs = [pair for flat in polygons for pair in zip(flat[::2], flat[1::2], strict=False)]
        return np.reshape(pairs, (-1, 2)).astype(float)

    def box(self) -> Box | None:
        if isinstance(self.segmentation, _Runs):
            return self.segmentation.box()
        if len(vertices := self.vertices()):
            (x0, y0), (x1, y1) = vertices.min(0).tolist(), vertices.max(0).tolist()
            return x0, y0, x1, y1
        if self.bbox is None:
            return None
        x, y, width, height = self.bbox
        if self.attributes and self.attributes.rotation:
            angle = np.radians(self.attributes.rotation)
            cos, sin = abs(float(np.cos(angle))), abs(float(np.sin(angle)))
            across, along = width * cos + height * sin, width * sin + height * cos
            x, y, width, height = x + (width - across) / 2, y + (height - along) / 2, across, along
        return x, y, x + width, y + height


class _Info(Entry):
    mm_per_px: MmPerPx | None = None


class _File(Entry):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]
    info: Annotated[_Info, BeforeValidator(lambda value: value or {})] = Field(_Info())


def read_coco(data: dict[str, Any], file: Path, intake: Intake) -> None:
    coco = validate(_File, data, file)
    class_names = {category.id: category.name for category in coco.categories}
    annotations = defaultdict(list)
    for annotation in coco.annotations:
        annotations[annotation.image_id].append(annotation)
    names: dict[str, str] = {}
    for image in coco.images:
        if image.id in names:
            intake.report(file, f"{names[image.id]} and {image.file_name} share the id {image.id}")
        names[image.id] = image.file_name
    for image_id in sorted(annotations.keys() - names.keys()):
        intake.report(file, f"annotations name the image id {image_id}, which is not under images")

    only_holes = {label_named(name) for name in class_names.values()} - {None} == {"hole"}
    folders, taken = _image_folders(file), dict[Path, str]()
    for image in coco.images:
        path = _locate(image.file_name, folders)
        if path is None or taken.setdefault(path, image.file_name) != image.file_name:
            intake.report(
                file, f"the image {image.file_name!r} is missing; put it in {folders[0]}{os.sep}"
            )
        elif (pixels := _read_image(path, image, intake)) is not None:
            scale = intake.scale(image.mm_per_px or coco.info.mm_per_px)
            surface = not only_holes and (image.checked is None or "surface" in image.checked)
            bare = Sample(pixels, scale, name=image.file_name, surface_labelled=surface)
            intake.add(_labelled(bare, annotations[image.id], class_names, path, intake))


def _image_folders(file: Path) -> list[Path]:
    """Where file names may count from. CVAT writes annotations/instances_X.json and images/X/."""
    here = file.parent
    if here.resolve().name.lower() != "annotations":
        return [here / "images", here]
    root, subset = here.resolve().parent, file.stem.partition("_")[2]
    return [root / "images" / subset, root / "images", root / subset, root, here]


def _locate(file_name: str, folders: list[Path]) -> Path | None:
    """Label Studio writes URLs, or paths on its own server, so the longest tail found wins."""
    for spelling in dict.fromkeys([file_name, unquote(file_name.rpartition("?d=")[2])]):
        parts = re.split(r"[\\/]", spelling)
        for first in range(len(parts)):
            tail = "/".join(parts[first:])
            for folder in folders:
                if os.path.isfile(path := folder / tail):  # noqa: PTH113 (never raises)
                    return path
    return None


def _read_image(path: Path, image: _Image, intake: Intake) -> Pixels | None:
    if (pixels := intake.image(path)) is None:
        return None
    height, width = pixels.shape
    if (image.width or width, image.height or height) == (width, height):
        return pixels
    intake.report(
        path,
        f"has {width} x {height} px, but was labelled at {image.width} x {image.height}; "
        "use the image that was labelled",
    )
    return None


def _labelled(
    bare: Sample,
    annotations: list[_Annotation],
    class_names: dict[str, str],
    path: Path,
    intake: Intake,
) -> Sample:
    shape = bare.pixels.shape
    defects, rims, partial = [], list[Rim](), set()
    for annotation in annotations:
        if (name := class_names.get(annotation.category_id)) is None:
            intake.report(path, f"category id {annotation.category_id} is not under categories")
            continue
        label, box = intake.label(name, path), _checked_box(annotation, name, shape, path, intake)
        if label is None or box is None:
            continue
        if label != "hole":
            defects.append(Defect(label, 1.0, box))
            continue
        if is_cut(box, shape):
            partial.add(len(rims))
        rims.append(fit_rim(annotation.vertices(), box, shape, bare.scale))
    return replace(bare, defects=tuple(defects), rims=tuple(rims), partial_rims=frozenset(partial))


def _checked_box(
    annotation: _Annotation, name: str, shape: tuple[int, ...], path: Path, intake: Intake
) -> Box | None:
    if (box := annotation.box()) is None:
        intake.report(path, f"a label {name!r} has neither a box nor a polygon")
        return None
    (x0, y0, x1, y1), (height, width) = box, shape
    cut = (max(x0, 0.0), max(y0, 0.0), min(x1, width), min(y1, height))
    turned = annotation.attributes is not None and annotation.attributes.rotation != 0
    overshoot = 0 if turned else max(-x0, -y0, x1 - width, y1 - height)
    if x1 <= x0 or y1 <= y0:
        problem = "has no area; remove it"
    elif overshoot > _SLACK_PX or cut[2] <= cut[0] or cut[3] <= cut[1]:
        problem = f"reaches outside the image of {width} x {height} px"
    else:
        return cut
    intake.report(path, f"the box of {name!r} from {x0:g}, {y0:g} to {x1:g}, {y1:g} {problem}")
    return None
