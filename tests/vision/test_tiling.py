from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from inspector.findings import Scale
from inspector.vision.resampling import halved_toward, resample
from inspector.vision.tiling import Strips, tiles


def assert_cores_partition(spans, length):
    assert (spans[0].core_start, spans[-1].core_stop) == (0, length)
    assert all(a.core_stop == b.core_start for a, b in pairwise(spans))
    assert all(0 <= s.start <= s.core_start < s.core_stop <= s.stop <= length for s in spans)


@given(st.integers(1, 5000), st.integers(8, 400), st.floats(0, 0.5))
def test_tiles_are_full_sized_and_overlap(length, size, share):
    overlap = int(size * share)
    spans = tiles(length, size, overlap)
    assert_cores_partition(spans, length)
    assert {span.stop - span.start for span in spans} == {min(size, length)}
    assert all(a.stop - b.start >= overlap for a, b in pairwise(spans))


def test_the_largest_scan_has_the_papers_number_of_tiles():
    assert len(tiles(6144, 320, 80)) * len(tiles(12384, 320, 80)) == 1352


@given(st.lists(st.integers(1, 3000), min_size=1, max_size=12), st.floats(0.15, 0.7))
def test_strips_do_not_depend_on_how_rows_arrive(frames, mm_per_row):
    rows = sum(frames)
    streamed = Strips(300, 20, mm_per_row)
    spans = [s for seen in np.cumsum(frames) for s in streamed.ready(int(seen), final=False)]
    spans += streamed.ready(rows, final=True)
    assert spans == list(Strips(300, 20, mm_per_row).ready(rows, final=True))
    assert_cores_partition(spans, rows)


@given(st.floats(0.1, 0.8), st.floats(0.1, 0.8), st.integers(300, 500), st.integers(300, 500))
def test_resampling_keeps_a_mark_in_place(x_mm, y_mm, width, height):
    pixels = np.zeros((height, width), np.uint8)
    pixels[100:160, 200:280] = 255
    halved, scale = halved_toward(pixels, Scale(x_mm, y_mm), 0.275)
    small = resample(halved, scale, Scale(0.275, 0.686)).astype(float)
    assert abs(small.shape[1] - width * x_mm / 0.275) <= 0.51
    rows, columns = np.indices(small.shape) + 0.5
    assert abs(np.average(columns, weights=small) - 240 * small.shape[1] / width) < 0.3
    assert abs(np.average(rows, weights=small) - 130 * small.shape[0] / height) < 0.3
