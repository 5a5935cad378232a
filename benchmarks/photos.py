"""Photos of any size that cost as much to decode as a camera's."""

import math

import cv2
import numpy as np

_QUALITY = 92
_NOISE = 3.0  # levels; an enlarged photo is smoother than a camera's, and would decode too quickly
_NOISE_TILE = 251  # pixels; a prime, so that it does not repeat with the blocks of a JPEG


def resized_photo(photo: np.ndarray, megapixels: float) -> np.ndarray:
    """The photo in its own shape, with a sensor's noise."""
    scale = math.sqrt(megapixels * 1e6 / (photo.shape[0] * photo.shape[1]))
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    resized = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=method)
    tile = np.random.default_rng(0).normal(128, _NOISE, (_NOISE_TILE, _NOISE_TILE)).round().astype(np.uint8)
    height, width = resized.shape[:2]
    noise = cv2.repeat(tile, height // len(tile) + 1, width // len(tile) + 1)[:height, :width]
    return cv2.addWeighted(resized, 1, cv2.merge([noise] * 3), 1, -128)


def as_jpeg(image: np.ndarray) -> bytes:
    """The picture in the quality of a camera's files."""
    return bytes(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1])
