"""A decoded video frame that stays in the decoder's own format until its colours are asked for."""

import threading
from functools import cache
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from sdk.media.frame import Frame

if TYPE_CHECKING:
    import av

# Pixel formats whose first plane is the luma, at one byte a pixel.
_PLAIN_LUMA = frozenset(
    ["gray", "nv12", "nv21", "yuv411p", "yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p"]
)
_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
_per_thread = threading.local()


class VideoFrame(Frame):
    """One upright frame. `time` is in seconds: from the start of a recording, or Unix time for a live camera."""

    def __init__(self, decoded: "av.VideoFrame", time: float) -> None:
        self.time = time
        self._decoded = decoded
        self._quarter_turns = round(decoded.rotation / 90) % 4
        self.width, self.height = decoded.width, decoded.height
        if self._quarter_turns % 2:
            self.width, self.height = self.height, self.width
        self._pixels: np.ndarray | None = None

    def __copy__(self) -> "VideoFrame":
        """The same frame without its BGR pixels, which take twice the memory of the rest."""
        return VideoFrame(self._decoded, self.time)

    def pixels(self, scale: float = 1.0) -> np.ndarray:
        """The frame as 8-bit BGR. It is always at full size, since scaling costs FFmpeg more than it saves."""
        if self._pixels is None:
            self._pixels = self._upright(_convert(self._decoded, "bgr24").to_ndarray())
        return self._pixels

    def luma(self) -> np.ndarray:
        """The brightness of each pixel, which must not be written to. For most videos it is a view, and is free."""
        has_luma = self._decoded.format.name in _PLAIN_LUMA
        plane = (self._decoded if has_luma else _convert(self._decoded, "gray")).planes[0]
        rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)
        return self._upright(rows[:, : plane.width])

    def _upright(self, pixels: np.ndarray) -> np.ndarray:
        return cv2.rotate(pixels, _ROTATIONS[self._quarter_turns]) if self._quarter_turns else pixels


def _convert(decoded: "av.VideoFrame", pixel_format: str) -> "av.VideoFrame":
    from av.video.reformatter import ColorRange, VideoReformatter

    # A converter is slow to set up and not safe to share, so each thread keeps one for each format.
    converters = vars(_per_thread)
    if pixel_format not in converters:
        converters[pixel_format] = VideoReformatter()
    # The ranges are spelt out because PyAV 14 does not take them from the frame.
    is_full_range = decoded.color_range == ColorRange.JPEG or decoded.format.name.startswith("yuvj")
    return converters[pixel_format].reformat(
        decoded,
        format=pixel_format,
        src_color_range=ColorRange.JPEG if is_full_range else ColorRange.MPEG,
        dst_color_range=ColorRange.JPEG,
        **_one_thread(),
    )


@cache
def _one_thread() -> dict[str, Any]:
    """Newer PyAV starts a thread a core for each converter, unless it is told not to."""
    import av

    try:
        av.VideoFrame(2, 2).reformat(threads=1)
    except TypeError:
        return {}
    return {"threads": 1}
