"""Opening a model by the name that the benchmarks' command lines use."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol

from sdk import PlateDetector, PlateReader, PlateRecognizer, SegmentingRecognizer
from sdk.media.pictures import ImageLike
from sdk.runtime.model import Model
from sdk.runtime.timing import recording
from sdk.vision.classifier import SHIPPED_CLASSIFIERS, open_classifier

SAMPLE = Path(__file__).with_name("sample.jpg")
SHIPPED_NAMES = ("plates", "crops", "segmenting", *SHIPPED_CLASSIFIERS)
MODEL_HELP = f"{', '.join(SHIPPED_NAMES)}, FILE.onnx or crops:FILE.onnx"


class Predictor(Protocol):
    """What every predictor of the SDK has."""

    def predict(self, image: ImageLike, /) -> Any:
        """One picture's result."""

    def predict_batch(self, images: Iterable[ImageLike], /) -> list[Any]:
        """Each picture's result."""


def open_model(name: str, device: str = "auto", threads: int | None = 1) -> Predictor:
    """A plate network's file stands in for the shipped one in a whole reader; after "crops:", it reads crops."""
    if name == "plates":
        return PlateReader(device=device, threads=threads)
    if name == "segmenting":
        return SegmentingRecognizer(device=device, threads=threads)
    if name.partition(":")[0] == "crops":
        return PlateRecognizer(name.partition(":")[2] or None, device=device, threads=threads)
    kind = "classifier" if name in SHIPPED_CLASSIFIERS else Model(name, device="cpu").spec.kind
    if kind == "classifier":
        return open_classifier(name, device=device, threads=threads)
    files = {kind: name}
    detector = PlateDetector(
        files.get("plate-detector"), refiner=files.get("plate-refiner"), device=device, threads=threads
    )
    return PlateReader(detector=detector, recognizer=files.get("plate-recognizer"), device=device, threads=threads)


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
