"""Fitting a picture to a classifier's input. Training calls this too, so the two cannot drift apart."""

import cv2
import numpy as np

from sdk.media.frame import Frame
from sdk.media.resizing import resize, shrink
from sdk.runtime.spec import ModelSpec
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
    image = _fit_linear(image, spec) if spec.interpolation == "linear" else _fit_area(image, spec)
    if spec.colour == "grey":
        return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[:, :, None]
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB) if spec.colour == "rgb" else image


def _fit_area(image: np.ndarray, spec: ModelSpec) -> np.ndarray:
    if spec.fit == "crop":
        height, width = image.shape[:2]
        step = _crop_step(image, spec)
        kept_width, kept_height = (max(1, round(side * step)) for side in spec.size)
        left, top = (width - kept_width) // 2, (height - kept_height) // 2
        image = image[top : top + kept_height, left : left + kept_width]
    return resize(image, spec.size)


def _fit_linear(image: np.ndarray, spec: ModelSpec) -> np.ndarray:
    """What a bilinear resize and then a centre crop give, as other toolkits do them."""
    if spec.fit != "crop":
        return cv2.resize(image, spec.size)
    # One warp takes the same samples as the two steps, without ever holding a long, thin picture enlarged.
    source = np.array(image.shape[1::-1])
    resized = np.rint(source / _crop_step(image, spec))
    steps, corner = source / resized, (resized - spec.size) // 2
    to_source = np.column_stack([np.diag(steps), (corner + 0.5) * steps - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, to_source, spec.size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _crop_step(image: np.ndarray, spec: ModelSpec) -> float:
    """The picture's pixels for each of the input's, when `crop_share` of its tighter side is kept."""
    width, height = spec.size
    return float(spec.crop_share * min(image.shape[1] / width, image.shape[0] / height))
