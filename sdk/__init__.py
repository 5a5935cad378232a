"""edgesight: licence plates, traffic signs, digits and your own models on onnxruntime, offline."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sdk.errors import DeviceError, ImageError, ModelError, SdkError
    from sdk.media.drawing import draw
    from sdk.media.video import DamagedVideoError, VideoSource
    from sdk.plates.detector import PlateDetector
    from sdk.plates.events import PlateEvent
    from sdk.plates.reader import PlateReader
    from sdk.plates.recognizer import PlateRecognizer
    from sdk.plates.segmenting import SegmentingRecognizer
    from sdk.plates.tracking import PlateTracker, vehicles_in
    from sdk.results import Classification, Detection, Line, Plate, Reading
    from sdk.text.reader import DigitReader, TextReader
    from sdk.vision.classifier import CatClassifier, CifarClassifier, Classifier, DigitClassifier, SignClassifier
    from sdk.vision.detector import Detector
    from sdk.vision.signs import SignDetector

# onnxruntime reads this as it is imported, whoever imports it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__version__ = "0.2.0"
__all__ = [
    "CatClassifier",
    "CifarClassifier",
    "Classification",
    "Classifier",
    "DamagedVideoError",
    "Detection",
    "Detector",
    "DeviceError",
    "DigitClassifier",
    "DigitReader",
    "ImageError",
    "Line",
    "ModelError",
    "Plate",
    "PlateDetector",
    "PlateEvent",
    "PlateReader",
    "PlateRecognizer",
    "PlateTracker",
    "Reading",
    "SdkError",
    "SegmentingRecognizer",
    "SignClassifier",
    "SignDetector",
    "TextReader",
    "VideoSource",
    "draw",
    "vehicles_in",
]
# A name's module is imported at its first use, so that `search` and `--help` load no OpenCV or onnxruntime.
_NAMES_IN = {
    "sdk.errors": ["DeviceError", "ImageError", "ModelError", "SdkError"],
    "sdk.media.drawing": ["draw"],
    "sdk.media.video": ["DamagedVideoError", "VideoSource"],
    "sdk.plates.detector": ["PlateDetector"],
    "sdk.plates.events": ["PlateEvent"],
    "sdk.plates.reader": ["PlateReader"],
    "sdk.plates.recognizer": ["PlateRecognizer"],
    "sdk.plates.segmenting": ["SegmentingRecognizer"],
    "sdk.plates.tracking": ["PlateTracker", "vehicles_in"],
    "sdk.results": ["Classification", "Detection", "Line", "Plate", "Reading"],
    "sdk.text.reader": ["DigitReader", "TextReader"],
    "sdk.vision.classifier": ["CatClassifier", "CifarClassifier", "Classifier", "DigitClassifier", "SignClassifier"],
    "sdk.vision.detector": ["Detector"],
    "sdk.vision.signs": ["SignDetector"],
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:  # which would take any misspelt name for one that this gives

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_IN.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(module), name))
        raise AttributeError(f"module 'sdk' has no attribute {name!r}")
