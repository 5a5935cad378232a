"""The clip that the cameras loop: ten seconds of a noisy, still street, which one drawn car crosses."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.models import SAMPLE
from sdk.files import atomic

RATE, FRAMES = 25, 250
TEXT = "粤B7K29Q"
_CROSSING_FRAMES = 100
_CAR_IN_SAMPLE = np.s_[100:670, 280:1000]  # its plate is halfway across
_BITS_A_SECOND_AT_1080P = 4_000_000
_NOISE_LEVELS, _NOISE_PATTERNS = 6, 7


@dataclass(frozen=True)
class Footage:
    """The clip at one size, 16:9."""

    height: int

    @property
    def width(self) -> int:
        """An even number, as H.264 wants."""
        return self.height * 16 // 9 // 2 * 2

    @property
    def _car_width(self) -> int:
        return max(self.width // 4, 260)  # its plate is 147 pixels wide at 1080p, and never under 80

    @property
    def _step(self) -> float:
        return (self.width + self._car_width) / _CROSSING_FRAMES

    def frame_showing(self, plate_x: float) -> int:
        """The number of the frame in which the plate's centre is here."""
        return round((plate_x + self._car_width / 2) / self._step)

    def write(self, folder: Path) -> Path:
        """The whole clip as a file, unless the folder has it from an earlier run."""
        path = folder / f"street-{self.height}p.h264"
        if not path.exists():
            write_h264(path, self.frames(range(FRAMES)), self)
        return path

    def frames(self, numbers: range) -> Iterator[np.ndarray]:
        """These frames, as BGR."""
        rng = np.random.default_rng(0)
        size = self.width, self.height
        street = cv2.resize(rng.integers(50, 150, (9, 16, 3), np.uint8), size, interpolation=cv2.INTER_CUBIC)
        street += cv2.resize(rng.integers(0, 30, (180, 320, 1), np.uint8), size)[..., None]
        noise = rng.integers(0, _NOISE_LEVELS + 1, (_NOISE_PATTERNS, *street.shape), np.uint8)
        car = cv2.imread(str(SAMPLE))[_CAR_IN_SAMPLE]
        scale = self._car_width / car.shape[1]
        car = cv2.resize(car, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        for number in numbers:
            pixels = street.copy()
            if number < _CROSSING_FRAMES:
                place = np.array(
                    [[1, 0, round(number * self._step) - self._car_width], [0, 1, self.height // 3]], float
                )
                cv2.warpAffine(car, place, size, pixels, cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT)
            yield cv2.add(pixels, noise[number % _NOISE_PATTERNS])


def write_h264(path: Path, frames: Iterable[np.ndarray], footage: Footage) -> None:
    """Encode BGR frames of the footage's size as a camera would, to a raw stream."""
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt = footage.width, footage.height, "yuv420p"
    encoder.thread_count = 1  # more would cut each frame into slices
    encoder.time_base, encoder.framerate = Fraction(1, RATE), Fraction(RATE)
    encoder.bit_rate = round(_BITS_A_SECOND_AT_1080P * (footage.height / 1080) ** 2)
    # One reference frame and no B-frames, with a key frame every two seconds. Delimiters mark each frame's start.
    encoder.options = {"preset": "veryfast", "x264-params": "bframes=0:ref=1:keyint=50:scenecut=0:aud=1"}
    with atomic(path) as scratch, scratch.open("wb") as file:
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, "bgr24")
            frame.pts = number
            file.writelines(map(bytes, encoder.encode(frame)))
        file.writelines(map(bytes, encoder.encode()))
