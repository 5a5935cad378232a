"""edgesight: Chinese licence plates and small classifiers on onnxruntime, offline."""

from sdk.classifier import CatClassifier, CifarClassifier, Classifier, DigitClassifier, SignClassifier
from sdk.draw import draw
from sdk.errors import DeviceError, ImageError, ModelError, SdkError
from sdk.plates.detector import PlateDetector
from sdk.plates.reader import PlateReader
from sdk.plates.recognizer import PlateRecognizer
from sdk.plates.segmenting import SegmentingRecognizer
from sdk.plates.tracking import PlateTracker
from sdk.results import Classification, Detection, Plate, PlateEvent, Reading

__version__ = "0.1.0"
__all__ = [
    "CatClassifier",
    "CifarClassifier",
    "Classification",
    "Classifier",
    "Detection",
    "DeviceError",
    "DigitClassifier",
    "ImageError",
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
    "draw",
]
