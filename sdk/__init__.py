"""edgesight: licence plates, traffic signs, digits and your own models on onnxruntime, offline."""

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
