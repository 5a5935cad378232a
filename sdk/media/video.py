"""Frames from a file, a camera or a stream."""

import logging
import os
import threading
import time
from collections.abc import Iterator

import cv2
import numpy as np

from sdk.errors import ImageError
from sdk.media.redaction import redact

Frame = tuple[np.ndarray, float]

_log = logging.getLogger(__name__)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 8.0  # seconds between attempts to reconnect
_TIMEOUTS = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 10_000, cv2.CAP_PROP_READ_TIMEOUT_MSEC, 5_000]


def frames(source: str, stop: threading.Event) -> Iterator[Frame]:
    """Each frame of a file, with its time in the file; or the newest frames of a live source, with Unix times."""
    if os.path.isfile(source):
        return _recorded(_open(source), source, stop)
    if source.isdecimal() or source.startswith("/dev/") or "://" in source:
        return _live(source, stop)
    shown = "that source" if "@" in source else source  # it may be an address that lacks its rtsp://
    raise ImageError(
        f"cannot find {shown}; expected a video file, a camera's number or an address such as rtsp://HOST/PATH"
    )


def _open(source: str) -> cv2.VideoCapture:
    if source.isdecimal() and not os.path.isfile(source):
        return cv2.VideoCapture(int(source))
    return (
        cv2.VideoCapture(source) if source.startswith("/dev/") else cv2.VideoCapture(source, cv2.CAP_FFMPEG, _TIMEOUTS)
    )


def _recorded(capture: cv2.VideoCapture, source: str, stop: threading.Event) -> Iterator[Frame]:
    count, seconds = 0, -1.0
    promised, rate = capture.get(cv2.CAP_PROP_FRAME_COUNT), max(capture.get(cv2.CAP_PROP_FPS), 0) or 25
    try:
        while not stop.is_set() and (frame := capture.read()[1]) is not None:
            stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            count, seconds = count + 1, stamp if stamp > seconds else seconds + 1 / rate  # raw streams have no stamps
            yield frame, seconds
    finally:
        capture.release()
    if stop.is_set():
        return
    if not count:
        raise ImageError(f"{redact(source)} is no video that OpenCV can decode")
    if seconds + 2 < 0.9 * promised / rate:
        raise ImageError(f"{redact(source)} is damaged: it ends at {seconds:.0f} s of {promised / rate:.0f} s")


def _live(source: str, stop: threading.Event) -> Iterator[Frame]:
    capture = _open(source)
    if not capture.isOpened() and "://" not in source:
        raise ImageError(f"cannot open camera {source}; is it plugged in, and free?")
    if source.startswith("http") and capture.get(cv2.CAP_PROP_FRAME_COUNT) > 0:  # a file on a web server
        yield from _recorded(capture, source, stop)
        return
    newest: list[Frame] = []
    arrived, done = threading.Event(), threading.Event()
    epoch = time.time() - time.monotonic()  # a box with no battery sets its clock long after it boots

    def receive(capture: cv2.VideoCapture) -> None:
        pause = _FIRST_PAUSE
        while not done.is_set():
            frame = capture.read()[1]
            if frame is not None:
                newest[:], pause = [(frame, epoch + time.monotonic())], _FIRST_PAUSE
                arrived.set()
                continue
            capture.release()
            _log.warning("no picture from %s; trying again in %g s", redact(source), pause)
            if not done.wait(pause):
                capture, pause = _open(source), min(2 * pause, _LONGEST_PAUSE)
        capture.release()

    receiver = threading.Thread(target=receive, args=(capture,), daemon=True)
    receiver.start()
    try:
        while not stop.is_set():
            if arrived.wait(0.1):
                arrived.clear()
                if newest:
                    yield newest.pop()
    finally:
        done.set()
        receiver.join(2)
