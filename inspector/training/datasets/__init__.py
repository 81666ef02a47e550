"""Reading labelled images: COCO exports, image and mask folders, and rim labels."""

import json
from pathlib import Path

from inspector.errors import UnusableError
from inspector.findings import Scale
from inspector.records.dataset import ESCAPES
from inspector.training.datasets.coco import read_coco
from inspector.training.datasets.intake import Intake
from inspector.training.datasets.masks import read_mask_folders
from inspector.training.datasets.rim_labels import read_rim_labels
from inspector.training.samples import Sample

MAX_JSON_BYTES = 500_000_000
_FORMS = (
    "a COCO file, an unpacked COCO export, a rim-label file, or a folder with images/ and masks/"
)


def read_dataset(path: Path, scale: Scale | None) -> list[Sample]:
    """Every image with its labels. `scale` is for the images whose dataset states none.

    Raises one UnusableError that lists every problem.
    """
    intake = Intake(path, scale)
    try:
        folders = {p.name.lower(): p for p in path.iterdir() if p.is_dir()} if path.is_dir() else {}
        if "images" in folders and "masks" in folders:
            read_mask_folders(folders["images"], folders["masks"], intake)
        else:
            _read_json(_label_file(path) if path.is_dir() else path, intake)
    except OSError as error:
        raise UnusableError(f"{error.filename or path}: {error.strerror}") from error
    return intake.finish()


def _label_file(folder: Path) -> Path:
    found = sorted(
        file
        for place in (folder, folder / "annotations")
        for file in place.glob("*.[jJ][sS][oO][nN]")
        if file.name != ESCAPES and not file.name.startswith(".")
    )
    if not found:
        raise UnusableError(f"{folder}: holds no labels; expected {_FORMS}")
    if len(found) > 1:  # reading them all would train on the validation set
        names = ", ".join(str(file) for file in found)
        raise UnusableError(f"{folder}: holds several label files; name one of {names}")
    return found[0]


def _read_json(file: Path, intake: Intake) -> None:
    if file.suffix.lower() == ".zip":
        raise UnusableError(f"{file}: unpack the archive, and name its folder")
    if file.stat().st_size > MAX_JSON_BYTES:
        raise UnusableError(f"{file}: larger than the limit of {MAX_JSON_BYTES:,} bytes")
    try:
        data = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise UnusableError(f"{file}: not valid JSON ({error}); expected {_FORMS}") from error
    if isinstance(data, dict) and "images" in data:
        read_coco(data, file, intake)
    elif isinstance(data, dict) and any(
        isinstance(v, dict) and "holes" in v for v in data.values()
    ):
        read_rim_labels(data, file, intake)
    else:
        raise UnusableError(f"{file}: neither COCO nor rim labels; export the labels as COCO")
