"""The Python calls: each predictor on JPEG bytes, and the plate reader on every kind of picture."""

import io
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from PIL import ExifTags, Image

import sdk
from benchmarks.models import open_model
from benchmarks.sweep.cases import SMALL, TENFOLD, USUAL, Bench, Case, Timing
from benchmarks.sweep.floor import PictureFloor, in_turns
from benchmarks.sweep.pictures import INPUTS, jpeg_of, pixels_of
from sdk.media.pictures import ImageLike, open_frame

Predict = Callable[[ImageLike], object]

_PREDICTORS: dict[str, tuple[Any, str]] = {  # each with its subject
    "PlateReader": (sdk.PlateReader, "car"),
    'PlateReader(region="eu")': (partial(sdk.PlateReader, region="eu"), "European car"),
    "SignDetector": (sdk.SignDetector, "road sign"),
    "DigitReader": (sdk.DigitReader, "row of digits"),
    "CatClassifier": (sdk.CatClassifier, "car"),
    "DigitClassifier": (sdk.DigitClassifier, "digit"),
    "SignClassifier": (sdk.SignClassifier, "cropped sign"),
    "CifarClassifier": (sdk.CifarClassifier, "cropped sign"),
}
_FORMATS: dict[str, dict[str, Any]] = {  # Pillow's options, chosen to encode quickly
    "progressive JPEG": {"format": "JPEG", "quality": 92, "progressive": True},
    "PNG": {"format": "PNG", "compress_level": 1},
    "WebP": {"format": "WEBP", "method": 0},
    "AVIF": {"format": "AVIF", "speed": 10},
    "TIFF": {"format": "TIFF", "compression": "tiff_lzw"},
    "HEIC": {"format": "HEIF", "enc_params": {"preset": "ultrafast"}},
}
_SIDEWAYS, _ARRAY = "sideways JPEG", "array"
_TURN_CLOCKWISE = 6  # an EXIF orientation
_BATCH = 8


def cases(bench: Bench) -> Iterator[Case]:
    """The tables of predictors and of formats."""
    for name, (predictor, subject) in _PREDICTORS.items():
        yield from on_each_input(f"`{name}`", partial(predictor, device=bench.device, threads=1), subject)
    for path in bench.models:
        yield from on_each_input(path.name, partial(open_model, str(path), bench.device), "car")

    reader = sdk.PlateReader(device=bench.device, threads=1)
    kinds = [_ARRAY, _SIDEWAYS, *_FORMATS]
    if not find_spec("pillow_heif"):  # the `heic` extra only reads
        kinds.remove("HEIC")
    for size in SMALL, USUAL, TENFOLD:
        for kind in kinds:
            yield Case("`PlateReader` on", kind, size, partial(_time_format, reader, kind, size))
        yield Case("`PlateReader` on", f"{_BATCH} JPEGs in a batch", size, partial(_time_batch, reader, size))
        yield Case("`PlateReader` on", "a JPEG, then `draw`", size, partial(_time_drawing, reader, size))


def on_each_input(job: str, open_predictor: Callable[[], Any], subject: str) -> Iterator[Case]:
    """One line of the table of predictors."""
    predictor = cache(open_predictor)

    def measure(name: str) -> Timing:
        return _time(predictor().predict, jpeg_of(subject, name))

    return (Case("`predict` on JPEG bytes", job, name, partial(measure, name)) for name in INPUTS)


def _time(predict: Predict, picture: bytes | np.ndarray) -> Timing:
    return in_turns(partial(predict, picture), PictureFloor(predict, picture))


def _time_format(reader: sdk.PlateReader, kind: str, size: str) -> Timing:
    pixels = pixels_of("car", size)
    return _time(reader.predict, pixels if kind == _ARRAY else _encoded(pixels, kind))


def _time_batch(reader: sdk.PlateReader, size: str) -> Timing:
    batch = [jpeg_of("car", size)] * _BATCH
    floor = PictureFloor(reader.predict, batch[0])
    total, floor_of_one = in_turns(partial(reader.predict_batch, batch), floor)
    return total, _BATCH * floor_of_one


def _time_drawing(reader: sdk.PlateReader, size: str) -> Timing:
    def predict_and_draw(picture: ImageLike) -> np.ndarray:
        frame = open_frame(picture)
        return sdk.draw(frame, reader.predict(frame))

    return _time(predict_and_draw, jpeg_of("car", size))


def _encoded(pixels: np.ndarray, kind: str) -> bytes:
    picture, file = Image.fromarray(pixels[:, :, ::-1]), io.BytesIO()
    if kind == "HEIC":
        import pillow_heif

        pillow_heif.register_heif_opener()
    if kind == _SIDEWAYS:
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = _TURN_CLOCKWISE
        picture.transpose(Image.Transpose.ROTATE_90).save(file, "JPEG", quality=92, exif=exif)
    else:
        picture.save(file, **_FORMATS[kind])
    return file.getvalue()
