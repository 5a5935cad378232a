"""A drawn subject for each predictor, in sizes and shapes that nothing was tuned to."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw

from benchmarks.models import SAMPLE
from benchmarks.photos import as_jpeg, resized_photo
from benchmarks.sweep.cases import SMALL, TENFOLD, USUAL
from sdk.media.font import font
from sdk.media.pictures import load_image

_WHITE, _BLACK, _RED, _BLUE = (235, 235, 235), (20, 20, 20), (30, 30, 190), (150, 50, 0)
_SURROUNDINGS = np.s_[390:650, 410:870]  # of the sample's plate, whose place the other plate and the sign take
_CROWD = 5, 10  # rows and columns


def _written(image: np.ndarray, text: str, centre: tuple[int, int], size: int) -> np.ndarray:
    sheet = Image.fromarray(image)
    ImageDraw.Draw(sheet).text(centre, text, _BLACK, font(size), "mm", stroke_width=size // 50)
    return np.array(sheet)


def _car() -> np.ndarray:
    return load_image(SAMPLE).copy()


def _european_car() -> np.ndarray:
    photo = _car()
    photo[480:560, 525:755] = 60
    photo[492:548, 510:770], photo[492:548, 510:534] = _WHITE, _BLUE
    return _written(photo, "WE 4827K", (652, 518), 46)


def _road_sign() -> np.ndarray:
    photo = cv2.resize(_car()[:, :200], (1280, 720))  # the sky and the ground beside the car
    cv2.circle(photo, (640, 520), 50, _RED, -1, cv2.LINE_AA)
    cv2.circle(photo, (640, 520), 38, _WHITE, -1, cv2.LINE_AA)
    return _written(photo, "50", (640, 518), 50)


def _paper(text: str, width: int, height: int) -> np.ndarray:
    return _written(np.full((height, width, 3), _WHITE, np.uint8), text, (width // 2, height // 2), height * 3 // 4)


# Each subject at its usual size. The first three are scenes of 1280x720.
SUBJECTS: dict[str, Callable[[], np.ndarray]] = {
    "car": _car,
    "European car": _european_car,
    "road sign": _road_sign,
    "row of digits": lambda: _paper("40718256", 480, 96),
    "digit": lambda: _paper("7", 112, 112),
    "cropped sign": lambda: _road_sign()[464:576, 584:696],
}


def _megapixels(image: np.ndarray) -> float:
    return image.shape[0] * image.shape[1] / 1e6


def _crowd(image: np.ndarray) -> np.ndarray:
    is_scene = image.shape[:2] == (720, 1280)
    return np.tile(cv2.resize(image[_SURROUNDINGS], (288, 162)) if is_scene else image, (*_CROWD, 1))


def _noise() -> np.ndarray:
    return np.random.default_rng(0).integers(256, size=(1080, 1920, 3), dtype=np.uint8)


def _page_of_text() -> np.ndarray:
    page, rng = np.full((2339, 1654, 3), 245, np.uint8), np.random.default_rng(0)
    for line in range(60):
        words = " ".join("".join(rng.choice(list("ABCDEFGH0123456789"), 7)) for _ in range(9))
        cv2.putText(page, words, (60, 60 + 38 * line), cv2.FONT_HERSHEY_SIMPLEX, 1, _BLACK, 2)
    return page


_CHANGES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    SMALL: lambda image: resized_photo(image, _megapixels(image) / 16),
    USUAL: lambda image: resized_photo(image, _megapixels(image)),
    TENFOLD: lambda image: resized_photo(image, _megapixels(image) * 10),
    "48 MP": lambda image: resized_photo(image, 48),
    "10 abreast": lambda image: np.tile(image, (1, 10, 1)),
    "crowd of 50": _crowd,
}
_WITH_NO_SUBJECT = {"noise": _noise, "page of text": _page_of_text}
INPUTS = *_CHANGES, *_WITH_NO_SUBJECT


def pixels_of(subject: str, name: str) -> np.ndarray:
    """The subject as one of `INPUTS`."""
    return _WITH_NO_SUBJECT[name]() if name in _WITH_NO_SUBJECT else _CHANGES[name](SUBJECTS[subject]())


@cache
def jpeg_of(subject: str, name: str) -> bytes:
    """The same, as a camera would save it."""
    return as_jpeg(pixels_of(subject, name))
