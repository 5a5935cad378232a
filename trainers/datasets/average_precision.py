"""COCO's average precision of detections against labelled boxes, computed by pycocotools."""

import contextlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sdk.vision.detections import Detections

_COCO_LIMIT = 100  # detections of a class in a picture; it is raised for a set whose pictures hold more objects

Truth = tuple[np.ndarray, np.ndarray, np.ndarray]  # one picture's boxes, their classes, and which are ignored


@dataclass(frozen=True)
class Evaluation:
    """`precision` has the average precision for each IoU from 0.5 to 0.95 and each class; NaN where one has no box."""

    precision: np.ndarray
    outcomes: list[np.ndarray]  # for each picture's detections at IoU 0.5: 1 if right, 0 if wrong, NaN if ignored

    @property
    def ap(self) -> float:
        """The mean over classes and IoUs."""
        return float(np.nanmean(self.precision))

    @property
    def ap50(self) -> float:
        """The mean over classes, at IoU 0.5."""
        return float(np.nanmean(self.precision[0]))


def evaluate(truths: Sequence[Truth], found: Sequence[Detections], classes: int) -> Evaluation:
    """`truths` and `found` have an item for each picture."""
    from pycocotools.cocoeval import COCOeval

    wanted = [
        _annotation(picture, box, index, iscrowd=int(is_ignored))
        for picture, truth in enumerate(truths)
        for box, index, is_ignored in zip(*truth, strict=True)
    ]
    given = [
        _annotation(picture, quad[::2].ravel(), index, score=float(score))
        for picture, each in enumerate(found)
        for quad, index, score in zip(each.quads, each.classes, each.scores, strict=True)
    ]
    evaluator = COCOeval(_index(wanted, len(truths), classes), _index(given, len(truths), classes), "bbox")
    evaluator.params.areaRng, evaluator.params.areaRngLbl = [[0, np.inf]], ["all"]
    evaluator.params.maxDets = [max(_COCO_LIMIT, *(2 * len(truth[0]) for truth in truths))]
    with contextlib.redirect_stdout(io.StringIO()):
        evaluator.evaluate()
        evaluator.accumulate()

    precision = evaluator.eval["precision"][..., 0, 0].mean(1)
    outcomes = np.zeros(len(given))
    for result in filter(None, evaluator.evalImgs):
        places = np.array(result["dtIds"], int) - 1
        outcomes[places] = np.where(result["dtIgnore"][0], np.nan, result["dtMatches"][0] > 0)
    ends = np.cumsum([len(each) for each in found])
    return Evaluation(np.where(precision < 0, np.nan, precision), np.split(outcomes, ends[:-1]))


def _annotation(picture: int, box: np.ndarray, index: int, **more: float) -> dict[str, Any]:
    left, top, right, bottom = box.tolist()
    width, height = right - left, bottom - top
    place = {"image_id": picture, "category_id": int(index), "bbox": [left, top, width, height]}
    return place | {"area": width * height, **more}


def _index(annotations: list[dict[str, Any]], pictures: int, classes: int) -> Any:
    return _coco_index(
        {
            "images": [{"id": picture} for picture in range(pictures)],
            "categories": [{"id": index} for index in range(classes)],
            "annotations": [each | {"id": number} for number, each in enumerate(annotations, 1)],  # 0 means no match
        }
    )


def _coco_index(content: dict[str, Any]) -> Any:
    """pycocotools' index of a COCO file's content."""
    from pycocotools.coco import COCO

    index = COCO()
    index.dataset = content
    with contextlib.redirect_stdout(io.StringIO()):
        index.createIndex()
    return index
