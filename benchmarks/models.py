"""Opening a model by the name that the benchmarks' command lines use."""

import hashlib
from pathlib import Path

from sdk import Classifier, PlateDetector, PlateReader, PlateRecognizer, SegmentingRecognizer
from sdk.runtime.model import Model
from sdk.vision.classifier import SHIPPED_CLASSIFIERS, open_classifier

Predictor = PlateReader | PlateRecognizer | SegmentingRecognizer | Classifier

SAMPLE = Path(__file__).with_name("sample.jpg")
SHIPPED_NAMES = ("plates", "crops", "segmenting", *SHIPPED_CLASSIFIERS)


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


def sessions_of(predictor: object) -> list[Model]:
    if isinstance(predictor, Model):
        return [predictor]
    parts = (part for part in vars(predictor).values() if type(part).__module__.startswith("sdk."))
    return [session for part in parts for session in sessions_of(part)]


def identity(predictor: Predictor) -> dict[str, object]:
    sessions = sessions_of(predictor)
    hashes = {Path(each.origin).name: hashlib.sha256(each.content).hexdigest() for each in sessions}
    return {"providers": sorted({each.provider for each in sessions}), "sha256": hashes}
