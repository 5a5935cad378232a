"""Fitting a picture to a classifier's input. Training calls this too, so the two cannot drift apart."""

import cv2
import numpy as np

from sdk.media.frame import Frame
from sdk.media.resizing import shrink
from sdk.runtime.spec import ModelSpec
from sdk.vision import fitting
from sdk.vision.ink import centre_ink

_INK_SIDE = 256  # enough for a thin stroke in a corner of a page
_LEAST_DECODED_SIDE = 512  # below this, a coarser decoding saves little time


def pixels_for(frame: Frame, spec: ModelSpec) -> np.ndarray:
    """The picture, decoded only as finely as `prepare` needs: two pixels each way for each of the input's."""
    if spec.interpolation == "linear":  # such a model learnt from single pixels, which a coarser decoding would blend
        return frame.pixels()
    needed = max(2 * max(spec.size) / spec.crop_share, _LEAST_DECODED_SIDE)
    return frame.pixels(min(needed / min(frame.width, frame.height), 1.0))


def prepare(image: np.ndarray, spec: ModelSpec) -> np.ndarray:
    """BGR in; uint8 of the spec's height x width x channels out."""
    if spec.fit == "ink":
        grey = cv2.cvtColor(shrink(image, _INK_SIDE / max(image.shape)), cv2.COLOR_BGR2GRAY)
        return centre_ink(grey, spec.size)[:, :, None]
    if spec.fit == "line":
        return fitting.fit_line(image, spec)
    if spec.fit in ("letterbox", "letterbox-centre"):
        return fitting.letterbox(image, spec)[0]
    if spec.fit == "crop":
        if spec.crop_share < 1 or spec.interpolation == "linear":  # as other toolkits do it, to the pixel
            return fitting.resize_then_crop(image, spec)
        image = _centre_crop(image, *spec.size)
    return fitting.in_colour(fitting.resized(image, spec.size, spec), spec)


def _centre_crop(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """The largest middle part that has the shape of `width` by `height`."""
    scale = min(image.shape[1] / width, image.shape[0] / height)
    kept_width, kept_height = max(1, round(width * scale)), max(1, round(height * scale))
    left, top = (image.shape[1] - kept_width) // 2, (image.shape[0] - kept_height) // 2
    return image[top : top + kept_height, left : left + kept_width]
