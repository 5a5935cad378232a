"""`python -m sdk` on folders and videos, from the start of the process to its end."""

import tempfile
from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.models import open_model
from benchmarks.sweep.floor import Row, beside_floor, import_floor, network_ms, python
from benchmarks.sweep.pictures import as_jpeg, unusual_pictures
from benchmarks.timing import milliseconds
from sdk.media.video import VideoSource

_WORK_MS = 1500  # for which a folder is filled
_VIDEO_PIXELS = 150_000_000
_MOST_FRAMES = 500
_LARGEST_FRAME = 3840


def folder_rows(device: str) -> Iterator[Row]:
    """Folder jobs of a second or two."""
    imports = import_floor()
    for picture, image in unusual_pictures():
        encoded = as_jpeg(image)
        for name, command in ("plates", ["plates"]), ("cats", ["classify", "cats"]):
            predictor = open_model(name, device)
            floor = beside_floor(partial(predictor.predict, encoded), predictor, encoded)[1]
            count = max(round(_WORK_MS / floor), 1)
            with tempfile.TemporaryDirectory() as folder:
                for number in range(count):
                    Path(folder, f"{number}.jpg").write_bytes(encoded)
                options = "--out", f"{folder}/out.csv", "--threads", 1, "--device", device
                total = milliseconds(python, "-m", "sdk", *command, folder, *options)
            yield f"sdk {' '.join(command)}", f"{picture}, {count} files", total, imports + count * floor


def video_rows(device: str) -> Iterator[Row]:
    """`watch` on short clips, whose floor reads every frame."""
    imports, reader = import_floor(), open_model("plates", device)
    for picture, image in unusual_pictures():
        if image.shape[1] > _LARGEST_FRAME:
            continue
        count = min(3 * _VIDEO_PIXELS // image.size, _MOST_FRAMES)
        with tempfile.TemporaryDirectory() as folder:
            path = f"{folder}/clip.mp4"
            _write_video(path, image, count)
            floor = imports + milliseconds(deque, _frames(path), 0)
            floor += sum(network_ms(partial(reader.predict, frame)) for frame in _frames(path))
            total = milliseconds(python, "-m", "sdk", "watch", path, "--threads", 1, "--device", device)
        yield "sdk watch", f"{picture}, {count} frames", total, floor


def _write_video(path: str, image: np.ndarray, count: int) -> None:
    writer = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"mp4v"), 25, image.shape[1::-1])
    for number in range(count):
        writer.write(np.roll(image, number % 16, 1))
    writer.release()


def _frames(path: str) -> Iterator[np.ndarray]:
    return (frame.pixels() for frame in VideoSource(path, threads=1))
