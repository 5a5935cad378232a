"""Finding objects in a picture with a model of your own: one that edgesight trained, or an exported YOLO."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np

from sdk.errors import ModelError, SdkError
from sdk.media.frame import Frame
from sdk.media.pictures import ImageLike, open_frame
from sdk.results import Detection
from sdk.runtime.batching import checked_batch, chunks
from sdk.runtime.model import Model
from sdk.runtime.model_file import ModelPath
from sdk.runtime.spec import ModelSpec
from sdk.runtime.timing import stage
from sdk.vision.confidence import BIAS, Confidence
from sdk.vision.detections import NOTHING, Detections
from sdk.vision.fitting import letterbox
from sdk.vision.scores import logit, sigmoid
from sdk.vision.suppression import suppress_by_boxes

LOG_ODDS = "log_odds"  # the one evidence that a trained detector's confidence weighs: its network's own score
MAX_DETECTIONS = 1000  # a picture
_MAX_CANDIDATES = 5000  # before suppression, which bounds the time that a low `min_score` can take
_USUAL_MIN_SCORE, _USUAL_IOU = 0.3, 0.45  # for a file that names none
_PICTURES_AT_ONCE = 8  # on an accelerator


class BoxPredictor(ABC):
    """What `Detector` and `SignDetector` share: pictures in, and a list of `Detection` for each out."""

    def __init__(self, model: Model, min_score: float | None) -> None:
        if min_score is not None and not 0 <= min_score <= 1:
            raise SdkError(f"min_score is {min_score}; expected a probability from 0 to 1")
        self.model = model
        self.min_score = model.spec.thresholds.get("min_score", _USUAL_MIN_SCORE) if min_score is None else min_score

    @property
    def device(self) -> str:
        """Where the networks run, such as "cpu"."""
        return self.model.device

    @property
    def labels(self) -> tuple[str, ...]:
        """The names of the classes, by `Detection.index`."""
        return self.model.spec.labels

    def predict(self, image: ImageLike) -> list[Detection]:
        """What was found with a score of `min_score` or more, best first."""
        return self.predict_batch([image])[0]

    def predict_batch(self, images: Iterable[ImageLike]) -> list[list[Detection]]:
        """`predict` for each picture."""
        results = []
        for frames in chunks(map(open_frame, checked_batch(images)), 1 if self.device == "cpu" else _PICTURES_AT_ONCE):
            for frame, found in zip(frames, self.detect(frames), strict=True):
                results.append(found.to_results(self.labels, (frame.width, frame.height)))
        return results

    @abstractmethod
    def detect(self, frames: list[Frame]) -> list[Detections]:
        """The same results as arrays."""


class Detector(BoxPredictor):
    """Finds objects with a file from `python -m export`. By default, `min_score` is the one that the file names.

    >>> for found in Detector("raccoons.onnx").predict("garden.jpg"):
    ...     print(found.label, found.score, found.box)
    """

    def __init__(
        self, model: ModelPath, *, min_score: float | None = None, device: str = "auto", threads: int | None = None
    ) -> None:
        super().__init__(Model(model, "detector", device=device, threads=threads), min_score)
        if self.model.spec.scan:
            raise ModelError(f"{self.model.origin} only proposes places; use it as SignDetector(finder=...)")

    @stage("find")
    def detect(self, frames: list[Frame]) -> list[Detections]:
        """Each picture is letterboxed into the network's input, and its boxes are taken back to its own pixels."""
        spec = self.model.spec
        width, height = spec.size
        images = [frame.pixels(min(width / frame.width, height / frame.height)) for frame in frames]
        fitted = [letterbox(image, spec) for image in images]
        inputs = fitted[0][0][None] if len(fitted) == 1 else np.stack([each[0] for each in fitted])
        all_boxes, all_scores = self.model.run(inputs)
        results = []
        for at, (frame, (_, scale, corner)) in enumerate(zip(frames, fitted, strict=True)):
            found = select_boxes(all_boxes[at], all_scores[at], spec, self.min_score)
            zoom = frame.width / images[at].shape[1] / scale
            quads = np.clip((found.quads - corner) * zoom, 0, (frame.width, frame.height)).astype(np.float32)
            is_in_picture = (quads[:, 2] > quads[:, 0]).all(1)  # and not wholly in the padding
            results.append(Detections(quads, found.scores, found.classes)[is_in_picture])
        return results


def select_boxes(boxes: np.ndarray, scores: np.ndarray, spec: ModelSpec, min_score: float) -> Detections:
    """The detections in a network's outputs for one picture, best first, in pixels of its input.

    `boxes` has a row of left, top, right and bottom for each place, and `scores` a row with a value for each class.
    """
    floor = min_score
    if spec.confidence:
        floor = sigmoid((logit(min_score) - spec.confidence[BIAS]) / spec.confidence[LOG_ODDS])
    # Nearly all scores are low, and this passes over them many times as fast as a maximum along each row.
    places = np.unique(np.flatnonzero(scores.ravel() >= floor) // scores.shape[1])
    if not len(places):
        return NOTHING
    candidates = Detections.from_boxes(boxes[places], scores[places].max(1), scores[places].argmax(1))
    if len(candidates) > _MAX_CANDIDATES:
        candidates = candidates[np.argsort(-candidates.scores)[:_MAX_CANDIDATES]]
    found = suppress_by_boxes(candidates, spec.thresholds.get("iou", _USUAL_IOU), by_class=True)[:MAX_DETECTIONS]
    if not spec.confidence:
        return found
    confidence = Confidence(spec.confidence)
    chances = np.array([confidence.score({LOG_ODDS: logit(score)}) for score in found.scores.tolist()])
    return Detections(found.quads, chances, found.classes)[chances >= min_score]
