"""Inputs that nothing was tuned to."""

from collections.abc import Iterator

import cv2
import numpy as np

from benchmarks.models import SAMPLE
from sdk.media.pictures import load_image


def unusual_pictures() -> Iterator[tuple[str, np.ndarray]]:
    """Each with its name."""
    photo, rng = load_image(SAMPLE), np.random.default_rng(0)
    yield "thumbnail", cv2.resize(photo, (320, 180), interpolation=cv2.INTER_AREA)
    yield "720p", photo
    yield "4K", cv2.resize(photo, (3840, 2160))
    yield "48 MP", cv2.resize(photo[:, 160:-160], (8000, 6000))
    yield "panorama", np.hstack([photo] * 12)
    yield "noise", rng.integers(256, size=(1080, 1920, 3), dtype=np.uint8)
    page = np.full((2339, 1654, 3), 245, np.uint8)
    for line in range(60):
        words = " ".join("".join(rng.choice(list("ABCDEFGH0123456789"), 7)) for _ in range(9))
        cv2.putText(page, words, (60, 60 + 38 * line), cv2.FONT_HERSHEY_SIMPLEX, 1, (20, 20, 20), 2)
    yield "page of text", page
    yield (
        "50 plates",
        np.tile(cv2.resize(photo[330:670, 340:940], (384, 216), interpolation=cv2.INTER_AREA), (5, 10, 1)),
    )


def as_jpeg(image: np.ndarray) -> bytes:
    """The picture in the quality of a camera's files."""
    return bytes(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 92])[1])
