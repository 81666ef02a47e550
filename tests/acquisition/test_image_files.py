import os
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from inspector.acquisition.image_files import read_scan
from inspector.errors import NotInspectableError
from inspector.reasons import Cause

GRAY = np.random.default_rng(1).integers(0, 256, (67, 101), dtype=np.uint8)
COLOUR = np.dstack([GRAY] * 3)
LAYOUTS = {
    "gray": GRAY,
    "colour": COLOUR,
    "alpha": np.dstack([COLOUR, np.full_like(GRAY, 255)]),
    "gray 16": GRAY * np.uint16(257),
    "gray 16, shifted": GRAY * np.uint16(256),
    "colour 16": COLOUR * np.uint16(257),
}
KINDS = [".png", ".bmp", ".tif", ".jpg"]


def encoded(kind, pixels=GRAY):
    return cv2.imencode(kind, pixels)[1].tobytes()


def refusal(path):
    with pytest.raises(NotInspectableError) as caught:
        read_scan(path)
    assert caught.value.reason.code is Cause.UNREADABLE_IMAGE
    assert str(path) in caught.value.reason.message
    return caught.value.reason.message


@pytest.mark.parametrize(
    ("kind", "layout"),
    [(k, n) for k in KINDS[:3] for n in LAYOUTS if not (k == ".bmp" and "16" in n)],
)
def test_every_layout_gives_the_same_pixels_under_any_name(tmp_path, kind, layout):
    path = tmp_path / "Tür [1] 板.JPG"
    path.write_bytes(encoded(kind, LAYOUTS[layout]))
    assert np.array_equal(read_scan(path), GRAY)


@pytest.mark.parametrize("kind", KINDS[:3])
def test_a_palette_is_looked_up(tmp_path, kind):
    image = Image.fromarray(255 - GRAY)
    image.putpalette([255 - index for index in range(256) for _ in "rgb"])
    image.save(path := tmp_path / f"scan{kind}")
    assert np.array_equal(read_scan(path), GRAY)


def test_a_big_endian_tiff(tmp_path):
    data = (GRAY * np.uint16(256)).astype(">u2").tobytes()
    Image.frombytes("I;16B", GRAY.shape[::-1], data).save(path := tmp_path / "scan.tif")
    assert np.array_equal(read_scan(path), GRAY)


@pytest.mark.parametrize("pixels", [GRAY, COLOUR])
def test_a_jpeg_is_close(tmp_path, pixels):
    Image.fromarray(pixels).save(path := tmp_path / "scan.jpg", quality=100)
    assert np.abs(read_scan(path).astype(int) - GRAY).max() <= 2


def test_an_image_of_several_bands(tmp_path):
    pixels = np.tile(GRAY, (12, 17))
    (path := tmp_path / "scan").write_bytes(encoded(".bmp", pixels))
    assert np.array_equal(read_scan(path), pixels)


@pytest.mark.parametrize("kind", [".png", ".tif"])
def test_the_orientation_tag_is_applied_once(tmp_path, kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(GRAY)).save(path := tmp_path / f"scan{kind}", exif=exif)
    assert np.array_equal(read_scan(path), GRAY)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("share", [0, 0.002, 0.5, 0.97])
def test_a_cut_off_file_is_refused(tmp_path, kind, share):
    data = encoded(kind)
    (path := tmp_path / "scan").write_bytes(data[: int(len(data) * share)])
    assert "cut off" in refusal(path)


def test_what_is_no_image_is_refused(tmp_path):
    (tmp_path / "notes.png").write_text("holes = []")
    os.mkfifo(tmp_path / "pipe")
    assert "not a PNG" in refusal(tmp_path / "notes.png")
    assert "No such file" in refusal(tmp_path / "missing.png")
    assert "not a file" in refusal(tmp_path)
    assert "not a file" in refusal(tmp_path / "pipe")


def test_ambiguous_tiffs_are_refused(tmp_path):
    page = Image.fromarray(GRAY)
    page.save(tmp_path / "pages.tif", save_all=True, append_images=[page])
    page.convert("F").save(tmp_path / "float.tif")
    assert "several pages" in refusal(tmp_path / "pages.tif")
    assert "32-bit" in refusal(tmp_path / "float.tif")


@pytest.mark.parametrize("size", [(100, 32_001), (15_000, 15_000)])
def test_a_huge_image_is_refused_from_its_header(tmp_path, size):
    data = bytearray(encoded(".png"))
    data[16:24] = struct.pack(">II", *size)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (path := tmp_path / "scan.png").write_bytes(data)
    assert "past the limit" in refusal(path)


@given(st.sampled_from(KINDS), st.integers(0, 400), st.integers(0, 255))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, kind, offset, value):
    data = bytearray(encoded(kind))
    data[offset] = value
    (path := tmp_path_factory.getbasetemp() / "damaged").write_bytes(data)
    try:
        pixels = read_scan(path)
    except NotInspectableError:
        refusal(path)
    else:
        assert (pixels.ndim, pixels.dtype) == (2, np.uint8)
