"""Fitting a picture to a classifier's input. Training calls this too, so the two cannot drift apart."""

import cv2
import numpy as np

from sdk.media.resizing import resize, shrink
from sdk.runtime.spec import ModelSpec
from sdk.vision.ink import centre_ink

_INK_SIDE = 256  # enough for a thin stroke in a corner of a page


def prepare(image: np.ndarray, spec: ModelSpec) -> np.ndarray:
    """BGR in; uint8 of the spec's height x width x channels out."""
    if spec.fit == "ink":
        grey = cv2.cvtColor(shrink(image, _INK_SIDE / max(image.shape)), cv2.COLOR_BGR2GRAY)
        return centre_ink(grey, spec.size)[:, :, None]
    if spec.fit == "crop":
        image = _centre_crop(image, *spec.size)
    image = resize(image, spec.size)
    if spec.colour == "grey":
        return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[:, :, None]
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB) if spec.colour == "rgb" else image


def _centre_crop(image: np.ndarray, width: int, height: int) -> np.ndarray:
    scale = min(image.shape[1] / width, image.shape[0] / height)
    kept_width, kept_height = max(1, round(width * scale)), max(1, round(height * scale))
    left, top = (image.shape[1] - kept_width) // 2, (image.shape[0] - kept_height) // 2
    return image[top : top + kept_height, left : left + kept_width]
