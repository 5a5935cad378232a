"""Classifiers: any exported file, and the four that are shipped."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sdk.errors import SdkError
from sdk.media.pictures import ImageLike, open_frame
from sdk.results import Classification
from sdk.runtime.batching import checked_batch, chunks
from sdk.runtime.model import Model
from sdk.runtime.model_file import ModelPath
from sdk.runtime.spec import ModelSpec
from sdk.vision.closer_views import PLACES, closer_views
from sdk.vision.preprocess import pixels_for, prepare
from sdk.vision.scores import softmax

# Outputs that rise when a picture is of none of the classes: the log-odds that it is like the outliers that the model
# was shown, and the logarithm of its distance from the nearest class.
OUTLIER, DISTANCE = "outlier", "distance"
_LEAST_FAMILIARITY = 1e-3  # keeps the classes' order, which rounding would lose in an even share
_IN_DOUBT_UNDER = 0.98  # a model that tells where its subject is then looks closer


class _Input(NamedTuple):
    pixels: np.ndarray  # as the network takes them
    photo: np.ndarray | None  # kept only where a closer look may follow


class Classifier:
    """Names a whole picture's class, with a model file that `python -m export` wrote.

    `device` is "auto", "cpu" or an accelerator's name, and `threads` bounds the cores that it uses.

        result = Classifier("fruit.onnx").predict("photo.jpg")
        print(result.label if result.score >= 0.9 else "not sure")
    """

    def __init__(self, model: ModelPath, *, device: str = "auto", threads: int | None = None) -> None:
        self.model = Model(model, "classifier", device=device, threads=threads)

    @property
    def device(self) -> str:
        """Where the model runs, such as "cpu" or "cuda"."""
        return self.model.device

    @property
    def labels(self) -> tuple[str, ...]:
        """The classes, in the order of `Classification.index`."""
        return self.model.spec.labels

    def predict(self, image: ImageLike, *, top_k: int = 3) -> Classification:
        """The likeliest class, with the best `top_k` in `top`. A picture of none of the classes scores low."""
        return self._classify([self._input_of(image)], top_k)[0]

    def predict_batch(self, images: Iterable[ImageLike], *, top_k: int = 3) -> list[Classification]:
        """What `predict` gives for each picture. They are read a few at a time, so any number fit in memory."""
        width, height = self.model.spec.size
        batches = chunks(map(self._input_of, checked_batch(images)), self.model.batch_size(width * height))
        return [result for batch in batches for result in self._classify(batch, top_k)]

    def _input_of(self, image: ImageLike) -> _Input:
        spec = self.model.spec
        photo = pixels_for(open_frame(image), spec)
        return _Input(prepare(photo, spec), photo if PLACES in spec.outputs else None)

    def _classify(self, inputs: list[_Input], top_k: int) -> list[Classification]:
        if top_k < 1:
            raise SdkError(f"top_k is {top_k}; expected 1 or more")
        spec, labels = self.model.spec, self.labels
        outputs = self.model.run(np.array([each.pixels for each in inputs]))
        results = []
        for at, ((pixels, photo), scores) in enumerate(zip(inputs, class_scores(spec, outputs), strict=True)):
            if (spec.doubts_blanks or spec.fit == "ink") and _is_blank(pixels):
                scores[:] = 1 / len(labels)
            elif photo is not None and scores.max() < _IN_DOUBT_UNDER:
                scores = self._look_closer(photo, outputs[0][at], outputs[spec.outputs.index(PLACES)][at])
            order = (-scores).argsort(kind="stable")[:top_k].tolist()
            top = tuple((labels[index], float(scores[index])) for index in order)
            results.append(Classification(label=top[0][0], index=order[0], score=top[0][1], top=top))
        return results

    def _look_closer(self, photo: np.ndarray, logits: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The scores when each closer view has as much say as the whole photo."""
        spec = self.model.spec
        views = [prepare(view, spec) for view in closer_views(photo, places, max(spec.size))]
        looks = [logits, *self.model.run(np.array(views))[0]] if views else [logits]
        return class_scores(spec, [np.mean(looks, 0)])


def class_scores(spec: ModelSpec, outputs: list[np.ndarray]) -> np.ndarray:
    """A row of scores a picture, from a classifier's outputs.

    The less familiar a picture is, the more evenly the classes share its score. Their order does not change.
    """
    scores = softmax(outputs[0], spec.calibration.get("temperature", 1.0))
    if OUTLIER not in spec.outputs:
        return scores
    familiarity = 1.0
    for name, doubt in zip(spec.outputs, outputs, strict=True):
        if name in (OUTLIER, DISTANCE):
            log_odds = spec.calibration[f"{name}_slope"] * (spec.calibration[f"{name}_midpoint"] - doubt)
            familiarity = familiarity * (0.5 + 0.5 * np.tanh(log_odds / 2))  # a sigmoid that cannot overflow
    kept = np.maximum(familiarity, _LEAST_FAMILIARITY)
    return kept * scores + (1 - kept) / len(spec.labels)


def _is_blank(pixels: np.ndarray) -> bool:
    """Whether every pixel equals the one before it. Comparing bytes stops at the first that differs."""
    raw, channels = pixels.tobytes(), pixels.shape[2]
    return raw[channels:] == raw[:-channels]


class _ShippedClassifier(Classifier):
    name: str

    def __init__(self, *, device: str = "auto", threads: int | None = None) -> None:
        self.model = Model(None, "classifier", default=self.name, device=device, threads=threads)


class DigitClassifier(_ShippedClassifier):
    """One handwritten digit, "0" to "9", in any size, place and ink."""

    name = "digits"


class SignClassifier(_ShippedClassifier):
    """A cropped Belgian traffic sign; `index` is its BelgiumTS class number."""

    name = "signs"


class CatClassifier(_ShippedClassifier):
    """A photo: "cat" or "non-cat"."""

    name = "cats"


class CifarClassifier(_ShippedClassifier):
    """A thumbnail of one of CIFAR-10's ten classes."""

    name = "cifar"


SHIPPED_CLASSIFIERS = {each.name: each for each in (DigitClassifier, SignClassifier, CatClassifier, CifarClassifier)}


def open_classifier(model: str, *, device: str = "auto", threads: int | None = None) -> Classifier:
    """The shipped classifier of that name, or else the one in that file."""
    if model in SHIPPED_CLASSIFIERS:
        return SHIPPED_CLASSIFIERS[model](device=device, threads=threads)
    return Classifier(model, device=device, threads=threads)
