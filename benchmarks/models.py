"""Opening a model by the name that the benchmarks' command lines use."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol

from sdk import Classifier, PlateDetector, PlateReader, PlateRecognizer, SegmentingRecognizer
from sdk.media.pictures import ImageLike
from sdk.runtime.model import Model
from sdk.runtime.timing import recording
from sdk.text.reader import DigitReader, TextReader
from sdk.vision.classifier import SHIPPED_CLASSIFIERS
from sdk.vision.detector import Detector
from sdk.vision.signs import SignDetector

SAMPLE = Path(__file__).with_name("sample.jpg")
_OTHER_SHIPPED: dict[str, Any] = {
    "segmenting": SegmentingRecognizer,
    **SHIPPED_CLASSIFIERS,
    "sign-detector": SignDetector,
    "digit-rows": DigitReader,
}
_PREDICTOR_OF_KIND: dict[str, Any] = {"classifier": Classifier, "detector": Detector, "text-reader": TextReader}
SHIPPED_NAMES = ("plates", "crops", *_OTHER_SHIPPED)
MODEL_HELP = f"{', '.join(SHIPPED_NAMES)}, plates-eu, FILE.onnx or crops:FILE.onnx"


class Predictor(Protocol):
    """What every predictor of the SDK has."""

    def predict(self, image: ImageLike, /) -> Any:
        """One picture's result."""

    def predict_batch(self, images: Iterable[ImageLike], /) -> list[Any]:
        """Each picture's result."""


def open_model(name: str, device: str = "auto", threads: int | None = 1, region: str = "cn") -> Predictor:
    """A plate network's file stands in for the shipped one in a whole reader; after "crops:", it reads crops."""
    where: dict[str, Any] = {"device": device, "threads": threads}
    prefix, _, file = name.partition(":")
    if prefix == "crops":
        return PlateRecognizer(file or None, region=region, **where)
    if name in ("plates", "plates-eu"):
        return PlateReader(region="eu" if name == "plates-eu" else region, **where)
    if name in _OTHER_SHIPPED:
        return _OTHER_SHIPPED[name](**where)
    kind = Model(name, device="cpu").spec.kind
    if kind in _PREDICTOR_OF_KIND:
        return _PREDICTOR_OF_KIND[kind](name, **where)
    files = {kind: name}
    detector = PlateDetector(files.get("plate-detector"), refiner=files.get("plate-refiner"), **where)
    return PlateReader(region=region, detector=detector, recognizer=files.get("plate-recognizer"), **where)


def identity(predictor: Predictor, pictures: Iterable[ImageLike] = ()) -> dict[str, object]:
    """The providers and the hashes of the model files that run for the sample photo and these pictures."""
    import hashlib  # it loads OpenSSL, which would count in a cold start's memory

    with recording() as record:
        for picture in SAMPLE, *pictures:
            predictor.predict(picture)
    models = {call.model.origin: call.model for call in record.calls}
    hashes = {Path(origin).name: hashlib.sha256(model.content).hexdigest() for origin, model in models.items()}
    return {"providers": sorted({model.provider for model in models.values()}), "sha256": hashes}


def spread_over(paths: list[str], most: int) -> list[str]:
    """At most this many of the paths, evenly spaced."""
    return paths[:: (len(paths) - 1) // most + 1]
