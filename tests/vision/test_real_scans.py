"""The shipped hole models on real scans, whose rims are model-labelled."""

import json

import numpy as np

from inspector.acquisition.image_files import read_scan
from inspector.findings import Scale


def test_every_whole_hole_is_found_where_it_is_labelled(real_data, vision):
    folder = real_data / "drilled-holes"
    errors_px, false = [], 0
    for name, labels in json.loads((folder / "labels.json").read_text()).items():
        survey = vision.survey(Scale(*labels["mm_per_px"]), surface=False)
        found = [complex(r.x_px, r.y_px) for r in survey.finish(read_scan(folder / name))[0]]
        for hole in labels["holes"]:
            centre = complex(hole["cx"], hole["cy"])
            near = [point for point in found if abs(point - centre) < hole["rx"] / 2]
            assert near or hole["partial"], name
            found = [point for point in found if point not in near]
            if not (hole["partial"] or hole["unsure"]):
                errors_px.append(abs(near[0] - centre))
        false += len(found)
    assert false == 0
    assert np.median(errors_px) <= 0.7
