"""Average precision at an IoU of 0.5, by pycocotools."""

import contextlib
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from inspector.findings import Defect, DefectKind, Floats

PUBLISHED_KINDS = frozenset(DefectKind) - {
    DefectKind.QUARTZITY,
    DefectKind.MILDEW,
    DefectKind.DECAY,
    DefectKind.PINHOLE,
}
"""The seven over which results on the wood set of Kodytek et al. (2021) are published."""
_KINDS = list(DefectKind)

PerImage = Sequence[Sequence[Defect]]


@dataclass(frozen=True, slots=True)
class Ranking:
    """How the findings of one kind, best first, meet its labels."""

    labels: int
    matched: int
    precisions: Floats
    """At the recalls 0, 0.01, ... 1."""

    @property
    def average_precision(self) -> float:
        return float(self.precisions.mean())


def rank(labels: PerImage, findings: PerImage) -> dict[DefectKind, Ranking]:
    """For each kind that has labels."""
    with contextlib.redirect_stdout(io.StringIO()):  # the library narrates its work
        scoring = COCOeval(_as_coco(labels), _as_coco(findings), "bbox")
        scoring.params.iouThrs = np.array([0.5])
        scoring.params.areaRng = scoring.params.areaRng[:1]
        # COCO's usual 100 would cut off a whole panel's findings.
        scoring.params.maxDets = [max(100, *map(len, findings))]
        scoring.evaluate()
        scoring.accumulate()
    counts = Counter(label.kind for image in labels for label in image)
    return {
        kind: Ranking(
            counts[kind],
            round(scoring.eval["recall"][0, index, 0, 0] * counts[kind]),
            scoring.eval["precision"][0, :, index, 0, 0],
        )
        for index, kind in enumerate(_KINDS)
        if counts[kind]
    }


def _as_coco(images: PerImage) -> COCO:
    annotations: list[dict[str, object]] = []
    for image_id, defects in enumerate(images):
        for defect in defects:
            x0, y0, x1, y1 = defect.box_px
            annotations.append(
                {
                    "id": len(annotations) + 1,  # to the library, 0 means unmatched
                    "image_id": image_id,
                    "category_id": _KINDS.index(defect.kind),
                    "bbox": [x0, y0, x1 - x0, y1 - y0],
                    "area": (x1 - x0) * (y1 - y0),
                    "score": defect.score,
                    "iscrowd": 0,
                }
            )
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image_id} for image_id in range(len(images))],
        "categories": [{"id": index} for index in range(len(_KINDS))],
        "annotations": annotations,
    }
    coco.createIndex()
    return coco
