"""Classifiers: any exported file, and the four that are shipped."""

from collections.abc import Iterable

import numpy as np

from sdk.errors import SdkError
from sdk.media.pictures import ImageLike, load_image
from sdk.results import Classification
from sdk.runtime.batching import chunks, several
from sdk.runtime.model import Model
from sdk.runtime.model_file import ModelPath
from sdk.vision.preprocess import prepare
from sdk.vision.scores import softmax


class Classifier:
    def __init__(self, model: ModelPath, *, device: str = "auto", threads: int | None = None) -> None:
        self.model = Model(model, "classifier", device=device, threads=threads)

    @property
    def device(self) -> str:
        return self.model.device

    @property
    def labels(self) -> tuple[str, ...]:
        return self.model.spec.labels

    def predict(self, image: ImageLike, *, top_k: int = 3) -> Classification:
        return self._classify(prepare(load_image(image), self.model.spec)[None], top_k)[0]

    def predict_batch(self, images: Iterable[ImageLike], *, top_k: int = 3) -> list[Classification]:
        spec = self.model.spec
        inputs = (prepare(load_image(image), spec) for image in several(images))
        batches = chunks(inputs, self.model.batch_size(spec.size[0] * spec.size[1]))
        return [result for batch in batches for result in self._classify(np.stack(batch), top_k)]

    def _classify(self, inputs: np.ndarray, top_k: int) -> list[Classification]:
        if top_k < 1:
            raise SdkError(f"top_k is {top_k}; expected 1 or more")
        spec, labels = self.model.spec, self.labels
        chances = softmax(self.model.run(inputs)[0], spec.calibration.get("temperature", 1.0))
        results = []
        for pixels, scores in zip(inputs, chances, strict=True):
            if (spec.doubts_blanks or spec.fit == "ink") and _is_blank(pixels):
                scores[:] = 1 / len(labels)
            order = (-scores).argsort(kind="stable")[:top_k].tolist()
            top = tuple((labels[index], float(scores[index])) for index in order)
            results.append(Classification(top[0][0], order[0], top[0][1], top))
        return results


def _is_blank(pixels: np.ndarray) -> bool:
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
    """`model` is a shipped classifier's name, or a file."""
    if model in SHIPPED_CLASSIFIERS:
        return SHIPPED_CLASSIFIERS[model](device=device, threads=threads)
    return Classifier(model, device=device, threads=threads)
