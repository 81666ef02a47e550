"""Image files as scans. The contents decide the format, whatever the file is called."""

import stat
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from inspector.errors import NotInspectableError
from inspector.findings import Pixels
from inspector.reasons import Cause

MAX_SIDE_PX = 32_000
MAX_PIXELS = 200_000_000

_FORMATS = ("PNG", "BMP", "TIFF", "JPEG")
_BAND_PIXELS = 1 << 19

# Pillow's own guard would refuse a long panel; the limits above take its place.
Image.MAX_IMAGE_PIXELS = None


def read_scan(path: Path) -> Pixels:
    """The 8-bit gray pixels of an image file, the way up that a viewer shows them."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise _unreadable(path, "not a file; name an image file")
        with (
            warnings.catch_warnings(action="ignore"),  # about metadata, which is not used
            path.open("rb") as file,
            Image.open(file, formats=_FORMATS) as image,
        ):
            _check_header(path, image)
            image.draft("L", None)  # a colour JPEG then decodes its brightness only
            ImageOps.exif_transpose(image, in_place=True)
            return _gray(image)
    except NotInspectableError:
        raise
    except UnidentifiedImageError as error:
        raise _unreadable(path, "not a PNG, BMP, TIFF or JPEG image, or cut off") from error
    except Exception as error:  # Pillow's decoders raise many kinds of error on a damaged file
        problem = getattr(error, "strerror", None) or f"cut off or damaged ({error}); save it again"
        raise _unreadable(path, problem) from error


def _check_header(path: Path, image: Image.Image) -> None:
    width, height = image.size
    if max(width, height) > MAX_SIDE_PX or width * height > MAX_PIXELS:
        raise _unreadable(
            path,
            f"{width} x {height} px is past the limit of {MAX_SIDE_PX:,} px a side "
            f"and {MAX_PIXELS // 1_000_000} megapixels",
        )
    if image.mode in ("I", "F"):
        raise _unreadable(path, "has signed or 32-bit pixels; save it with 8 or 16 bits, unsigned")
    if image.format == "TIFF" and getattr(image, "is_animated", False):
        raise _unreadable(path, "holds several pages; save each scan in a file of its own")


def _gray(image: Image.Image) -> Pixels:
    """Convert in bands, which stay in the cache and spare two copies of the whole image."""
    width, height = image.size
    pixels = np.empty((height, width), np.uint8)
    step = max(1, _BAND_PIXELS // width)
    for top in range(0, height, step):
        band = image.crop((0, top, width, min(top + step, height)))
        if band.mode.startswith("I;16"):
            pixels[top : top + step] = np.asarray(band) >> 8
        else:
            pixels[top : top + step] = np.asarray(band if band.mode == "L" else band.convert("L"))
    return pixels


def _unreadable(path: Path, problem: str) -> NotInspectableError:
    return NotInspectableError(Cause.UNREADABLE_IMAGE, f"{path}: {problem}")
