"""Short videos of one vehicle, made from its photo: it drives past a poor camera, whose stream is then compressed."""

from collections.abc import Iterator
from dataclasses import dataclass

import av
import cv2
import numpy as np
from numpy.random import Generator

from sdk.media.video_frame import VideoFrame
from sdk.vision.geometry import sides

SIZE = 320, 192  # pixels: only the plate's surroundings, which are quick to read
_RATES = 2, 5, 5, 10, 25, 25  # frames a second
_WIDTHS = 34, 150  # of the plate, in pixels
_MOST_FRAMES = 14
_SHARE_AT_EDGE = 0.15  # of the vehicles, which creep in or out at the picture's side


@dataclass(frozen=True)
class Shot:
    """One frame, and where the plate truly is in it."""

    frame: VideoFrame
    centre: np.ndarray
    width: float


def film(image: np.ndarray, corners: np.ndarray, rng: Generator) -> list[Shot]:
    """One pass of the vehicle whose plate lies at `corners`. The light and the lens stay the same throughout."""
    rate, count = int(rng.choice(_RATES)), int(rng.integers(1, _MOST_FRAMES + 1))
    centres, widths = _path(count, rate, rng)
    softness, shake = rng.uniform(0.3, 1.1), rng.exponential(1.2)
    light, noise = rng.uniform(0.2, 0.6) if rng.random() < 0.3 else rng.uniform(0.7, 1.3), rng.uniform(1, 6)
    grain = rng.normal(0, noise, (SIZE[1] + 50, SIZE[0], 1)).round().astype(np.int8).repeat(3, 2)
    pictures = []
    for centre, width in zip(centres, widths, strict=True):
        picture = cv2.GaussianBlur(_place(image, corners, centre, width), (0, 0), softness)
        picture = cv2.blur(picture, (1 + rng.uniform(0, shake, 2)).round().astype(int).tolist())
        picture = cv2.convertScaleAbs(picture, alpha=light)
        pictures.append(cv2.add(picture, grain[rng.integers(50) :][: SIZE[1]], dtype=cv2.CV_8U))
    frames = _compress(pictures, quantiser=int(rng.integers(22, 37)))
    return [
        Shot(VideoFrame(frame, number / rate), centres[number], widths[number]) for number, frame in enumerate(frames)
    ]


def _path(count: int, rate: int, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """The plate's centre and width in each frame. A third of the vehicles all but stand."""
    seconds = np.arange(count) / rate
    pace = 0.05 if rng.random() < 1 / 3 else 1.0
    widths = np.exp(rng.uniform(*np.log(_WIDTHS)) + pace * rng.normal(0.1, 0.3) * seconds).clip(*_WIDTHS)
    drift = pace * rng.normal(0, 20, 2) * seconds[:, None]
    centres = np.array(SIZE) / 2 + rng.normal(0, 10, 2) + drift.clip(-50, 50)
    if rng.random() < _SHARE_AT_EDGE:
        gaps = widths * np.linspace(rng.uniform(0.35, 0.6), rng.uniform(0.35, 0.6), count)
        centres[:, 0] = gaps if rng.random() < 0.5 else SIZE[0] - gaps
    return centres, widths


def _place(image: np.ndarray, corners: np.ndarray, centre: np.ndarray, width: float) -> np.ndarray:
    scale = width / sides(corners)[0]
    if scale < 0.7:  # a camera averages where a warp would only sample
        image, corners = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), corners * scale
        scale = 1.0
    matrix = np.column_stack([scale * np.eye(2), centre - scale * corners.mean(0)])
    return cv2.warpAffine(image, matrix, SIZE, borderMode=cv2.BORDER_REPLICATE)


def _compress(pictures: list[np.ndarray], quantiser: int) -> Iterator[av.VideoFrame]:
    """Through H.264, which carries one frame's flaws into the next, as a real stream does."""
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.width, encoder.height, encoder.pix_fmt = *SIZE, "yuv420p"
    encoder.options = {"preset": "superfast", "tune": "zerolatency", "qp": str(quantiser)}
    encoder.thread_count = decoder.thread_count = 1
    for number, picture in enumerate(pictures):
        frame = av.VideoFrame.from_ndarray(cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420), "yuv420p")
        frame.pts = number
        for packet in encoder.encode(frame):
            yield from decoder.decode(packet)
