"""Fitting a picture to a network's input while keeping its shape: letterboxes, lines of text and centre crops."""

import math

import cv2
import numpy as np

from sdk.media.resizing import resize
from sdk.runtime.spec import ModelSpec

MOST_LINE_WIDTH = 3200  # a longer line is squeezed, which bounds the time and memory that a sliver can take
_MOST_ASPECT = 4  # the ends of a longer picture cannot reach a centre crop, and are not resized


def letterbox(image: np.ndarray, spec: ModelSpec) -> tuple[np.ndarray, float, tuple[int, int]]:
    """The whole BGR picture inside the input, its scale, and the left and top at which it lies.

    A point of the input is at `(point - (left, top)) / scale` in the picture.
    """
    width, height = spec.size
    scale = min(width / image.shape[1], height / image.shape[0])
    # YOLOX rounds down and puts the picture at the top left; YOLOv5 and v8 round, and centre it.
    is_centred = spec.fit == "letterbox-centre"
    to_whole = round if is_centred else math.floor
    size = max(to_whole(image.shape[1] * scale), 1), max(to_whole(image.shape[0] * scale), 1)
    corner = ((width - size[0]) // 2, (height - size[1]) // 2) if is_centred else (0, 0)
    return _pasted(resized(image, size, spec), corner, (width, height), spec), scale, corner


def fit_line(image: np.ndarray, spec: ModelSpec) -> np.ndarray:
    """A BGR picture of one line at the input's height, padded on the right. With no fixed width, the width varies."""
    height = spec.height or len(image)
    natural_width = height * image.shape[1] / image.shape[0]
    width = spec.width or min(max(int(natural_width), spec.min_width, 1), MOST_LINE_WIDTH)
    line = resized(image, (min(math.ceil(natural_width), width), height), spec)
    return _pasted(line, (0, 0), (width, height), spec)


def resize_then_crop(image: np.ndarray, spec: ModelSpec) -> np.ndarray:
    """The centre of a BGR picture, which is first resized so that the input covers `crop_share` of it."""
    width, height = spec.size
    scale = max(width / image.shape[1], height / image.shape[0]) / spec.crop_share
    longest = math.ceil(_MOST_ASPECT * max(width, height) / spec.crop_share / scale)
    image = _centre(image, min(image.shape[1], longest), min(image.shape[0], longest))
    size = max(round(image.shape[1] * scale), width), max(round(image.shape[0] * scale), height)
    return in_colour(_centre(resized(image, size, spec), width, height), spec)


def resized(image: np.ndarray, size: tuple[int, int], spec: ModelSpec) -> np.ndarray:
    """The picture at this width and height, resampled as the model's training pictures were."""
    if spec.interpolation == "linear":
        return cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)
    return resize(image, size)


def in_colour(image: np.ndarray, spec: ModelSpec) -> np.ndarray:
    """A BGR picture with the channels that the model takes."""
    if spec.colour == "grey":
        return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[:, :, None]
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB) if spec.colour == "rgb" else image


def _centre(image: np.ndarray, width: int, height: int) -> np.ndarray:
    left, top = (image.shape[1] - width) // 2, (image.shape[0] - height) // 2
    return image[top : top + height, left : left + width]


def _pasted(image: np.ndarray, corner: tuple[int, int], size: tuple[int, int], spec: ModelSpec) -> np.ndarray:
    (left, top), (width, height) = corner, size
    canvas = np.full((height, width, spec.channels), spec.padding, np.uint8)
    canvas[top : top + image.shape[0], left : left + image.shape[1]] = in_colour(image, spec)
    return canvas
